"""Says how long a mailing has to go, or what it waits for. Where no time would be true, it gives none."""

from datetime import datetime, timedelta
from math import ceil
from zoneinfo import ZoneInfo

from django.db.models import Count, Max, Min, Q
from django.template.defaultfilters import pluralize

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.content.policy import QuietHours
from notifications.core import sql
from notifications.core.times import format_time
from notifications.ledger.routing import queues, snapshot
from notifications.ledger.routing.queues import SendQueue
from notifications.ledger.routing.snapshot import RoutingSnapshot
from notifications.mailings import enqueue, selectors
from notifications.mailings.models import Mailing

# A queue or a worker that has stood still for this long is not keeping the pace.
_STALLED = timedelta(seconds=10)
# The speed is measured over the latest sends: at most so many, of at most this age.
_FEWEST_SENDS, _MOST_SENDS, _WINDOW = 5, 1000, timedelta(minutes=1)
_SHORTEST_SPAN = timedelta(seconds=5)
_LATEST_SENDS = """
    SELECT sent_at FROM (SELECT id FROM ledger_notice WHERE mailing_id = %s ORDER BY id DESC LIMIT %s) notice,
    LATERAL (SELECT sent_at FROM ledger_attempt WHERE notice_id = notice.id AND number = 1 LIMIT 1) attempt
    WHERE sent_at >= %s ORDER BY sent_at DESC LIMIT %s
"""


def describe(mailing: Mailing, rows: int) -> str:
    """A sentence, or nothing. `rows` is the number that wait to be queued."""
    if mailing.state not in (Mailing.State.SENDING, Mailing.State.FINISHED) or not mailing.revision_id:
        return ""
    routing, revision = snapshot.read(), catalogue.compiled(mailing.revision_id)
    own = [queue for queue in queues.waiting() if queue.mailing_id == mailing.id]
    if not (rows or own):
        return ""
    if mailing.template_id in routing.paused_templates:
        return "It waits, because its template is paused."
    routes = {(queue.channel, queue.steer) for queue in own}
    if rows:
        routes.add((revision.channels[0], ""))
    waits, limits = "It waits" if len(routes) == 1 else "Some of it waits", []
    for channel, steer in sorted(routes):
        if not (choice := routing.choose(mailing.template_id, channel, steer)):
            return f"{waits}, because no provider is set up to carry it."
        if routing.provider_states[choice.provider].paused:
            return f"{waits}, because “{choice.provider}” is paused."
        if choice.provider in routing.paces:
            return f"“{choice.provider}” is speeding up after a pause."
        provider = routing.providers[choice.provider]
        limits.append((provider.abilities.send_rate or 0) * provider.batch_size * 60)
    return _while_sending(mailing, rows, own, routing, max(limits) if all(limits) else None)


def _while_sending(
    mailing: Mailing, rows: int, own: list[SendQueue], routing: RoutingSnapshot, limit: float | None
) -> str:
    assert mailing.revision_id
    now, zone = routing.now, Instance.current().time_zone
    queued = queues.attempts_of(mailing.id).aggregate(
        all=Count("*"), due=Count("id", filter=Q(awaits_pace=False, due_at__lte=now)), last=Max("due_at")
    )
    rows_due = [file.rows.aggregate(first=Min("due_at"))["first"] for file in mailing.files_to_feed()]
    first = min(filter(None, (*rows_due, *(queue.first_due_at for queue in own))), default=now)
    if mailing.state == Mailing.State.FINISHED:
        waiting = f"Retries, fallbacks and copies that still wait: {queued['all']:,}."
        return f"{waiting} The next is due on {format_time(first)}." if first > now else waiting
    quiet = catalogue.compiled(mailing.revision_id).policy.quiet_hours
    has_zones = any("time_zone" in (file.matching or {}).get("columns", ()) for file in mailing.files)
    if quiet and not has_zones:
        first = quiet.first_allowed(max(first, now), zone)
    if first > now:
        why = "It waits for quiet hours to end" if quiet and rows else "Nothing is due until a later try"
        return f"{why}, on {format_time(first)}."
    if quiet and has_zones:
        return "It keeps to quiet hours in each recipient's time zone, so the time to go is not known."
    if not (speed := _speed(mailing, own, queued["due"], limit, now)):
        return ""
    end = max(now + timedelta(minutes=(rows + queued["all"]) / speed), queued["last"] or now)
    if quiet and (start := _next_start(quiet, zone, now)) < end:
        return f"It will not finish before quiet hours begin, on {format_time(start)}."
    if rows and (release := mailing.template.scheduled_at) and release < end:
        return f"It will pause before it finishes, when new wording is released on {format_time(release)}."
    return f"About {_in_words(end - now)} to go."


def _speed(
    mailing: Mailing, own: list[SendQueue], due: int, limit: float | None, now: datetime
) -> float | None:
    """Notices a minute. The pace counts only while the sender keeps up with it."""
    assert mailing.watched_until
    if now - mailing.watched_until > _STALLED:
        return None
    # A reissue is due long before the pace lets it go, so its wait says nothing.
    has_stalled = not any(queue.awaits_pace for queue in own) and any(
        now - queue.first_due_at > _STALLED for queue in own
    )
    measured = _measured_speed(mailing, due, now)
    if not measured and (not mailing.pace or has_stalled or 2 * due > enqueue.most_ahead(mailing)):
        return None
    return min(filter(None, (mailing.pace, measured or limit)))


def _measured_speed(mailing: Mailing, due: int, now: datetime) -> float | None:
    paced = selectors.last_event(mailing, "pace_set")
    since = max(filter(None, (now - _WINDOW, mailing.running_since, paced.at if paced else None)))
    sends = sql.fetch(_LATEST_SENDS, [mailing.id, due + _MOST_SENDS, since, _MOST_SENDS])
    if len(sends) < _FEWEST_SENDS:
        return None
    span = now - sends[-1][0]
    is_enough = span >= _SHORTEST_SPAN or (span and len(sends) == _MOST_SENDS)
    return len(sends) / (span / timedelta(minutes=1)) if is_enough else None


def _next_start(quiet: QuietHours, zone: str, now: datetime) -> datetime:
    local = now.astimezone(ZoneInfo(zone))
    day = local.date() + timedelta(days=local.time() >= quiet.start)
    return datetime.combine(day, quiet.start, local.tzinfo)


def _in_words(span: timedelta) -> str:
    minutes = max(1, ceil(span / timedelta(minutes=1)))
    if minutes < 120:
        return f"{minutes} minute{pluralize(minutes)}"
    return f"{round(minutes / 60)} hours" if minutes < 48 * 60 else f"{round(minutes / (24 * 60)):,} days"
