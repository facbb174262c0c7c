"""Applies a workbook's number formats, so that a cell is read as the sheet shows it.

Fractions, exponents, elapsed time and amounts in thousands are refused.
"""

import operator
import re
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from locale import windows_locale

from babel import Locale, UnknownLocaleError
from babel.dates import format_date
from more_itertools import split_at

from notifications.core.errors import Refused

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.IGNORECASE)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<=": operator.le,
    ">=": operator.ge,
    "<>": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}
_DIGITS = ("0", "#", "?")
_LANGUAGE = re.compile(r"\[\$[^\]-]*-([\w-]+)\]")
# Excel shows these in the computer's own way, whatever they say.
_SHORT_DATES = {"mm-dd-yy": "", "m/d/yy h:mm": " h:mm"}
_SHORT_DATE_BY_ORDER = {"dmy": "dd/mm/yyyy", "mdy": "m/d/yyyy"}
_LONG_DATES = ("f800", "x-sysdate")
_NAMES = {"mmm": "MMM", "mmmm": "MMMM", "mmmmm": "MMMMM", "ddd": "EEE", "dddd": "EEEE"}
# Enough digits for any number that a workbook can hold.
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
_UNREADABLE = "Its format shows {}, which cannot be read exactly. Give the column a plain format."

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class Settings:
    """Stands in for the regional settings of the computer that shows the sheet, which a workbook does not store."""

    decimal_mark: str = ""
    date_order: str = ""
    locale: str = "en"


@lru_cache(maxsize=256)
def _sections(number_format: str) -> list[Tokens]:
    return [tuple(each) for each in split_at(_TOKEN.findall(number_format), lambda token: token == ";")]


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if token[0] in "[*_":
        return " " if token[0] == "_" else ""
    return token[1:-1] if token[0] == '"' else token.removeprefix("\\")


@lru_cache(maxsize=256)
def _text_section(number_format: str) -> Tokens | None:
    sections = _sections(number_format)
    return sections[-1] if len(sections) > 3 or "@" in sections[-1] else None


def show_text(text: str, number_format: str) -> str:
    if (section := _text_section(number_format)) is None:
        return text
    return "".join(text if token == "@" else _literal(token) for token in section)


@dataclass(frozen=True)
class _NumberSection:
    # Before and after the decimal point, without the commas.
    whole: Tokens
    fraction: Tokens
    condition: tuple[str, Decimal] | None
    is_general: bool
    is_grouped: bool
    is_percent: bool
    # What it shows that cannot be read.
    fault: str

    @property
    def places(self) -> int:
        return sum(token in _DIGITS for token in self.fraction)


@lru_cache(maxsize=256)
def _number_sections(number_format: str) -> list[_NumberSection]:
    return [_parse_section(tokens) for tokens in _sections(number_format)[:3]]


def _parse_section(tokens: Tokens) -> _NumberSection:
    shape = "".join("0" if token in _DIGITS else token if token in ",./" else "x" for token in tokens)
    faults = {
        "an exponent": any(token.lower() in ("e+", "e-") for token in tokens),
        "a fraction": "?" in tokens and "0/" in shape,
        "thousands or millions": re.search(r"0,+(?![,0])", shape),
    }
    plain = tuple(token for token in tokens if token != ",")
    point = plain.index(".") if "." in plain else len(plain)
    found = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    return _NumberSection(
        whole=plain[:point],
        fraction=plain[point + 1 :],
        condition=(found[1], Decimal(found[2])) if found else None,
        is_general=any(token.lower() in ("general", "@") for token in tokens),
        is_grouped="0,0" in shape,
        is_percent="%" in tokens,
        fault=next((name for name, applies in faults.items() if applies), ""),
    )


def _section_for(value: Decimal, number_format: str) -> tuple[_NumberSection, bool]:
    """The section that shows this value, and whether it leaves the minus sign to Excel."""
    sections = _number_sections(number_format)
    if any(each.condition for each in sections):
        fitting = (s for s in sections if not s.condition or _COMPARE[s.condition[0]](value, s.condition[1]))
        section, signed = next(fitting, sections[-1]), True
    elif value < 0 and len(sections) > 1:
        section, signed = sections[1], False
    else:
        section, signed = sections[2 if value == 0 and len(sections) > 2 else 0], True
    if section.fault:
        raise Refused(_UNREADABLE.format(section.fault))
    return section, signed


def _rounded(value: Decimal, section: _NumberSection) -> Decimal:
    value = value.scaleb(2) if section.is_percent else value
    if section.is_general:
        return value
    return value.quantize(Decimal(1).scaleb(-section.places), context=_ROUNDING)


def shown_value(value: Decimal, number_format: str) -> Decimal:
    """The number that the sheet shows: rounded as Excel does, half away from zero."""
    section, _ = _section_for(value, number_format)
    if section.is_percent:
        raise Refused("This shows as a percentage, which could mean 7.5 or 0.075. Give it a plain format.")
    if value and not section.is_general and not set(_DIGITS) & {*section.whole, *section.fraction}:
        raise Refused("Its format hides the number. Give the column a plain format.")
    return _rounded(value, section)


def is_for_amounts(number_format: str) -> bool:
    """Whether it has decimals, thousands or an exponent, unlike a format for an id or a phone number."""
    return any(each.fraction or each.is_grouped or each.fault for each in _number_sections(number_format))


