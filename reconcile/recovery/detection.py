"""Notices that the database has gone back, by comparing it with what is kept outside, and begins a recovery."""

import os
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

import structlog
from django.db import transaction

from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption import keyring
from notifications.core.errors import Refused, SetupError
from notifications.evidence.models import PurgedRows, Seal
from notifications.evidence.seals import chain, copies, forks, purged_rows
from reconcile.recovery import held_notices, last_send, lost_sends
from reconcile.recovery.models import Recovery

log = structlog.get_logger()

# `restore` makes this table before it loads anything. Its name and its column are part of the backup format.
MARKER = "noticeledger_restored"
# `restore` sets this for the start that follows it. The marker proves nothing: anyone with the database can write one.
RESTORING = "NOTICELEDGER_RESTORING"
# An attempt is dated a moment after the claim that noted it.
_DATED_WITHIN = timedelta(hours=1)
# All that sending costs while nothing is wrong: one statement for each claim.
_COMPARE = """
    SELECT
        (SELECT statement FROM evidence_seal WHERE number = %s),
        (SELECT sent_at IS NOT NULL FROM ledger_attempt WHERE id = %s),
        (SELECT id FROM recovery_recovery ORDER BY id DESC LIMIT 1)
"""


def latest() -> Recovery | None:
    return Recovery.objects.order_by("id").last()


def in_force() -> Recovery | None:
    """The latest recovery, which this begins if the database has just gone back."""
    sign, _, recovery = _find_loss()
    if sign:
        with transaction.atomic():
            # Another process may have noticed first, or be about to commit the seal.
            chain.lock_chain()
            sign, known_at, recovery = _find_loss()
            recovery = begin(sign, audit.SYSTEM, known_at=known_at) if sign else recovery
    if recovery:
        lost_sends.import_journal(recovery)
    return recovery


def _find_loss() -> tuple[str, datetime | None, Recovery | None]:
    """The sign of a loss (empty if there is none), a time that the lost history reached, and the latest recovery."""
    # The files first: each is written after the commit that it tells of.
    seal, send = copies.last_copied(), last_send.read()
    [(statement, was_sent, any_recovery)] = sql.fetch(
        _COMPARE, [seal and seal.number, send and send.attempt_id]
    )
    recovery = latest() if any_recovery else None
    if seal and statement != seal.statement and not forks.explaining(seal, forks.recorded()):
        return Recovery.Sign.SEALS, seal.at, recovery
    if send and not (was_sent or (recovery and send.at <= recovery.noticed_at) or _was_purged(send)):
        return Recovery.Sign.SENDS, send.at, recovery
    return "", None, recovery


def _was_purged(send: last_send.LastSend) -> bool:
    """Whether a purge removed the attempt. It lists the ids that it removes, so such a database did know the send."""
    around = send.at - _DATED_WITHIN, send.at + _DATED_WITHIN
    seals = Seal.objects.filter(kind="submission", span__overlap=around).values("number")
    naming = PurgedRows.objects.filter(pk__in=seals, ids__contains=[send.attempt_id])
    return bool(purged_rows.purged(list(naming.values_list("pk", flat=True))))


def _last_seal_before(moment: datetime, **terms: Any) -> datetime:
    """A time up to which this database is known to be whole."""
    for seal in Seal.objects.filter(**terms).only("statement").order_by("-number").iterator(100):
        if seal.made_at and seal.made_at <= moment:
            return seal.made_at
    created: datetime = sql.fetch("SELECT min(applied) FROM django_migrations")[0][0]
    return min(created, moment)


@transaction.atomic
def begin(
    sign: str, by: Actor, *, lost_from: datetime | None = None, known_at: datetime | None = None
) -> Recovery:
    """Pause sending, and put the fork in the chain of seals."""
    chain.lock_chain()
    now, before = clock.now(), latest()
    if lost_from and lost_from > now and sign == Recovery.Sign.DECLARED:
        raise Refused("That time is in the future.")
    shared, lost = copies.find_divergence()
    # A database whose clock is behind must still account for what the one before it did.
    send = last_send.read()
    until = max(filter(None, (now, known_at, lost.last_at, send.at if send else None)))
    reached = min(filter(None, (now, known_at, lost.first_at)))
    lost_from = min(lost_from or _last_seal_before(reached, number__lte=shared), now)
    gap = {"lost_from": lost_from.isoformat(), "until": until.isoformat()}
    [event_id] = audit.record(by, [audit.Entry("recovery.began", "recovery", sign, gap)])
    facts = {"shared": shared, "lost": lost.count, "last_lost": lost.last_digest, **gap}
    chain.append(keyring.in_force("signing"), forks.FORK, now, facts)
    if by != audit.SYSTEM:
        confirm_forks(event_id)
    unfinished = before and before.watches(lost_from)
    log.error("database_went_back", sign=sign, **gap)
    transaction.on_commit(copies.append_to_file)
    recovery = Recovery.objects.create(
        id=event_id,
        sign=sign,
        lost_from=lost_from,
        noticed_at=until,
        search_from=min(before.search_from, lost_from) if before and unfinished else lost_from,
    )
    lost_sends.import_journal(recovery)
    return recovery


def confirm_forks(event_id: UUID) -> None:
    """A cut-off chain looks like a restore, so verification fails until a named person confirms the fork."""
    chain.lock_chain()
    if not all(fork.confirmed for fork in forks.recorded()):
        chain.append(keyring.in_force("signing"), forks.CONFIRMATION, clock.now(), {"event": event_id})


def _is_marked() -> bool:
    return bool(sql.fetch("SELECT to_regclass(%s) IS NOT NULL", [MARKER])[0][0])


def refuse_unfinished_restore() -> None:
    """Call before migrating, which would make a new instance of it."""
    if _is_marked() and sql.fetch("SELECT to_regclass('vault_keyfingerprint') IS NULL")[0][0]:
        raise SetupError("A restore into this database did not finish. Run `noticeledger restore` again.")


def at_start() -> None:
    """Begin a recovery if this database was just restored, and hold its notices. Call under the start-up lock."""
    if _is_marked():
        with transaction.atomic():
            [(made_at,)] = sql.fetch(f"SELECT min(made_at) FROM {MARKER}")
            by = audit.COMMAND_LINE if os.environ.get(RESTORING) else audit.SYSTEM
            begin(Recovery.Sign.RESTORE, by, lost_from=made_at)
            sql.execute(f"DROP TABLE {MARKER}")
    if (recovery := in_force()) and recovery.paused:
        held_notices.hold_unsettled(recovery)
