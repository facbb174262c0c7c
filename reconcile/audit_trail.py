"""The inbox, alerts and recoveries on the audit trail."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q
from django.urls import reverse

from notifications.core import sql
from notifications.core.audit.registry import (
    KINDS,
    RELATED,
    Name,
    ObjectKind,
    RelatedEvents,
    events_on,
    register_sentences,
    uuids,
)
from notifications.ledger import history
from reconcile.alerts.kinds import DESCRIPTIONS, Kind
from reconcile.alerts.models import Alert
from reconcile.inbox.models import KEEPS_ITS_BODY, InboundEvent

register_sentences(
    {
        "notice.mail_uploaded": "uploaded a mail about {object}",
        "reply.dismissed": "dismissed {object}",
        "reply.suppressed": "suppressed the sender of {object}",
        "alert.raised": "raised {object}",
        "alert.cleared": "cleared {object}",
        "alert_destination.added": "added {object}",
        "alert_destination.removed": "removed {object}",
        "alert_destination.tested": "sent a test to {object}",
        "alert_destination.secret_rotated": "rotated the secret of {object}",
        "recovery.began": "began {object}[, for what was lost from {lost_from} to {until}]",
        "recovery.resumed": "resumed sending after {object}",
    }
)
register_sentences({"arrival.revealed": "revealed {object}"}, are_looks=True)


def _inbound_events(ids: Collection[str]) -> dict[UUID, Name]:
    return {
        pk: Name(
            f"a message in the inbox from “{provider}”" if provider else "a message in the inbox",
            reverse("inbound-event", args=[pk]),
        )
        for pk, provider in InboundEvent.objects.filter(pk__in=uuids(ids)).values_list("pk", "provider")
    }


def _alerts(ids: Collection[str]) -> dict[UUID, Name]:
    return {
        alert.id: Name(f"the alert “{alert.about.name}”", reverse("alert", args=[alert.id]))
        for alert in Alert.objects.filter(pk__in=uuids(ids), kind__in=DESCRIPTIONS)
    }


def _of_inbox(subject: history.Subject) -> list[Q]:
    """Their replies, and the mail about their notices."""
    replies = InboundEvent.objects.filter(recipient_key__in=subject.own_keys).values_list("pk", flat=True)
    mail = InboundEvent.objects.filter(KEEPS_ITS_BODY, notice_id__in=sql.among(subject.notice_ids))
    return [events_on("arrival", replies.union(mail.values_list("pk", flat=True)))]


def _of_template(key: str) -> list[Q]:
    alerts = Alert.objects.filter(kind__in=(Kind.TEMPLATE_ALTERED, Kind.RELEASE_HELD_BACK), subject=key)
    return [events_on("alert", alerts.values_list("pk", flat=True))]


KINDS.register("arrival", ObjectKind("a message that is no longer in the inbox", _inbound_events))
KINDS.register("alert", ObjectKind("an alert that is no longer kept", _alerts))
KINDS.register("alert_destination", ObjectKind("a destination for alerts"))
KINDS.register("recovery", ObjectKind("a recovery"))
RELATED.register("template's alerts", RelatedEvents("template", _of_template))
history.PARTS.register("inbox", _of_inbox)
