"""Turns confirmed rows into notices, only a little ahead of the sender."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

import structlog
from django.db import Error, transaction

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.core import clock, sql
from notifications.core.audit.services import SYSTEM, Actor
from notifications.core.encryption import records
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at
from notifications.jobs.steps import Step
from notifications.ledger.intake import services
from notifications.mailings import cancellation, selectors
from notifications.mailings import services as mailings_services
from notifications.mailings.models import ERASED, Mailing, MailingRow, Upload
from notifications.mailings.uploads import cells

# A share of the notices queued, and the fewest that count, so that one early bounce stops nothing.
BOUNCE_LIMIT = (0.05, 10)
COMPLAINT_LIMIT = (0.001, 3)
_BETWEEN_LOOKS = timedelta(seconds=2)
# Evidence commits a moment after the time in its id.
_OVERLAP = timedelta(seconds=10)
_COUNT_TROUBLE = """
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
            _COUNT_TROUBLE,
            {"since": since, "priority": mailing.priority, "running_since": mailing.running_since},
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


log = structlog.get_logger()

BATCH = 500
MOST_AHEAD = 2000
_SECONDS_AHEAD = 2
_IDLE_SECONDS, _WAITING_SECONDS = 1.0, 0.2
_FEEDING = Step("mailing", "Feeding the mailing {}")
_QUEUED = """
    SELECT count(*) FILTER (WHERE due_at <= %s), count(*) FROM (
        SELECT due_at FROM ledger_attempt
        WHERE provider IS NULL AND due_at IS NOT NULL AND channel = ANY(%s) AND priority = %s LIMIT 50000
    ) queued
"""
_DUE = """
    SELECT id, key, standing, problem, due_at FROM mailings_row
    WHERE upload_id = %s AND due_at <= %s ORDER BY due_at, id LIMIT %s
"""
# A cancelled mailing's queue stays held until the notices that had already left are stopped too.
_RUNNING = """
    SELECT id FROM mailings_mailing WHERE state IN ('sending', 'cancelling')
    UNION SELECT mailing.id FROM ledger_heldpriority JOIN mailings_mailing mailing USING (priority)
    WHERE state = 'cancelled' ORDER BY id
"""


@dataclass(slots=True)
class _Due:
    id: UUID
    key: UUID
    standing: str
    problem: str
    due_at: datetime | None
    notice_id: UUID | None = None
    email_key: None = None
    sms_key: None = None


def any_running() -> bool:
    return bool(sql.fetch(_RUNNING))


def step() -> float:
    """Give each running mailing a turn, and return the seconds until the next is wanted."""
    running = sql.fetch(_RUNNING)
    has_more = [_FEEDING.run(_turn_or_pause, key, subject=str(key)) for (key,) in running]
    return 0 if any(has_more) else _WAITING_SECONDS if running else _IDLE_SECONDS


def _turn_or_pause(mailing_id: UUID) -> bool:
    """An error of the database may pass, so it is tried again. Any other needs a person."""
    try:
        return _turn(mailing_id)
    except Error:
        raise
    except Exception:
        with transaction.atomic():
            if (mailing := mailings_services.lock_mailing(mailing_id)).state != Mailing.State.SENDING:
                raise
            log.exception("mailing_failed", mailing=mailing_id.hex)
            mailings_services.pause_locked(mailing, Mailing.Pause.FAULT, by=SYSTEM)
        return False


