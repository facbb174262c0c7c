"""Gives its proof to a test instance that was set up without one, as 0.1.0's were."""

from notifications.accounts.models import Instance, proof_of_test
from notifications.core.audit.models import AuditEvent
from notifications.evidence.packs.gathering import placed_rows
from notifications.evidence.verification import chain


def install() -> None:
    """Only the sealed event of its set-up decides, since anyone with the database can set the flag."""
    unproven = Instance.objects.filter(is_test=True, test_proof=None)
    if not unproven.exists():
        return
    events = list(AuditEvent.objects.filter(action="instance.set_up"))
    if len(events) == 1 and events[0].detail.get("test_instance"):
        [row] = placed_rows("audit_event", "id", [events[0].id])
        if row.seal and row.is_as_sealed and not chain.own_problem(row.seal, len(row.seal.ids)):
            unproven.update(test_proof=proof_of_test())
