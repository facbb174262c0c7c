"""Settles one person whom a mailing did not reach: by a corrected address, a letter, a call or a decision."""

from datetime import date, datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.ledger import actions
from notifications.ledger.actions import preconditions
from notifications.ledger.actions.base import TAKEN
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import duties, transitions
from notifications.ledger.rules.enums import Cause
from notifications.ledger.timeline import next_step
from notifications.mailings import services
from notifications.mailings.models import Mailing, Settlement
from notifications.mailings.reports.history import NoticeHistory, Outcome
from notifications.mailings.reports.lines import LineReader, ReportLine

_STILL_WAITING = "It is still waiting to be sent."


def line_of(mailing: Mailing, row_id: UUID | None) -> ReportLine | None:
    """The line, as things stand, of the person whom this row of the mailing is for."""
    lines = LineReader(mailing, clock.now()).of_rows([row_id]) if row_id else []
    return next((line for line in lines if any(row.id == row_id for row in line.rows)), None)


def obstacle(line: ReportLine) -> str:
    if not line.can_be_settled:
        return f"The recipient now counts as “{line.outcome}”."
    return _STILL_WAITING if any(history.is_queued for history in line.histories) else ""


def obstacle_to_correcting(mailing: Mailing, line: ReportLine) -> str:
    """A corrected address gets the stored notice, so that must be the one of their newest row."""
    if mailing.is_cancelled:
        return "The mailing was cancelled, so nothing more of it is sent."
    if line.is_waiting:
        return _STILL_WAITING
    if line.outcome == Outcome.DROPPED:
        return "They were dropped. Add a file that has them, for a second person to confirm."
    sent = [row for row in line.rows if row.history]
    if not sent or line.current.is_rejected or sent[-1].differs_from(line.current):
        return (
            "Their newest row never became a notice. Mend it and add it to the mailing as a corrected file,"
            " for a second person to confirm."
        )
    return ""


def obstacle_to(means: str, line: ReportLine) -> str:
    if means == Settlement.Means.ATTESTED and not line.readdressed:
        return "No notice of theirs went to an address that a later file changed."
    # A file that drops someone leaves the case of their failed notice open.
    if means == Settlement.Means.NOT_NEEDED and line.outcome == Outcome.DROPPED and not line.in_review:
        return "They have already been dropped."
    if means == Settlement.Means.NOT_NEEDED and line.is_waiting:
        return f"{_STILL_WAITING} To stop that, add a file without them that replaces the list."
    return ""


def _lock(mailing_id: UUID, row_id: UUID | None) -> tuple[Mailing, ReportLine]:
    """Under the mailing's lock, no file is confirmed and no row is queued."""
    mailing = services.lock_mailing(mailing_id)
    if not (line := line_of(mailing, row_id)):
        raise Refused("Its row_id is not that of a row of this mailing.")
    if why_not := obstacle(line):
        raise Refused(why_not)
    return mailing, line


@transaction.atomic
def correct_address(mailing_id: UUID, row_id: UUID | None, address: str, *, reason: str, by: Actor) -> str:
    """Queue their stored notice for this address. Returns a sentence if a pause keeps it waiting."""
    mailing, line = _lock(mailing_id, row_id)
    if why_not := obstacle_to_correcting(mailing, line):
        raise Refused(why_not)
    assert line.latest_id
    _decide(actions.send_to_corrected_address, line.latest_id, reason, by, address=address)
    return next_step.pause_note([line.histories[-1].first])


@transaction.atomic
def settle(
    mailing_id: UUID, row_id: UUID | None, means: str, on: date | None = None, *, reason: str, by: Actor
) -> None:
    """Record a person's word. `on` is the day of a letter or a call."""
    mailing, line = _lock(mailing_id, row_id)
    if why_not := obstacle_to(means, line):
        raise Refused(why_not)
    now, is_contact = clock.now(), means in (Settlement.Means.LETTER, Settlement.Means.CALL)
    if is_contact:
        _check_day(on, means, mailing, now)
    day, unsettled = on if on and is_contact else _local_date(now), line.histories
    if is_contact and unsettled and _takes_contact(unsettled[-1], day):
        latest_id = unsettled.pop().latest_id
        _decide(actions.record_contact, latest_id, reason, by, means=str(means), on=day.isoformat())
    else:
        row = line.current
        Settlement.objects.create(id=new_id(now), row_id=row.id, means=means, on=day, name=by.name, at=now)
        audit.record(
            by, [audit.Entry("mailing_row.settled", "mailing_row", row.id, {"means": means}, reason)]
        )
    for history in unsettled:
        if history.in_review or (history.is_under_way and history.outcome == Outcome.NOT_REACHED):
            _decide(actions.close, history.latest_id, reason, by)


def _takes_contact(history: NoticeHistory, day: date) -> bool:
    """A notice that arrived can have no case, and none takes a letter from before it was made."""
    is_too_early = preconditions.why_not_contact_on(history.first, "", day.isoformat())
    return history.outcome == Outcome.NOT_REACHED and not is_too_early


def _check_day(on: date | None, means: str, mailing: Mailing, now: datetime) -> None:
    if on is None:
        raise Refused(f"Give the {means}'s date.", field="on")
    if on > _local_date(now):
        raise Refused(f"The {means}'s date is in the future. Record it once it has happened.", field="on")
    if on < (first_day := _local_date(mailing.created_at)):
        raise Refused(
            f"The {means}'s date is before the mailing, which was created on {first_day}.", field="on"
        )


def _local_date(moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(Instance.current().time_zone)).date()


def _decide(action: actions.CaseAction, notice_id: UUID, reason: str, by: Actor, **options: Any) -> None:
    """Apply the action to the notice's case. If it has none, open one, so that the decision is recorded as
    usual.
    """
    locked = LockedNotices([notice_id], whole_duties=True)
    if (notice := locked.notices.get(notice_id)) is None:
        raise Refused("Retention has removed its notice.")
    if any(attempt.live for attempt in notice.attempts):
        raise Refused(_STILL_WAITING)
    if any(case.owner_id and str(case.owner_id) != by.id for case in duties.open_cases(notice)):
        raise Refused(TAKEN)
    if not notice.open_cases:
        transitions.open_case(notice, None, Cause.NOT_REACHED, locked.now)
        locked.apply_policy()
        locked.write()
    if not notice.open_cases:
        raise Refused("A provider has reported that its notice was delivered.")
    action([case.id for case in notice.open_cases], note=reason, by=by, **options)
