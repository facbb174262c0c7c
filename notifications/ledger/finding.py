"""Finds notices by what people know about them, without decrypting any."""

from uuid import UUID

from django.db.models import Q, QuerySet

from notifications.content.models import Template
from notifications.foundation.ids import parse_id
from notifications.ledger.accepting.requests import idempotency_hash
from notifications.ledger.models import Attempt, Notice
from notifications.ledger.tallies import store as tallies
from notifications.ledger.tallies.terms import Measure


def filtered(
    *, status: str | None = None, template: str | None = None, channel: str | None = None
) -> QuerySet[Notice]:
    """With a channel, these are the notices that may have used it. Their attempts tell which did."""
    notices = Notice.objects.filter(**({"status": status} if status else {}))
    template_id = (
        Template.objects.filter(key=template).values_list("pk", flat=True).first() if template else 0
    )
    if template_id is None or (channel and _never_went_together(status, template_id, channel)):
        return notices.none()
    # By id, so that the planner can walk that template's part of the index.
    return notices.filter(template_id=template_id) if template_id else notices


def _never_went_together(status: str | None, template_id: int, channel: str) -> bool:
    """No index joins a channel to a template or a status, so finding nothing would read every notice."""
    if not (status or template_id) or not tallies.fold():
        return False
    counted = [tallies.rows(Measure.OUTCOME).filter(channel=channel)]
    counted += [tallies.rows(Measure.STATUS).filter(key=status)] if status else []
    templates = set.intersection(
        *(set(rows.filter(count__gt=0).values_list("template_id", flat=True)) for rows in counted)
    )
    return template_id not in templates if template_id else not templates


def with_keys(keys: list[UUID]) -> Q:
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
