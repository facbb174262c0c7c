"""Actions on everything in a filtered list. Each is previewed, and then runs as a long job."""

from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.core import clock
from notifications.core.enums import State, Status
from notifications.core.errors import Refused
from notifications.core.permissions import Permission
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger.actions.notices import cancel_waiting, refer
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.models import Attempt, Notice


@transaction.atomic
def start_previewed_job(
    kind: str,
    parameters: dict[str, Any],
    by: Person,
    *,
    as_of: datetime | None,
    matching: Callable[[datetime], QuerySet[Any]],
    title: Callable[[int], str],
    if_none: str,
    afterwards: tuple[str, str],
) -> LongJob:
    """Start a job on what matched at `as_of`, the time of the preview."""
    if as_of is None or as_of > clock.now():
        raise Refused("Open the preview again, and confirm from there.")
    if not (total := matching(as_of).count()):
        raise Refused(if_none)
    return long_jobs.start(
        kind,
        {**parameters, "as_of": as_of},
        title=title(total),
        by=by,
        total=total,
        next_url=afterwards[0],
        next_label=afterwards[1],
    )


@dataclass(frozen=True)
class Preview:
    """How many rows match, how many of them were looked at, and why some of those would be left alone."""

    total: int
    examined: int
    left_alone: list[tuple[str, int]]

    @property
    def possible(self) -> int:
        return self.examined - sum(number for _, number in self.left_alone)


STEP = 500
REFERRAL_EFFECT = (
    "Nothing is sent, and the checks go on: evidence that settles the doubt still closes the case."
    " Otherwise a person decides, in place of any resend or fallback that the policy would make for it."
)
_SUCCESSOR = Attempt.objects.filter(notice_id=OuterRef("notice_id"), number__gt=OuterRef("number"))
_BEING_CHECKED = Attempt.objects.filter(~Exists(_SUCCESSOR), state=State.SUBMISSION_UNKNOWN)


@dataclass(frozen=True)
class ListAction:
    """Something that can be done to every notice of a list."""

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


LIST_ACTIONS = {
    "cancel": ListAction(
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
    "review": ListAction(
        refer,
        Q(id__in=_BEING_CHECKED.values("notice_id"), status=Status.PENDING),
        "Review {} not confirmed",
        f"Each gets a case in the review queue. {REFERRAL_EFFECT}",
        "Open the cases",
        "Cases opened",
        "No notice on this list is waiting for its submission to be confirmed.",
    ),
}


def candidates(name: str, query: dict[str, str], as_of: datetime) -> QuerySet[Notice]:
    """A notice that is accepted after the preview is never included."""
    return NoticeFilter(query).qs.filter(LIST_ACTIONS[name].candidates, created_at__lte=as_of)


def list_action_title(name: str, total: int) -> str:
    return LIST_ACTIONS[name].title.format(f"{total:,} notice{pluralize(total)}")


def start_list_action(
    name: str, query: dict[str, str], by: Person, *, as_of: datetime | None, note: str
) -> LongJob:
    to_queue = (reverse("review"), "Go to the review queue")
    return start_previewed_job(
        "sweep_notices",
        {"name": name, "query": query, "note": note},
        by,
        as_of=as_of,
        matching=partial(candidates, name, query),
        title=partial(list_action_title, name),
        if_none=LIST_ACTIONS[name].none,
        afterwards=to_queue if name == "review" else (reverse("notices", query=query), "Back to the list"),
    )


def run_list_action(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    action, as_of = LIST_ACTIONS[parameters["name"]], datetime.fromisoformat(parameters["as_of"])
    for step in long_jobs.steps(job, candidates(parameters["name"], parameters["query"], as_of), STEP):
        by = long_jobs.acting_for(job, Permission.SETTLE_CASES)
        job.count(action.done, len(action.act(step, by=by, note=parameters["note"])))
        yield
    job.total = job.done = max(job.total or 0, job.done)
    acted_on = job.tally.get(action.done, 0)
    job.count("Left alone. It had moved on when its turn came.", job.total - acted_on)
    job.summary = f"{action.done}: {acted_on:,} of {job.total:,}."
