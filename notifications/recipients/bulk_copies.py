"""Sends a copy of every suppressed notice that matches a filter, as after a wrong import has been lifted."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.enums import Reason, Status
from notifications.core.permissions import Permission
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger import actions, bulk, models
from notifications.ledger.actions.copies import first_unblocked_channel, obstacles_to_copying
from notifications.ledger.bulk import Preview
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.locked_notices import LockedNotices, read_notices
from notifications.ledger.rules.records import Notice
from notifications.recipients import selectors
from notifications.suppression.models import Suppression

JOB = "send_suppressed"
STEP = 200
MOST_EXAMINED = 2000
_OPTED_OUT = "The recipient had opted out or complained. If they want it, send it from their own page."


def _matching(query: dict[str, str], as_of: datetime) -> QuerySet[models.Notice]:
    notices = NoticeFilter({**query, "status": Status.SUPPRESSED}).qs
    return selectors.still_missed(notices.filter(created_at__lte=as_of)).order_by("id")


def _obstacles(notices: dict[UUID, Notice], by: Actor) -> dict[UUID, str]:
    """Why each notice gets no copy. A lifted opt-out counts too: texting START does not ask for older notices."""
    obstacles = obstacles_to_copying(notices, by, missed=True)
    keys = {pk: notice.recipient_key(first_unblocked_channel(notice)) for pk, notice in notices.items()}
    opt_outs = Suppression.objects.filter(
        recipient_key__in=set(filter(None, keys.values())),
        reason__in=[Reason.OPT_OUT, Reason.COMPLAINT],
        import_id=None,
    )
    opted_out = set(opt_outs.values_list("recipient_key", flat=True))
    return {pk: obstacles[pk] or (_OPTED_OUT if keys[pk] in opted_out else "") for pk in notices}


def preview(query: dict[str, str], by: Actor) -> Preview:
    notices = _matching(query, clock.now())
    ids = list(notices.values_list("id", flat=True)[:MOST_EXAMINED])
    obstacles = Counter(filter(None, _obstacles(read_notices(ids), by).values()))
    return Preview(notices.count(), len(ids), obstacles.most_common())


def start(query: dict[str, str], by: Person, *, as_of: datetime | None, note: str) -> LongJob:
    return bulk.start_previewed_job(
        JOB,
        {"query": query, "note": note},
        by,
        as_of=as_of,
        matching=partial(_matching, query),
        title=lambda _: "Send suppressed notices",
        if_none="No suppressed notice matches any longer, so nothing was done.",
        afterwards=(reverse("notices"), "See the newest notices"),
    )


def run_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    matching = _matching(parameters["query"], datetime.fromisoformat(parameters["as_of"]))
    for step in long_jobs.steps(job, matching, STEP):
        by = long_jobs.acting_for(job, Permission.SETTLE_CASES)
        locked = LockedNotices(step, whole_duties=True).notices
        # Asked again under the locks, so that two jobs make one copy.
        notices = {pk: locked[pk] for pk in matching.filter(id__in=step).values_list("id", flat=True)}
        obstacles = _obstacles(notices, by)
        channels = {
            pk: first_unblocked_channel(notice) for pk, notice in notices.items() if not obstacles[pk]
        }
        job.count("Copies queued", len(actions.send_copies(channels, note=parameters["note"], by=by)))
        for obstacle in filter(None, obstacles.values()):
            job.count(f"Left alone. {obstacle}")
        yield
    job.total = job.done
    job.summary = f"Copies queued: {job.tally.get('Copies queued', 0):,}."
