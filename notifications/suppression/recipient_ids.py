"""Lets a `recipient_id` stand for its addresses. The ledger knows the ids, and registers how to find them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from notifications.core.addresses import MeantAs
from notifications.core.errors import IdOrNumber, Refused
from notifications.core.registry import Registry

# It has a letter, and no sign of an email address or of a "tel:" link.
_NO_ADDRESS = re.compile(r"(?=.*[A-Za-z])[^@:+]+")


@dataclass(frozen=True)
class KnownId:
    # In clear. Any that were erased are left out.
    addresses: list[str]
    shares_an_address: bool
    # How the text is read when nobody says. None if it could be either.
    read_as: MeantAs | None


# Each takes typed texts, and answers for those that are an id.
FINDERS: Registry[Callable[[Sequence[str]], dict[str, KnownId]]] = Registry(
    "recipients", required=("ledger",)
)


def expand(
    typed: Sequence[str],
    meant_as: MeantAs | None = None,
    *,
    if_unclear: MeantAs | None = None,
    to_change: bool,
    field: str = "addresses",
) -> list[str]:
    """The texts, with each id replaced by its addresses.

    `meant_as` says what all of them are, and `if_unclear` what those are that could be an id or a number.
    """
    known = {} if meant_as == "address" else FINDERS["ledger"](typed)
    addresses: list[str] = []
    for place, text in enumerate(typed, 1):
        found, where = known.get(text), f"Entry {place:,}: " if len(typed) > 1 else ""
        reading = meant_as or ((found.read_as or if_unclear) if found else "address")
        if reading is None:
            raise IdOrNumber(where)
        if not (meant_as or found) and _NO_ADDRESS.fullmatch(text):
            message = (
                "This is not an email address or a phone number, and no notice has it as its recipient id."
            )
            raise Refused(where + message, field=field)
        if reading == "address":
            addresses.append(text)
        elif found is None:
            raise Refused(f"{where}No notice has this recipient id.", field=field)
        elif not found.addresses:
            raise Refused(f"{where}No address is left on record under this recipient id.", field=field)
        elif to_change and found.shares_an_address:
            message = "This recipient id shares an address with another. Give the addresses that you mean."
            raise Refused(where + message, field=field)
        else:
            addresses += found.addresses
    return addresses


def addresses_of(recipient_id: str) -> list[str]:
    """Every address used under an id, which is none for an unknown one."""
    found = FINDERS["ledger"]([recipient_id]).get(recipient_id)
    return found.addresses if found else []
