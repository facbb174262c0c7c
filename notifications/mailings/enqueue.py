"""Turns confirmed rows into notices at the mailing's pace, and pauses a mailing that bounces too much.

It keeps only a few seconds ahead of the sender. The mailing's row lock lets several workers run it at once.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

import structlog
from django.db import Error, transaction

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.core import clock, sql
from notifications.core.audit.services import SYSTEM
from notifications.core.encryption import records
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at
from notifications.jobs.steps import Step
from notifications.ledger.intake import services as intake
from notifications.ledger.locked_notices import SEND_SIGNAL
from notifications.ledger.models import Attempt
from notifications.ledger.routing import queues
from notifications.mailings import cancellation, selectors, services
from notifications.mailings.models import ERASED, Mailing, MailingRow, Upload
from notifications.mailings.uploads import cells, replacement, row_keys

log = structlog.get_logger()

# The limits for the automatic pause: a share of the notices queued, and the fewest that count.
BOUNCE_LIMIT = (0.05, 10)
COMPLAINT_LIMIT = (0.001, 3)
_COUNT_EVERY = timedelta(seconds=2)
# Evidence commits a moment after the time in its id.
_OVERLAP = timedelta(seconds=10)
_COUNT_BOUNCES = """
    WITH failed AS MATERIALIZED (
        SELECT notice_id, bool_or(reason = 'complaint') AS complained FROM ledger_observation
        WHERE id >= %(since)s AND (reason = 'complaint' OR (state = 'permanent_failure' AND reason <> 'opt_out'))
        GROUP BY notice_id
    ), ours AS MATERIALIZED (
        SELECT key_hash, complained FROM failed JOIN ledger_notice notice ON notice.id = notice_id
        WHERE notice.mailing_id = %(mailing)s AND notice.created_at >= %(running_since)s
    ), counted AS (
        UPDATE mailings_row SET counted = true FROM ours
        WHERE key = key_hash AND notice_id IS NOT NULL AND NOT counted RETURNING complained
    )
    SELECT count(*) FILTER (WHERE NOT complained), count(*) FILTER (WHERE complained) FROM counted
"""


BATCH = 500
# The most notices that a mailing has waiting in the send queue.
MOST_AHEAD = 2000
_SECONDS_AHEAD = 2
_IDLE_SECONDS, _WAITING_SECONDS = 1.0, 0.2
_FEEDING = Step("mailing", "Feeding the mailing {}")
_DUE = """
    SELECT id, person_key, version, standing, problem, due_at FROM mailings_row
    WHERE upload_id = %s AND due_at <= %s ORDER BY due_at, id LIMIT %s
