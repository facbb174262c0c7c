"""Turns one transaction's changes to notices and cases into events for the feed and its webhooks."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from notifications.content import catalogue
from notifications.core.enums import State, Status
from notifications.ledger.rules.records import Case, Notice
from notifications.webhooks import event_types
from notifications.webhooks.feed import EventValues

# A row's column as it was read. None for a new row.
AsRead = Callable[[Any, str], Any]


def of_notices(notices: Iterable[Notice], as_read: AsRead) -> Iterator[EventValues]:
    for notice in notices:
        previous = as_read(notice, "status")
        # Every notice begins as pending, so that is no news.
        if notice.status == (previous or Status.PENDING):
            continue
        attempt = next((a for a in notice.attempts if a.state == State.DELIVERED), notice.attempts[-1])
        yield (
            event_types.FOR_STATUS[notice.status],
            notice.id,
            notice.status,
            previous,
            catalogue.compiled(notice.revision_id).label,
            attempt.channel,
            attempt.reason or None,
            notice.is_test,
        )


def of_cases(cases: Iterable[Case], as_read: AsRead) -> Iterator[EventValues]:
    for case in cases:
        about = case.notice_id, case.id, case.attempt_id, case.cause
        if as_read(case, "resolution") is None:
            yield event_types.CASE_OPENED, *about, None
        if case.resolved_at and not as_read(case, "resolved_at"):
            yield event_types.CASE_RESOLVED, *about, case.resolution
