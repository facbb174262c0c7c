"""The ledger's menu items, search results and banners."""

from collections.abc import Iterator

from django.urls import reverse

from notifications.core import banners, navigation, search, times
from notifications.core.labels import STATUSES
from notifications.core.navigation import MenuItem, Section
from notifications.core.search import Hit
from notifications.ledger import selectors
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.models import Notice
from notifications.ledger.summary import summaries
from notifications.ledger.timeline import next_step

navigation.register(
    MenuItem(Section.LOOK_UP, "Notices", "notices", place=1),
    MenuItem(Section.DELIVERY, "Pauses and routes", "sending", place=2),
)
banners.register(next_step.warnings)


@search.register
def notices(text: str) -> Iterator[Hit]:
    for row in summaries(selectors.all_identified_by(text)):
        detail = f"{STATUSES[row.notice.status].label}. Asked for {times.format_time(row.notice.created_at)}."
        yield Hit(
            "Notice", f"{row.revision}, to {row.recipient}", reverse("notice", args=[row.notice.id]), detail
        )
    key = reference_hash(text)
    if Notice.objects.filter(reference_key=key).exists():
        yield Hit(
            "Reference", "The notices with this reference", reverse("notices", query={"match": key.hex})
        )
