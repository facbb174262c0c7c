"""Withdraws wording: stops what has not gone out, finds who got it, and issues the rest again."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from notifications.accounts.models import Person
from notifications.content import catalogue, releases, services
from notifications.content.models import Revision
from notifications.foundation import clock
from notifications.foundation.errors import Refused
from notifications.foundation.ids import first_id_at
from notifications.foundation.terms import State, Status
from notifications.ledger import models
from notifications.ledger.accepting import intake
from notifications.ledger.attachments import stored
from notifications.ledger.book import Book
from notifications.ledger.rules import moves
from notifications.ledger.rules.terms import Stop
from notifications.vault.lockers import Opened, open_lockers

_BATCH = 500
_MARGIN = timedelta(hours=1)
_UNSETTLED = (Status.PENDING, Status.REVIEW_REQUIRED)
_NOT_ARRIVED = (Status.CANCELLED, Status.REVIEW_REQUIRED)
_MAY_HAVE_ARRIVED = (State.SENDING, State.SUBMISSION_UNKNOWN, State.ACCEPTED, State.DELIVERED)


def _notices(revision: Revision) -> QuerySet[models.Notice]:
    notices = models.Notice.objects.filter(template_id=revision.template_id, revision_id=revision.pk)
    # Ids sort by time, so this keeps a search from walking through all that was sent since.
    return (
        notices.filter(id__lt=first_id_at(revision.withdrawal.at + _MARGIN))
        if revision.is_withdrawn
        else notices
    )


def _has_attempt(**conditions: Any) -> Exists:
    return Exists(models.Attempt.objects.filter(notice_id=OuterRef("id"), **conditions))


def in_batches(notices: QuerySet[models.Notice]) -> Iterator[list[UUID]]:
    ids = list(notices.order_by("id").values_list("id", flat=True))
    return (ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH))


def waiting(revision: Revision) -> QuerySet[models.Notice]:
    return _notices(revision).filter(_has_attempt(state=State.QUEUED), status__in=_UNSETTLED)


def reached(revision: Revision) -> QuerySet[models.Notice]:
    """The notices that arrived, or may have."""
    return _notices(revision).filter(_has_attempt(state__in=_MAY_HAVE_ARRIVED), is_test=False)


def held_back(revision: Revision) -> QuerySet[models.Notice]:
    """The notices that the withdrawal kept from their recipients, and that nothing has replaced yet."""
    replaced = models.Notice.objects.filter(
        template_id=revision.template_id,
        id__gte=first_id_at(revision.withdrawal.at),
        replaces_id__isnull=False,
    )
    return (
        _notices(revision)
        .filter(status__in=_NOT_ARRIVED)
        .filter(_has_attempt(state=State.CANCELLED, reason=Stop.WITHDRAWN), is_test=False)
        .filter(~_has_attempt(state__in=_MAY_HAVE_ARRIVED), stopped__in=("", Stop.WITHDRAWN))
        .filter(Q(expires_at=None) | Q(expires_at__gt=clock.now()))
        .exclude(id__in=replaced.values("replaces_id"))
    )


def withdraw(revision: Revision, *, reason: str, by: Person) -> None:
    """The mark alone stops all sending, since the sender checks it under each notice's lock."""
    releases.mark_withdrawn(revision, reason=reason, by=by)
    _stop_unsettled(revision, by.name)


def _stop_unsettled(revision: Revision, name: str) -> None:
    unsettled = _notices(revision).filter(status__in=_UNSETTLED, stopped="")
    for ids in in_batches(unsettled):
        with transaction.atomic():
            book = Book(ids)
            for notice in book.notices.values():
                if not notice.stopped and not notice.delivered:
                    moves.stop(notice, Stop.WITHDRAWN, book.now).actor_name = name
            book.settle()
            book.write()


@dataclass
class Reissue:
    issued: int = 0
    refusals: Counter[str] = field(default_factory=Counter)


def reissue(revision: Revision, *, by: Person) -> Reissue:
    """Issue each notice that was held back again, once, under the revision that is released now."""
    key = revision.template.key
    if not catalogue.released([key], clock.now())[key]:
        raise Refused("Release a corrected revision first.")
    _stop_unsettled(revision, revision.withdrawal.name)
    outcome = Reissue()
    for made_up in (False, True):
        for ids in in_batches(held_back(revision).filter(made_up=made_up)):
            for part in _parts(ids):
                _reissue_batch(revision, part, made_up, outcome, by)
    return outcome


def _parts(ids: list[UUID]) -> list[list[UUID]]:
    """A caller's files are read into memory, so a notice that has some goes alone."""
    with_files = {
        key
        for key, locker in open_lockers(ids, contents=True).items()
        if not all(file["fixed"] for file in stored.entries(locker.contents))
    }
    others = [key for key in ids if key not in with_files]
    return [part for part in (others, *([key] for key in sorted(with_files))) if part]


def _reissue_batch(revision: Revision, ids: list[UUID], made_up: bool, outcome: Reissue, by: Person) -> None:
    lockers = open_lockers(ids, contents=True)
    items = [
        _request(notice, lockers[notice.id], revision.template.key)
        for notice in models.Notice.objects.filter(id__in=ids)
        if notice.id in lockers and "data" in lockers[notice.id].contents
    ]
    outcome.refusals += Counter({"Its data has been erased.": len(ids) - len(items)})
    with transaction.atomic():
        results = intake.accept(items, by=by.actor, made_up=made_up)
        outcome.refusals.update(f"{r.field}: {r.message}" for r in results if isinstance(r, Refused))
        if issued := sum(isinstance(r, intake.Accepted) and bool(r.prepared) for r in results):
            services.record(
                by.actor, "revision.reissued", revision.template, revision=str(revision), notices=issued
            )
        outcome.issued += issued


def _request(notice: models.Notice, locker: Opened, template: str) -> dict[str, Any]:
    label = locker.label
    return {
        "idempotency_key": f"reissue:{notice.id}",
        "template": template,
        "replaces": str(notice.id),
        "to": {"email": label["to"].get("email"), "phone": label["to"].get("sms")},
        "data": locker.contents["data"],
        "locale": locker.contents.get("locale") or None,
        "attachments": stored.as_requested(notice.id, stored.entries(locker.contents)),
        "time_zone": notice.time_zone,
        "send_at": notice.send_at.isoformat(),
        "expires_at": notice.expires_at.isoformat() if notice.expires_at else None,
        **{name: label.get(name) for name in ("triggered_by", "recipient_id", "reference")},
    }
