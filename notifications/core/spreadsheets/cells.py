"""Reads a cell as text, a number, a date or a time. Nothing ambiguous is guessed, and no message quotes a
cell.
"""

import re
import warnings
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from dateutil import parser

from notifications.core.errors import Refused
from notifications.core.spreadsheets import number_formats
from notifications.core.spreadsheets.export import unescape_formula
from notifications.core.spreadsheets.number_formats import Settings
from notifications.core.spreadsheets.tables import UNCALCULATED, Moment, Number

_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_SPREADSHEET_DAYS = (20_000, 80_000)
_YEARS = range(1980, 2200)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_DAY_AND_MONTH_FIRST = re.compile(r"\d\d?[/.-]\d\d?[/.-]")
# The parser would read GMT+1 as an hour behind.
_NAME_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-])")
# The parser fills what is missing from this, so a cell with no year comes out implausible.
_YEAR_ONE = datetime(1, 1, 1, tzinfo=UTC)
DECIMAL_MARKS = {"point": "Point, as in 1,250.50", "comma": "Comma, as in 1.250,50"}
DATE_ORDERS = {"dmy": "Day first, as in 31/03/2027", "mdy": "Month first, as in 03/31/2027"}
_EXACT_DIGITS = 15
_USUAL_SETTINGS = Settings()
_ERROR = re.compile(r"#(?:N/A|VALUE!|REF!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|##+)|Err:\d{3}")
_SHORTENED = re.compile(r"[+-]?\d(?:[.,]\d+E[+-]?|E[+-])\d+", re.IGNORECASE)
_WITH_EXPONENT = re.compile(r"[+-]?\d[.,](\d{1,14})E([+-]?\d\d?)", re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
_AS_TEXT = "Format the column as text, and fill it again from the source."
_NUMBERS = {
    name: re.compile(
        rf"([+-]?)(\d*|[1-9]\d{{0,2}}(?:(?:[{group}\s'’]\d\d)*[{group}\s'’]\d{{3}})+)(?:[{mark}](\d+))?",
        re.ASCII,
    )
    for name, group, mark in (("point", ",", "."), ("comma", ".", ","))
}
_SPACES_AND_MINUS = str.maketrans("\u00a0\u202f\u2009\u2212", "   -")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]?)(\d\d?)\2(\d\d?)(?!\d)\.?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_NO_DATE = "This is not a date. Write it as in 2027-03-01."
_MIDNIGHT = re.compile(r"[T ]*(?:0?0:00(?::00(?:\.0+)?)?(?:Z|\+00:00)?|12:00(?::00)? AM)?")
_YES_OR_NO = {
    "true": True,
    "yes": True,
    "y": True,
    "1": True,
    "false": False,
    "no": False,
    "n": False,
    "0": False,
}


def _stored_number(cell: Number) -> Decimal:
    if not (number := Decimal(cell)).is_finite() or len(number.as_tuple().digits) > _EXACT_DIGITS:
        raise Refused(f"A spreadsheet keeps only {_EXACT_DIGITS} digits of a number. {_AS_TEXT}")
    return number


def _stored_moment(cell: Moment) -> datetime:
    try:
        return datetime.fromisoformat(cell if cell[4:5] == "-" else f"1899-12-30 {cell}")
    except ValueError:
        raise Refused(f"This is a length of time. {_AS_TEXT}") from None


def read_text(cell: str, settings: Settings = _USUAL_SETTINGS) -> str:
    if isinstance(cell, Number):
        return number_formats.show_number(_stored_number(cell), cell.number_format, settings)
    if isinstance(cell, Moment):
        return number_formats.show_moment(_stored_moment(cell), cell.number_format, settings)
    if cell == UNCALCULATED:
        raise Refused("This is a formula whose result the file does not hold. Open it in Excel, and save it.")
    if _ERROR.fullmatch(cell):
        raise Refused("The cell holds a spreadsheet's error instead of a value.")
    if _SHORTENED.fullmatch(cell):
        raise Refused(f"A spreadsheet has shortened this number to the form 1.23E+11. {_AS_TEXT}")
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else unescape_formula(cell)


def read_identifier(cell: str) -> str:
    """An id or a phone number. It keeps the zeros and signs that its format adds, but not an amount's separators."""
    if isinstance(cell, Moment):
        raise Refused(f"A spreadsheet has turned this into a date. {_AS_TEXT}")
    is_amount = isinstance(cell, Number) and number_formats.is_for_amounts(cell.number_format)
    return read_text(Number(cell) if is_amount else cell)


def read_yes_or_no(cell: str) -> bool:
    if (answer := _YES_OR_NO.get(read_text(cell).lower())) is None:
        raise Refused("Write yes or no.")
    return answer


