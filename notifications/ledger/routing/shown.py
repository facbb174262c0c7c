"""What observation mode held back, with what it takes to find each message in the provider's records."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from notifications.content import catalogue, naming
from notifications.core.addresses import mask
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.batches import in_batches
from notifications.core.encryption.records import decrypt_records
from notifications.core.spreadsheets.writing import csv_pieces
from notifications.ledger.models import Attempt, Decision, Observation
from notifications.ledger.timeline import traffic_sentences

_BATCH = 1000
_HEADER = (
    *("shown_at", "would_have_been", "on_channel", "because", "recipient", "provider_id", "sent_at"),
    *("state", "reason", "provider_status", "provider_code", "revision", "notice", "attempt"),
)


@dataclass(frozen=True, slots=True)
class Row:
    decision: Decision
    attempt: Attempt
    kind: str
    because: str
    recipient: str
    revision: str


def rows(decisions: Sequence[Decision], *, reveal: bool = False) -> list[Row]:
    attempts = Attempt.objects.in_bulk([decision.attempt_id for decision in decisions])
    plaintexts = decrypt_records({decision.notice_id for decision in decisions})
    titles = naming.titles(attempt.revision_id for attempt in attempts.values())
    found = []
    for decision in decisions:
        attempt, plaintext = attempts[decision.attempt_id], plaintexts.get(decision.notice_id)
        address = plaintext.metadata["to"][attempt.channel] if plaintext else ""
        found.append(
            Row(
                decision,
                attempt,
                traffic_sentences.SHOWN[decision.cause],
                traffic_sentences.shown_because(decision),
                (address if reveal else mask(address)) if address else "Erased",
                titles[attempt.revision_id],
            )
        )
    return found


def export(provider: str, decisions: QuerySet[Decision], *, reveal: bool, by: Actor) -> Iterator[bytes]:
    """CSV, oldest first. The audit event is written now, before the first byte is asked for."""
    audit.record(by, [audit.Entry("provider.shown_exported", "provider", provider, {"addresses": reveal})])
    return csv_pieces(_HEADER, _batches(decisions, reveal))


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
            for row in rows(batch, reveal=reveal)
        ]
