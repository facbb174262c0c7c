from django.apps import AppConfig
from django.core import checks


class JobsConfig(AppConfig):
    name = "notifications.jobs"
    # Table names and migrations go by the label.
    label = "work"

    def ready(self) -> None:
        # It imports models, which are not loaded until now.
        from notifications.jobs.checks import check_cluster_settings

        checks.register(check_cluster_settings, "work")
