"""Liquid filters for dates, times and money. Each refuses what it cannot read, and never guesses."""

from collections.abc import Callable
from copy import copy
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from functools import lru_cache, wraps
from typing import Any
from zoneinfo import ZoneInfo

import babel
from babel import dates, numbers
from liquid import RenderContext
from liquid.builtin.filters.array import sum_
from liquid.exceptions import FilterValueError
from liquid.filter import with_context

# No Liquid variable can have these names unless it is quoted, and they are set after the data.
LOCALE = "recipient locale"
ZONE = "recipient zone"
ARITHMETIC = (
    "abs",
    "at_least",
    "at_most",
    "ceil",
    "divided_by",
    "floor",
    "minus",
    "modulo",
    "plus",
    "round",
    "times",
)


def _refuse(message: str) -> FilterValueError:
    return FilterValueError(message, token=None)


@lru_cache(maxsize=256)
def _locale(name: str) -> babel.Locale:
    try:
        return babel.Locale.parse(name, sep="-")
    except babel.UnknownLocaleError:
        return _locale(name.rpartition("-")[0])


def _amount(value: object) -> Decimal:
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        raise _refuse("expected a number, such as 1250.5") from None
    if not amount.is_finite() or amount.adjusted() > 20:
        raise _refuse("expected a number below 10^21")
    return amount


def _moment(value: object, zone: str) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value))
        if moment.tzinfo:
            return moment.astimezone(ZoneInfo(zone))
    except (ValueError, OverflowError):
        pass
    raise _refuse("expected a time with its offset, such as 2027-03-01T09:00:00+01:00")


def _style(name: object) -> str:
    if "%" in str(name):
        raise _refuse("the style is short, medium, long, full or a pattern such as 'd MMM y'")
    return str(name)


@lru_cache(maxsize=4096)
def _format_date(value: str, style: str, locale: str, zone: str) -> str:
    try:
        day = date.fromisoformat(value) if len(value) <= len("2027-03-01") else _moment(value, zone).date()
    except ValueError:
        raise _refuse("expected a date, such as 2027-03-01") from None
    return dates.format_date(day, _style(style), _locale(locale))


@with_context
def date_filter(value: object, style: object = "long", *, context: RenderContext) -> str:
    return _format_date(str(value), str(style), str(context.globals[LOCALE]), str(context.globals[ZONE]))


@with_context
def time_filter(value: object, style: object = "short", *, context: RenderContext) -> str:
    moment = _moment(value, str(context.globals[ZONE]))
    text = dates.format_time(moment, _style(style), moment.tzinfo, _locale(str(context.globals[LOCALE])))
    # One narrow space before "PM" would more than double the cost of a text message.
    return text.replace("\u202f", " ")


@with_context
def money_filter(value: object, currency: object = "", *, context: RenderContext) -> str:
    return _format_money(str(value), str(currency).upper(), str(context.globals[LOCALE]))


@lru_cache(maxsize=256)
def _money_pattern(code: str, locale_name: str) -> numbers.NumberPattern:
    """With the currency filled in. Babel would look up its symbol, digits and plural name for each amount."""
    if not (len(code) == 3 and code.isascii() and code.isalpha()):
        raise _refuse("expected a currency code, such as EUR")
    locale = _locale(locale_name)
    pattern: numbers.NumberPattern = copy(locale.currency_formats["standard"])
    symbol = numbers.get_currency_symbol(code, locale)
    pattern.prefix, pattern.suffix = (
        (positive.replace("¤", symbol), negative.replace("¤", symbol))
        for positive, negative in (pattern.prefix, pattern.suffix)
    )
    digits = numbers.get_currency_precision(code)
    pattern.frac_prec = digits, digits
    return pattern


# An amount usually stands in both the subject and the body, and formatting it is the dearest step of rendering.
@lru_cache(maxsize=256)
def _format_money(value: str, code: str, locale_name: str) -> str:
    pattern = _money_pattern(code, locale_name)
    # An amount with more decimals than its currency is shown whole, not rounded to another sum.
    return str(pattern.apply(round(_amount(value), 6), _locale(locale_name), decimal_quantization=False))


@with_context
def number_filter(value: object, *, context: RenderContext) -> str:
    locale = _locale(str(context.globals[LOCALE]))
    return numbers.format_decimal(_amount(value), locale=locale, decimal_quantization=False)


def numbers_only(calculate: Callable[..., object]) -> Callable[..., object]:
    """Liquid's arithmetic takes what is missing or is no number for 0, which would send a wrong sum."""

    @wraps(calculate)
    def apply(*operands: object) -> object:
        for operand in operands:
            if type(operand) not in (int, float):
                _amount(operand)
        return calculate(*operands)

    return apply


def sum_filter(items: object, key: object = None) -> object:
    if not isinstance(items, list):
        raise _refuse("expected a list")
    if key is not None:
        items = [item.get(key) if isinstance(item, dict) else None for item in items]
    return numbers_only(lambda *numbers: sum_(numbers))(*items)


def _unchanged(value: object) -> object:
    return value


FILTERS: dict[str, Any] = {
    "date": date_filter,
    "time": time_filter,
    "money": money_filter,
    "number": number_filter,
    # Values are escaped for HTML in any case, and must not be escaped twice.
    "escape": _unchanged,
    "escape_once": _unchanged,
}
