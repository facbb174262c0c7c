"""One choice for every case that matches a filter: its preview, and the long job that carries it out."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from more_itertools import chunked

from notifications.accounts.models import Person
from notifications.core.permissions import Permission
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger import bulk
from notifications.ledger.actions import base
from notifications.ledger.bulk import Preview
from notifications.ledger.models import Case
from reconcile.review.choices import CHOICES
from reconcile.review.filters import CaseFilter

STEP = 500
MOST_EXAMINED = 10_000
NONE_LEFT = "These cases have been resolved or changed since the preview, so nothing was done."
_IN_THE_REPORT = {
    base.RESOLVED: "Already resolved, or resolved with another case of the same notice.",
    base.NEW_EVIDENCE: "New evidence came after the preview.",
}


def matching(query: dict[str, str], by: Person, as_of: datetime) -> QuerySet[Case]:
    """The cases that were listed at `as_of` and are still open. One that opens later is never included."""
    return CaseFilter(query, person=by, now=as_of).qs.filter(resolved_at=None, opened_at__lte=as_of)


def preview(name: str, cases: QuerySet[Case], by: Person) -> Preview:
    ids = list(cases.order_by("id").values_list("id", flat=True)[:MOST_EXAMINED])
    obstacles: Counter[str] = Counter()
    for step in chunked(ids, STEP):
        obstacles.update(CHOICES[name].action.preview(step, by=by.actor).values())
    return Preview(cases.count(), len(ids), obstacles.most_common())


def start(name: str, query: dict[str, str], arguments: dict[str, Any], by: Person) -> LongJob:
    return bulk.start_previewed_job(
        "settle_cases",
        {"choice": name, "filters": query, "arguments": arguments},
        by,
        as_of=arguments["as_of"],
        matching=partial(matching, query, by),
        title=lambda total: f"{CHOICES[name].verb}: {total:,} case{'s' if total > 1 else ''}",
        if_none=NONE_LEFT,
        afterwards=(reverse("review"), "Back to the review queue"),
    )


def run_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    action, as_of = CHOICES[parameters["choice"]].action, datetime.fromisoformat(parameters["as_of"])
    arguments = {**parameters["arguments"], "as_of": as_of}
    for ids in long_jobs.steps(job, matching(parameters["filters"], job.started_by, as_of), STEP):
        obstacles = action.where_possible(
            ids, by=long_jobs.acting_for(job, Permission.SETTLE_CASES), **arguments
        )
        job.count("Carried out", len(ids) - len(obstacles))
        for obstacle in obstacles.values():
            job.count(f"Left alone. {_IN_THE_REPORT.get(obstacle, obstacle)}")
        yield
    total = job.total = max(job.total or 0, job.done)
    job.count("Resolved or no longer matching when their turn came.", total - job.done)
    job.done = total
    job.summary = f"Carried out for {job.tally.get('Carried out', 0):,} of {total:,}."
