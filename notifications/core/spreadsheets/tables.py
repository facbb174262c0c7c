"""The table that every file format is read into: column names, and rows of text below them."""

import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

# How far down the column names may stand, below titles and export details.
HEADER_SEARCH_ROWS = 50

IsHeader = Callable[[Collection[str]], bool]
Lines = Iterator[tuple[int, list[str]]]


class Number(str):
    """A workbook's numeric cell. Unlike typed text, its point is certainly a decimal point."""

    __slots__ = ()


class TableRow(NamedTuple):
    # As a spreadsheet numbers it, or its place in a JSON list.
    number: int
    # By `column_key`, without surrounding space. A short row lacks its last columns.
    cells: dict[str, str]
    # It has values past the last column, so its cells may have slipped.
    overflows: bool = False


@dataclass(frozen=True)
class Table:
    # The names as they were written, by `column_key`.
    columns: dict[str, str]
    rows: Iterator[TableRow]
    # What the file holds besides: a JSON object's other values, or the names of sheets left unread.
    # It is complete once the rows have been read.
    extras: dict[str, str] = field(default_factory=dict)
    # The number of the row of names, if there is one.
    header_row: int = 0


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """One spelling for `Email Address`, `email_address` and `EmailAddress`."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def table_below_header(lines: Lines, is_header: IsHeader) -> Table | None:
    """Find the row of column names among the first lines, and return the table under it."""
    for number, names in islice(lines, HEADER_SEARCH_ROWS):
        keys = [column_key(name) for name in names]
        if is_header(keys):
            # A repeated name gets a key of its own, so that it hides no other column.
            columns: dict[str, str] = {}
            for place, (key, name) in enumerate(zip(keys, names, strict=True)):
                columns[key if key and key not in columns else f"{key}#{place}"] = name.strip()
            return Table(columns, _rows(lines, list(columns)), header_row=number)
    return None


def table_without_header(lines: Lines, column: str) -> Table | None:
    """Read a list of one value a line as a table with this one column."""
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    if not column or {sum(bool(cell.strip()) for cell in cells) for _, cells in top} - {0} != {1}:
        return None
    return Table({column: ""}, _rows(chain(top, lines), [column]))


def _rows(lines: Lines, keys: list[str]) -> Iterator[TableRow]:
    for number, raw in lines:
        cells = [cell if type(cell) is Number else cell.strip() for cell in raw]
        if any(cells):
            yield TableRow(number, dict(zip(keys, cells, strict=False)), any(cells[len(keys) :]))


def as_text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case list():
            return ",".join(map(as_text, value))
    return str(value)
