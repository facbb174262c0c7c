"""The menu items for holds and privacy, and the search for a recipient."""

from collections.abc import Iterator

from django.urls import reverse

from notifications.accounts.models import Instance
from notifications.core import navigation, search
from notifications.core.addresses import mask, normalise_any, recipient_key
from notifications.core.errors import Refused
from notifications.core.navigation import MenuItem, Section
from notifications.core.search import Hit
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.models import Notice
from notifications.recipients.selectors import notices_of
from notifications.suppression.models import Suppression

navigation.register(
    MenuItem(Section.COMPLIANCE, "Legal holds", "holds", place=4),
    MenuItem(Section.COMPLIANCE, "Privacy", "privacy", place=5),
)


@search.register
def recipients(text: str) -> Iterator[Hit]:
    """One person's id can be another's phone number, so there may be two."""
    key = reference_hash(text)
    if Notice.objects.filter(recipient_id_key=key).exists():
        yield Hit("Recipient", "The recipient with this id", reverse("recipient", args=[key]))
    try:
        address = normalise_any(text, Instance.current().default_country, field="")[1]
    except Refused:
        looks_like_one = "@" in text or not any(map(str.isalpha, text))
        if looks_like_one:
            raise
        return
    key = recipient_key(address)
    known = notices_of(key).exists() or Suppression.objects.filter(recipient_key=key).exists()
    yield Hit("Address", mask(address), reverse("recipient", args=[key]), last_resort=not known)
