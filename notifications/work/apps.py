from django.apps import AppConfig
from django.core import checks


class WorkConfig(AppConfig):
    name = "notifications.work"

    def ready(self) -> None:
        # It imports models, which are not loaded until now.
        from notifications.work.checks import check_cluster_settings

        checks.register(check_cluster_settings, "work")
