"""The menu items for holds and privacy, and the search for a recipient."""

from collections.abc import Iterator
from dataclasses import replace

from django.urls import reverse

from notifications.accounts.models import Instance
from notifications.core import navigation, search
from notifications.core.addresses import mask, normalise_any
from notifications.core.errors import Refused
from notifications.core.navigation import MenuItem, Section
from notifications.core.search import Hit
from notifications.evidence.models import Hold
from notifications.ledger import recipients
from notifications.ledger.recipients import Recipient

navigation.register(
    MenuItem(Section.COMPLIANCE, "Legal holds", "holds", place=4),
    MenuItem(Section.COMPLIANCE, "Privacy", "privacy", place=5),
)


@search.register
def people(text: str) -> Iterator[Hit]:
    """One person's id can be another's phone number or address, so there may be two."""
    by_id = recipients.find(text, "id")
    if by_id.is_id or Hold.objects.filter(target=str(by_id.key)).exists():
        yield _hit("Recipient", "The recipient with this id", by_id)
    try:
        address = normalise_any(text, Instance.country(), field="")[1]
    except Refused:
        looks_like_one = "@" in text or not any(map(str.isalpha, text))
        if looks_like_one:
            raise
        return
    by_address, is_email = recipients.at_address(address), "@" in address
    # Even a number that nothing was sent to may be the one meant, and then "no notices" is the answer.
    could_be_either = by_id.is_id and not is_email
    hit = _hit("Address" if is_email else "Phone number", mask(address), by_address)
    yield replace(hit, last_resort=not (by_address.is_known or could_be_either))


def _hit(kind: str, title: str, recipient: Recipient) -> Hit:
    return Hit(kind, title, reverse("recipient", args=[recipient.key]), recipient=recipient.key)
