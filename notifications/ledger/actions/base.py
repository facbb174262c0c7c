"""What every action on a case shares: lock the notices, check again, act, and write the audit event."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Min

from notifications.core import sql
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.ledger import models
from notifications.ledger.actions.preconditions import ActionContext, load_context
from notifications.ledger.locked_notices import LockedNotices, read_notices
from notifications.ledger.rules import duties
from notifications.ledger.rules.records import Decision, Notice

RESOLVED = "This case has already been resolved, so nothing was done."
NEW_EVIDENCE = "New evidence came while you were deciding, so nothing was done. Look at the case again."
TAKEN = "A colleague has taken this case."
SENT_ONCE = "Another of these cases is about the same message, which is sent only once."


def _changed_since(notices: Collection[Notice], moment: datetime) -> set[UUID]:
    """The notices of these duties that have a new attempt or new evidence."""
    members = [member for notice in notices for member in duties.members(notice)]
    reports = models.Observation.objects.filter(notice_id__in=sql.among([each.id for each in members]))
    # A state that was already reported does not count.
    first_reports = (
        reports.exclude(state="").values("notice_id", "attempt_id", "state").annotate(first=Min("at"))
    )
    return {
        *(each["notice_id"] for each in first_reports.filter(first__gt=moment)),
        *(each.id for each in members if each.attempts[-1].created_at > moment),
    }


def audit_decisions(decisions: dict[UUID, list[Decision]], action: str, note: str, by: Actor) -> None:
    """Write an audit event for each notice. Put the actor's name on its decisions, and the note on the first."""
    entries = [
        audit.Entry(action, "notice", notice_id, made[0].detail, note, notice_id)
        for notice_id, made in decisions.items()
    ]
    for made, event_id in zip(decisions.values(), audit.record(by, entries), strict=True):
        made[0].note_id = event_id if note else None
        for decision in made:
            decision.actor_name = by.name


def _notices_of(case_ids: Collection[UUID]) -> dict[UUID, UUID]:
    return dict(models.Case.objects.filter(id__in=case_ids).values_list("id", "notice_id"))


@dataclass(frozen=True)
class CaseAction:
    """Something that a person can do about a case. It covers every open case of the same notice.

    `as_of` is when they last saw the evidence. Further keywords go to `apply`.
    """

    audited_as: str
    obstacle: Callable[[Notice, ActionContext], str]
    apply: Callable[..., list[Decision]]
    # False for what decides nothing, and so may be done whatever is new and whoever has the case.
    decides: bool = True
    sends: bool = False
    # Why the further keywords do not fit a notice, if they do not.
    check_options: Callable[..., str] | None = None

    def __call__(
        self,
        case_ids: Collection[UUID],
        *,
        note: str,
        by: Actor,
        as_of: datetime | None = None,
        **options: Any,
    ) -> None:
        """Act on all of the cases, or refuse and act on none."""
        with transaction.atomic():
            cases = _notices_of(case_ids)
            locked = LockedNotices(set(cases.values()), whole_duties=True)
            if len(cases) < len(set(case_ids)):
                raise Refused("There is no such case.")
            for obstacle in self._obstacles(
                cases, locked.notices, by, as_of, options, skip_taken=False
            ).values():
                raise Refused(obstacle)
            self._carry_out(locked, set(cases.values()), note, by, options)

    def where_possible(
        self, case_ids: Collection[UUID], *, note: str, by: Actor, as_of: datetime, **options: Any
    ) -> dict[UUID, str]:
        """Act on those that allow it and that no colleague has taken. Return why not, for the others."""
        with transaction.atomic():
            cases = _notices_of(case_ids)
            locked = LockedNotices(set(cases.values()), whole_duties=True)
            obstacles = self._obstacles(cases, locked.notices, by, as_of, options, skip_taken=True)
            clear = {notice_id for case_id, notice_id in cases.items() if case_id not in obstacles}
            self._carry_out(locked, clear, note, by, options)
        return obstacles

    def preview(self, case_ids: Collection[UUID], *, by: Actor) -> dict[UUID, str]:
        """What `where_possible` would leave alone just now."""
        cases = _notices_of(case_ids)
        return self._obstacles(cases, read_notices(set(cases.values())), by, None, {}, skip_taken=True)

    def _obstacles(
        self,
        cases: dict[UUID, UUID],
        notices: dict[UUID, Notice],
        by: Actor,
        as_of: datetime | None,
        options: dict[str, Any],
        *,
        skip_taken: bool,
    ) -> dict[UUID, str]:
        context = load_context(notices, by)
        changed = _changed_since(notices.values(), as_of) if as_of and self.decides else set()
        obstacles = {}
        senders: dict[UUID, UUID] = {}
        for case_id, notice_id in cases.items():
            # Retention may have removed it since its case was read.
            notice = notices.get(notice_id)
            if notice is None or all(case.id != case_id for case in notice.open_cases):
                obstacles[case_id] = RESOLVED
            elif (obstacle := self.obstacle(notice, context)) or (
                options and self.check_options and (obstacle := self.check_options(notice, **options))
            ):
                obstacles[case_id] = obstacle
            elif any(member.id in changed for member in duties.members(notice)):
                obstacles[case_id] = NEW_EVIDENCE
            elif skip_taken and self.decides and context.taken_by_colleague(notice):
                obstacles[case_id] = TAKEN
            elif self.sends and notice.duty_id and senders.setdefault(notice.duty_id, notice_id) != notice_id:
                obstacles[case_id] = SENT_ONCE
        return obstacles

    def _carry_out(
        self, locked: LockedNotices, ids: set[UUID], note: str, by: Actor, options: dict[str, Any]
    ) -> None:
        for notice in locked.notices.values():
            # What is queued is checked for suppression when it is due, and a note or a check must not cancel it sooner.
            if notice.attempts[-1].live:
                notice.blocked = {}
        decisions = {key: self.apply(locked, locked.notices[key], by, **options) for key in sorted(ids)}
        audit_decisions(decisions, self.audited_as, note, by)
        locked.apply_policy()
        locked.write()
