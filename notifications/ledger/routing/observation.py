"""Observation mode: a provider's evidence is gathered, and what would follow from it is only shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Count, QuerySet
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at
from notifications.jobs.long import jobs
from notifications.jobs.models import LongJob
from notifications.ledger.locked_notices import Book
from notifications.ledger.models import Attempt, Decision, Observation
from notifications.ledger.recording import suppressing
from notifications.ledger.routing.pauses import locked_control
from notifications.ledger.rules.enums import Act

_STEP = 500


@dataclass(frozen=True)
class Preview:
    # How many of each kind were shown, by the decision's cause.
    shown: dict[str, int]
    still_checked: int
    newest: UUID | None


def shown(provider: str, since: datetime | None = None) -> QuerySet[Decision]:
    rows = Decision.objects.filter(act=Act.ONLY_SHOWN, detail__provider=provider)
    return rows.filter(id__gte=first_id_at(since)) if since else rows


def preview(provider: str, since: datetime) -> Preview:
    newest = shown(provider, since).order_by("-id").values_list("id", flat=True).first()
    counts = shown(provider, since).values_list("cause").annotate(Count("id")) if newest else []
    checked = Attempt.objects.filter(provider=provider, due_at__isnull=False)
    return Preview(dict(counts), checked.count(), newest)


@transaction.atomic
def begin(provider: str, *, reason: str, by: Actor) -> None:
    control = locked_control(provider)
    if control.observing_since:
        raise Refused("It is already in observation mode.")
    control.observing_since = clock.now()
    control.save()
    audit.record(by, [audit.Entry("provider.observed", "provider", provider, note=reason)])


@transaction.atomic
def enforce(provider: str, *, suppress_up_to: UUID | None, reason: str, by: Person) -> LongJob | None:
    """Act on evidence from now on. The job, if one is asked for, adds the suppressions that were previewed."""
    control = locked_control(provider)
    if not (since := control.observing_since):
        raise Refused("It is not in observation mode, so nothing was done.")
    control.observing_since, control.enforced_since = None, clock.now()
    control.save()
    detail = {"adds_shown_suppressions": bool(suppress_up_to)}
    audit.record(by.actor, [audit.Entry("provider.enforced", "provider", provider, detail, reason)])
    if not suppress_up_to:
        return None
    parameters = {"provider": provider, "since": since.isoformat(), "newest": suppress_up_to.hex}
    title = f"Add the suppressions shown for “{provider}”"
    return jobs.start("add_shown", parameters, title=title, by=by, total=_to_add(parameters).count())


def _to_add(parameters: dict[str, Any]) -> QuerySet[Decision]:
    rows = shown(parameters["provider"], datetime.fromisoformat(parameters["since"]))
    return rows.filter(cause=suppressing.SUPPRESSION, id__lte=parameters["newest"]).order_by("id")


def add_shown(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """Weigh the same evidence again, so that a lift or a change of the rules since then is respected."""
    while step := list(_to_add(parameters).filter(id__gt=job.position.get("after", UUID(int=0)))[:_STEP]):
        book = Book({decision.notice_id for decision in step})
        grounds = {(decision.attempt_id, decision.detail["because"]) for decision in step}
        evidence: Any = Observation.objects.filter(notice_id__in=book.notices).order_by("id")
        suppressing.decide(book, [each for each in evidence if (each.attempt_id, each.reason) in grounds])
        book.write()
        added = sum(d.act == Act.SUPPRESSED for notice in book.notices.values() for d in notice.new_decisions)
        job.count("Suppressed", added)
        job.count("Already suppressed, lifted since or erased", len(step) - added)
        job.position["after"] = step[-1].id.hex
        job.done += len(step)
        yield
    job.summary = "Nothing was sent."
    job.next_url, job.next_label = reverse("suppressions"), "See the suppressions"
