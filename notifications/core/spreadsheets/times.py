"""Reads a time from a cell, and says so when the cell could mean two."""

import re
import warnings
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

from dateutil import parser

_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (20_000, 80_000)
_YEARS = range(1980, 2200)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_DAY_AND_MONTH_FIRST = re.compile(r"\d\d?[/.-]\d\d?[/.-]")
# The parser would read GMT+1 as an hour behind.
_NAME_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-])")
# The parser fills what is missing from this, so a cell with no year comes out implausible.
_NO_DATE = datetime(1, 1, 1, tzinfo=UTC)


def possible_times(cell: str) -> list[datetime]:
    """Earliest first: none if it is no time, two for one like 01/02/2024. Without an offset it is UTC."""
    if not 0 < len(cell) <= 64:
        return []
    try:
        found = [moment if moment.tzinfo else moment.replace(tzinfo=UTC) for moment in _readings(cell)]
        return sorted({moment.astimezone(UTC) for moment in found if moment.year in _YEARS})
    except (ValueError, OverflowError, OSError):
        return []


def _readings(cell: str) -> list[datetime]:
    if _NUMBER.fullmatch(cell) and not (len(cell) == 8 and cell.isdigit()):
        number = float(cell.replace(",", "."))
        if _SPREADSHEET_DAYS[0] < number < _SPREADSHEET_DAYS[1]:
            return [_SPREADSHEET_EPOCH + timedelta(days=number)]
        return [datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)]
    if cell[4:5] == "-" and cell[7:8] == "-" and not cell.endswith(("C", "M", "T")):
        return [datetime.fromisoformat(cell)]
    if cell[3:4] == ",":
        return [parsedate_to_datetime(cell)]
    orders = (True, False) if _DAY_AND_MONTH_FIRST.match(cell) else (False,)
    return [parse_written(cell, _NO_DATE, day_first=order) for order in orders]


def parse_written(text: str, default: datetime, *, day_first: bool = False) -> datetime:
    """A time in any spelling, with what it lacks taken from `default`. Raises ValueError."""
    try:
        # An unknown zone name is only a warning to the parser, and would shift the time silently.
        with warnings.catch_warnings(action="error"):
            moment = parser.parse(_NAME_BEFORE_OFFSET.sub("", text), default=default, dayfirst=day_first)
    except (ArithmeticError, Warning):
        raise ValueError("not a time") from None
    moment.utcoffset()  # Raises for an offset of a day or more, which the parser lets through.
    return moment
