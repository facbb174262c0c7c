from django.apps import AppConfig
from django.core import checks


class JobsConfig(AppConfig):
    name = "notifications.jobs"
    # Table names and migrations go by the label.
    label = "work"

    def ready(self) -> None:
        # These import models, which are not loaded until now.
        from django_q.signals import post_execute_in_worker, pre_enqueue

        from notifications.jobs import schedules
        from notifications.jobs.checks import check_cluster_settings

        checks.register(check_cluster_settings, "work")
        pre_enqueue.connect(schedules.refuse_undeclared)
        post_execute_in_worker.connect(schedules.discard_failure)
