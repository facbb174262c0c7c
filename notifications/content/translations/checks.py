"""Compares each translation with its source. Needs no database."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import TypeVar

from liquid.exceptions import LiquidError

from notifications.content.checks.problems import Problem
from notifications.content.document import Document, SharedWording
from notifications.content.engine.shared import keys_used, text_of, uses
from notifications.content.languages import language_name
from notifications.content.translations.fields import Fields, fields_in
from notifications.content.translations.links import links_in, without_language
from notifications.content.translations.numbers import numbers_in
from notifications.content.translations.texts import ATTACHMENTS, Pair, Texts, Translatable

KeyT = TypeVar("KeyT")

_MOST_NAMED = 8


def problems(content: Translatable) -> list[Problem]:
    """The fields that a translation leaves out, unless its author marked that as meant."""
    return [
        Problem(
            _path(pair),
            f"This leaves out “{name}”, which the {language_name(pair.source_locale)} has. Put it in, or mark it as"
            f' left out on purpose (in a file: omitted_fields.{pair.locale} = ["{name}"]).',
        )
        for pair, name in _omissions(content)
        if not is_marked(content, pair.locale, name)
    ]


def left_out(content: Translatable, locale: str) -> list[str]:
    """The fields that this language leaves out of any part, marked or not."""
    return sorted({name for _, name in _omissions(content, locale)})


def is_marked(content: Translatable, locale: str, name: str) -> bool:
    """Marking a list or an object covers its fields."""
    return any(f"{name}.".startswith(f"{marked}.") for marked in content.omitted_fields.get(locale, ()))


def flags(content: Translatable) -> list[Problem]:
    """What a reader should look at, although it may be right."""
    found = [Problem(_path(pair), message) for pair in _pairs(content) for message in _differences(pair)]
    return found + [
        Problem(_path(pair), f"This leaves out “{name}”, which is marked as meant.")
        for pair, name in _omissions(content)
        if is_marked(content, pair.locale, name)
    ]


def _pairs(content: Translatable) -> Iterator[Pair]:
    texts = Texts.of(content)
    for pair in texts.pairs():
        if pair.part != ATTACHMENTS and pair.part in texts.by_locale[pair.locale]:
            yield pair


def _path(pair: Pair) -> str:
    return f"wording.{pair.locale}.{pair.part}"


def _omissions(content: Translatable, locale: str = "") -> Iterator[tuple[Pair, str]]:
    shared = content.shared if isinstance(content, Document) else {}
    for pair in _pairs(content):
        # The other checks report Liquid that cannot be read.
        with suppress(LiquidError, RecursionError):
            if locale in ("", pair.locale):
                present = fields_in(pair.text) | _fields_of_clauses(pair.text, pair.locale, shared)
                yield from ((pair, name) for name in fields_in(pair.source).missing_from(present))


def _fields_of_clauses(text: str, locale: str, shared: Mapping[str, SharedWording]) -> Fields:
    """A translation may take from a clause what the source spells out."""
    keys = keys_used(text, locale, shared) & shared.keys()
    return reduce(or_, (fields_in(text_of(shared[key], locale)) for key in keys), Fields())


def _differences(pair: Pair) -> Iterator[str]:
    if not pair.is_direct:
        return
    sides = ((pair.source, pair.source_locale), (pair.text, pair.locale))
    numbers = [list(numbers_in(text, pair.part, locale)) for text, locale in sides]
    links = [
        [
            (without_language(link, pair.source_locale, pair.locale), link)
            for link in links_in(text, pair.part)
        ]
        for text, _ in sides
    ]
    clauses = [[(use.key, f"“{use.key}”") for use in uses(text)] for text, _ in sides]
    for what, (source, own) in (("numbers", numbers), ("links", links), ("clauses", clauses)):
        only = (
            (language_name(pair.source_locale), _surplus(source, own)),
            (language_name(pair.locale), _surplus(own, source)),
        )
        if said := [
            f"only the {language} has {_listed(spellings)}" for language, spellings in only if spellings
        ]:
            yield f"The {what} differ: {', and '.join(said)}."


def _surplus(these: Iterable[tuple[KeyT, str]], those: Iterable[tuple[KeyT, str]]) -> list[str]:
    """The spellings of what the first has more often than the second."""
    counts = Counter(key for key, _ in those)
    shared, surplus = set(counts), []
    for key, spelling in these:
        counts[key] -= 1
        if counts[key] < 0:
            surplus.append(f"another {spelling}" if key in shared else spelling)
    return list(dict.fromkeys(surplus))


def _listed(spellings: list[str]) -> str:
    more = len(spellings) - _MOST_NAMED
    return "; ".join(spellings[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
