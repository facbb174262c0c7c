"""Takes the notices that may have gone out in the gap off the queue, and decides on them once they are searched."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef

from notifications.core import sql
from notifications.core.batches import run_batch_or_each
from notifications.core.enums import UNSETTLED, State
from notifications.core.ids import first_id_at
from notifications.ledger import models
from notifications.ledger.locked_notices import SEND_SIGNAL, LockedNotices
from notifications.ledger.rules import ladder, transitions
from notifications.ledger.rules.enums import AFTER_A_RESTORE, Cause, DecisionKind
from notifications.ledger.rules.records import Notice
from notifications.mailings.models import MailingRow
from reconcile.recovery import candidates, lost_sends
from reconcile.recovery.models import Candidate, Recovery, SearchResult

_AT_ONCE = 1000
_SIGNS_OF_A_SEND = (SearchResult.FOUND, SearchResult.LOOKALIKE)
_NOT_SEARCHED = (SearchResult.NO_ANSWER, SearchResult.NO_SEARCH)


def _from_older_mailings(recovery: Recovery, notice_ids: Collection[UUID]) -> set[UUID]:
    """The notices from a file that was uploaded before the gap ended.

    A restored mailing queues again the rows that it queued in the gap, and nothing tells those from the rest.
    """
    rows = MailingRow.objects.filter(
        key=OuterRef("key_hash"), notice_id__isnull=False, upload__created_at__lte=recovery.noticed_at
    )
    return set(models.Notice.objects.filter(Exists(rows), id__in=notice_ids).values_list("id", flat=True))


def _from_the_gap(recovery: Recovery, notice_ids: Collection[UUID]) -> set[UUID]:
    """The notices that may repeat one from the gap, however late they were accepted."""
    return _from_older_mailings(recovery, notice_ids) | lost_sends.among(notice_ids)


def possibly_affected(recovery: Recovery, notice_ids: list[UUID]) -> list[UUID]:
    """The notices that need a search before they are sent. A notice's id tells when it was accepted."""
    if not notice_ids or recovery.watch_until is None:
        return notice_ids
    end, old = first_id_at(recovery.watch_until), _from_the_gap(recovery, notice_ids)
    return [notice_id for notice_id in notice_ids if notice_id < end or notice_id in old]


def candidates_of(recovery: Recovery, notice_ids: Collection[UUID]) -> dict[UUID, list[Candidate]]:
    found = defaultdict(list)
    for candidate in Candidate.objects.filter(notice_id__in=notice_ids, id__gt=recovery.id).order_by("id"):
        found[candidate.notice_id].append(candidate)
    return found


def presumed_new(recovery: Recovery, notices: Collection[Notice]) -> set[UUID]:
    """The notices accepted since sending resumed. They are sent unless a search finds an earlier send."""
    later = {n.id for n in notices if recovery.resumed_at and n.created_at > recovery.resumed_at}
    return later - _from_the_gap(recovery, later) if later else later


def _no_sign_of_a_send(recovery: Recovery, searched: list[Candidate]) -> bool:
    """Without a journal, a provider that could not be searched counts as a sign: the key may be a lost one."""
    doubts = _SIGNS_OF_A_SEND if recovery.sends_known else _SIGNS_OF_A_SEND + _NOT_SEARCHED
    return all(
        candidate.result != SearchResult.WAITING and candidate.result not in doubts for candidate in searched
    )


def _is_clear(recovery: Recovery, notice: Notice, searched: list[Candidate], *, is_new: bool) -> bool:
    if notice.send_at > max(notice.created_at, recovery.noticed_at):
        return True
    if any(candidate.result == SearchResult.WAITING for candidate in searched):
        return False
    decided = (
        case.resolved_at for case in notice.cases if case.cause in AFTER_A_RESTORE and case.resolved_by
    )
    if any(moment and first_id_at(moment) > recovery.id for moment in decided):
        return True
    return is_new and bool(searched) and _no_sign_of_a_send(recovery, searched)


