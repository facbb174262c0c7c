"""The table that every file format is read into: column names, and rows of text below them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple, Self

# How far down the column names may stand, below titles and export details.
HEADER_SEARCH_ROWS = 50

# Stands for a formula whose result the workbook does not hold.
UNCALCULATED = "#UNCALCULATED!"
_ADDRESS = re.compile(r"\S@\S|\d(?:[ ().-]{0,2}\d){8}")

Line = tuple[int, list[str]]
Lines = Iterator[Line]
IsHeader = Callable[[Collection[str]], bool]
# Picks the row of column names from a file's first lines.
FindHeader = Callable[[list[Line]], Line | None]


class Formatted(str):
    """The value that a workbook stores in a cell, with the format that it shows it in."""

    __slots__ = ("number_format",)
    number_format: str

    def __new__(cls, stored: str, number_format: str = "General") -> Self:
        cell = super().__new__(cls, stored)
        cell.number_format = number_format
        return cell


class Number(Formatted):
    """Unlike typed text, its point is certainly a decimal point."""

    __slots__ = ()


class Moment(Formatted):
    """A date, a time or both, in ISO form."""

    __slots__ = ()


class TableRow(NamedTuple):
    # As a spreadsheet numbers it, or its place in a JSON list.
    number: int
    # By `column_key`, without surrounding space. A short row lacks its last columns.
    cells: dict[str, str]
    # It has values past the last column, so its cells may have slipped.
    overflows: bool = False
    # The sheet does not show it, as when a filter is on.
    hidden: bool = False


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


def has_address(cell: str) -> bool:
    """Whether it holds something like an email address or a phone number."""
    return not isinstance(cell, Moment) and bool(_ADDRESS.search(cell))


def first_line_where(is_header: IsHeader) -> FindHeader:
    return lambda top: next((line for line in top if is_header([*map(column_key, line[1])])), None)


def table_below_header(lines: Lines, find_header: FindHeader) -> Table | None:
    """Find the row of column names among the first lines, and return the table under it."""
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    if not (header := find_header(top)):
        return None
    number, names = header
    columns: dict[str, str] = {}
    for place, name in enumerate(names):
        # A repeated name gets a key of its own, so that it hides no other column.
        key = column_key(name)
        columns[key if key and key not in columns else f"{key}#{place}"] = name.strip()
    below = chain((line for line in top if line[0] > number), lines)
    return Table(columns, _rows(below, list(columns)), header_row=number)


def table_without_header(lines: Lines, column: str) -> Table | None:
    """Read a list of one value a line as a table with this one column."""
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    if not column or {sum(bool(cell.strip()) for cell in cells) for _, cells in top} - {0} != {1}:
        return None
    return Table({column: ""}, _rows(chain(top, lines), [column]))


def _rows(lines: Lines, keys: list[str]) -> Iterator[TableRow]:
    for number, raw in lines:
        cells = [cell if isinstance(cell, Formatted) else cell.strip() for cell in raw]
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
