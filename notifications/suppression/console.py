"""The menu items and search results for suppressions."""

from collections.abc import Iterator

from django.urls import reverse

from notifications.core import navigation, search
from notifications.core.ids import parse_id
from notifications.core.navigation import MenuItem, Section
from notifications.core.search import Hit
from notifications.suppression.models import Suppression

navigation.register(
    MenuItem(Section.LOOK_UP, "Suppressions", "suppressions", place=2),
    MenuItem(Section.COMPLIANCE, "Suppression rules", "suppression-rules", place=6),
)


@search.register
def suppressions(text: str) -> Iterator[Hit]:
    if (pk := parse_id(text)) and Suppression.objects.filter(pk=pk).exists():
        yield Hit("Suppression", str(pk), reverse("suppression", args=[pk]))
