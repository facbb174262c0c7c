"""Retention periods, and purging what is past them. With no period set, nothing is ever purged.

The apps above this one register their purges in their own `retention.py`.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import SYSTEM, Actor
from notifications.core.batches import collecting_item_errors, run_batch_or_each, skipping_on_error
from notifications.core.enums import UNSETTLED
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at
from notifications.core.registry import Registry
from notifications.evidence import removal
from notifications.evidence.models import Hold, PurgeBatch, Removal, RetentionPeriod, RetentionProgress
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.seals.kinds import OF_A_NOTICE
from notifications.ledger.models import Notice

LONGEST_DAYS = 36_500
_AT_ONCE = 500
# A hold that stops a purge goes on the audit trail at most this often.
_BETWEEN_REFUSALS = timedelta(days=1)


@dataclass(frozen=True)
class Purge:
    # Names it on the console when it fails.
    label: str
    # Works for about as many seconds as it is given.
    run: Callable[[float], None]


PURGES = Registry[Purge]("retention", required=("mailing_retention", "upload_pruning"))


def _record_change(template: Template | None, detail: dict[str, object], by: Actor) -> None:
    subject = ("template", template.key) if template else ("instance", "instance")
    audit.record(by, [audit.Entry("retention.changed", *subject, detail)])


@transaction.atomic
def set_period(
    template: Template | None, content_days: int | None, record_days: int | None, *, by: Actor
) -> None:
    if content_days and record_days and content_days > record_days:
        raise Refused("Content goes when its record does, so it cannot be kept longer.", field="content_days")
    removal.lock()
    days = {"content_days": content_days, "record_days": record_days}
    RetentionPeriod.objects.update_or_create(template=template, defaults=days)
    _record_change(template, {name: value or "no limit" for name, value in days.items()}, by)


@transaction.atomic
def follow_instance(template: Template, *, by: Actor) -> None:
    """Drop a template's own periods, so that the default ones apply."""
    removal.lock()
    if RetentionPeriod.objects.filter(template=template).delete()[0]:
        _record_change(template, {"periods": "the instance's"}, by)


def period_for(template: Template | None) -> RetentionPeriod:
    own_first = RetentionPeriod.objects.filter(Q(template=template) | Q(template=None)).order_by(
        "template_id"
    )
    return own_first.first() or RetentionPeriod()


def overview() -> dict[str, Any]:
    """The default periods, and each template with its periods and whether they are its own."""
    periods = {period.template_id: period for period in RetentionPeriod.objects.all()}
    general = periods.get(None, RetentionPeriod())
    templates = [(t, periods.get(t.pk, general), t.pk in periods) for t in Template.objects.order_by("name")]
    return {"general": general, "templates": templates}


def purge_now() -> None:
    """Run every purge to its end."""
    with collecting_item_errors() as errors:
        for each in PURGES.values():
            each.run(float("inf"))
    if errors:
        raise Refused(
            "Some of what is due could not be purged, and the rest was. The log says where it failed."
        )


def purge(seconds: float = float("inf")) -> None:
    """Purge the content or the whole record of each settled notice that is past its period."""
    if not RetentionPeriod.objects.exists():
        return
    deadline = time.monotonic() + seconds
    # A record is purged only once all of its rows are sealed.
    with skipping_on_error():
        seal_waiting(seconds / 2, OF_A_NOTICE)
    # A step of each in turn, so that one template's backlog holds up no other.
    sweeps = [_sweep(t, records=records) for t in Template.objects.all() for records in (True, False)]
    while sweeps and time.monotonic() < deadline:
        sweeps = [sweep for sweep in sweeps if next(sweep, False)]


def _sweep(template: Template, *, records: bool) -> Iterator[bool]:
    """Purge a template's notices, one batch and one transaction for each step."""
    after = UUID(int=0)
    while True:
        with transaction.atomic():
            removal.lock()
            period, now = period_for(template), clock.now()
            if not (days := period.record_days if records else period.content_days):
                return
            horizon = now - timedelta(days=days)
            # A purged record is gone, so only content needs a bookmark.
            mark = None if records else RetentionProgress.objects.filter(template=template).first()
            mark = mark or RetentionProgress(template=template, done_until=after)
            old = Notice.objects.filter(
                template=template, id__gt=mark.done_until, id__lt=first_id_at(horizon)
            )
            ids = sorted(key for key in mark.skipped if key > after)[:_AT_ONCE]
            ids = ids or list(old.order_by("id").values_list("id", flat=True)[:_AT_ONCE])
            if not ids:
                return
            if stopping_all := Hold.objects.naming([template.key]):
                _record_refusals(stopping_all, now)
                return
            after = ids[-1]
            done = set(run_batch_or_each(partial(_purge, template, period, horizon, records=records), ids)[0])
            if not records:
                mark.done_until, mark.skipped = (
                    max(mark.done_until, after),
                    list({*mark.skipped, *ids} - done),
                )
                mark.save()
        yield True


def _purge(
    template: Template, period: RetentionPeriod, horizon: datetime, ids: Sequence[UUID], *, records: bool
) -> list[UUID]:
    """Purge those that are due and under no hold. Returns them, with those that were purged before."""
    present = set(Notice.objects.filter(id__in=ids).values_list("id", flat=True))
    removals = Removal.objects.none() if records else Removal.objects.filter(notice_id__in=ids)
    earlier = {*removals.values_list("notice_id", flat=True), *(set(ids) - present)}
    held = Hold.objects.covering(ids)
    held = {hold: covered for hold, covered in held.items() if covered - earlier}
    _record_refusals(held, clock.now())
    free = set(ids).difference(earlier, *held.values())
    settled = Notice.objects.filter(id__in=free, send_at__lt=horizon).exclude(status__in=UNSETTLED)
    due = list(settled.select_for_update(skip_locked=True).values_list("id", flat=True))
    if due and records:
        due = removal.remove_records(due)
    elif due:
        removal.remove_content(due)
    if due:
        detail = {"notices": len(due), "first": str(min(due)), "last": str(max(due))}
        days = period.record_days if records else period.content_days
        detail |= {"days": days, "own_period": period.template_id is not None}
        action = "retention.purged_records" if records else "retention.purged_content"
        [event_id] = audit.record(SYSTEM, [audit.Entry(action, "template", template.key, detail)])
        if records:
            PurgeBatch.objects.create(event_id=event_id, notice_ids=due)
    return [*earlier, *due]


def _record_refusals(stopping: Iterable[Hold], now: datetime) -> None:
    fresh = [
        hold.pk
        for hold in stopping
        if (hold.last_stopped_purge_at or now - _BETWEEN_REFUSALS) <= now - _BETWEEN_REFUSALS
    ]
    if fresh:
        Hold.objects.filter(pk__in=fresh).update(last_stopped_purge_at=now)
        audit.record(SYSTEM, [audit.Entry("retention.refused", "hold", key) for key in fresh])


PURGES.register("retention", Purge("Purging notices", purge))
