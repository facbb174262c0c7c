"""The menu item, search results and banner for mailings."""

from collections.abc import Iterator

from django.urls import reverse

from notifications.core import banners, navigation, search, times
from notifications.core.ids import parse_id
from notifications.core.navigation import MenuItem, Section
from notifications.core.notes.masking import mask_text
from notifications.core.search import MOST_OF_A_KIND, Hit
from notifications.mailings import selectors
from notifications.mailings.models import Mailing, Upload

# Every search decrypts these names. The list's own filter reads them all.
_NAMES_SEARCHED = 300

navigation.register(
    MenuItem(Section.WRITE, "Mailings", "mailings", place=3),
)


@banners.register
def paused_mailings() -> list[str]:
    paused = selectors.paused_automatically()
    return [f"The mailing “{each.name}” needs a look. {each.get_pause_display()}" for each in paused[:3]]


@search.register
def mailings(text: str) -> Iterator[Hit]:
    if mask_text(text) != text:
        # An address matches no name.
        return
    pk = parse_id(text)
    newest = Mailing.objects.filter(id__in=Mailing.objects.order_by("-id").values("id")[:_NAMES_SEARCHED])
    found = Mailing.objects.filter(pk=pk) if pk else selectors.named(newest, text)
    for mailing in found.order_by("-id")[:MOST_OF_A_KIND]:
        detail = f"Created {times.format_time(mailing.created_at)}."
        yield Hit("Mailing", mailing.name, reverse("mailing", args=[mailing.id]), detail)
    if pk and Upload.objects.filter(pk=pk).exists():
        yield Hit("Mailing", "A mailing's file", reverse("mailing-file", args=[pk]))
