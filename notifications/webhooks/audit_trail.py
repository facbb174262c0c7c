"""Webhook endpoints on the audit trail."""

from collections.abc import Collection
from uuid import UUID

from django.urls import reverse

from notifications.core.audit.registry import KINDS, Name, ObjectKind, register_sentences, uuids
from notifications.webhooks.models import Endpoint

register_sentences(
    {
        "webhook.added": "added {object}",
        "webhook.changed": "changed {object}",
        "webhook.disabled": "disabled {object}",
        "webhook.enabled": "enabled {object}",
        "webhook.removed": "removed the webhook endpoint “{name}”",
        "webhook.secret_rotated": "rotated the secret of {object}",
        "webhook.tested": "sent a test to {object}",
        "webhook.replayed": "replayed events to {object}",
        "webhook.replay_stopped": "stopped the replay to {object}",
        "webhook.missed_events": "dropped events up to {until} that {object} had not received",
    }
)


def _endpoints(ids: Collection[str]) -> dict[UUID, Name]:
    return {
        pk: Name(f"the webhook endpoint “{name}”", reverse("webhook", args=[pk]))
        for pk, name in Endpoint.objects.filter(pk__in=uuids(ids)).values_list("pk", "name")
    }


KINDS.register("webhook", ObjectKind("a webhook endpoint that was later removed", _endpoints))
