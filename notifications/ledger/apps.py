from django.apps import AppConfig
from django.core.signals import request_started


class LedgerConfig(AppConfig):
    name = "notifications.ledger"

    def ready(self) -> None:
        from django_q.signals import pre_execute

        from notifications.ledger import provider_registry

        request_started.connect(provider_registry.refresh)
        pre_execute.connect(provider_registry.refresh)
