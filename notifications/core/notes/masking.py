"""Finds the addresses and phone numbers in free text, and masks them."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

from notifications.core.addresses import mask

_FEWEST_DIGITS, _MOST_DIGITS = 7, 15

_EMAIL = re.compile(r"(?<![\w+-])[\w+-](?:[.'’]?[\w+-]){0,63}+(?:@|%40)[\w-]+(?:\.[\w-]+)+")
# Spaces, dashes and direction marks as word processors and contact cards write them.
_GAP = r"[ \xa0\u2009\u202f\u200b-\u200f\u202a-\u202e()./\u2010-\u2015\u2212-]"
_NUMBER = re.compile(rf"\(?\+?\(?\d++(?:{_GAP}{{1,3}}\d++)*+")
_GROUP = re.compile(r"\(?\+?\(?(\d+)")

_DAY, _MONTH, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])", r"(?:19|20)\d\d"
_CURRENCY = r"(?:[$€£¥₹]|\b(?:EUR|USD|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|kr)\b)"
_SUM = r"(?:[1-9]\d{0,2}(?:[ \xa0\u202f.,']\d{3})+|[1-9]\d*)(?:[.,]\d\d?)?"
_MONTH_NAME = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|(?:nov|dec)(?:ember)?)"
)
_REFERENCE_WORD = (
    "(?:ticket|case|ref|reference|order|invoice|incident|issue|request|claim|matter|account|payout|payment|batch"
    "|zendesk|jira)s?"
)
# Figures that are no phone number, and no part of one that stands beside them.
_OTHER_FIGURE = re.compile(
    rf"""
    (?<![\d+]) (?: (?<!\d[./-]) | (?<=[./]20\d\d-) ) (?:
        {_YEAR} ([./-]) {_MONTH} \1 {_DAY}
        | (?: {_DAY} ([./-]) {_MONTH} \2 | {_MONTH} ([/-]) {_DAY} \3 ) (?:{_YEAR}|\d\d)
        | \d\d? : \d\d (?: :\d\d (?:\.\d+)? )?
        | (?<!\d[ ]) {_YEAR} [/\u2013-] {_YEAR}
        | (?<!\d[ ]) (?: {_SUM} \s? {_CURRENCY} (?!\s?\d) | [1-9]\d{{0,8}} [.,] \d\d )
        | (?<!\d[ ]) [1-9]\d{{0,2}} (?: [ \xa0\u202f.] \d{{3}} )+ [.,] \d\d
        | (?<!\d[ ]) [1-9]\d? (?: \.\d{{3}} ){{2}}
    ) (?! \d | [./-]\d\d? (?![\d./-]) | \.\d )
    | {_CURRENCY} \s? {_SUM} (?!\d)
    | \b (?i: {_MONTH_NAME} ) \.? [ ] (?: {_DAY} ,? [ ] )? {_YEAR} \b
    | \b (?i: {_REFERENCE_WORD} ) \W{{0,3}} [1-9]\d{{3,5}} (?= [ ] (?: [ ().-]{{0,3}} \d ){{9}} )
    | \b [\da-f]{{8}} (?: -[\da-f]{{4}} ){{3}} - [\da-f]{{12}} \b
    """,
    re.VERBOSE,
)
_BETWEEN = r"(?:\W{1,3}(?:number|no|nr|id|is|on|at)){0,2}\W{0,3}$"
_AFTER_PHONE_WORD = re.compile(
    rf"\b(?:(?:tele)?phoned?|tel|mob|mobile|cell|sms|whatsapp|fax|call|called|rang|text|texted){_BETWEEN}",
    re.I,
)
_AFTER_REFERENCE_WORD = re.compile(rf"\b{_REFERENCE_WORD}{_BETWEEN}|(?:#\s?|[a-z][_-]?)$", re.I)
_NATIONAL_NUMBER = re.compile(r"0[1-9]\d{8,9}")
_COMPACT_DATE = re.compile(rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
_WORDS_BEFORE = 40


class Span(NamedTuple):
    start: int
    end: int
    # An email address, or a number's digits with its plus sign if it has one.
    address: str


def _emails(text: str) -> Iterator[Span]:
    if "@" in text or "%40" in text:
        for found in _EMAIL.finditer(text):
            yield Span(*found.span(), found[0].replace("%40", "@").replace("’", "'"))


def _number(text: str, start: int, end: int) -> Span:
    return Span(start, end, re.sub(r"[^+\d]", "", text[start:end]))


def possible_addresses(text: str) -> Iterator[Span]:
    """Everything that could be an address, for a caller that knows which it looks for. The spans may overlap."""
    yield from _emails(text)
    for number in _NUMBER.finditer(text):
        if len(number[0]) < _FEWEST_DIGITS:
            continue
        # A date or another number may stand beside it, so any groups of digits in a row may be one.
        groups = list(_GROUP.finditer(text, *number.span()))
        for index, first in enumerate(groups):
            following = groups[index : index + _MOST_DIGITS]
            for last, digits in zip(following, accumulate(len(each[1]) for each in following), strict=True):
                if _FEWEST_DIGITS <= digits <= _MOST_DIGITS + len("00"):
                    yield _number(text, first.start(), last.end())


def _is_phone_number(text: str, number: Span) -> bool:
    digits = number.address.lstrip("+")
    if len(digits) < _FEWEST_DIGITS:
        return False
    typed, before = text[number.start : number.end], text[max(number.start - _WORDS_BEFORE, 0) : number.start]
    if "+" in typed or _NATIONAL_NUMBER.fullmatch(typed) or _AFTER_PHONE_WORD.search(before):
        return True
    if _AFTER_REFERENCE_WORD.search(before) and re.fullmatch(r"\d+(?:[/-]\d+)?", typed):
        return False
    return not (typed == digits and (len(digits) == _FEWEST_DIGITS or _COMPACT_DATE.fullmatch(digits)))


def _likely_addresses(text: str) -> list[Span]:
    emails = list(_emails(text))
    rest = _EMAIL.sub(_filler, text) if emails else text
    rest = _OTHER_FIGURE.sub(_filler, rest)
    numbers = (_number(text, *found.span()) for found in _NUMBER.finditer(rest))
    return sorted([*emails, *(number for number in numbers if _is_phone_number(text, number))])


def _filler(found: re.Match[str]) -> str:
    return "\0" * len(found[0])


def mask_text(text: str, hide: Callable[[str], str] = mask) -> str:
    """The text with its addresses and phone numbers masked. Dates, amounts and ticket numbers stay readable."""
    pieces, done = [], 0
    for start, end, address in _likely_addresses(text):
        # A bracket that the number does not close belongs to the sentence.
        bracket = "(" if text[start] == "(" and ")" not in text[start:end] else ""
        pieces += [text[done:start], bracket, hide(address)]
        done = end
    return "".join([*pieces, text[done:]])
