"""One choice for every case that matches a filter: its preview, and the long job that carries it out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from more_itertools import chunked

from notifications.accounts.models import Person
from notifications.console.access import Permission
from notifications.foundation import clock
from notifications.foundation.errors import Refused
from notifications.ledger.actions import deciding
from notifications.ledger.models import Case
from notifications.vault.hashing import keyed_hash
from notifications.work.long import jobs
from notifications.work.models import LongJob
from reconcile.review.choices import CHOICES
from reconcile.review.selection import Filters

STEP = 500
MOST_EXAMINED = 10_000
_IN_A_TALLY = {
    deciding.RESOLVED: "Already resolved, or resolved with another case of the same notice.",
    deciding.NEWS: "New evidence came after the preview.",
}


@dataclass(frozen=True)
class Preview:
    total: int
    examined: int
    left_alone: list[tuple[str, int]]

    @property
    def possible(self) -> int:
        return self.examined - sum(number for _, number in self.left_alone)


def matching(filters: Filters, as_of: datetime) -> QuerySet[Case]:
    """Only what the preview showed: a case that opens later is never swept up."""
    return filters.cases(as_of).filter(resolved_at=None, opened_at__lte=as_of)


def preview(name: str, cases: QuerySet[Case], by: Person) -> Preview:
    ids = list(cases.order_by("id").values_list("id", flat=True)[:MOST_EXAMINED])
    obstacles: Counter[str] = Counter()
    for step in chunked(ids, STEP):
        obstacles.update(CHOICES[name].action.preview(step, by=by.actor).values())
    return Preview(cases.count(), len(ids), obstacles.most_common())


@transaction.atomic
def start(name: str, filters: Filters, arguments: dict[str, Any], by: Person) -> LongJob:
    """Start the job, or return the one that this very form has started already."""
    as_of = arguments["as_of"]
    if as_of is None or as_of > clock.now():
        raise Refused("Open the preview again, and confirm from there.")
    parameters = {"choice": name, "filters": dict(filters.data.items()), "arguments": arguments}
    request = keyed_hash("bulk action", orjson.dumps(parameters)).hex
    # The lock makes the second click of two wait for the first.
    Person.objects.select_for_update(no_key=True).get(pk=by.pk)
    if started := LongJob.objects.filter(started_by=by, position__request=request).first():
        return started
    total = matching(filters, as_of).count()
    if not total:
        raise Refused("No open case matches any longer, so nothing was done.")
    return jobs.start(
        "settle_cases",
        parameters,
        title=f"{CHOICES[name].verb}: {total:,} case{'s' if total > 1 else ''}",
        by=by,
        total=total,
        position={"request": request},
        next_url=reverse("review"),
        next_label="Back to the review queue",
    )


def run(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    action, arguments = CHOICES[parameters["choice"]].action, parameters["arguments"]
    arguments["as_of"] = datetime.fromisoformat(arguments["as_of"])
    cases = matching(Filters(parameters["filters"], job.started_by), arguments["as_of"]).order_by("id")
    while True:
        by = jobs.acting_for(job, Permission.SETTLE_CASES)
        rest = cases.filter(id__gt=job.position["after"]) if "after" in job.position else cases
        ids = list(rest.values_list("id", flat=True)[:STEP])
        if not ids:
            break
        obstacles = action.where_possible(ids, by=by, **arguments)
        job.count("Carried out", len(ids) - len(obstacles))
        for obstacle in obstacles.values():
            job.count(f"Left alone. {_IN_A_TALLY.get(obstacle, obstacle)}")
        job.position["after"], job.done = ids[-1].hex, job.done + len(ids)
        yield
    total = job.total = max(job.total or 0, job.done)
    job.count("Resolved or no longer matching when their turn came.", total - job.done)
    job.done = total
    job.summary = f"Carried out for {job.tally.get('Carried out', 0):,} of {total:,}."
