from django.apps import AppConfig
from django.core import checks


class WorkConfig(AppConfig):
    name = "notifications.jobs"

    def ready(self) -> None:
        # It imports models, which are not loaded until now.
        from notifications.jobs.checks import check_cluster_settings

        checks.register(check_cluster_settings, "work")
