"""When each feed and mailbox is next read, and storing a page together with its cursor."""

from datetime import datetime, timedelta
from typing import Any

from notifications.core import clock, sql
from notifications.core.enums import Answer, Source
from notifications.ledger.rules import states
from notifications.providers.base import Event, Feed, Page, Provider
from reconcile.inbox import mail, selectors, services, storage
from reconcile.inbox.models import FeedCursor

SWEEP_EVERY = timedelta(minutes=1)
_EARLY_SWEEP_EVERY = timedelta(seconds=10)
# Long sweeps are spaced further apart, so that they cannot use up the rate that lookups need.
_REST_FOR_A_PAGE = timedelta(seconds=2)
_LONGEST_WAIT = timedelta(hours=1)
_LOOKUPS_WORTH_A_SWEEP = 20
FAULTS: dict[str, str] = {
    Answer.THROTTLED: "we were asked to slow down",
    Answer.ACCOUNT_REFUSED: "the credentials were refused",
    Answer.UNREACHABLE: "the server could not be reached",
    Answer.TIMED_OUT: "no answer came in time",
    Answer.DROPPED: "the connection broke",
    Answer.ERROR: "the answer was an error",
}
_LOOKUPS_SOON = """
    SELECT count(*) FROM (
        SELECT FROM ledger_attempt WHERE provider = %s AND due_at <= %s ORDER BY due_at LIMIT %s
    ) soon
"""


def due(providers: list[Provider[Any]]) -> list[tuple[Provider[Any], FeedCursor]]:
    wanted = [(provider, feed) for provider in providers for feed in provider.abilities.feeds]
    if not wanted:
        return []
    now = clock.now()
    marks = {(mark.provider, mark.feed): mark for mark in FeedCursor.objects.all()}
    found = []
    for provider, feed in wanted:
        mark = marks.get((provider.name, feed))
        if mark is None:
            mark, _ = FeedCursor.objects.get_or_create(
                provider=provider.name, feed=feed, defaults={"due_at": now}
            )
        if mark.due_at <= now or (mark.early_at and mark.early_at <= now and _saves_lookups(mark, now)):
            found.append((provider, mark))
    return found


def _saves_lookups(mark: FeedCursor, now: datetime) -> bool:
    enough = max(_LOOKUPS_WORTH_A_SWEEP, 2 * mark.pages)
    return bool(sql.fetch(_LOOKUPS_SOON, [mark.provider, now + _EARLY_SWEEP_EVERY, enough]) == [(enough,)])


def claim(provider: Provider[Any], mark: FeedCursor) -> bool:
    """If this worker dies, the same page comes due again."""
    lease_until = clock.now() + timedelta(seconds=provider.lease_seconds)
    won = FeedCursor.objects.filter(pk=mark.pk, due_at=mark.due_at).update(due_at=lease_until, early_at=None)
    mark.due_at = lease_until
    return bool(won)


def store_page(mark: FeedCursor, page: Page) -> None:
    """The cursor moves only once the page's events are stored. A page that is read again adds nothing."""
    if mark.feed == Feed.MAILBOX:
        mail.ingest([event.report.raw for event in page.events], mark.provider)
    else:
        new = storage.store(mark.provider, Source.FEED, _news(mark, page.events))
        # At once, so that the lookups which it answers are not made.
        services.apply_now(new)
    _move_on(mark, page)


def _news(mark: FeedCursor, events: list[Event]) -> list[Event]:
    """A status list repeats what we know, and names every other message of the account as well."""
    if mark.feed != Feed.STATUS:
        return events
    found = selectors.match_attempts([(mark.provider, event) for event in events])
    return [event for event, owner in zip(events, found, strict=True) if _is_news(event, owner)]


def _is_news(event: Event, owner: selectors.MatchedAttempt | None) -> bool:
    report = event.report
    if event.wish or not event.understood:
        return True
    if owner is None:
        return bool(event.reference or report.state in states.FAILURES)
    return bool(report.reason or not owner.external_id or states.BIT.get(report.state or "", 0) & ~owner.seen)


def _move_on(mark: FeedCursor, page: Page) -> None:
    now = clock.now()
    change: dict[str, Any] = {"answer": page.answer}
    if page.answer != Answer.GIVEN:
        asked = timedelta(seconds=min(page.retry_after or 0, _LONGEST_WAIT.total_seconds()))
        change["due_at"] = now + max(asked, SWEEP_EVERY)
        if page.answer == Answer.ERROR:
            change["cursor"] = mark.sweep_cursor
    else:
        pages = 1 + (mark.pages if mark.cursor != mark.sweep_cursor else 0)
        change |= {"cursor": page.cursor, "read_at": now, "due_at": now, "pages": pages}
        if not page.more:
            rest = pages * _REST_FOR_A_PAGE
            change |= {
                "sweep_cursor": page.cursor,
                "due_at": now + min(max(SWEEP_EVERY, rest), _LONGEST_WAIT),
            }
            if mark.feed == Feed.STATUS:
                change["early_at"] = now + max(_EARLY_SWEEP_EVERY, rest)
    # A worker that outstayed its lease must not move a later reader's cursor.
    FeedCursor.objects.filter(pk=mark.pk, due_at=mark.due_at).update(**change)
