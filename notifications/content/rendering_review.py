"""An approver accepts how this version renders a revision that was approved under another."""

from django.db import transaction

from notifications.accounts.models import Person
from notifications.content import integrity, rendered_samples
from notifications.content.models import Meaning, Revision
from notifications.content.services import lock_template, record
from notifications.core.errors import Refused


def why_cannot_accept(revision: Revision, person: Person) -> str:
    if fault := integrity.fault_of(revision):
        return fault
    if revision.is_withdrawn or not revision.signatures.filter(meaning=Meaning.APPROVED).exists():
        return "This revision has no approval that stands."
    if (kept := rendered_samples.latest(revision.pk)) and not rendered_samples.differences(kept):
        return "Its samples render as they are on the record."
    return "You changed this revision, so someone else must." if person.pk in revision.editor_ids else ""


@transaction.atomic
def accept(revision: Revision, *, seen: str, by: Person) -> None:
    """Record how the samples render in this version. `seen` is the fingerprint of what the approver was shown."""
    template = lock_template(revision.template_id)
    if obstacle := why_cannot_accept(revision, by):
        raise Refused(obstacle)
    if seen != rendered_samples.fingerprint(rendered_samples.latest(revision.pk)):
        raise Refused("The samples render differently than you were shown. Open the revision again.")
    rendered_samples.add(revision, name=by.name)
    record(by.actor, "revision.rendering_accepted", template, revision=str(revision))
    rendered_samples.changed_in_use(template)