@transaction.atomic
def _turn(mailing_id: UUID) -> bool:
    mailing = Mailing.objects.select_for_update(skip_locked=True, no_key=True).filter(pk=mailing_id).first()
    if mailing and mailing.is_cancelled:
        return cancellation.advance(mailing)
    if not mailing or mailing.state != Mailing.State.SENDING:
        return False
    catalogue.block_releases()
    now = clock.now()
    files = mailing.files_to_feed()
    [(due, queued)] = sql.fetch(_QUEUED, [now, [channel.value for channel in Channel], mailing.priority])
    cause = cause_to_pause(mailing, now)
    if files and not mailings_services.is_released(mailing.revision_id):
        cause = Mailing.Pause.REVISION
    if not files and not queued:
        mailing.state = Mailing.State.FINISHED
        mailings_services.record_event(SYSTEM, "finished", mailing)
    elif cause:
        counts = {name: getattr(mailing, name) for name in ("queued", "bounces", "complaints")}
        mailings_services.pause_locked(mailing, cause, by=SYSTEM, **counts)
        return False
    room, taken, queued_before = _room(mailing, due, now), 0, mailing.queued
    for upload in files:
        if taken < room:
            taken += _feed(mailing, upload, room - taken, now)
    mailing.save()
    # Rows that were passed over use up none of the pace.
    return taken == BATCH or taken > mailing.queued - queued_before


def _room(mailing: Mailing, due: int, now: datetime) -> int:
    if not mailing.pace:
        return BATCH if due + BATCH <= MOST_AHEAD else 0
    between = timedelta(minutes=1) / mailing.pace
    # Time in which nothing was queued earns no more than a second's notices.
    earliest = now - max(between, timedelta(seconds=1))
    mailing.paced_until = max(mailing.paced_until or earliest, earliest)
    ahead = min(MOST_AHEAD, mailing.pace * _SECONDS_AHEAD // 60 + 1)
    return max(0, min(BATCH, ahead - due, (now - mailing.paced_until) // between))


def _feed(mailing: Mailing, upload: Upload, room: int, now: datetime) -> int:
    """Returns how many rows were dealt with."""
    assert upload.revision_id
    revision, zone = catalogue.compiled(upload.revision_id), Instance.current().time_zone
    rows = sql.fetch_as(_Due, _DUE + " FOR NO KEY UPDATE", [upload.id, now, room])
    opened = records.decrypt_records([row.id for row in rows], contents=True)
    sent = selectors.notices_for([row.key for row in rows])
    wanted, later = [], []
    for row in rows:
        row.due_at = None
        if row.key in sent:
            row.standing = MailingRow.Standing.REPEAT.value
        elif row.id not in opened:
            row.problem = ERASED
        elif (quiet := revision.policy.quiet_hours) and now < (
            allowed := quiet.first_allowed(now, opened[row.id].metadata.get("time_zone", zone))
        ):
            # It waits here rather than in the queue, so that the morning keeps to the pace too.
            row.due_at = allowed
            later.append(row)
        else:
            wanted.append(row)
    _accept(mailing, upload, [(row, opened[row.id]) for row in wanted])
    done = [row for row in rows if row.due_at is None]
    sql.update(MailingRow, ("due_at",), later)
    sql.update(MailingRow, ("standing", "problem", "due_at", "notice_id", "email_key", "sms_key"), done)
    # The notice now holds all that the row did, under its own retention and erasure.
    records.destroy([row.id for row in done])
    return len(rows)


def _accept(mailing: Mailing, upload: Upload, rows: list[tuple[_Due, records.Plaintext]]) -> None:
    if not rows:
        return
    confirmation, label = upload.confirmation, str(upload.revision)
    named = {"triggered_by": f"The mailing “{mailing.name}”"}
    results = services.accept(
        [
            cells.request_for(mailing.id, label, plaintext.metadata, plaintext.contents["data"]) | named
            for _, plaintext in rows
        ],
        by=Actor("person", str(confirmation.person_id), confirmation.name),
        made_up=mailing.made_up,
        priority=mailing.priority,
    )
    for (row, _), result in zip(rows, results, strict=True):
        # It passed the same checks before it was confirmed, so it is the instance that has changed.
        if isinstance(result, Refused):
            log.error("mailing_row_refused", mailing=mailing.id.hex, row=row.id.hex, field=result.field)
            raise result
        row.notice_id = result.notice.id
    mailing.queued += len(rows)
    if mailing.pace and mailing.paced_until:
        mailing.paced_until += timedelta(minutes=len(rows)) / mailing.pace
