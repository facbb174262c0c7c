"""Releases a revision, after trying it on what callers have recently sent."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from notifications.accounts.models import Person
from notifications.content import catalogue
from notifications.content.catalogue import CompiledRevision
from notifications.content.models import Revision
from notifications.content.proofs import AcceptedRefusals, Statement
from notifications.content.services import base, releases
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at
from notifications.ledger import models
from notifications.ledger.attachments import storage, validation
from notifications.ledger.intake.validation import address_faults, pin_faults

RECENT_NOTICES = 1000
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


def _try_on(compiled: CompiledRevision, notices: QuerySet[models.Notice]) -> TrialResult:
    recent = notices.order_by("-id").values_list("id", flat=True)[:RECENT_NOTICES]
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


def release_revision(
    revision: Revision,
    *,
    at: datetime | None = None,
    override: str = "",
    trial: TrialResult | None = None,
    by: Person,
) -> None:
    """Release it now, or at a set time.

    `override` is the reason for releasing although recent notices would have been refused. `trial` is the result
    of `try_on_recent_notices`, if the caller has it already.
    """
    releases.check_releasable(revision)
    validation.check_revision_size(catalogue.compiled(revision.pk))
    trial = trial or try_on_recent_notices(revision)
    if trial.refused and not override:
        raise Refused(
            f"{trial.refused:,} of the last {trial.tried:,} notices would have been refused."
            " Give a reason to release all the same.",
            field="override",
        )
    with transaction.atomic():
        if at:
            accepted = AcceptedRefusals(share=trial.share, fields=trial.fields)
            releases.schedule(revision, at, accepted=accepted, by=by)
        else:
            releases.release(revision, by=by)
        if trial.refused:
            detail = {"revision": str(revision), "tried": trial.tried, "refused": trial.refused}
            base.record_event(by.actor, "release.overridden", revision.template, override, **detail)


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
