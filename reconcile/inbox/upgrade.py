"""Recovers the requests to stop that 0.1.0 received and kept no ground for. It runs once, at start-up."""

from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from django.db import transaction
from more_itertools import chunked

from notifications.core import sql
from notifications.core.addresses import recipient_key
from notifications.core.audit.services import SYSTEM
from notifications.core.batches import ids_in_batches
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Channel, Reason
from notifications.ledger import auto_suppression, provider_registry
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules.records import Observation
from notifications.providers import events
from notifications.providers.base import Event, Webhook
from notifications.suppression.models import Kind, Suppression
from notifications.suppression.services import Ground
from reconcile.inbox import opt_outs, replies, storage
from reconcile.inbox.models import EventOutcome, InboundEvent, PendingUpgrade

_AT_ONCE = 500
# Numbers whose last word was STOP, and that are suppressed or were freed only by lifting an import.
_STOPS = """
    SELECT DISTINCT ON (recipient_key) recipient_key, at, id
    FROM inbox_keyword JOIN suppression_suppression USING (recipient_key)
    WHERE wish = 'stop' AND reason = 'opt_out' AND (lifted_at IS NULL OR kind = 'import' AND lifted_at > at)
"""
# Failures that added no suppression, because the address already had an imported one.
_EVIDENCE = """
    SELECT DISTINCT {columns} FROM suppression_suppression item
    JOIN ledger_notice notice ON notice.{channel}_key = item.recipient_key
    JOIN ledger_observation seen ON seen.notice_id = notice.id AND seen.reason = item.reason
    JOIN ledger_attempt attempt ON attempt.id = seen.attempt_id AND attempt.channel = item.channel
    WHERE item.kind = 'import' AND NOT seen.weak AND seen.at >= item.created_at
        AND (item.lifted_at IS NULL OR seen.at < item.lifted_at)
"""


@transaction.atomic
def recover_lost_requests() -> None:
    if PendingUpgrade.objects.filter(name="lost requests").delete()[0]:
        _recover_stops()
        _recover_evidence()
        _read_events_again()


def _recover_stops() -> None:
    for batch in chunked(sql.fetch(_STOPS), _AT_ONCE):
        plaintexts = decrypt_records([row_id for _, _, row_id in batch])
        grounds = [
            Ground(number, Channel.SMS, Reason.OPT_OUT, at, kind=Kind.TEXT, key=key)
            for key, at, row_id in batch
            for number in [plaintexts[row_id].metadata["address"] if row_id in plaintexts else ""]
        ]
        replies.keep_grounds(grounds, by=SYSTEM)


def _recover_evidence() -> None:
    columns = ", ".join(f"seen.{name}" for name in Observation.__dataclass_fields__)
    for channel in Channel:
        found = sql.fetch_as(Observation, _EVIDENCE.format(columns=columns, channel=channel))
        for batch in chunked(found, _AT_ONCE):
            locked = LockedNotices({each.notice_id for each in batch})
            auto_suppression.suppress_where_due(locked, batch)
            locked.write()


def _read_events_again() -> None:
    kept = InboundEvent.objects.filter(fate__in=[EventOutcome.HONOURED, EventOutcome.IGNORED])
    for ids in ids_in_batches(kept, _AT_ONCE):
        stored = storage.read(ids)
        for item in InboundEvent.objects.filter(id__in=stored).order_by("id"):
            event, trusted = stored[item.id]
            if not event.preference and events.is_inbound(event):
                event = _with_words(item.id, item.provider, event, trusted)
            elif not _was_lost(event):
                continue
            at = min(event.report.provider_time or item.at, item.at)
            result = opt_outs.honour(event, item.id, at, trusted=trusted)
            InboundEvent.objects.filter(id=item.id).update(**result._asdict())


def _was_lost(event: Event) -> bool:
    """Whether 0.1.0 kept no ground: it misread the number, or the address already had an imported suppression."""
    address = opt_outs.sender_of(event)
    if events.is_inbound(event):
        return address != event.address
    imported = Suppression.objects.filter(recipient_key=recipient_key(address), kind=Kind.IMPORT)
    return bool(event.preference) and imported.exists()


def _with_words(event_id: UUID, table: str, event: Event, trusted: bool) -> Event:
    """Parse the text out of the stored webhook. If its provider is no longer set up, a person reads the body."""
    with suppress(KeyError, ValueError):
        [read] = provider_registry.providers()[table].parse_webhook(Webhook(event.report.raw))
        event = replace(event, address=read.address, text=read.text)
        storage.replace(event_id, event, trusted=trusted)
    return event
