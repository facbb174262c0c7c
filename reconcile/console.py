"""Operations' menu items and search results."""

from collections.abc import Iterator

from django.urls import reverse

from notifications.core import navigation, search
from notifications.core.ids import parse_id
from notifications.core.navigation import MenuItem, Section
from notifications.core.search import MOST_OF_A_KIND, Hit
from notifications.ledger.models import Case
from reconcile.alerts.models import Alert
from reconcile.inbox.models import EventOutcome, InboundEvent

navigation.register(
    MenuItem(Section.WATCH, "Dashboard", "dashboard", place=1),
    MenuItem(Section.WATCH, "Review queue", "review", place=2),
    MenuItem(Section.WATCH, "Alerts", "alerts", place=3),
    MenuItem(Section.WATCH, "Replies", "replies", place=4),
    MenuItem(Section.DELIVERY, "Providers", "providers", place=1),
    MenuItem(Section.DELIVERY, "Inbox", "inbox", place=3),
)


@search.register
def records(text: str) -> Iterator[Hit]:
    if pk := parse_id(text):
        for model, kind, route in (
            (Case, "Case", "case"),
            (Alert, "Alert", "alert"),
            (InboundEvent, "Inbox", "inbound-event"),
        ):
            if model.objects.filter(pk=pk).exists():
                yield Hit(kind, str(pk), reverse(route, args=[pk]))
    for arrival in InboundEvent.objects.filter(external_id=text, fate=EventOutcome.UNMATCHED)[
        :MOST_OF_A_KIND
    ]:
        title = f"A report from {arrival.provider} that matches no attempt"
        yield Hit("Inbox", title, reverse("inbound-event", args=[arrival.id]))
