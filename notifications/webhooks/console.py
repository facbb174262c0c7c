"""The menu item and search results for webhooks."""

import re
from collections.abc import Iterator
from uuid import UUID

from django.urls import reverse

from notifications.core import navigation, search
from notifications.core.ids import parse_id
from notifications.core.navigation import MenuItem, Section
from notifications.core.search import MOST_OF_A_KIND, Hit
from notifications.webhooks import feed
from notifications.webhooks.models import Delivery, Endpoint

navigation.register(
    MenuItem(Section.SET_UP, "Webhooks", "webhooks", place=3),
)


_EVENT_ID = re.compile(r"evt_([0-9a-f]{32})_([0-9]{1,9})")


def _of_event(event: feed.Event) -> Iterator[Hit]:
    kind = "suppression" if event.type.startswith("suppression.") else "notice"
    subject = UUID(event.line[1])
    yield Hit("Event", f"The {kind} that this {event.type} event is about", reverse(kind, args=[subject]))
    deliveries = list(Delivery.objects.filter(subject_id=subject, sequence=event.sequence)[:MOST_OF_A_KIND])
    endpoints = Endpoint.objects.in_bulk([each.endpoint_id for each in deliveries])
    for each in deliveries:
        if endpoint := endpoints.get(each.endpoint_id):
            url = reverse("webhook-delivery", args=[each.id])
            yield Hit("Webhook", f"Its delivery to {endpoint.name}", url, each.get_state_display())


@search.register
def events(text: str) -> Iterator[Hit]:
    named = _EVENT_ID.fullmatch(text.lower())
    # A test event is in no feed, and has its delivery's id.
    pk = parse_id(named[1] if named else text)
    if pk is None:
        return
    if named and (event := feed.by_id(pk, int(named[2]))):
        yield from _of_event(event)
    of_events = Delivery.objects.filter(summary=None)
    for rows, route in ((Endpoint.objects.all(), "webhook"), (of_events, "webhook-delivery")):
        if rows.filter(pk=pk).exists():
            yield Hit("Webhook", str(pk), reverse(route, args=[pk]))
