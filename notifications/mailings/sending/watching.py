"""Counts a mailing's bounces and complaints as their evidence comes."""

from datetime import datetime, timedelta

from notifications.core import sql
from notifications.core.ids import first_id_at
from notifications.mailings.models import Mailing

# A share of the notices queued, and the fewest that count, so that one early bounce stops nothing.
BOUNCE_LIMIT = (0.05, 10)
COMPLAINT_LIMIT = (0.001, 3)
_BETWEEN_LOOKS = timedelta(seconds=2)
# Evidence commits a moment after the time in its id.
_OVERLAP = timedelta(seconds=10)
_COUNT = """
    WITH trouble AS MATERIALIZED (
        SELECT notice_id, bool_or(reason = 'complaint') AS complained FROM ledger_observation
        WHERE id >= %(since)s AND (reason = 'complaint' OR (state = 'permanent_failure' AND reason <> 'opt_out'))
        GROUP BY notice_id
    ), ours AS MATERIALIZED (
        SELECT key_hash, complained FROM trouble JOIN ledger_notice notice ON notice.id = notice_id
        WHERE notice.priority = %(priority)s AND notice.created_at >= %(running_since)s
    ), counted AS (
        UPDATE mailings_row SET counted = true FROM ours
        WHERE key = key_hash AND notice_id IS NOT NULL AND NOT counted RETURNING complained
    )
    SELECT count(*) FILTER (WHERE NOT complained), count(*) FILTER (WHERE complained) FROM counted
"""


def cause_to_pause(mailing: Mailing, now: datetime) -> Mailing.Pause | None:
    """Bring the counts of a locked mailing up to date. The caller saves it."""
    assert mailing.watched_until
    if now >= mailing.watched_until + _BETWEEN_LOOKS:
        since = first_id_at(mailing.watched_until - _OVERLAP)
        [(bounces, complaints)] = sql.fetch(
            _COUNT, {"since": since, "priority": mailing.priority, "running_since": mailing.running_since}
        )
        mailing.bounces += bounces
        mailing.complaints += complaints
        mailing.watched_until = now
    for cause, count, (share, fewest) in (
        (Mailing.Pause.COMPLAINTS, mailing.complaints, COMPLAINT_LIMIT),
        (Mailing.Pause.BOUNCES, mailing.bounces, BOUNCE_LIMIT),
    ):
        if count >= max(fewest, share * mailing.queued):
            return cause
    return None
