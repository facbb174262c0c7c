"""The tiles at the top of the dashboard: open cases, the oldest unsettled attempt, the queue and the workers."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

from django.db.models import Count
from django.urls import reverse

from notifications.core.batches import skipping_on_error
from notifications.core.enums import State
from notifications.core.labels import STATES
from notifications.jobs import failures, workers
from notifications.ledger.stats import backlog, tallies
from notifications.ledger.stats.enums import Measure, UnknownOutcome
from notifications.ledger.timeline.labels import CASES
from reconcile.alerts import figures
from reconcile.review.filters import CaseFilter

_JOBS = {"send": "Sending", "reconcile": "Checking"}
_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"), (1, "second"))


@dataclass(frozen=True)
class Tile:
    label: str
    value: str
    url: str
    tone: str = "neutral"
    # Lines of small print, each with its own link or none.
    details: list[tuple[str, str]] = field(default_factory=list)


def age(since: datetime, now: datetime) -> str:
    seconds = max(int((now - since).total_seconds()), 0)
    size, unit = next((pair for pair in _UNITS if seconds >= 2 * pair[0]), _UNITS[-1])
    return f"{seconds // size} {unit}{'' if seconds == 1 else 's'}"


def current_tiles(now: datetime) -> list[Tile]:
    """A tile that cannot be read is left out, since this page is where a person looks when something is broken."""
    found = []
    for tile in (_cases, _oldest, _queue, _workers):
        with skipping_on_error():
            found.append(tile(now))
    return found


def _cases(now: datetime) -> Tile:
    causes = Counter(dict(CaseFilter().qs.values_list("cause").annotate(Count("id")).order_by()))
    details = [
        (f"{CASES[cause].label}: {count:,}", reverse("review", query={"cause": cause}))
        for cause, count in causes.most_common()
    ]
    details = details or [("Nothing needs a person.", "")]
    checking = figures.notices(unknown=UnknownOutcome.CHECKING.value)
    if checking.total:
        details.append((f"Still being checked, no case yet: {checking.total:,}", checking.path))
    tone = "review" if causes else "neutral"
    return Tile("Open cases", f"{causes.total():,}", reverse("review"), tone, details)


def _oldest(now: datetime) -> Tile:
    label, groups = "Oldest unsettled attempt", backlog.unsettled(now)
    if not groups:
        return Tile(label, "None", "", details=[("No attempt awaits an answer.", "")])
    oldest = min(groups, key=attrgetter("oldest"))
    details = [
        (f"{STATES[oldest.state].label}, with “{oldest.provider}”", ""),
        ("All notices in progress", reverse("notices", query={"status": "pending"})),
    ]
    stuck = any(group.stuck for group in groups if group.state != State.ACCEPTED)
    url = reverse("notice", args=[oldest.oldest_notice])
    return Tile(label, age(oldest.oldest, now), url, "warn" if stuck else "neutral", details)


def _queue(now: datetime) -> Tile:
    # From the tallies, like the charts, since the queue may hold a million.
    queued = tallies.summed(tallies.rows(Measure.OUTCOME), "key")[State.QUEUED]
    due = min(backlog.due_since(now).values(), default=None)
    if due:
        line = f"The first has been due for {age(due, now)}."
    else:
        line = "None is due yet." if queued else "Nothing is waiting."
    tone = "warn" if due and now - due > backlog.STUCK_AFTER else "neutral"
    return Tile(
        "Queued", f"{queued:,}", reverse("notices", query={"outcome": State.QUEUED}), tone, [(line, "")]
    )


def _workers(now: datetime) -> Tile:
    details = [
        (f"{_JOBS.get(job, job)}: {f'{age(beat, now)} ago' if beat else 'never reported'}", "")
        for job, beat in workers.last_beats().items()
    ]
    failing = list(dict.fromkeys(failure.label for failure in failures.lasting()))
    details += [(f"Failing: {label}", "") for label in failing]
    trouble = "Stalled" if workers.stalled_jobs() else "Partly failing" if failing else ""
    return Tile("Worker heartbeat", trouble or "Running", "", "bad" if trouble else "good", details)
