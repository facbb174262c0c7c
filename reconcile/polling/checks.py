"""Claims the attempts whose next check is due: a lookup by provider id, or a search if there is no id."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction

from notifications.core import clock, sql
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Source
from notifications.ledger.sending import replay
from notifications.providers.base import Enquiry, Provider

# Moving the due time on is the lease: if this worker dies, the check simply comes due again.
_CLAIM = """
    UPDATE ledger_attempt SET due_at = %(lease_until)s
    WHERE id = ANY(ARRAY(
        SELECT id FROM ledger_attempt WHERE provider = %(provider)s AND due_at <= %(now)s
        ORDER BY due_at LIMIT %(limit)s FOR NO KEY UPDATE SKIP LOCKED
    ))
    RETURNING notice_id, id, external_id, sent_at, lease_until
"""


@dataclass(slots=True)
class Check:
    notice_id: UUID
    attempt_id: UUID
    asked_at: datetime
    source: Source
    # None where the provider cannot be asked, so that time alone uses up the step.
    enquiry: Enquiry | None
    # The provider still knows the attempt's idempotency key.
    replayable: bool = False


@transaction.atomic
def claim_due(provider: Provider[Any], limit: int) -> list[Check]:
    now = clock.now()
    lease_until = now + timedelta(seconds=provider.lease_seconds)
    rows = sql.fetch(
        _CLAIM, {"provider": provider.name, "now": now, "lease_until": lease_until, "limit": limit}
    )
    abilities = provider.abilities
    # A plain lookup by id needs nothing decrypted.
    plaintexts = decrypt_records(
        {row[0] for row in rows if not row[2] or abilities.lookup_needs_recipient}, contents=True
    )
    checks = []
    for notice_id, attempt_id, external_id, sent_at, sent_until in rows:
        content = plaintexts[notice_id].contents.get(provider.channel, {}) if notice_id in plaintexts else {}
        remembered = abilities.retention is None or now <= sent_at + abilities.retention
        can_ask = remembered and (abilities.lookup if external_id else abilities.search and bool(content))
        enquiry = Enquiry(
            attempt_id.hex,
            sent_at,
            sent_until,
            external_id or "",
            content.get("to", ""),
            content.get("text", ""),
        )
        source = Source.POLL if external_id else Source.SEARCH
        replayable = not external_id and replay.in_window(provider, sent_at, now)
        checks.append(Check(notice_id, attempt_id, now, source, enquiry if can_ask else None, replayable))
    return checks
