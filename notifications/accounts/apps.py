from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "notifications.accounts"

    def ready(self) -> None:
        import_module("notifications.accounts.authentication.signals")
        # A faulty setting stops start-up, rather than the first sign-in.
        import_module("notifications.accounts.authentication.sso_settings").read()
