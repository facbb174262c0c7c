"""Queries that find notices, without decrypting any."""

from collections.abc import Callable
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from more_itertools import chunked

from notifications.content.models import Template
from notifications.core import sql
from notifications.core.ids import parse_id
from notifications.ledger.intake.requests import idempotency_hash
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.models import Attempt, Case, Notice
from notifications.ledger.rules import records

_BATCH = 500


def of_template(notices: QuerySet[Notice], key: str) -> QuerySet[Notice]:
    # By id, so that the planner can walk that template's part of an index.
    template_id = Template.objects.filter(key=key).values_list("pk", flat=True).first()
    return notices.filter(template_id=template_id) if template_id else notices.none()


def filtered(*, status: str | None = None, template: str | None = None) -> QuerySet[Notice]:
    notices = Notice.objects.filter(status=status) if status else Notice.objects.all()
    return of_template(notices, template) if template else notices


def where_duty(candidates: QuerySet[Notice], rule: Callable[[records.Notice], bool]) -> QuerySet[Notice]:
    """Narrow notices that qualify by their own attempts to those that also pass a rule about their whole duty.

    Only one with linked notices or a person's decision can fail it, so the others are not read.
    """
    decided = Case.objects.filter(notice_id=OuterRef("id")).exclude(resolved_by="")
    in_doubt = candidates.filter(Q(duty_id__isnull=False) | Exists(decided)).values_list("id", flat=True)
    others = [
        notice.id
        for ids in chunked(in_doubt, _BATCH)
        for notice in read_notices(ids).values()
        if not rule(notice)
    ]
    return candidates.exclude(id__in=sql.among(others)) if others else candidates


def with_keys(keys: list[UUID]) -> Q:
    """Match the keyed hash of an address, a reference or a recipient id."""
    return (
        Q(email_key__in=keys) | Q(sms_key__in=keys) | Q(reference_key__in=keys) | Q(recipient_id_key__in=keys)
    )


def all_identified_by(text: str) -> list[UUID]:
    """The notices with this id, idempotency key, attempt id or provider id."""
    notices, attempts = Q(key_hash=idempotency_hash(text)), Q(external_id=text)
    if as_id := parse_id(text):
        notices, attempts = notices | Q(id=as_id), attempts | Q(id=as_id)
    found = [
        *Notice.objects.filter(notices).values_list("id", flat=True),
        *Attempt.objects.filter(attempts).values_list("notice_id", flat=True),
    ]
    return list(dict.fromkeys(found))


def identified_by(text: str) -> UUID | None:
    return next(iter(all_identified_by(text)), None)
