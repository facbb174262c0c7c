"""The endpoints, and the log of what was posted to each."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import orjson
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from notifications.core import clock
from notifications.core.encryption.records import decrypt_records
from notifications.core.pagination import page_of
from notifications.core.permissions import Permission, requires
from notifications.webhooks import feed, selectors, services
from notifications.webhooks.event_types import TYPES
from notifications.webhooks.forms import LogFilter
from notifications.webhooks.models import Delivery, Endpoint


def _described(found: list[Endpoint]) -> list[dict[str, Any]]:
    plaintexts, now = decrypt_records([each.id for each in found]), clock.now()
    return [
        {
            "endpoint": each,
            "host": plaintexts[each.id].metadata["name"] if each.id in plaintexts else "Unreadable",
            "all_types": set(each.types) >= set(TYPES),
            "trouble": selectors.trouble(each, now),
            "waiting_since": selectors.waiting_since(each),
            "resting": each.rests_until > now,
        }
        for each in found
    ]


@requires(Permission.VIEW_CASES)
def webhooks(request: HttpRequest) -> HttpResponse:
    context = {"rows": _described(list(Endpoint.objects.order_by("id"))), "days": feed.RETENTION.days}
    return render(request, "events/webhooks.html", context)


@requires(Permission.VIEW_CASES)
def webhook(request: HttpRequest, pk: UUID) -> HttpResponse:
    endpoint, filters = get_object_or_404(Endpoint, pk=pk), LogFilter(request.GET)
    rows = Delivery.objects.filter(endpoint_id=pk)
    if filters.is_valid():
        wanted = {"state": filters.cleaned_data["state"], "subject_id": filters.cleaned_data["subject"]}
        rows = filters.within_dates(rows).filter(**{name: value for name, value in wanted.items() if value})
    context = {
        **_described([endpoint])[0],
        "replayed_to": feed.moment_of(endpoint.replay_position) if endpoint.replaying else None,
        "filters": filters,
        "page": page_of(rows if filters.is_valid() else rows.none(), request),
        "days": feed.RETENTION.days,
    }
    return render(request, "events/webhook.html", context)


def _payload(delivery: Delivery) -> dict[str, Any] | None:
    if delivery.sequence is None:
        return services.test_payload(delivery.id, delivery.began_at)
    event = feed.by_sequence([delivery.sequence]).get(delivery.sequence)
    return event.payload if event else None


@requires(Permission.VIEW_CASES)
def delivery(request: HttpRequest, pk: UUID) -> HttpResponse:
    found = get_object_or_404(Delivery, pk=pk)
    payload = _payload(found)
    context = {
        "delivery": found,
        "endpoint": get_object_or_404(Endpoint, pk=found.endpoint_id),
        "payload": payload,
        "body": orjson.dumps(payload, option=orjson.OPT_UTC_Z | orjson.OPT_INDENT_2).decode(),
        "tries": [(datetime.fromtimestamp(at, UTC), *rest) for at, *rest in reversed(found.tries)],
    }
    return render(request, "events/delivery.html", context)
