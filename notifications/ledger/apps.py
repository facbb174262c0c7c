from django.apps import AppConfig
from django.core.signals import request_started


class LedgerConfig(AppConfig):
    name = "notifications.ledger"

    def ready(self) -> None:
        from django_q.signals import pre_execute

        from notifications.content import catalogue
        from notifications.ledger import provider_registry
        from notifications.ledger.revisions import release

        catalogue.register_release_check(release.reason_to_hold_back)
        request_started.connect(provider_registry.refresh)
        pre_execute.connect(provider_registry.refresh)
