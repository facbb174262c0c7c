"""The menu items, search result and banner for evidence."""

from collections.abc import Iterator

from django.urls import reverse

from notifications.core import banners, navigation, search
from notifications.core.ids import parse_id
from notifications.core.navigation import MenuItem, Section
from notifications.core.search import Hit
from notifications.evidence import purged_notices
from notifications.evidence.verification import results

navigation.register(
    MenuItem(Section.COMPLIANCE, "Integrity", "integrity", place=2),
    MenuItem(Section.COMPLIANCE, "Check a pack", "check-pack", place=3),
)
banners.register(results.warnings)


@search.register
def purged_notice(text: str) -> Iterator[Hit]:
    if (pk := parse_id(text)) and (purged := purged_notices.find(pk)):
        yield Hit("Notice", "A purged notice", reverse("notice", args=[pk]), str(purged))
