"""Changing which revision new notices use: releasing now or at a set time, retiring, withdrawing and repairing."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import transaction

from notifications.accounts.models import Person
from notifications.content import integrity, proofs
from notifications.content.models import Revision, Template, Withdrawal
from notifications.content.proofs import AcceptedRefusals
from notifications.content.services.base import (
    lock_release,
    lock_template,
    record_event,
    save_release,
    switch_release,
)
from notifications.core import clock
from notifications.core.errors import Refused

NOTHING_TO_REPAIR = "There is nothing to repair: the template's release is as the instance left it."
_FURTHEST_AHEAD = timedelta(days=5 * 366)


def check_time(at: datetime) -> None:
    if at <= clock.now():
        raise Refused("This time has passed. Leave it empty to release now.", field="at")
    if at > clock.now() + _FURTHEST_AHEAD:
        raise Refused("A release is scheduled at most five years ahead.", field="at")


@transaction.atomic
def schedule(
    revision: Revision, at: datetime, *, accepted: AcceptedRefusals | None = None, by: Person
) -> None:
    """Set a time for the release. Intake compares that time itself, so it is exact even while no worker runs."""
    template = lock_release(revision.template_id, by=by, stop_intake=False)
    check_releasable(revision)
    check_time(at)
    _clear_schedule(template, by)
    template.scheduled, template.scheduled_at = revision, at
    record_event(by.actor, "release.scheduled", template, revision=str(revision), at=at.isoformat())
    save_release(template, accepted or AcceptedRefusals())


def record_due() -> None:
    """Record each scheduled release that has fallen due, as released or as held back."""
    for template_id in Template.objects.filter(scheduled_at__lte=clock.now()).values_list("pk", flat=True):
        with transaction.atomic():
            lock_template(template_id)


def _clear_schedule(template: Template, by: Person) -> None:
    if revision_id := template.scheduled_id or template.held_back_id:
        label = integrity.of_template(template.pk).statement.label(revision_id)
        record_event(by.actor, "release.cancelled", template, revision=label)
        template.scheduled = template.scheduled_at = template.held_back = None


@transaction.atomic
def cancel_schedule(template: Template, *, by: Person) -> None:
    template = lock_release(template.pk, by=by)
    if not (template.scheduled_id or template.held_back_id):
        raise Refused("No release is scheduled any more.")
    _clear_schedule(template, by)
    save_release(template)


@transaction.atomic
def repair(template: Template, *, by: Person) -> None:
    """Undo a change made in the database, by putting back the release that the template's proof names."""
    lock_template(template.pk)
    if not integrity.of_template(template.pk).template_fault:
        raise Refused(NOTHING_TO_REPAIR)
    lock_release(template.pk, by=by)


@transaction.atomic
def retire(template: Template, *, reason: str, by: Person) -> None:
    """Refuse new notices, and call off any scheduled release. Notices already accepted still go out."""
    template = lock_release(template.pk, by=by)
    if template.retired_at:
        raise Refused("This template is already retired.")
    label = integrity.of_template(template.pk).statement.label(template.released_id)
    _clear_schedule(template, by)
    record_event(by.actor, "template.retired", template, reason, revision=label)
    template.released, template.retired_at = None, clock.now()
    save_release(template)


@transaction.atomic
def mark_withdrawn(revision: Revision, *, reason: str, by: Person) -> None:
    """From this commit on, nothing more is accepted or sent with this wording."""
    template = lock_release(revision.template_id, by=by)
    if Withdrawal.objects.filter(revision=revision).exists():
        raise Refused("This revision has already been withdrawn.")
    if revision.pk in (template.scheduled_id, template.held_back_id):
        _clear_schedule(template, by)
    if template.released_id == revision.pk:
        template.released = None
    note_id = record_event(by.actor, "revision.withdrawn", template, reason, revision=str(revision))
    save_release(template)
    withdrawal = Withdrawal.objects.create(revision=revision, name=by.name, note_id=note_id, at=clock.now())
    with proofs.editing(template) as statement:
        # A revision that the proof lacks is never sent, and its withdrawal only ends its notices' wait.
        if facts := statement.revisions.get(revision.pk):
            facts.withdrawal = proofs.digest_of(withdrawal)


def withdrawn_among(revision_ids: Collection[int]) -> set[int]:
    """The ids of those that were withdrawn. It reads the proofs, so a removed or forged row changes nothing."""
    found = integrity.of_revisions(revision_ids).items()
    return {key for key, each in found if (facts := each.statement.revisions.get(key)) and facts.withdrawal}


def check_releasable(revision: Revision) -> None:
    report = integrity.of_template(revision.template_id)
    if fault := report.fault_of_row(revision):
        raise Refused(f"{fault} It cannot be released.")
    facts = report.statement.revisions[revision.pk]
    if facts.withdrawal:
        raise Refused("This revision was withdrawn, so it cannot be released.")
    if not facts.is_approved:
        raise Refused("Only an approved revision can be released.")


@transaction.atomic
def release(revision: Revision, *, by: Person) -> None:
    template = lock_release(revision.template_id, by=by)
    check_releasable(revision)
    if template.released_id != revision.pk:
        switch_release(template, revision, by.actor)
