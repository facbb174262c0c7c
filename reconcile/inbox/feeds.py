"""When each feed and mailbox is next read, and storing a page together with its cursor."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from notifications.core import clock, sql
from notifications.core.enums import Answer, Source
from notifications.jobs.leases import Lease
from notifications.ledger.rules import states
from notifications.providers.base import Event, Feed, Page, Provider
from reconcile.inbox import mail, selectors, services, storage
from reconcile.inbox.models import FeedCursor

SWEEP_EVERY = timedelta(minutes=1)
# Its length is set for each provider.
_LEASE = Lease("due_at", timedelta())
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
    places = {(place.provider, place.feed): place for place in FeedCursor.objects.all()}
    found = []
    for provider, feed in wanted:
        place = places.get((provider.name, feed))
        if place is None:
            place, _ = FeedCursor.objects.get_or_create(
                provider=provider.name, feed=feed, defaults={"due_at": now}
            )
        if place.due_at <= now or (place.early_at and place.early_at <= now and _saves_lookups(place, now)):
            found.append((provider, place))
    return found


def _saves_lookups(place: FeedCursor, now: datetime) -> bool:
    enough = max(_LOOKUPS_WORTH_A_SWEEP, 2 * place.pages)
    return bool(sql.fetch(_LOOKUPS_SOON, [place.provider, now + _EARLY_SWEEP_EVERY, enough]) == [(enough,)])


def claim(provider: Provider[Any], place: FeedCursor) -> bool:
    """Take the lease on the next page. If this worker dies, the same page comes due again."""
    # A feed may be read ahead of `due_at`, so this is no `take`. It fails if another worker has moved that on.
    return replace(_LEASE, duration=timedelta(seconds=provider.lease_seconds)).renew(place, early_at=None)


def store_page(place: FeedCursor, page: Page) -> None:
    """The cursor moves only once the page's events are stored. A page that is read again adds nothing."""
    if place.feed == Feed.MAILBOX:
        mail.ingest([event.report.raw for event in page.events], place.provider)
    else:
        new = storage.store(place.provider, Source.FEED, _new_events(place, page.events))
        # At once, so that the lookups which it answers are not made.
        services.apply_now(new)
    _advance(place, page)


def _new_events(place: FeedCursor, events: list[Event]) -> list[Event]:
    """Leave out what a status feed repeats, and what it says of the account's other messages."""
    if place.feed != Feed.STATUS:
        return events
    found = selectors.match_attempts([(place.provider, event) for event in events])
    return [event for event, attempt in zip(events, found, strict=True) if _is_new(event, attempt)]


def _is_new(event: Event, attempt: selectors.MatchedAttempt | None) -> bool:
    report = event.report
    if event.preference or not event.understood:
        return True
    if attempt is None:
        return bool(event.reference or report.state in states.FAILURES)
    return bool(
        report.reason or not attempt.external_id or states.BIT.get(report.state or "", 0) & ~attempt.seen
    )


def _advance(place: FeedCursor, page: Page) -> None:
    now = clock.now()
    change: dict[str, Any] = {"answer": page.answer}
    if page.answer != Answer.GIVEN:
        asked = timedelta(seconds=min(page.retry_after or 0, _LONGEST_WAIT.total_seconds()))
        change["due_at"] = now + max(asked, SWEEP_EVERY)
        if page.answer == Answer.ERROR:
            change["cursor"] = place.sweep_cursor
    else:
        pages = 1 + (place.pages if place.cursor != place.sweep_cursor else 0)
        change |= {"cursor": page.cursor, "read_at": now, "due_at": now, "pages": pages}
        if not page.more:
            rest = pages * _REST_FOR_A_PAGE
            change |= {
                "sweep_cursor": page.cursor,
                "due_at": now + min(max(SWEEP_EVERY, rest), _LONGEST_WAIT),
            }
            if place.feed == Feed.STATUS:
                change["early_at"] = now + max(_EARLY_SWEEP_EVERY, rest)
    # A worker that outstayed its lease must not move a later reader's cursor.
    _LEASE.held(place).update(**change)
