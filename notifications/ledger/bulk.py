"""Starts the long job that acts on everything which a preview showed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from django.db import transaction
from django.db.models import QuerySet

from notifications.accounts.models import Person
from notifications.core import clock
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.errors import Refused
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob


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
    """Or return the job that this very form has started already. `as_of` is the time of the preview."""
    if as_of is None or as_of > clock.now():
        raise Refused("Open the preview again, and confirm from there.")
    parameters = {**parameters, "as_of": as_of}
    request = keyed_hash("bulk action", orjson.dumps([kind, parameters])).hex
    # The lock makes the second click of two wait for the first.
    Person.objects.select_for_update(no_key=True).get(pk=by.pk)
    if started := LongJob.objects.filter(started_by=by, position__request=request).first():
        return started
    if not (total := matching(as_of).count()):
        raise Refused(if_none)
    return long_jobs.start(
        kind,
        parameters,
        title=title(total),
        by=by,
        total=total,
        position={"request": request},
        next_url=afterwards[0],
        next_label=afterwards[1],
    )


@dataclass(frozen=True)
class Preview:
    total: int
    examined: int
    left_alone: list[tuple[str, int]]

    @property
    def possible(self) -> int:
        return self.examined - sum(number for _, number in self.left_alone)
