from django.apps import AppConfig


class RecoveryConfig(AppConfig):
    name = "reconcile.recovery"

    def ready(self) -> None:
        # These import models, which are not loaded until now.
        from notifications.ledger.sending import recovery_gate
        from reconcile.recovery.gate import Gate

        recovery_gate.register(Gate)