def read_number(cell: str, decimal_mark: str = "") -> int | float:
    if isinstance(cell, Number):
        return _whole_if_possible(float(number_formats.shown_value(_stored_number(cell), cell.number_format)))
    if isinstance(cell, Moment):
        raise Refused("The sheet shows this as a date or a time, and a number is needed.")
    # With a digit for every place down to the units, the exponent has hidden nothing.
    if (exact := _WITH_EXPONENT.fullmatch(cell)) and int(exact[2]) <= len(exact[1]):
        return _whole_if_possible(float(cell.replace(",", ".")))
    text = read_text(cell).translate(_SPACES_AND_MINUS)
    found = (_NUMBERS[name].fullmatch(text) for name in ([decimal_mark] if decimal_mark else _NUMBERS))
    parts = [(m[1], re.sub(r"\D", "", m[2]), m[3] or "") for m in found if m and (m[2] or m[3])]
    if any(len(whole.lstrip("0")) > _EXACT_DIGITS for _, whole, _ in parts):
        raise Refused(f"A number has at most {_EXACT_DIGITS} digits.")
    readings = {float(f"{sign}0{whole}.{fraction}") for sign, whole, fraction in parts}
    if len(readings) > 1:
        raise Refused("This could be read two ways, as 1.250 and 1,250 can. Choose the file's decimal mark.")
    if not readings:
        example = "1250,50" if decimal_mark == "comma" else "1250.50"
        raise Refused(
            f"This is not a plain number. Write it as in {example}, with no currency or percent sign."
        )
    return _whole_if_possible(readings.pop())


def _whole_if_possible(number: float) -> int | float:
    return int(number) if number.is_integer() else number


def _possible(*readings: tuple[int, int, int]) -> set[date]:
    days = set()
    for reading in readings:
        try:
            days.add(date(*reading))
        except ValueError:
            continue
    return days


def _parse(text: str, default: datetime) -> datetime:
    try:
        return parse_written(text, default)
    except ValueError:
        raise Refused(_NO_DATE) from None


@lru_cache(maxsize=1024)
def _day_and_rest(text: str, order: str) -> tuple[date, str]:
    if re.fullmatch(r"\d{1,7}(?:[.,]\d+)?|\d{9,}", text):
        raise Refused(
            "This is a number, as a spreadsheet shows a date that has lost its format. Write it as in 2027-03-01."
        )
    if len(text) > 64:
        raise Refused(_NO_DATE)
    if match := _YEAR_FIRST.match(text):
        days = _possible((int(match[1]), int(match[3]), int(match[4])))
    elif match := _YEAR_LAST.match(text):
        if len(match[4]) == 2:
            raise Refused(
                "A year of two digits could be read in several ways. Write the date as in 2027-03-01."
            )
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        orders = {"dmy": (year, second, first), "mdy": (year, first, second)}
        days = _possible(*([orders[order]] if order else orders.values()))
    else:
        # The parser fills what is missing from its default, so two defaults show that something was.
        one, other = (_parse(text, datetime(2000 + n, n, n)) for n in (1, 3))  # noqa: DTZ001
        if one != other or not re.search(r"\d{4}", text) or not re.search("[A-Za-z]{3}", text):
            raise Refused(_NO_DATE)
        return one.date(), one.timetz().isoformat() if ":" in text or one.time() != time() else ""
    if len(days) > 1:
        raise Refused("This could be read two ways, as 01/02/2027 can. Choose the file's date order.")
    if not days or not 1900 <= min(days).year < 2200:
        raise Refused(
            f"This is not a date{' in the chosen order' if order else ''}. Write it as in 2027-03-01."
        )
    return days.pop(), text[match.end() :]


def _date_text(cell: str) -> str:
    if isinstance(cell, Moment):
        return number_formats.shown_moment(_stored_moment(cell), cell.number_format)
    return read_identifier(cell)


def read_date(cell: str, order: str = "") -> date:
    day, rest = _day_and_rest(_date_text(cell), order)
    if not _MIDNIGHT.fullmatch(rest):
        raise Refused("This has a time of day, so its date depends on the zone. Write the date alone.")
    return day


def read_moment(cell: str, order: str = "", zone: str = "") -> datetime:
    """Read a date with a time of day. `zone` is used if it has no offset."""
    day, rest = _day_and_rest(_date_text(cell), order)
    if ":" not in rest:
        raise Refused("This needs a time of day, as in 2027-03-01T09:00:00+01:00.")
    moment = _parse(f"{day} {rest.lstrip('T, ')}", datetime.min)  # noqa: DTZ901
    if moment.tzinfo:
        return moment
    if not zone:
        raise Refused("This time has no offset. Add one, as in 09:00+01:00, or give the row a time zone.")
    moment = moment.replace(tzinfo=ZoneInfo(zone))
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise Refused("The clocks change at this time, so it could be read two ways. Add its offset.")
    return moment


def possible_times(cell: str) -> list[datetime]:
    """The times that the cell can mean, earliest first: two for 01/02/2024. Without an offset it is UTC."""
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
    return [parse_written(cell, _YEAR_ONE, day_first=order) for order in orders]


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
