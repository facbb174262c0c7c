"""Finds a recipient's cases, and the notices that they missed."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from more_itertools import chunked

from notifications.core.enums import Status
from notifications.ledger import selectors
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.models import Case, Notice
from notifications.ledger.recipients import Recipient
from notifications.ledger.rules import duties, records
from notifications.ledger.rules.enums import Cause, StopReason

_NOT_ARRIVED = (Status.SUPPRESSED, Status.FAILED)
_ENDED = (Status.CANCELLED, Status.CLOSED, Status.EXPIRED)
_LIVE_OR_ARRIVED = (Status.PENDING, Status.DELIVERED, Status.ACCEPTED)
_UNTOLD = (Cause.UNDELIVERABLE, Cause.HELD_BACK)


def open_cases(recipient: Recipient) -> QuerySet[Case]:
    in_review = recipient.notice_ids(status=Status.REVIEW_REQUIRED)
    return Case.objects.filter(notice_id__in=in_review, resolved_at=None)


def closed_cases(recipient: Recipient) -> QuerySet[Case]:
    return Case.objects.filter(notice_id__in=recipient.notice_ids(), resolved_at__isnull=False)


def missed_by(recipient: Recipient, most: int) -> list[UUID]:
    """One notice for each duty of which this recipient is known not to have been told, newest first."""
    untold = Case.objects.filter(notice_id=OuterRef("id"), cause__in=_UNTOLD, resolved_at=None)
    # A copy, correction or reissue was to make up for something, so its ending counts too.
    ended = Q(status__in=_NOT_ARRIVED) | Q(status__in=_ENDED, duty_id__isnull=False) | Exists(untold)
    in_doubt = recipient.notice_ids(status__in=(*_NOT_ARRIVED, *_ENDED, Status.REVIEW_REQUIRED))
    candidates = _without_live_successor(Notice.objects.filter(ended, id__in=in_doubt))
    missed: set[UUID] = set()
    for ids in chunked(candidates.order_by("-id").values_list("id", flat=True), most):
        principals = (
            duties.main_notice(n)
            for n in read_notices(ids).values()
            if duties.is_missed(n) and duties.cancellation_reason(n) != StopReason.SUPERSEDED
        )
        # One that was corrected to another address is missed there.
        missed |= {n.id for n in principals if recipient.covers(n.recipient_id_key, n.email_key, n.sms_key)}
        if len(missed) >= most:
            break
    return sorted(missed, reverse=True)[:most]


def still_missed(notices: QuerySet[Notice]) -> QuerySet[Notice]:
    """Of notices that did not arrive, one for each duty that is still missed."""
    return selectors.where_duty(_without_live_successor(notices), _stands_for_a_missed_duty)


def _stands_for_a_missed_duty(notice: records.Notice) -> bool:
    principal = duties.main_notice(notice)
    alike = (m for m in duties.members(notice) if m.id >= principal.id and m.status == notice.status)
    return duties.is_missed(notice) and next(alike, None) is notice


def _without_live_successor(notices: QuerySet[Notice]) -> QuerySet[Notice]:
    """Leaves out the many for which a later notice is on its way or has arrived, so that they are not read."""
    later = Notice.objects.filter(
        duty_id=OuterRef("duty_id"), id__gt=OuterRef("id"), status__in=_LIVE_OR_ARRIVED
    )
    return notices.filter(~Exists(later))
