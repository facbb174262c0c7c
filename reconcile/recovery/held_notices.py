"""Takes the notices that may have gone out in the gap off the queue, and decides on them once they are searched."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from uuid import UUID

from django.db import transaction

from notifications.core import sql
from notifications.core.enums import UNSETTLED, State
from notifications.core.ids import first_id_at
from notifications.core.isolation import together_or_alone
from notifications.ledger import models
from notifications.ledger.locked_notices import SEND_SIGNAL, LockedNotices
from notifications.ledger.rules import ladder, transitions
from notifications.ledger.rules.enums import AFTER_A_RESTORE, Cause, DecisionKind
from notifications.ledger.rules.records import Notice
from notifications.mailings.sending import restored
from reconcile.recovery import candidates, lost_sends
from reconcile.recovery.models import Candidate, Recovery

_AT_ONCE = 1000
_SIGNS_OF_A_SEND = (Candidate.Result.FOUND, Candidate.Result.LOOKALIKE)
_NOT_SEARCHED = (Candidate.Result.NO_ANSWER, Candidate.Result.NO_SEARCH)


def _fed_again(recovery: Recovery, notice_ids: Collection[UUID]) -> set[UUID]:
    """The notices that come from a mailing which the restored database takes up again."""
    return set(restored.fed_again(notice_ids, recovery.noticed_at))


def _from_the_gap(recovery: Recovery, notice_ids: Collection[UUID]) -> set[UUID]:
    """The notices that are not new, however late they were accepted."""
    return _fed_again(recovery, notice_ids) | lost_sends.among(notice_ids)


def possibly_affected(recovery: Recovery, notice_ids: list[UUID]) -> list[UUID]:
    """Those that the gap may have touched. A notice's id tells when it was accepted."""
    if not notice_ids or recovery.watch_until is None:
        return notice_ids
    end, old = first_id_at(recovery.watch_until), _from_the_gap(recovery, notice_ids)
    return [notice_id for notice_id in notice_ids if notice_id < end or notice_id in old]


def candidates_of(recovery: Recovery, notice_ids: Collection[UUID]) -> dict[UUID, list[Candidate]]:
    found = defaultdict(list)
    for lead in Candidate.objects.filter(notice_id__in=notice_ids, id__gt=recovery.id).order_by("id"):
        found[lead.notice_id].append(lead)
    return found


def presumed_new(recovery: Recovery, notices: Collection[Notice]) -> set[UUID]:
    """Those that are sent if nothing speaks against it."""
    later = {n.id for n in notices if recovery.resumed_at and n.created_at > recovery.resumed_at}
    return later - _from_the_gap(recovery, later) if later else later


def _nothing_against(recovery: Recovery, followed: list[Candidate]) -> bool:
    """With no journal, a provider that was not searched leaves nothing to tell a new key from a lost one."""
    doubts = _SIGNS_OF_A_SEND if recovery.sends_known else _SIGNS_OF_A_SEND + _NOT_SEARCHED
    return all(lead.result != Candidate.Result.WAITING and lead.result not in doubts for lead in followed)


def _is_clear(recovery: Recovery, notice: Notice, followed: list[Candidate], *, is_new: bool) -> bool:
    if notice.send_at > max(notice.created_at, recovery.noticed_at):
        return True
    if any(lead.result == Candidate.Result.WAITING for lead in followed):
        return False
    decided = (
        case.resolved_at for case in notice.cases if case.cause in AFTER_A_RESTORE and case.resolved_by
    )
    if any(moment and first_id_at(moment) > recovery.id for moment in decided):
        return True
    return is_new and bool(followed) and _nothing_against(recovery, followed)


def hold_unless_clear(recovery: Recovery, notice_ids: Sequence[UUID]) -> list[UUID]:
    """Start the search for each notice that needs one. Return those that must not be sent now."""
    locked, earlier = LockedNotices(notice_ids), candidates_of(recovery, notice_ids)
    new = presumed_new(recovery, locked.notices.values())
    held, planned, repeated = [], [], []
    for notice in locked.notices.values():
        followed, is_new = earlier[notice.id], notice.id in new
        if _is_clear(recovery, notice, followed, is_new=is_new):
            continue
        depth = candidates.FEWEST_NUMBERS if is_new else candidates.numbers_in_reach(notice, recovery)
        fresh = candidates.plan(notice, depth, locked.now)
        if is_new and not followed and _nothing_against(recovery, fresh):
            continue
        held.append(notice.id)
        repeated += [lead.id for lead in followed if lead.result not in _SIGNS_OF_A_SEND]
        planned += fresh
        advance(recovery, locked, notice, [*followed, *fresh], fresh, is_new=is_new)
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
    every: list[Candidate],
    open_: list[Candidate],
    *,
    is_new: bool,
) -> None:
    """Hold the notice and make its next open lead due. If none is left, release it or hand it to a person."""
    attempt = notice.attempts[-1]
    if attempt.state == State.QUEUED and not attempt.held:
        ladder.stop_checking(attempt)
        transitions.record_decision(notice, attempt.id, DecisionKind.HELD, "restore", locked.now)
    if waiting := [lead for lead in open_ if lead.result == Candidate.Result.WAITING]:
        waiting[0].due_at = waiting[0].due_at or locked.now
        return
    told = (
        Candidate.Result.NOT_FOUND,
        Candidate.Result.LOOKALIKE,
        Candidate.Result.NO_ANSWER,
        Candidate.Result.NO_SEARCH,
    )
    detail = {str(r): sorted({lead.provider for lead in every if lead.result == r}) for r in told}
    results = {lead.result for lead in every}
    if attempt.held or Candidate.Result.FOUND not in results:
        transitions.record_decision(notice, None, DecisionKind.SEARCHED, "restore", locked.now, **detail)
    if is_new and _nothing_against(recovery, every):
        if attempt.held:
            transitions.release(notice, attempt, locked.now)
    elif attempt.held or (notice.open_cases and Candidate.Result.FOUND not in results):
        cause = _cause(recovery, notice, was_found=Candidate.Result.FOUND in results)
        transitions.open_case(notice, attempt if attempt.held else None, cause, locked.now)


def _cause(recovery: Recovery, notice: Notice, *, was_found: bool) -> Cause:
    if not was_found and lost_sends.among([notice.id]):
        return Cause.HANDED_OVER
    is_repeat = notice.created_at > recovery.noticed_at and not _fed_again(recovery, [notice.id])
    return Cause.MAY_BE_A_REPEAT if is_repeat else Cause.MAY_HAVE_GONE


def hold_unsettled(recovery: Recovery) -> None:
    """Hold every unsettled notice that has not been looked at. The gate catches any that this misses."""
    while _sweep_some(recovery):
        pass


@transaction.atomic
def _sweep_some(recovery: Recovery) -> bool:
    row = Recovery.objects.select_for_update().get(pk=recovery.pk)
    later = models.Notice.objects.filter(id__gt=row.swept_to or UUID(int=0)).order_by("id")
    ids = sorted(
        notice_id
        for status in UNSETTLED
        for notice_id in later.filter(status=status).values_list("id", flat=True)[:_AT_ONCE]
    )[:_AT_ONCE]
    if ids:
        together_or_alone(partial(hold_unless_clear, row), ids)
        row.swept_to = ids[-1]
        row.save(update_fields=["swept_to"])
    return len(ids) == _AT_ONCE
