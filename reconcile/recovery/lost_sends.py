"""The sends that the machines' journals show and the database has lost, and the notices that would repeat them."""

from collections.abc import Collection
from datetime import timedelta
from functools import partial
from uuid import UUID

from django.db import transaction
from more_itertools import chunked

from notifications.core import clock, sql
from notifications.evidence.seals import chain
from notifications.ledger.models import Notice
from reconcile.recovery import journal
from reconcile.recovery.models import LostSend, Recovery

# After this, a mailing of the same template to the same people is taken for a new one.
_MADE_AGAIN_WITHIN = timedelta(days=30)
# A line is dated by its claim, which commits later.
_MARGIN = timedelta(minutes=5)
_AT_ONCE = 10_000
_IMPORT = """
    INSERT INTO recovery_lostsend (key_hash, audience, noticed_at, notice_id)
    SELECT line.key, line.audience, %s, (SELECT id FROM ledger_notice WHERE key_hash = line.key)
    FROM unnest(%s::uuid[], %s::uuid[], %s::uuid[]) AS line (attempt, key, audience)
    WHERE (SELECT sent_at FROM ledger_attempt WHERE id = line.attempt) IS NULL
    ON CONFLICT DO NOTHING RETURNING true
"""
_BIND = """
    UPDATE recovery_lostsend lost SET notice_id = notice.id
    FROM unnest(%s::uuid[], %s::uuid[], %s::uuid[]) AS notice (id, key, audience)
    WHERE lost.notice_id IS NULL
    AND (lost.key_hash = notice.key OR lost.audience = notice.audience AND lost.noticed_at > %s)
"""


def import_journal(recovery: Recovery) -> None:
    """Once for each machine and recovery, store the journal's lines that the database does not know."""
    if not journal.is_unread(recovery.id, recovery.noticed_at, now := clock.now()):
        return
    with transaction.atomic():
        chain.lock_chain()
        lines, added = journal.read(recovery.search_from - _MARGIN), 0
        for batch in chunked(lines, _AT_ONCE):
            added += len(sql.fetch(_IMPORT, [recovery.noticed_at, *map(list, zip(*batch, strict=True))]))
        # A journal that has nothing to add may have gone back with the database.
        if added and now - recovery.search_from < journal.KEPT_FOR:
            recovery.sends_known = True
            recovery.save(update_fields=["sends_known"])
        transaction.on_commit(partial(journal.mark_read, recovery.id, recovery.noticed_at), robust=True)


def among(notice_ids: Collection[UUID]) -> set[UUID]:
    """The notices whose message was handed to a provider in a gap. Each lost send stands for one notice."""
    notices = Notice.objects.filter(id__in=notice_ids).values_list(
        "id", "key_hash", "revision_id", "mailing_id", "email_key", "sms_key"
    )
    rows = [
        (notice_id, key_hash, journal.audience_hash(revision_id, mailing_id, email_key or sms_key))
        for notice_id, key_hash, revision_id, mailing_id, email_key, sms_key in notices
    ]
    if not rows:
        return set()
    sql.execute(_BIND, [*map(list, zip(*rows, strict=True)), clock.now() - _MADE_AGAIN_WITHIN])
    bound = LostSend.objects.filter(notice_id__in=notice_ids).values_list("notice_id", flat=True)
    return set(filter(None, bound))
