"""Releases a revision, after trying it on what callers have recently sent."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from notifications.accounts.models import Person
from notifications.content import catalogue
from notifications.content.catalogue import CompiledRevision
from notifications.content.models import Meaning, Revision
from notifications.content.proofs import AcceptedRefusals, Statement
from notifications.content.services import approvals, base, releases
from notifications.content.translations import release as translations
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at
from notifications.ledger import models
from notifications.ledger.attachments import storage, validation
from notifications.ledger.intake.validation import address_faults, pin_faults

RECENT_NOTICES = 1000
# Revisions that are released together share this many, so that 200 take no longer to try than four.
RECENT_NOTICES_IN_ALL = 4000
_FEWEST_NOTICES = 10
# How far the accepted share of refusals may grow by the time of a scheduled release, which tries newer notices.
_LEEWAY = 0.1


@dataclass(frozen=True)
class TrialResult:
    """How a revision would have dealt with the template's recent notices."""

    tried: int
    # Each refusal, which names a field and never its value, with how many notices would get it.
    refusals: list[tuple[str, int]]

    @property
    def refused(self) -> int:
        return sum(count for _, count in self.refusals)

    @property
    def share(self) -> float:
        return self.refused / (self.tried or 1)

    @property
    def fields(self) -> list[str]:
        return sorted({refusal.partition(": ")[0] for refusal, _ in self.refusals})


def _notices(revision: CompiledRevision) -> QuerySet[models.Notice]:
    return models.Notice.objects.filter(template_id=revision.template_id, is_test=False)


def try_on_recent_notices(revision: Revision) -> TrialResult:
    compiled = catalogue.compiled(revision.pk)
    return _try_on(compiled, _notices(compiled))


def try_all(revisions: Collection[Revision]) -> dict[int, TrialResult]:
    """By the revision's id."""
    most = min(max(RECENT_NOTICES_IN_ALL // (len(revisions) or 1), _FEWEST_NOTICES), RECENT_NOTICES)
    compiled = (catalogue.compiled(revision.pk) for revision in revisions)
    return {each.id: _try_on(each, _notices(each), most) for each in compiled}


def _try_on(
    compiled: CompiledRevision, notices: QuerySet[models.Notice], most: int = RECENT_NOTICES
) -> TrialResult:
    recent = notices.order_by("-id").values_list("id", flat=True)[:most]
    plaintexts = decrypt_records(list(recent), contents=True)
    kept = [plaintext for plaintext in plaintexts.values() if "data" in plaintext.contents]
    refusals = Counter(_refusal(compiled, plaintext.metadata["to"], plaintext.contents) for plaintext in kept)
    del refusals[""]
    return TrialResult(len(kept), refusals.most_common())


def _refusal(revision: CompiledRevision, addresses: dict[str, str], contents: dict[str, Any]) -> str:
    data, locale = contents["data"], contents.get("locale", "")
    try:
        for fault in (
            *pin_faults(revision, **contents.get("pins", {})),
            *address_faults(revision, addresses),
        ):
            raise fault
        has_files = any(not entry["fixed"] for entry in storage.entries(contents))
        validation.check_allowed(revision, has_files=has_files, by_email="email" in addresses)
        revision.renderer.contract.check(data)
        for channel in addresses.keys() & revision.channels:
            revision.renderer.render(channel, data, locale=locale, zone="UTC")
    except Refused as refusal:
        return f"{refusal.field}: {refusal.message}"
    return ""


def check_callers(revision: Revision, trial: TrialResult, override: str) -> None:
    """Refuse a revision that is too large to send, or that would refuse callers with no reason given."""
    validation.check_revision_size(catalogue.compiled(revision.pk))
    if trial.refused and not override:
        raise Refused(
            f"{trial.refused:,} of the last {trial.tried:,} notices would have been refused."
            " Give a reason to release all the same.",
            field="override",
        )


def release_revision(
    revision: Revision,
    *,
    at: datetime | None = None,
    override: str = "",
    translation_reason: str = "",
    trial: TrialResult | None = None,
    by: Person,
) -> None:
    """Release it now, or at a set time.

    `override` is the reason for releasing although recent notices would have been refused, and `translation_reason`
    although a translation is out of date. `trial` is the result of `try_on_recent_notices`, if the caller has it.
    """
    releases.check_releasable(revision)
    trial = trial or try_on_recent_notices(revision)
    check_callers(revision, trial, override)
    with transaction.atomic():
        _release(revision, at, trial, override, by)
        translations.require_reason([revision], translation_reason, by=by)


def _release(revision: Revision, at: datetime | None, trial: TrialResult, override: str, by: Person) -> None:
    if at:
        accepted = AcceptedRefusals(share=trial.share, fields=trial.fields)
        releases.schedule(revision, at, accepted=accepted, by=by)
    else:
        releases.release(revision, by=by)
    if trial.refused:
        detail = {"revision": str(revision), "tried": trial.tried, "refused": trial.refused}
        base.record_event(by.actor, "release.overridden", revision.template, override, **detail)


def approve_and_release(
    revisions: Sequence[Revision],
    *,
    comment: str = "",
    at: datetime | None = None,
    override: str = "",
    translation_reason: str = "",
    trials: Mapping[int, TrialResult] | None = None,
    by: Person,
) -> list[Revision]:
    """Sign those that are not approved yet, and release those that then are, which it returns. All or nothing."""
    trials = trials or try_all(revisions)
    with transaction.atomic():
        unsigned = [revision for revision in revisions if revision.verdict != Meaning.APPROVED]
        approvals.sign_all(unsigned, meaning=Meaning.APPROVED, comment=comment, by=by)
        stored = Revision.objects.filter(pk__in=[revision.pk for revision in revisions]).only(
            "approvals_needed"
        )
        complete = {
            each.pk for each in stored.prefetch_related("signatures") if each.verdict == Meaning.APPROVED
        }
        approved = [revision for revision in revisions if revision.pk in complete]
        translations.require_reason(approved, translation_reason, by=by)
        # Last, since intake waits from the first release until the commit.
        for revision in approved:
            with approvals.naming(revision, among=revisions):
                check_callers(revision, trials[revision.pk], override)
                _release(revision, at, trials[revision.pk], override, by)
    return approved


def reason_to_hold_back(statement: Statement) -> str:
    """Why a scheduled release that has fallen due must not happen, if it must not.

    It is tried on the notices from before its time, so every process finds the same, however late it asks.
    """
    timed, accepted = statement.release, statement.accepted_refusals
    assert timed.scheduled_id and timed.scheduled_at
    revision, first_id = catalogue.compiled(timed.scheduled_id), first_id_at(timed.scheduled_at)
    notices = _notices(revision)
    # With nothing released, holding it back would refuse every caller. Once a notice has used it, it stays.
    if (
        revision.fault
        or not timed.released_id
        or notices.filter(id__gte=first_id, revision_id=revision.id).exists()
    ):
        return ""
    try:
        validation.check_revision_size(revision)
    except Refused as refusal:
        return refusal.message
    trial = _try_on(revision, notices.filter(id__lt=first_id))
    is_foreseen = accepted.fields is None or set(trial.fields) <= set(accepted.fields)
    if is_foreseen and trial.share <= accepted.share + _LEEWAY:
        return ""
    return f"{trial.refused:,} of the last {trial.tried:,} notices would have been refused."