def show_number(value: Decimal, number_format: str, settings: Settings) -> str:
    section, signed = _section_for(value, number_format)
    rounded = _rounded(value, section)
    whole, _, fraction = f"{abs(rounded):f}".partition(".")
    group, mark = _separators(settings)
    if section.is_general:
        number = f"{whole}{mark if fraction else ''}{fraction}"
        text = "".join(number if t.lower() in ("general", "@") else _literal(t) for t in section.whole)
    else:
        text = _fill_whole(section.whole, whole.lstrip("0"), group if section.is_grouped else "")
        if section.fraction:
            text += mark + _fill_fraction(section.fraction, fraction.rstrip("0"))
    return ("-" if signed and rounded < 0 else "") + " ".join(text.split())


@lru_cache(maxsize=16)
def _separators(settings: Settings) -> tuple[str, str]:
    if settings.decimal_mark:
        return (".", ",") if settings.decimal_mark == "comma" else (",", ".")
    symbols = _locale(settings.locale).number_symbols["latn"]
    return symbols["group"], symbols["decimal"]


def _locale(code: str) -> Locale:
    try:
        return Locale.parse(code.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise Refused(_UNREADABLE.format("a language or calendar that is not known")) from None


def _fill_whole(tokens: Tokens, digits: str, group: str) -> str:
    """Fills the places from the right. The first takes every digit that is left."""
    places = [place for place, token in enumerate(tokens) if token in _DIGITS]
    if "0" in tokens:
        digits = digits.zfill(sum(place >= tokens.index("0") for place in places))
    pieces = [_literal(token) for token in tokens]
    if group:
        digits = re.sub(r"(?<=\d)(?=(?:\d{3})+$)", group, digits)
    for place in reversed(places):
        cut = 0 if place == places[0] else -1
        digits, pieces[place] = digits[:cut], digits[cut:]
    return "".join(pieces)


def _fill_fraction(tokens: Tokens, digits: str) -> str:
    left = iter(digits)
    return "".join(
        next(left, "0" if token == "0" else "") if token in _DIGITS else _literal(token) for token in tokens
    )


@lru_cache(maxsize=256)
def _moment_parts(number_format: str) -> list[tuple[str, str]]:
    """Each token with the unit that it shows, if any. `m` is the minute beside an hour or a second."""
    tokens = _sections(number_format)[0]
    if any(re.fullmatch(r"\[(h+|m+|s+)\]", token, re.IGNORECASE) for token in tokens):
        raise Refused(_UNREADABLE.format("elapsed time"))
    letters = [(place, token[0].lower()) for place, token in enumerate(tokens) if token[0] in "ymdhsYMDHS"]
    units = dict(letters)
    for index, (place, letter) in enumerate(letters):
        beside = [each for _, each in letters[max(index - 1, 0) : index + 2]]
        if letter == "m" and len(tokens[place]) < 3 and (beside[0] == "h" or beside[-1] == "s"):
            units[place] = "minute"
    return [(token, units.get(place, "")) for place, token in enumerate(tokens)]


def shown_moment(moment: datetime, number_format: str) -> str:
    """As much of it as the sheet shows, in ISO form."""
    units = {unit for _, unit in _moment_parts(number_format)}
    if not {"m", "d"} <= units:
        raise Refused("Its format does not show the day and the month. Give the column a format that does.")
    if "h" not in units:
        return moment.date().isoformat()
    return moment.isoformat(timespec="seconds" if "s" in units else "minutes")


def show_moment(moment: datetime, number_format: str, settings: Settings) -> str:
    if number_format in _SHORT_DATES:
        if not settings.date_order:
            raise Refused("Excel shows this date as each computer is set. Choose the file's date order.")
        number_format = _SHORT_DATE_BY_ORDER[settings.date_order] + _SHORT_DATES[number_format]
    language = found[1].lower() if (found := _LANGUAGE.search(number_format)) else ""
    if language in _LONG_DATES:
        return format_date(moment, "full", _locale(settings.locale))
    if re.fullmatch("[0-9a-f]+", language):
        language = "" if language == "f400" else windows_locale.get(int(language, 16), "unknown")
    parts = _moment_parts(number_format)
    has_am_pm = any(token.lower() in ("am/pm", "a/p") for token, _ in parts)
    numbers = {
        "m": moment.month,
        "d": moment.day,
        "h": (moment.hour - 1) % 12 + 1 if has_am_pm else moment.hour,
        "minute": moment.minute,
        "s": moment.second,
    }
    pieces = []
    for token, unit in parts:
        if name := _NAMES.get(token.lower()):
            pieces.append(format_date(moment, name, _locale(language or settings.locale)))
        elif unit == "y":
            pieces.append(str(moment.year)[0 if len(token) > 2 else 2 :])
        elif unit:
            pieces.append(str(numbers[unit]).zfill(min(len(token), 2)))
        elif token.lower() in ("am/pm", "a/p"):
            pieces.append(token.split("/")[moment.hour >= 12])
        elif token == "0":
            raise Refused(_UNREADABLE.format("parts of a second"))
        else:
            pieces.append(_literal(token))
    return " ".join("".join(pieces).split())
