"""Reads the numbers in wording by its language's rules, so that 1,000 in English equals 1.000 in German."""

import html
import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from babel import Locale
from babel.numbers import get_decimal_symbol

from notifications.content.translations.placeholders import Placeholder, split

# `\d` takes the digits of every script, and so does `Decimal`.
_NUMBER = re.compile(r"\d{1,3}(?:[ \u00a0\u2009\u202f]\d{3})+(?!\d)(?:[.,٫]\d+)?|\d+(?:[.,'’٫٬]\d+)*")
_DIGITS = re.compile(r"\d+")
# Also as in India: 1,00,000.
_GROUPED = re.compile(r"\d{1,3}(?:(\D)(?:\d{2,3}\1)*\d{3})")
_IN_LIQUID = re.compile(r"(?<![\w.])(?<![\w]-)\d+(?:\.\d+)?")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_CONDITION = re.compile(r"\{%-?\s*(?:if|elsif|unless|when)\b")
_COMMENT = re.compile(r"\{%-?\s*(?:comment\b|#)")
# Each language has its own plural forms, which conditions on small numbers choose between.
_PLURAL_FORMS = range(6)


def numbers_in(text: str, part: str, locale: str) -> Iterator[tuple[Decimal, str]]:
    """Each number's value and spelling. Those in links and HTML tags are left out."""
    for each in split(text, part):
        if not isinstance(each, Placeholder):
            words = [html.unescape(each) if part.endswith("html") else each]
        else:
            words = list(each.pieces[1::2])
            if each.kind == "liquid" and not _COMMENT.match(each.code):
                yield from _in_liquid(each.code)
        for spelling in _NUMBER.findall("\n".join(words)):
            yield from _read(spelling, _decimal_mark(locale))


def _in_liquid(code: str) -> Iterator[tuple[Decimal, str]]:
    for spelling in _IN_LIQUID.findall(_QUOTED.sub("", code)):
        if not (_CONDITION.match(code) and Decimal(spelling) in _PLURAL_FORMS):
            yield Decimal(spelling), spelling


@lru_cache(maxsize=1024)
def _decimal_mark(locale: str) -> str:
    return get_decimal_symbol(Locale.parse(locale, sep="-"))


def _read(spelling: str, mark: str) -> list[tuple[Decimal, str]]:
    whole, _, fraction = spelling.replace("٫", mark).partition(mark)
    groups = _DIGITS.findall(spelling)
    if (whole.isdecimal() or _GROUPED.fullmatch(whole)) and (fraction.isdecimal() or not fraction):
        return [(Decimal(f"{''.join(_DIGITS.findall(whole))}.{fraction}"), spelling)]
    # Such as section 4.2 in German, which keeps the point of the source.
    if len(groups) == 2:
        return [(Decimal(".".join(groups)), spelling)]
    return [(Decimal(group), group) for group in groups]
