"""Reads the styling of an email's HTML, to tell hidden text and to say what changed in its look."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

# Each CSS property or attribute that is set on some words or around them, with its value.
Look = tuple[tuple[str, str], ...]

_COMMENT = re.compile(r"/\*(?:.*?\*/|.*)", re.DOTALL)
_TINY = re.compile(r"0*\.?0*[a-z%]*|[0-2](?:\.\d*)?p[xt]")
_ZERO = re.compile(r"0*\.?0+[a-z%]*")
_SIMPLE_SELECTOR = re.compile(r"\w*([.#][\w-]+)")
_COLOURS = {"white": "#fff", "#ffffff": "#fff", "black": "#000", "#000000": "#000"}
_NAMES = {"color": "text colour", "background-color": "background colour", "bgcolor": "background colour"}
# These decide whether words can be read, so they are named first.
_LEGIBILITY = ("display", "visibility", "opacity", "font-size", "color", "background-color", "background")
_MOST_SENTENCES = 30
_LONGEST = 80


def declarations(style: str) -> dict[str, str]:
    pairs = (each.partition(":") for each in style.split(";"))
    return {name.strip().lower(): " ".join(value.split()) for name, _, value in pairs if name.strip()}


def rules(sheet: str) -> Iterator[tuple[str, dict[str, str]]]:
    """A style sheet's selectors, each after any `@media` around it, with their declarations."""
    around: list[str] = []
    for text, brace in re.findall(r"([^{}]*)([{}]|$)", _COMMENT.sub("", sheet)):
        if brace == "{":
            around.append(" ".join(text.split()))
            continue
        if found := declarations(text):
            yield " ".join(around[-3:]), found
        del around[-1:]


def _value(style: Mapping[str, str], *names: str) -> str:
    value = next((style[name] for name in names if name in style), "")
    value = value.lower().removesuffix("!important").strip()
    return _COLOURS.get(value, value)


def hides_contents(style: Mapping[str, str]) -> bool:
    is_flat = _ZERO.fullmatch(_value(style, "max-height", "height")) and _value(style, "overflow") == "hidden"
    is_clear = _ZERO.fullmatch(_value(style, "opacity")) or _value(style, "visibility") == "hidden"
    return bool(is_flat or is_clear or _value(style, "display") == "none" or "hidden" in style)


def hiding_selectors(sheet: str) -> set[str]:
    """The classes and ids, as `.name` and `#name`, that the sheet hides on every screen."""
    selectors = (each for found, style in rules(sheet) if hides_contents(style) for each in found.split(","))
    return {simple[1] for each in selectors if (simple := _SIMPLE_SELECTOR.fullmatch(each.strip()))}


def is_unreadable(look: Mapping[str, str]) -> bool:
    size, colour = _value(look, "font-size"), _value(look, "color")
    return bool(size and _TINY.fullmatch(size)) or colour in (
        "transparent",
        _value(look, "background-color") or None,
    )


def shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"


class Changes:
    """Collects how the look of words that stayed has changed."""

    def __init__(self) -> None:
        self._passages: defaultdict[tuple[Look, Look], list[str]] = defaultdict(list)

    def add(self, before: Look, after: Look, words: str) -> None:
        self._passages[before, after].append(words)

    def sentences(self, before: set[tuple[str, str]], after: set[tuple[str, str]]) -> list[str]:
        """`before` and `after` hold all styling, also that of style sheets and of what has no words."""
        places: defaultdict[tuple[str, str, str], list[str]] = defaultdict(list)
        for (old_look, new_look), passages in self._passages.items():
            old, new = dict(old_look), dict(new_look)
            for name in old | new:
                if old.get(name) != new.get(name):
                    places[name, old.get(name, ""), new.get(name, "")] += passages
        said = {(name, value) for name, *values in places for value in values}
        ordered = sorted(places, key=lambda change: change[0] not in _LEGIBILITY)
        found = [
            *(_sentence(*change, places[change]) for change in ordered),
            *(f"Added: {_name(name)} {shorten(value)}" for name, value in sorted(after - before - said)),
            *(f"Removed: {_name(name)} {shorten(value)}" for name, value in sorted(before - after - said)),
        ]
        more = len(found) - _MOST_SENTENCES
        return (
            found if more <= 0 else [*found[:_MOST_SENTENCES], f"And {more:,} more, which the source shows."]
        )


def _name(name: str) -> str:
    return _NAMES.get(name) or (name if " " in name else name.replace("-", " "))


def _sentence(name: str, old: str, new: str, passages: list[str]) -> str:
    more = len(set(passages)) - 1
    others = f" and in {more:,} more place{'s' * (more > 1)}" if more else ""
    was, now = shorten(old) or "not set", shorten(new) or "not set"
    return f"The {_name(name)} was {was} and is now {now}, at “{shorten(passages[0])}”{others}."
