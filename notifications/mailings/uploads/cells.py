"""Turns a row's cells into the request for its notice."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any
from uuid import UUID

import orjson

from notifications.content.document import Document
from notifications.content.languages import locale_named
from notifications.core.addresses import normalise_email, normalise_phone
from notifications.core.errors import Refused
from notifications.core.spreadsheets import cells as reading
from notifications.core.spreadsheets.number_formats import Settings
from notifications.core.spreadsheets.tables import Formatted, Number
from notifications.core.zones import normalise_zone
from notifications.mailings.uploads.column_map import DATA, Matching

_WITH_DECIMALS = re.compile(r"\d+[.,]0+")


def _identifier(cell: str) -> str:
    if _WITH_DECIMALS.fullmatch(text := reading.read_identifier(cell)):
        raise Refused("This id has been turned into a number with decimals. Export the column as text.")
    return text


def _email(cell: str) -> str:
    text = reading.read_identifier(cell)
    try:
        return normalise_email(text)
    except Refused:
        # The validator's own message may quote it.
        raise Refused("This is not one email address.") from None


def _phone(cell: str, country: str) -> str:
    text = _identifier(cell)
    if isinstance(cell, Number) and text == cell:
        raise Refused(
            "A spreadsheet has stored this as a number, which drops a plus sign or a leading zero."
            " Format the column as text, and write it as in +12025550100."
        )
    return normalise_phone(text, country)


@lru_cache(maxsize=256)
def _locale(cell: str) -> str:
    try:
        return locale_named(reading.read_identifier(cell))
    except ValueError as error:
        raise Refused(str(error)) from None


def _json(cell: str) -> Any:
    with suppress(ValueError):
        return orjson.loads(reading.read_identifier(cell))
    raise Refused("This field is a list or an object, so its cell must hold JSON.")


def _kind(schema: Any) -> str:
    """How to read a cell for a field with this JSON schema: its format if it is a string, else its type."""
    if not isinstance(schema, dict):
        return "string"
    kinds = schema.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    if "string" in kinds:
        return str(schema.get("format", "string"))
    return next((kind for kind in kinds if kind != "null"), "string")


class CellReader:
    """Reads a row's cells as the template's contract wants them. A refusal's field is the target at fault."""

    def __init__(self, matching: Matching, document: Document, country: str) -> None:
        self._matching = matching
        self._settings = Settings(matching.decimal_mark, matching.date_order, document.default_locale)
        self._required = document.required_fields
        self._kinds = {name: _kind(schema) for name, schema in document.fields.items()}
        self._kind_of_column = {
            matching.columns[DATA + name]: kind
            for name, kind in self._kinds.items()
            if DATA + name in matching.columns
        }
        self._of_recipient: dict[str, Callable[[str], str]] = {
            "recipient_id": _identifier,
            "email": _email,
            "phone": partial(_phone, country=country),
            "locale": _locale,
            "time_zone": lambda cell: normalise_zone(reading.read_identifier(cell), field=""),
        }

    def matched(self, cells: dict[str, str]) -> dict[str, str]:
        """The cells that are not empty, by target."""
        return {target: cells[key] for target, key in self._matching.columns.items() if cells.get(key)}

    def as_text(self, cells: dict[str, str]) -> dict[str, str]:
        """The cells as the sheet shows them, but a field's number or date as a CSV file would give it."""
        return {
            key: self._as_text(self._kind_of_column.get(key, ""), cell)
            if isinstance(cell, Formatted)
            else cell
            for key, cell in cells.items()
        }

    def _as_text(self, kind: str, cell: Formatted) -> str:
        with suppress(Refused):
            if kind in ("number", "integer"):
                mark = "," if self._matching.decimal_mark == "comma" else "."
                return str(reading.read_number(cell)).replace(".", mark)
            if kind in ("date", "date-time") and not isinstance(cell, Number):
                return str(cell)
        with suppress(Refused):
            return reading.read_text(cell, self._settings)
        return str(cell)

    def recipient(self, matched: dict[str, str]) -> tuple[dict[str, str], list[Refused]]:
        """The recipient's fields that can be read, and a refusal for each that cannot."""
        found, faults = {}, []
        for name, read in self._of_recipient.items():
            if name in matched:
                try:
                    found[name] = read(matched[name])
                except Refused as refusal:
                    faults.append(Refused(refusal.message, field=name))
        return found, faults

    def data(self, matched: dict[str, str], zone: str) -> tuple[dict[str, Any], list[Refused]]:
        """The template's fields, as typed where they cannot be read, and a refusal for each fault."""
        data, faults = {}, []
        for name in self._kinds:
            if cell := matched.get(DATA + name) or self._matching.fixed.get(DATA + name):
                try:
                    data[name] = self.value(DATA + name, cell, zone)
                except Refused as refusal:
                    data[name] = str(cell)
                    faults.append(refusal)
            elif name in self._required:
                faults.append(Refused("This is empty, and the template needs it.", field=DATA + name))
        return data, faults

    def value(self, target: str, cell: str, zone: str) -> Any:
        kind, order = self._kinds[target.removeprefix(DATA)], self._matching.date_order
        try:
            match kind:
                case "number" | "integer":
                    return reading.read_number(cell, self._matching.decimal_mark)
                case "date":
                    return reading.read_date(cell, order).isoformat()
                case "date-time":
                    return reading.read_moment(cell, order, zone).isoformat()
                case "boolean":
                    return reading.read_yes_or_no(cell)
                case "array" | "object":
                    return _json(cell)
            return reading.read_text(cell, self._settings).replace("\r\n", "\n")
        except Refused as refusal:
            raise Refused(refusal.message, field=target) from None


def request_for(
    mailing_id: UUID, key: str, revision: str, recipient: dict[str, str], data: dict[str, Any]
) -> dict[str, Any]:
    """The body that `POST /notices` would take for this row."""
    return {
        "idempotency_key": key,
        "template": revision.partition("@")[0],
        "revision": revision,
        "to": {name: recipient.get(name) for name in ("email", "phone")},
        "data": data,
        "reference": f"mailing:{mailing_id}",
        **{name: recipient.get(name) for name in ("recipient_id", "locale", "time_zone")},
    }
