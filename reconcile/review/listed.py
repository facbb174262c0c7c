"""Cancelling, or opening a case on, every notice of a filtered list, as a long job."""

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.core.enums import State, Status
from notifications.core.permissions import Permission
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger import bulk
from notifications.ledger import views as views_notices
from notifications.ledger.actions.notices import cancel_waiting, refer
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.models import Attempt, Notice

STEP = 500
_SUCCESSOR = Attempt.objects.filter(notice_id=OuterRef("notice_id"), number__gt=OuterRef("number"))
_BEING_CHECKED = Attempt.objects.filter(~Exists(_SUCCESSOR), state=State.SUBMISSION_UNKNOWN)


@dataclass(frozen=True)
class Sweep:
    # Takes ids, looks at each again under its lock, and returns those that it acted on.
    act: Callable[..., Sized]
    candidates: Q
    # `{}` stands for the number of notices.
    title: str
    consequence: str
    verb: str
    done: str
    none: str
    kind: str = "primary"


SWEEPS = {
    "cancel": Sweep(
        cancel_waiting,
        Q(
            id__in=Attempt.objects.filter(state=State.QUEUED).values("notice_id"),
            status__in=(Status.PENDING, Status.REVIEW_REQUIRED),
        ),
        "Cancel {} waiting to be sent",
        "They are not sent, and nor is any retry, fallback or waiting copy. This cannot be undone: to send one"
        " after all, its caller must post it under a new key. Sending goes on until each is reached, so pause"
        " the template first if none may leave. A mailing goes on until it is cancelled on its own page.",
        "Cancel the notices",
        "Cancelled",
        "No notice on this list is waiting to be sent.",
        "danger",
    ),
    "review": Sweep(
        refer,
        Q(id__in=_BEING_CHECKED.values("notice_id"), status=Status.PENDING),
        "Review {} not confirmed",
        f"Each gets a case in the review queue. {views_notices.CONSEQUENCE}",
        "Open the cases",
        "Cases opened",
        "No notice on this list is waiting for its submission to be confirmed.",
    ),
}


def matching(name: str, query: dict[str, str], as_of: datetime) -> QuerySet[Notice]:
    """A notice that is accepted after the preview is never swept up."""
    notices: QuerySet[Notice] = NoticeFilter(query).notices()
    return notices.filter(SWEEPS[name].candidates, created_at__lte=as_of)


def title(name: str, total: int) -> str:
    return SWEEPS[name].title.format(f"{total:,} notice{pluralize(total)}")


def start(name: str, query: dict[str, str], by: Person, *, as_of: datetime | None, note: str) -> LongJob:
    to_queue = (reverse("review"), "Go to the review queue")
    return bulk.start_previewed_job(
        "sweep_notices",
        {"name": name, "query": query, "note": note},
        by,
        as_of=as_of,
        matching=partial(matching, name, query),
        title=partial(title, name),
        if_none=SWEEPS[name].none,
        afterwards=to_queue if name == "review" else (reverse("notices", query=query), "Back to the list"),
    )


def run(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    sweep, as_of = SWEEPS[parameters["name"]], datetime.fromisoformat(parameters["as_of"])
    for step in long_jobs.steps(job, matching(parameters["name"], parameters["query"], as_of), STEP):
        by = long_jobs.acting_for(job, Permission.SETTLE_CASES)
        job.count(sweep.done, len(sweep.act(step, by=by, note=parameters["note"])))
        yield
    job.total = job.done = max(job.total or 0, job.done)
    acted_on = job.tally.get(sweep.done, 0)
    job.count("Left alone. It had moved on when its turn came.", job.total - acted_on)
    job.summary = f"{sweep.done}: {acted_on:,} of {job.total:,}."
