"""Observation mode: a provider's evidence is recorded, but retries, fallbacks and suppressions are only listed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, QuerySet
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.content import catalogue, selectors
from notifications.core import clock
from notifications.core.addresses import mask
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.batches import in_batches
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at
from notifications.core.spreadsheets.export import stream_csv
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger import auto_suppression
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.models import Attempt, Decision, Observation
from notifications.ledger.routing.pauses import locked_control
from notifications.ledger.rules.enums import DecisionKind
from notifications.ledger.timeline import sentences

_STEP = 500


@dataclass(frozen=True)
class EnforcementPreview:
    # How many of each kind were shown, by the decision's cause.
    shown: dict[str, int]
    still_checked: int
    newest: UUID | None


def shown(provider: str, since: datetime | None = None) -> QuerySet[Decision]:
    """The decisions that were only shown, and not carried out."""
    rows = Decision.objects.filter(act=DecisionKind.ONLY_SHOWN, detail__provider=provider)
    return rows.filter(id__gte=first_id_at(since), at__gte=since) if since else rows


def preview(provider: str, since: datetime) -> EnforcementPreview:
    newest = shown(provider, since).order_by("-id").values_list("id", flat=True).first()
    counts = shown(provider, since).values_list("cause").annotate(Count("id")) if newest else []
    checked = Attempt.objects.filter(provider=provider, due_at__isnull=False)
    return EnforcementPreview(dict(counts), checked.count(), newest)


@transaction.atomic
def begin(provider: str, *, reason: str, by: Actor) -> None:
    control = locked_control(provider)
    if control.observing_since:
        raise Refused("It is already in observation mode.")
    control.observing_since = clock.now()
    control.save()
    audit.record(by, [audit.Entry("provider.observed", "provider", provider, note=reason)])


@transaction.atomic
def enforce(provider: str, *, suppress_up_to: UUID | None, reason: str, by: Person) -> LongJob | None:
    """Act on evidence from now on. The job, if one is asked for, adds the suppressions that were previewed."""
    control = locked_control(provider)
    if not (since := control.observing_since):
        raise Refused("It is not in observation mode, so nothing was done.")
    control.observing_since, control.enforced_since = None, clock.now()
    control.save()
    detail = {"adds_shown_suppressions": bool(suppress_up_to)}
    audit.record(by.actor, [audit.Entry("provider.enforced", "provider", provider, detail, reason)])
    if not suppress_up_to:
        return None
    parameters = {"provider": provider, "since": since.isoformat(), "newest": suppress_up_to.hex}
    title = f"Add the suppressions shown for “{provider}”"
    return long_jobs.start("add_shown", parameters, title=title, by=by, total=_to_add(parameters).count())


def _to_add(parameters: dict[str, Any]) -> QuerySet[Decision]:
    rows = shown(parameters["provider"], datetime.fromisoformat(parameters["since"]))
    return rows.filter(cause=auto_suppression.SUPPRESSION, id__lte=parameters["newest"]).order_by("id")


def add_shown(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """The long job that adds the shown suppressions. It respects any lift or change of the rules since then."""
    while step := list(_to_add(parameters).filter(id__gt=job.position.get("after", UUID(int=0)))[:_STEP]):
        locked = LockedNotices({decision.notice_id for decision in step})
        grounds = {(decision.attempt_id, decision.detail["because"]) for decision in step}
        evidence: Any = Observation.objects.filter(notice_id__in=locked.notices).order_by("id")
        auto_suppression.suppress_where_due(
            locked, [each for each in evidence if (each.attempt_id, each.reason) in grounds]
        )
        locked.write()
        added = sum(
            d.act == DecisionKind.SUPPRESSED
            for notice in locked.notices.values()
            for d in notice.new_decisions
        )
        job.count("Suppressed", added)
        job.count("Already suppressed, lifted since or erased", len(step) - added)
        job.position["after"] = step[-1].id.hex
        job.done += len(step)
        yield
    job.summary = "Nothing was sent."
    job.next_url, job.next_label = reverse("suppressions"), "See the suppressions"


_BATCH = 1000
_HEADER = (
    *("shown_at", "would_have_been", "on_channel", "because", "recipient", "provider_id", "sent_at"),
    *("state", "reason", "provider_status", "provider_code", "revision", "notice", "attempt"),
)


@dataclass(frozen=True, slots=True)
class ShownDecision:
    decision: Decision
    attempt: Attempt
    kind: str
    because: str
    recipient: str
    revision: str


def describe_shown(decisions: Sequence[Decision], *, reveal: bool = False) -> list[ShownDecision]:
    attempts = Attempt.objects.in_bulk([decision.attempt_id for decision in decisions])
    plaintexts = decrypt_records({decision.notice_id for decision in decisions})
    titles = selectors.revision_titles(attempt.revision_id for attempt in attempts.values())
    found = []
    for decision in decisions:
        attempt, plaintext = attempts[decision.attempt_id], plaintexts.get(decision.notice_id)
        address = plaintext.metadata["to"][attempt.channel] if plaintext else ""
        found.append(
            ShownDecision(
                decision,
                attempt,
                sentences.SHOWN[decision.cause],
                sentences.shown_because(decision),
                (address if reveal else mask(address)) if address else "Erased",
                titles[attempt.revision_id],
            )
        )
    return found


def export(provider: str, decisions: QuerySet[Decision], *, reveal: bool, by: Actor) -> Iterator[bytes]:
    """CSV, oldest first. The audit event is written now, before the first byte is asked for."""
    audit.record(by, [audit.Entry("provider.shown_exported", "provider", provider, {"addresses": reveal})])
    return stream_csv(_HEADER, _batches(decisions, reveal))


def _stamp(moment: datetime | None) -> str:
    return moment.isoformat(timespec="seconds") if moment else ""


def _batches(decisions: QuerySet[Decision], reveal: bool) -> Iterator[list[Sequence[object]]]:
    for batch in in_batches(decisions, _BATCH):
        evidence = Observation.objects.filter(notice_id__in={decision.notice_id for decision in batch})
        # The provider's last words for each state that an attempt reached.
        said = {
            (attempt_id, state): words
            for attempt_id, state, *words in evidence.order_by("id").values_list(
                "attempt_id", "state", "status", "code"
            )
        }
        yield [
            (
                *(_stamp(row.decision.at), row.kind.lower(), row.decision.detail["channel"], row.because),
                *(row.recipient, row.attempt.external_id, _stamp(row.attempt.sent_at)),
                *(row.attempt.state, row.attempt.reason),
                *said.get((row.attempt.id, row.attempt.state), ("", "")),
                catalogue.compiled(row.attempt.revision_id).label,
                *(row.decision.notice_id, row.attempt.id.hex),
            )
            for row in describe_shown(batch, reveal=reveal)
        ]
