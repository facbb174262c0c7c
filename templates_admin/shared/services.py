"""Deciding a change set: signing its revisions, releasing them, and telling the approvers."""

from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.urls import reverse

from notifications.accounts.context import printed_url
from notifications.accounts.models import Instance, Person
from notifications.content import built_in, integrity
from notifications.content.document import digest
from notifications.content.models import Meaning, Revision
from notifications.content.services import approvals, releases
from notifications.content.shared import services as change_sets
from notifications.content.shared.decisions import decide, record_event
from notifications.content.shared.models import ChangeSet, Outcome
from notifications.content.translations import release as translations
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.ledger.intake import staff_mail
from notifications.ledger.revisions.release import approve_and_release
from templates_admin import own_addresses
from templates_admin.shared.progress import UNRELEASED, WAITING, Member, Progress


@dataclass(frozen=True)
class Plan:
    """What one approver's step would do."""

    to_sign: list[Member]
    # Those that then have all their approvals. A scheduled revision's is scheduled in its place.
    to_release: list[Member]
    # No revision waits, so the approver decides on the library's text alone.
    decides_alone: bool
    hash: str

    @classmethod
    def of(cls, progress: Progress, person: Person) -> "Plan":
        to_sign = progress.signable(person)
        completed = [each for each in to_sign if len(each.approvals) + 1 >= each.revision.approvals_needed]
        # A release would clear a held-back one, which an approver must deal with knowingly.
        to_release = [
            each
            for each in (*completed, *progress.having(UNRELEASED))
            if not each.revision.template.held_back_id
        ]
        alone = not (progress.having(WAITING) or progress.why_cannot_decide(person))
        hashes = [[each.revision.hash for each in members] for members in (to_sign, to_release)]
        return cls(
            to_sign, to_release, alone, digest([[each.hash for each in progress.versions], alone, *hashes])
        )

    @property
    def is_empty(self) -> bool:
        return not (self.to_sign or self.to_release or self.decides_alone)

    @property
    def verb(self) -> str:
        if not self.released_now:
            return "Approve"
        return "Approve and release" if self.to_sign else "Release"

    @property
    def released_now(self) -> list[Revision]:
        return [each.revision for each in self.to_release if not each.is_for_schedule]


@transaction.atomic
def approve(
    change_set: ChangeSet,
    *,
    seen_hash: str,
    comment: str = "",
    override: str = "",
    translation_reason: str = "",
    by: Person,
) -> Plan:
    """Sign each revision that this person may, and release each that is then approved. All of it happens, or none."""
    progress = Progress(change_sets.lock(change_set))
    plan = Plan.of(progress, by)
    if plan.is_empty:
        raise Refused(progress.why_cannot_decide(by))
    if plan.hash != seen_hash:
        raise Refused("Nothing was signed, because this change set changed after you read it. Read it again.")
    counts = {"signed": len(plan.to_sign), "released": len(plan.released_now)}
    record_event(by.actor, "change_set.approved", change_set, comment, hash=plan.hash, **counts)
    released_now = {each.pk for each in plan.released_now}
    if others := [each.revision for each in plan.to_sign if each.revision.pk not in released_now]:
        approvals.sign_all(others, meaning=Meaning.APPROVED, comment=comment, by=by)
    _release(
        plan.to_release, comment=comment, override=override, translation_reason=translation_reason, by=by
    )
    if plan.decides_alone:
        decide(progress.change_set, Outcome.APPROVED, by=by)
    return plan


def _release(
    members: list[Member], *, comment: str, override: str, translation_reason: str, by: Person
) -> None:
    """Any release calls a scheduled one off, so that is set again: with the change, if its revision is approved."""
    timed = {each.revision.template_id: each.revision for each in members if each.is_for_schedule}
    translations.require_reason(list(timed.values()), translation_reason, by=by)
    for template in (each.revision.template for each in members):
        if template.scheduled:
            timed.setdefault(template.pk, template.scheduled)
    before = {key: integrity.of_template(key).statement for key in timed}
    if now := [each.revision for each in members if not each.is_for_schedule]:
        approve_and_release(
            now, comment=comment, override=override, translation_reason=translation_reason, by=by
        )
    for key, revision in timed.items():
        at = before[key].release.scheduled_at
        assert at
        releases.schedule(revision, at, accepted=before[key].accepted_refusals, by=by)


@transaction.atomic
def turn_down(change_set: ChangeSet, meaning: Meaning, *, comment: str, by: Person) -> None:
    """Reject it or send it back. Once it is in use, this holds only for the revisions that still wait."""
    progress = Progress(change_sets.lock(change_set))
    if obstacle := progress.why_cannot_decide(by, meaning):
        raise Refused(obstacle)
    revisions = [each.revision for each in progress.signable(by, meaning)]
    record_event(by.actor, f"change_set.{meaning}", change_set, comment, signed=len(revisions))
    approvals.sign_all(revisions, meaning=meaning, comment=comment, by=by)
    decide(progress.change_set, Outcome(meaning), by=by)


def notify(change_set: ChangeSet, url: str) -> None:
    """Send one mail to each approver who could sign, and has verified an address."""
    progress = Progress(change_set)
    people = [person for person in progress.approvers if not progress.why_cannot_decide(person)]
    recipients = own_addresses.verified(people, Channel.EMAIL)
    if recipients and staff_mail.has_provider(Channel.EMAIL):
        title = f"{progress.subject}, {change_set}"
        data = {"revision": title, "author": str(change_set.submitted_by), "url": url or None}
        wording = built_in.compiled(built_in.REVIEW_REQUEST, Channel.EMAIL)
        staff_mail.send(wording, Channel.EMAIL, recipients, data, by=SYSTEM)


def finish_push(change_set: ChangeSet, *, release: bool, override: str, by: Person) -> list[str]:
    """Release a pushed change set on a test instance, or else ask for its review. Returns the report's lines."""
    progress, path = Progress(change_set), reverse("change-set", args=[change_set.pk])
    if change_set.outcome:
        lines = [f"{each} is in use" for each in progress.versions]
    else:
        must_confirm = progress.is_unconfirmed and not Instance.current().is_test
        step = f", once {change_set.submitted_by} confirms it" if must_confirm else ""
        lines = [
            f"{each} is submitted for approval{step} at {printed_url(path)}" for each in progress.versions
        ]
        if not must_confirm:
            notify(change_set, settings.PUBLIC_URL and settings.PUBLIC_URL + path)
    if not release:
        return lines + [
            f"{each.revision} is submitted for approval in {change_set}" for each in progress.having(WAITING)
        ]
    members = progress.having(UNRELEASED)
    verbs = {each.revision: "scheduled" if each.is_for_schedule else "released" for each in members}
    try:
        _release(members, comment="", override=override, translation_reason=override, by=by)
    except Refused as refusal:
        raise Refused(f"{refusal.message} Use --override REASON.") from None
    return lines + [
        f"{revision} is {verb} without approval, and marked so" for revision, verb in verbs.items()
    ]
