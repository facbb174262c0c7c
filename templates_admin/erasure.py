"""Tells an erasure of colleagues' own addresses, which only they can change."""

from notifications.recipients.stores import STORES, PersonalDataStore
from templates_admin import own_addresses
from templates_admin.models import OwnAddress


def _own_addresses() -> list[tuple[str, str]]:
    rows = own_addresses.read(OwnAddress.objects.select_related("person").order_by("id"))
    return [(f"The address for tests of {row.person.actor.name}", address) for row, address in rows]


STORES.register("own addresses", PersonalDataStore(lasting_texts=_own_addresses))
