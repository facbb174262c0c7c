"""Recording a change set's events and its one decision."""

from uuid import UUID

from notifications.accounts.models import Person
from notifications.content.models import Meaning, Revision
from notifications.content.shared.models import ChangeSet, ChangeSetDecision, Outcome
from notifications.core import clock
from notifications.core.audit import services as audit


def record_event(
    by: audit.Actor, action: str, change_set: ChangeSet, note: str = "", /, **detail: object
) -> UUID:
    return audit.record(by, [audit.Entry(action, "change_set", change_set.pk, detail, note)])[0]


def decide(change_set: ChangeSet, outcome: Outcome, *, by: Person) -> bool:
    """False if it was decided before. The caller locks the library or one of the change set's templates."""
    change_set.decision, is_new = ChangeSetDecision.objects.get_or_create(
        change_set_id=change_set.pk, defaults={"outcome": outcome, "name": by.name, "at": clock.now()}
    )
    if is_new and outcome in (Outcome.APPROVED, Outcome.UNREVIEWED):
        actor = audit.SYSTEM if outcome == Outcome.UNREVIEWED else by.actor
        entries = [
            audit.Entry("shared.put_in_use", "shared", key, {"version": number})
            for key, number in change_set.versions.values_list("key", "number")
        ]
        audit.record(actor, entries)
    return is_new


def note_signature(revision: Revision, *, by: Person) -> None:
    """A change set's versions go into use once one of its revisions has all its approvals."""
    undecided = ChangeSet.objects.filter(members__revision=revision, decision=None).first()
    if undecided and revision.verdict == Meaning.APPROVED:
        decide(undecided, Outcome.APPROVED, by=by)
