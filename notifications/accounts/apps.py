from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "notifications.accounts"

    def ready(self) -> None:
        import_module("notifications.accounts.sign_in")
        # A faulty setting stops start-up, rather than the first sign-in.
        import_module("notifications.accounts.sso_settings").read()