def hold_unless_clear(recovery: Recovery, notice_ids: Sequence[UUID]) -> list[UUID]:
    """Start the search for each notice that needs one. Return those that must not be sent now."""
    locked, earlier = LockedNotices(notice_ids), candidates_of(recovery, notice_ids)
    new = presumed_new(recovery, locked.notices.values())
    held, planned, repeated = [], [], []
    for notice in locked.notices.values():
        searched, is_new = earlier[notice.id], notice.id in new
        if _is_clear(recovery, notice, searched, is_new=is_new):
            continue
        depth = candidates.FEWEST_ATTEMPTS if is_new else candidates.attempts_to_search(notice, recovery)
        fresh = candidates.plan(notice, depth, locked.now)
        if is_new and not searched and _no_sign_of_a_send(recovery, fresh):
            continue
        held.append(notice.id)
        repeated += [candidate.id for candidate in searched if candidate.result not in _SIGNS_OF_A_SEND]
        planned += fresh
        advance(recovery, locked, notice, [*searched, *fresh], fresh, is_new=is_new)
    if held:
        Candidate.objects.filter(id__in=repeated).delete()
        sql.insert(Candidate, planned)
        locked.apply_policy()
        locked.write()
        wake_sender()
    return held


def wake_sender() -> None:
    transaction.on_commit(partial(sql.execute, f"NOTIFY {SEND_SIGNAL}"), robust=True)


def advance(
    recovery: Recovery,
    locked: LockedNotices,
    notice: Notice,
    planned: list[Candidate],
    remaining: list[Candidate],
    *,
    is_new: bool,
) -> None:
    """Hold the notice and make its next search due. If none is left, release it or open a case."""
    attempt = notice.attempts[-1]
    if attempt.state == State.QUEUED and not attempt.held:
        ladder.stop_checking(attempt)
        transitions.record_decision(notice, attempt.id, DecisionKind.HELD, "restore", locked.now)
    if waiting := [candidate for candidate in remaining if candidate.result == SearchResult.WAITING]:
        waiting[0].due_at = waiting[0].due_at or locked.now
        return
    reported = (
        SearchResult.NOT_FOUND,
        SearchResult.LOOKALIKE,
        SearchResult.NO_ANSWER,
        SearchResult.NO_SEARCH,
    )
    detail = {
        str(r): sorted({candidate.provider for candidate in planned if candidate.result == r})
        for r in reported
    }
    results = {candidate.result for candidate in planned}
    if attempt.held or SearchResult.FOUND not in results:
        transitions.record_decision(notice, None, DecisionKind.SEARCHED, "restore", locked.now, **detail)
    if is_new and _no_sign_of_a_send(recovery, planned):
        if attempt.held:
            transitions.release(notice, attempt, locked.now)
    elif attempt.held or (notice.open_cases and SearchResult.FOUND not in results):
        cause = _cause(recovery, notice, was_found=SearchResult.FOUND in results)
        transitions.open_case(notice, attempt if attempt.held else None, cause, locked.now)


def _cause(recovery: Recovery, notice: Notice, *, was_found: bool) -> Cause:
    if not was_found and lost_sends.among([notice.id]):
        return Cause.HANDED_OVER
    is_repeat = notice.created_at > recovery.noticed_at and not _from_older_mailings(recovery, [notice.id])
    return Cause.MAY_BE_A_REPEAT if is_repeat else Cause.MAY_HAVE_GONE


def hold_unsettled(recovery: Recovery) -> None:
    """Hold every unsettled notice that has not been looked at. The gate catches any that this misses."""
    while _hold_next_batch(recovery):
        pass


@transaction.atomic
def _hold_next_batch(recovery: Recovery) -> bool:
    row = Recovery.objects.select_for_update().get(pk=recovery.pk)
    later = models.Notice.objects.filter(id__gt=row.swept_to or UUID(int=0)).order_by("id")
    ids = sorted(
        notice_id
        for status in UNSETTLED
        for notice_id in later.filter(status=status).values_list("id", flat=True)[:_AT_ONCE]
    )[:_AT_ONCE]
    if ids:
        run_batch_or_each(partial(hold_unless_clear, row), ids)
        row.swept_to = ids[-1]
        row.save(update_fields=["swept_to"])
    return len(ids) == _AT_ONCE
