from django.apps import AppConfig
from django.core import checks


class WorkConfig(AppConfig):
    name = "notifications.work"

    def ready(self) -> None:
        from notifications.work.checks import check_cluster_settings

        checks.register(check_cluster_settings, "work")
