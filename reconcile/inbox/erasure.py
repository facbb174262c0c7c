"""Erases a person from the webhooks and mails that belong to no notice yet."""

from collections.abc import Iterator
from functools import partial
from uuid import UUID

from django.db.models import Q

from notifications.core.encryption import records
from notifications.recipients.coverage import Coverage
from notifications.recipients.mentions import MentionFinder
from notifications.recipients.stores import STORES, Counts, ErasurePhase, PersonalDataStore
from reconcile.inbox import services
from reconcile.inbox.models import EventOutcome, InboundEvent

# Both follow the table's indexes, so applied events are never read. Whatever waits has a due time.
_WAITING = Q(fate=EventOutcome.WAITING, due_at__isnull=False)
_WITH_BODIES = _WAITING | ~Q(fate__in=[EventOutcome.WAITING, EventOutcome.APPLIED])


def _erase_first(coverage: Coverage) -> Iterator[ErasurePhase]:
    # While the addresses can be read, or a bounce would be erased before it suppressed.
    yield ErasurePhase("waiting events", InboundEvent.objects.filter(_WAITING), _apply)


def _erase_last(coverage: Coverage, finder: MentionFinder) -> Iterator[ErasurePhase]:
    yield ErasurePhase(
        "unmatched events", InboundEvent.objects.filter(_WITH_BODIES), partial(_erase, finder=finder)
    )


def _apply(ids: list[UUID]) -> Counts:
    services.apply_now(ids)
    return {}


def _erase(ids: list[UUID], finder: MentionFinder) -> Counts:
    records.destroy(found := finder.in_records(ids))
    return {"Stray webhooks and mails deleted": len(found)}


STORES.register("inbox", PersonalDataStore(_erase_first, _erase_last))
