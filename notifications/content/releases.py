"""Ends and timings of a release: at a set time, retired, withdrawn."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction
from django_q.models import Schedule

from notifications.accounts.models import Person
from notifications.content.models import Revision, Template, Withdrawal
from notifications.content.services import check_releasable, lock_template, record
from notifications.foundation import clock, sql
from notifications.foundation.errors import Refused

_FURTHEST_AHEAD = timedelta(days=5 * 366)


@transaction.atomic
def schedule(revision: Revision, at: datetime, *, by: Person) -> None:
    """Intake reads the time itself, so the change is exact even while no worker runs."""
    template = lock_template(revision.template_id)
    check_releasable(revision)
    if at <= clock.now():
        raise Refused("This time has passed. Leave it empty to release now.", field="at")
    if at > clock.now() + _FURTHEST_AHEAD:
        raise Refused("A release is scheduled at most five years ahead.", field="at")
    _clear_schedule(template, by)
    template.scheduled, template.scheduled_at = revision, at
    template.save_release()
    Schedule.objects.create(func=f"{__name__}.record_due", schedule_type=Schedule.ONCE, next_run=at)
    record(by.actor, "release.scheduled", template, revision=str(revision), at=at.isoformat())


def record_due() -> None:
    """Put the timed releases that have taken effect on the record."""
    for template_id in Template.objects.filter(scheduled_at__lte=clock.now()).values_list("pk", flat=True):
        with transaction.atomic():
            lock_template(template_id)


def _clear_schedule(template: Template, by: Person) -> None:
    if template.scheduled:
        record(by.actor, "release.cancelled", template, revision=str(template.scheduled))
        template.scheduled = template.scheduled_at = None


@transaction.atomic
def cancel_schedule(template: Template, *, by: Person) -> None:
    template = lock_template(template.pk, stop_intake=True)
    if not template.scheduled:
        raise Refused("No release is scheduled any more.")
    _clear_schedule(template, by)
    template.save_release()


@transaction.atomic
def retire(template: Template, *, reason: str, by: Person) -> None:
    """No new notice is accepted. Those already accepted still go out."""
    template = lock_template(template.pk, stop_intake=True)
    if template.retired_at:
        raise Refused("This template is already retired.")
    _clear_schedule(template, by)
    record(by.actor, "template.retired", template, reason, revision=str(template.released or ""))
    template.released, template.retired_at = None, clock.now()
    template.save_release()


@transaction.atomic
def mark_withdrawn(revision: Revision, *, reason: str, by: Person) -> None:
    """From this commit on, nothing more is accepted or sent with this wording."""
    template = lock_template(revision.template_id, stop_intake=True)
    if Withdrawal.objects.filter(revision=revision).exists():
        raise Refused("This revision has already been withdrawn.")
    if template.scheduled_id == revision.pk:
        _clear_schedule(template, by)
    if template.released_id == revision.pk:
        template.released = None
    template.save_release()
    note_id = record(by.actor, "revision.withdrawn", template, reason, revision=str(revision))
    Withdrawal.objects.create(revision=revision, name=by.name, note_id=note_id, at=clock.now())


def withdrawn_among(revision_ids: Collection[int]) -> set[int]:
    query = "SELECT revision_id FROM content_withdrawal WHERE revision_id = ANY(%s)"
    return {row[0] for row in sql.fetch(query, [list(revision_ids)])} if revision_ids else set()
