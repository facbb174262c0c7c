"""Releases a revision, after trying it on what callers have recently sent."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction

from notifications.accounts.models import Person
from notifications.content import catalogue, releases, services
from notifications.content.catalogue import Compiled
from notifications.content.models import Revision
from notifications.foundation.errors import Refused
from notifications.ledger import models
from notifications.ledger.accepting.vetting import pin_faults, reach_faults
from notifications.ledger.attachments import fitting, given, stored
from notifications.vault.lockers import open_lockers

RECENT_NOTICES = 1000


@dataclass(frozen=True)
class Rehearsal:
    tried: int
    # Each refusal, which names a field and never its value, with how many notices would get it.
    refusals: list[tuple[str, int]]

    @property
    def refused(self) -> int:
        return sum(count for _, count in self.refusals)


def rehearse(revision: Revision) -> Rehearsal:
    recent = models.Notice.objects.filter(template_id=revision.template_id, is_test=False).order_by("-id")
    lockers = open_lockers(list(recent.values_list("id", flat=True)[:RECENT_NOTICES]), contents=True)
    compiled = catalogue.compiled(revision.pk)
    kept = [locker for locker in lockers.values() if "data" in locker.contents]
    refusals = Counter(_refusal(compiled, locker.label["to"], locker.contents) for locker in kept)
    del refusals[""]
    return Rehearsal(len(kept), refusals.most_common())


def _refusal(revision: Compiled, addresses: dict[str, str], contents: dict[str, Any]) -> str:
    data, locale = contents["data"], contents.get("locale", "")
    try:
        for fault in (*pin_faults(revision, **contents.get("pins", {})), *reach_faults(revision, addresses)):
            raise fault
        has_files = any(not entry["fixed"] for entry in stored.entries(contents))
        given.check_wanted(revision, has_files=has_files, by_email="email" in addresses)
        revision.renderer.contract.check(data)
        for channel in addresses.keys() & revision.channels:
            revision.renderer.render(channel, data, locale=locale, zone="UTC")
    except Refused as refusal:
        return f"{refusal.field}: {refusal.message}"
    return ""


def release(revision: Revision, *, at: datetime | None = None, override: str = "", by: Person) -> None:
    """`override` is the reason for releasing although recent notices would have been refused."""
    fitting.check_revision(catalogue.compiled(revision.pk))
    rehearsal = rehearse(revision)
    if rehearsal.refused and not override:
        raise Refused(
            f"{rehearsal.refused:,} of the last {rehearsal.tried:,} notices would have been refused."
            " Give a reason to release all the same.",
            field="override",
        )
    with transaction.atomic():
        if at:
            releases.schedule(revision, at, by=by)
        else:
            services.release(revision, by=by)
        if rehearsal.refused:
            detail = {"revision": str(revision), "tried": rehearsal.tried, "refused": rehearsal.refused}
            services.record(by.actor, "release.overridden", revision.template, override, **detail)
