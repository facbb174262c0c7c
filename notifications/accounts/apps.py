from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "notifications.accounts"

    def ready(self) -> None:
        import_module("notifications.accounts.sign_in")