"""


@dataclass(slots=True)
class _DueRow:
    id: UUID
    person_key: UUID
    version: int
    standing: str
    problem: str
    due_at: datetime | None
    notice_id: UUID | None = None

    def request(self, mailing_id: UUID, revision: str, stored: records.Plaintext) -> dict[str, Any]:
        key = (
            row_keys.later_key(mailing_id, self.person_key, self.version)
            if self.version
            else row_keys.first_key(mailing_id, stored.metadata)
        )
        return cells.request_for(mailing_id, key, revision, stored.metadata, stored.contents["data"])


def advance_mailings() -> float:
    """Advance each running mailing by one batch, and return the seconds to wait before the next call."""
    running = list(selectors.running_mailings().order_by("id").values_list("id", flat=True))
    has_more = [_FEEDING.run(_advance_or_pause, key, subject=str(key)) for key in running]
    return 0 if any(has_more) else _WAITING_SECONDS if running else _IDLE_SECONDS


def _advance_or_pause(mailing_id: UUID) -> bool:
    """A database error may be temporary, so it is raised and tried again. Any other pauses the mailing."""
    try:
        return _advance(mailing_id)
    except Error:
        raise
    except Exception:
        with transaction.atomic():
            if (mailing := services.lock_mailing(mailing_id)).state != Mailing.State.SENDING:
                raise
            log.exception("mailing_failed", mailing=mailing_id.hex)
            services.pause_locked(mailing, Mailing.Pause.FAULT, by=SYSTEM)
        return False


@transaction.atomic
def _advance(mailing_id: UUID) -> bool:
    """Queue or cancel one batch, or finish or pause the mailing. Returns whether to go on at once."""
    mailing = Mailing.objects.select_for_update(skip_locked=True, no_key=True).filter(pk=mailing_id).first()
    if mailing and mailing.is_cancelled:
        return cancellation.advance(mailing)
    queued = queues.attempts_of(mailing_id)
    if mailing and mailing.state == Mailing.State.FINISHED and queued.filter(awaits_pace=True).exists():
        services.reopen(mailing)
    if not mailing or mailing.state != Mailing.State.SENDING:
        return False
    catalogue.block_releases()
    now = clock.now()
    files = mailing.files_to_feed()
    cause = _cause_to_pause(mailing, now)
    if files and not services.is_released(mailing.revision_id):
        cause = Mailing.Pause.REVISION
    if not files and not queued.exists():
        mailing.state = Mailing.State.FINISHED
        services.record_event(SYSTEM, "finished", mailing)
    elif cause:
        counts = {name: getattr(mailing, name) for name in ("queued", "bounces", "complaints")}
        services.pause_locked(mailing, cause, by=SYSTEM, **counts)
        return False
    due = queued.filter(awaits_pace=False, due_at__lte=now)[:MOST_AHEAD].count()
    allowance, queued_before = _allowance(mailing, due, now), mailing.queued
    taken = _release_reissues(mailing, allowance, now) if allowance else 0
    for upload in files:
        if taken < allowance:
            taken += _enqueue_rows(mailing, upload, allowance - taken, now)
    mailing.save()
    # Rows that became no notice do not count against the pace, so more may be taken at once.
    return taken == BATCH or taken > mailing.queued - queued_before


def most_ahead(mailing: Mailing) -> int:
    """The most notices that it has due in the send queue."""
    return min(MOST_AHEAD, mailing.pace * _SECONDS_AHEAD // 60 + 1) if mailing.pace else MOST_AHEAD


def _allowance(mailing: Mailing, due: int, now: datetime) -> int:
    """How many rows may be queued now, given the pace and the `due` notices that wait already."""
    if not mailing.pace:
        return BATCH if due + BATCH <= MOST_AHEAD else 0
    between = timedelta(minutes=1) / mailing.pace
    # After an idle time, it catches up by at most one second's notices.
    earliest = now - max(between, timedelta(seconds=1))
    mailing.paced_until = max(mailing.paced_until or earliest, earliest)
    return max(0, min(BATCH, most_ahead(mailing) - due, (now - mailing.paced_until) // between))


def _release_reissues(mailing: Mailing, allowance: int, now: datetime) -> int:
    """Let the sender have up to this many of the reissues that are due, and return how many."""
    ids: list[UUID] = []
    for queue in queues.waiting():
        if queue.mailing_id == mailing.id and queue.awaits_pace:
            due = (
                queues.attempts_of(mailing.id)
                .filter(
                    awaits_pace=True,
                    channel=queue.channel,
                    revision_id=queue.revision_id,
                    steer=queue.steer,
                    due_at__lte=now,
                )
                .order_by("due_at")
            )
            locked = due.select_for_update(skip_locked=True, no_key=True).values_list("id", flat=True)
            ids += locked[: allowance - len(ids)]
    if ids:
        Attempt.objects.filter(id__in=sql.among(ids)).update(awaits_pace=False)
        _count_queued(mailing, len(ids))
        transaction.on_commit(partial(sql.execute, f"NOTIFY {SEND_SIGNAL}"), robust=True)
    return len(ids)


def _enqueue_rows(mailing: Mailing, upload: Upload, allowance: int, now: datetime) -> int:
    """Queue up to this many of the file's due rows, and return how many were dealt with."""
    assert upload.revision_id
    revision, zone = catalogue.compiled(upload.revision_id), Instance.current().time_zone
    rows = sql.fetch_as(_DueRow, _DUE + " FOR NO KEY UPDATE", [upload.id, now, allowance])
    plaintexts = records.decrypt_records([row.id for row in rows], contents=True)
    owed = replacement.owed_among(upload, {row.id: row.person_key for row in rows})
    wanted, later = [], []
    for row in rows:
        row.due_at = None
        if row.id not in owed:
            row.standing = MailingRow.Standing.REPEAT.value
        elif row.id not in plaintexts:
            row.problem = ERASED
        elif (quiet := revision.policy.quiet_hours) and now < (
            allowed := quiet.first_allowed(now, plaintexts[row.id].metadata.get("time_zone", zone))
        ):
            # It waits here rather than in the queue, so that the morning keeps to the pace too.
            row.due_at = allowed
            later.append(row)
        else:
            wanted.append(row)
    _accept(mailing, upload, [(row, plaintexts[row.id]) for row in wanted])
    done = [row for row in rows if row.due_at is None]
    sql.update(MailingRow, ("due_at",), later)
    sql.update(MailingRow, ("standing", "problem", "due_at", "notice_id"), done)
    return len(rows)


def _accept(mailing: Mailing, upload: Upload, rows: list[tuple[_DueRow, records.Plaintext]]) -> None:
    if not rows:
        return
    confirmation, label = upload.confirmation, str(upload.revision)
    named = {"triggered_by": f"The mailing “{mailing.name}”"}
    results = intake.accept(
        [row.request(mailing.id, label, plaintext) | named for row, plaintext in rows],
        by=confirmation.actor,
        made_up=mailing.made_up,
        mailing_id=mailing.id,
    )
    for (row, _), result in zip(rows, results, strict=True):
        # It passed the same checks before it was confirmed, so it is the instance that has changed.
        if isinstance(result, Refused):
            log.error("mailing_row_refused", mailing=mailing.id.hex, row=row.id.hex, field=result.field)
            raise result
        row.notice_id = result.notice.id
    _count_queued(mailing, len(rows))


def _count_queued(mailing: Mailing, notices: int) -> None:
    mailing.queued += notices
    if mailing.pace and mailing.paced_until:
        mailing.paced_until += timedelta(minutes=notices) / mailing.pace


def _cause_to_pause(mailing: Mailing, now: datetime) -> Mailing.Pause | None:
    """Update a locked mailing's counts of bounces and complaints, and compare them with the limits."""
    assert mailing.watched_until
    if now >= mailing.watched_until + _COUNT_EVERY:
        since = first_id_at(mailing.watched_until - _OVERLAP)
        [(bounces, complaints)] = sql.fetch(
            _COUNT_BOUNCES,
            {"since": since, "mailing": mailing.id, "running_since": mailing.running_since},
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
