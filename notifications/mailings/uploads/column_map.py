"""Finds a file's column names, and matches them to the recipient's and the template's fields."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import IO

from notifications.content.document import Document
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.spreadsheets import Table, column_key, read_table
from notifications.core.spreadsheets.tables import IsHeader

MOST_COLUMNS = 200
DATA = "data."
# The prefix of the form field that gives a target the same value in every row.
FIXED = "fixed."
ADDRESSES = {Channel.EMAIL: "email", Channel.SMS: "phone"}
_LABELS = {
    "email": "Email address",
    "phone": "Phone number",
    "recipient_id": "Recipient's id",
    "locale": "Language",
    "time_zone": "Time zone",
}
_USUAL_NAMES = {
    "email": ("email", "emailaddress", "mail", "emailadresse", "courriel", "correo", "correoelectrónico"),
    "phone": ("phone", "phonenumber", "mobile", "mobilenumber", "mobilephone", "telephone", "telefon"),
    "recipient_id": ("recipientid", "customerid", "sellerid", "userid", "accountid", "memberid"),
    "locale": ("locale", "language", "lang", "languagecode"),
    "time_zone": ("timezone", "tz"),
}
_AN_ADDRESS = re.compile(r"\S@\S|\d(?:[ ().-]{0,2}\d){8}")
_WANTED = "row of column names, such as email and name, above its recipients"


@dataclass(frozen=True)
class Target:
    """Something that a column can fill: part of the recipient, or `data.NAME` for a field of the contract."""

    name: str
    label: str
    required: bool = False


@dataclass(frozen=True)
class Matching:
    """Where each target's value comes from, and how the file writes numbers and dates."""

    # For each target, its column's key.
    columns: dict[str, str]
    # For a field of the contract, the text that every row has.
    fixed: dict[str, str] = field(default_factory=dict)
    decimal_mark: str = ""
    date_order: str = ""


def targets(document: Document) -> list[Target]:
    addresses = [ADDRESSES[channel] for channel in document.channels]
    return [
        *(Target(name, _LABELS[name], len(addresses) == 1) for name in addresses),
        *(Target(name, _LABELS[name]) for name in ("recipient_id", "locale", "time_zone")),
        *(Target(DATA + name, name, name in document.required_fields) for name in document.fields),
    ]


def _names_an_address(keys: Collection[str]) -> bool:
    return any(key in _USUAL_NAMES["email"] or key in _USUAL_NAMES["phone"] for key in keys)


def _read_below_header(is_header: IsHeader, file: IO[bytes]) -> Table:
    table = read_table(file, is_header, wanted=_WANTED)
    # Column names are stored in clear, so a recipient's row must never be taken for them.
    if any(_AN_ADDRESS.search(name) for name in table.columns.values()):
        raise Refused(f"The file has no {_WANTED}.")
    return table


def open_table(file: IO[bytes]) -> Table:
    """The column names are the first row that names an address column, or else the first with two cells."""
    try:
        table = _read_below_header(_names_an_address, file)
    except Refused:
        table = _read_below_header(lambda keys: sum(map(bool, keys)) > 1, file)
    if sum(map(bool, table.columns.values())) > MOST_COLUMNS:
        raise Refused(f"A file has at most {MOST_COLUMNS} columns.")
    return table


def named_columns(table: Table) -> list[tuple[str, str]]:
    """Each column's key and name, in the file's order. A repeated name gets its column number."""
    return [
        (key, f"{name[:80]} (column {place})" if "#" in key else name[:80])
        for place, (key, name) in enumerate(table.columns.items(), 1)
        if name
    ]


def suggest(document: Document, keys: Collection[str]) -> dict[str, str]:
    """Guess each target's column from its name. A target that two columns could fill gets neither."""
    suggested = {}
    for target in targets(document):
        names = _USUAL_NAMES.get(target.name) or (column_key(target.label),)
        if len(fitting := [key for key in keys if key.partition("#")[0] in names]) == 1:
            suggested[target.name] = fitting[0]
    return suggested


def check_complete(matching: Matching, document: Document) -> None:
    for target in targets(document):
        if target.name in matching.columns and target.name in matching.fixed:
            raise Refused(f"{target.label} has both a column and a fixed value.", field=FIXED + target.name)
        if target.required and target.name not in matching.columns | matching.fixed:
            raise Refused(f"Choose the column for {target.label}.", field=target.name)
    if not matching.columns.keys() & ADDRESSES.values():
        raise Refused("Choose a column for the email address or the phone number.", field="email")
