"""Finds a file's column names, and matches them to the recipient's and the template's fields."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import IO

from notifications.content.document import Document
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.spreadsheets import Table, column_key, read_table
from notifications.core.spreadsheets.reader import NoHeader
from notifications.core.spreadsheets.tables import FindHeader, IsHeader, Line, has_address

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
_ONLY_AN_ADDRESS = re.compile(r"[^\s,;|@]+@[^\s,;|@]+|\+?\(?\d(?:[ ().-]{0,2}\d){8,14}")
_ADDRESS_WORD = re.compile(r"e-?mail|phone|mobil|telefon|courriel|correo", re.IGNORECASE)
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
    include_hidden_rows: bool = False


def targets(document: Document) -> list[Target]:
    addresses = [ADDRESSES[channel] for channel in document.channels]
    return [
        *(Target(name, _LABELS[name], len(addresses) == 1) for name in addresses),
        *(Target(name, _LABELS[name]) for name in ("recipient_id", "locale", "time_zone")),
        *(Target(DATA + name, name, name in document.required_fields) for name in document.fields),
    ]


def _names_an_address(keys: Collection[str]) -> bool:
    return any(key in _USUAL_NAMES["email"] or key in _USUAL_NAMES["phone"] for key in keys)


def _has_two_names(keys: Collection[str]) -> bool:
    return sum(map(bool, keys)) > 1


def _above_the_recipients(top: list[Line]) -> Line | None:
    """The likeliest row of names among those that have a name above the first recipient's address."""
    names: list[Line] = []
    for line in top:
        places = [place for place, cell in enumerate(line[1]) if _ONLY_AN_ADDRESS.fullmatch(cell.strip())]
        if fitting := [each for each in names if any("".join(each[1][p : p + 1]).strip() for p in places)]:
            return max(fitting, key=lambda each: _likeness_to_names(each[1]))
        if not any(map(has_address, line[1])):
            names.append(line)
    return None


def _likeness_to_names(cells: list[str]) -> tuple[int, bool, bool]:
    text = " ".join(cells)
    return (
        sum(bool(cell.strip()) for cell in cells),
        bool(_ADDRESS_WORD.search(text)),
        not re.search(r"\d", text),
    )


def _read_below_header(
    file: IO[bytes], is_header: IsHeader, find_header: FindHeader | None = None
) -> Table | None:
    try:
        table = read_table(file, is_header, wanted=_WANTED, find_header=find_header)
    except NoHeader:
        return None
    # A recipient's row must never be taken for the names, since everyone who opens the mailing sees those.
    return None if any(map(has_address, table.columns.values())) else table


def open_table(file: IO[bytes], header_row: int | None = None) -> Table:
    """Unless `header_row` is given, the column names are the first row that names an address column, or else the
    likeliest above the recipients.
    """
    if header_row:
        table = _read_below_header(
            file, _has_two_names, lambda top: next((t for t in top if t[0] == header_row and any(t[1])), None)
        )
    else:
        table = (
            _read_below_header(file, _names_an_address)
            or _read_below_header(file, _has_two_names, _above_the_recipients)
            or _read_below_header(file, _has_two_names)
        )
    if not table:
        raise Refused(
            f"Row {header_row} is not a {_WANTED}." if header_row else f"The file has no {_WANTED}."
        )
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
    # Beside another address column, one such as "Manager email" may be someone else's.
    like_email = [key for key in keys if key.endswith(("email", "emailaddress"))]
    if Channel.EMAIL in document.channels and len(like_email) == 1 and not _names_an_address(keys):
        suggested["email"] = like_email[0]
    return suggested


def check_complete(matching: Matching, document: Document) -> None:
    for target in targets(document):
        if target.name in matching.columns and target.name in matching.fixed:
            raise Refused(f"{target.label} has both a column and a fixed value.", field=FIXED + target.name)
        if target.required and target.name not in matching.columns | matching.fixed:
            raise Refused(f"Choose the column for {target.label}.", field=target.name)
    if not matching.columns.keys() & ADDRESSES.values():
        raise Refused("Choose a column for the email address or the phone number.", field="email")
