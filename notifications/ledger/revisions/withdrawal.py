"""Withdraws wording: stops what has not gone out, and finds who got it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from more_itertools import chunked

from notifications.accounts.models import Person
from notifications.content.models import Revision
from notifications.content.services import base, releases
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.batches import ids_in_batches
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import UNSETTLED, Channel, State, Status
from notifications.core.ids import first_id_at
from notifications.core.spreadsheets.export import stream_csv
from notifications.ledger import models, selectors
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import clearance, duties, states, transitions
from notifications.ledger.rules.enums import StopReason
from notifications.ledger.rules.records import OPEN_ENDED, Notice

_BATCH = 500
_COLUMNS = ("notice", "asked_for_at", "status", "email", "phone", "recipient_id", "reference")
_MARGIN = timedelta(hours=1)
_NOT_ARRIVED = (Status.CANCELLED, Status.FAILED, Status.REVIEW_REQUIRED)
# `Attempt.may_have_arrived`, for a query.
_MAY_HAVE_ARRIVED = (
    Q(state__in=OPEN_ENDED)
    | Q(state=State.QUEUED, due_at=None)
    | Q(reason=StopReason.LOST)
    | Q(channel=Channel.EMAIL, seen__in=states.conflicts_on(Channel.EMAIL))
    | Q(channel=Channel.SMS, seen__in=states.conflicts_on(Channel.SMS))
)


def _notices(revision: Revision) -> QuerySet[models.Notice]:
    notices = models.Notice.objects.filter(template_id=revision.template_id, revision_id=revision.pk)
    # Ids sort by time, so this keeps a search from walking through all that was sent since.
    return (
        notices.filter(id__lt=first_id_at(revision.withdrawal.at + _MARGIN))
        if revision.is_withdrawn
        else notices
    )


def _has_attempt(*tests: Q, **conditions: Any) -> Exists:
    return Exists(models.Attempt.objects.filter(*tests, notice_id=OuterRef("id"), **conditions))


def id_batches(notices: QuerySet[models.Notice]) -> Iterator[list[UUID]]:
    """Their ids in batches, for a query that is too costly to ask again for each."""
    return chunked(notices.order_by("id").values_list("id", flat=True), _BATCH)


def waiting(revision: Revision) -> QuerySet[models.Notice]:
    """The notices that a withdrawal would cancel now."""
    return _notices(revision).filter(_has_attempt(state=State.QUEUED), status__in=UNSETTLED)


def reached(revision: Revision) -> QuerySet[models.Notice]:
    """The notices that arrived, or may have."""
    return _notices(revision).filter(_has_attempt(_MAY_HAVE_ARRIVED), is_test=False)


def held_back(revision: Revision) -> QuerySet[models.Notice]:
    """The notices that the withdrawal kept from their recipients, and that nothing has replaced yet."""
    replaced = models.Notice.objects.filter(
        template_id=revision.template_id,
        id__gte=first_id_at(revision.withdrawal.at),
        replaces_id__isnull=False,
    )
    now = clock.now()
    candidates = (
        _stopped(revision)
        .filter(~_has_attempt(_MAY_HAVE_ARRIVED), ~_is_under_way())
        .filter(status__in=_NOT_ARRIVED)
        .exclude(id__in=replaced.values("replaces_id"))
    )

    def is_the_one_to_reissue(notice: Notice) -> bool:
        newest = [member for member in duties.members(notice) if duties.was_withdrawn(member)][-1:]
        return [each.id for each in newest] == [notice.id] and not clearance.obstacle(
            notice, "", clearance.Purpose.REISSUE, now
        )

    return selectors.where_duty(candidates, is_the_one_to_reissue)


def undecided(revision: Revision) -> QuerySet[models.Notice]:
    """The notices that a provider still has or is asked about. Each is held back if it turns out to have failed."""
    unproven = _is_under_way() | _has_attempt(_MAY_HAVE_ARRIVED)
    candidates = _stopped(revision).filter(unproven, status__in=UNSETTLED)
    return selectors.where_duty(candidates, lambda notice: duties.told(notice) not in duties.TOLD)


def _stopped(revision: Revision) -> QuerySet[models.Notice]:
    """Those that the withdrawal stopped, and that have neither expired nor been erased."""
    stopped_by_the_sender = Q(_has_attempt(state=State.CANCELLED, reason=StopReason.WITHDRAWN), stopped="")
    return (
        _notices(revision)
        .filter(Q(stopped=StopReason.WITHDRAWN) | stopped_by_the_sender, is_test=False)
        .filter(Q(expires_at=None) | Q(expires_at__gt=clock.now()))
        .filter(Exists(EncryptedRecord.objects.filter(id=OuterRef("id"))))
    )


def _is_under_way() -> Exists:
    return _has_attempt(owed_at__isnull=False)


def withdraw_revision(revision: Revision, *, reason: str, by: Person) -> None:
    """Withdraw it and cancel its unsent notices. Sending stops at the first commit, since the sender checks that."""
    releases.mark_withdrawn(revision, reason=reason, by=by)
    stop_unsettled(revision, by.name)


def stop_unsettled(revision: Revision, name: str) -> None:
    """Cancel the revision's unsettled notices, in the name of the person who withdrew it."""
    unsettled = _notices(revision).filter(status__in=UNSETTLED, stopped="")
    for ids in id_batches(unsettled):
        with transaction.atomic():
            locked = LockedNotices(ids)
            for notice in locked.notices.values():
                if not notice.stopped and not notice.delivered:
                    transitions.stop(notice, StopReason.WITHDRAWN, locked.now).actor_name = name
            locked.apply_policy()
            locked.write()


def export_reached(revision: Revision, *, by: Actor) -> Iterator[bytes]:
    """Stream `reached` as CSV, with addresses. The export is audited before the first byte is produced."""
    base.record_event(by, "recipients.exported", revision.template, revision=str(revision))
    return stream_csv(_COLUMNS, map(_recipients, ids_in_batches(reached(revision), _BATCH)))


def _recipients(ids: list[UUID]) -> Iterator[list[object]]:
    plaintexts = decrypt_records(ids)
    notices = models.Notice.objects.filter(id__in=ids).order_by("id")
    for notice_id, created_at, status in notices.values_list("id", "created_at", "status"):
        metadata = plaintexts[notice_id].metadata if notice_id in plaintexts else {"to": {}}
        addresses = (metadata["to"].get("email"), metadata["to"].get("sms"))
        yield [
            notice_id,
            created_at.isoformat(),
            status,
            *addresses,
            metadata.get("recipient_id"),
            metadata.get("reference"),
        ]
