from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "notifications.accounts"

    def ready(self) -> None:
        import_module("notifications.accounts.signing_in.auditing")
        # A faulty setting stops start-up, rather than the first sign-in.
        import_module("notifications.accounts.signing_in.sso_settings").read()
