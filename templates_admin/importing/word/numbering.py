"""Counts numbered paragraphs as Word does. A file stores the rules, and not the numbers that Word shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from templates_admin.importing.word.package import W, is_on, value_of

_LEVELS = 9
_HIGHEST = 32767
_ROMAN = {
    **{"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50},
    **{"xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1},
}


@dataclass(frozen=True)
class Label:
    # As in "4.2" or "(a)". Empty for a bullet.
    text: str
    level: int
    # False if Word spells the number in a way that is not known here, so that it is given in digits.
    is_exact: bool = True


class Styles:
    def __init__(self, root: Element) -> None:
        self._by_id = {style.get(f"{W}styleId"): style for style in root.iterfind(f"{W}style")}

    def chain(self, style_id: str | None) -> Iterator[Element]:
        """The style, and then those that it is based on."""
        for _ in range(20):
            if style_id is None or (style := self._by_id.get(style_id)) is None:
                return
            yield style
            style_id = value_of(style, "basedOn")

    def first(self, sources: list[Element], path: str) -> str | None:
        return next((value for each in sources if (value := value_of(each, path)) is not None), None)


class Numbering:
    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get(f"{W}numId"): each for each in root.iterfind(f"{W}num")}
        self._definitions = {each.get(f"{W}abstractNumId"): each for each in root.iterfind(f"{W}abstractNum")}
        # Lists with one definition count on from each other.
        self._counts: dict[Element, dict[int, int]] = {}
        self._restarted: set[tuple[Element, int]] = set()

    def next_label(self, paragraph: Element) -> Label | None:
        styles = list(self._styles.chain(value_of(paragraph, "pPr/pStyle")))
        numbered = self._lists.get(self._styles.first([paragraph, *styles], "pPr/numPr/numId"))
        if numbered is None or (definition := self._definition(numbered)) is None:
            return None
        overrides = {int(each.get(f"{W}ilvl", 0)): each for each in numbered.iterfind(f"{W}lvlOverride")}
        levels = {int(each.get(f"{W}ilvl", 0)): each for each in definition.iterfind(f"{W}lvl")}
        levels |= {index: level for index, each in overrides.items() for level in each.iterfind(f"{W}lvl")}
        depth = _depth(paragraph, styles, levels)
        if depth not in levels:
            return None
        counts = self._counts.setdefault(definition, {})

        def start(index: int) -> int:
            return int(
                value_of(overrides.get(index), "startOverride") or value_of(levels.get(index), "start") or 0
            )

        for index in range(depth + 1):
            if value_of(overrides.get(index), "startOverride") and (numbered, index) not in self._restarted:
                self._restarted.add((numbered, index))
                counts.pop(index, None)
            counts[index] = counts[index] + (index == depth) if index in counts else start(index)
        for index in range(depth + 1, _LEVELS):
            if depth < int(value_of(levels.get(index), "lvlRestart") or index):
                counts.pop(index, None)
        return _label(levels, depth, {index: counts.get(index, start(index)) for index in range(_LEVELS)})

    def _definition(self, numbered: Element) -> Element | None:
        definition = self._definitions.get(value_of(numbered, "abstractNumId"))
        for style in self._styles.chain(value_of(definition, "numStyleLink")):
            linked = self._lists.get(value_of(style, "pPr/numPr/numId"))
            return self._definitions.get(value_of(linked, "abstractNumId"))
        return definition


def _depth(paragraph: Element, styles: list[Element], levels: dict[int, Element]) -> int:
    by_style = {value_of(level, "pStyle"): str(index) for index, level in levels.items()}
    given = [value_of(paragraph, "pPr/numPr/ilvl")]
    given += [by_style.get(each.get(f"{W}styleId")) or value_of(each, "pPr/numPr/ilvl") for each in styles]
    return min(int(next(filter(None, given), 0)), _LEVELS - 1)


def _label(levels: dict[int, Element], depth: int, counts: dict[int, int]) -> Label | None:
    if _format_of(levels[depth]) == "bullet":
        return Label("", depth)
    text, is_exact = (value_of(levels[depth], "lvlText") or "")[:100], True
    for digit in set(re.findall("%([1-9])", text)):
        index = int(digit) - 1
        style = _format_of(levels.get(index))
        spelt = _spell(
            counts[index], "decimal" if is_on(levels[depth], "isLgl") and style != "decimalZero" else style
        )
        is_exact &= spelt is not None
        text = text.replace(f"%{digit}", str(counts[index]) if spelt is None else spelt)
    return Label(text.strip(), depth, is_exact) if text.strip() else None


def _format_of(level: Element | None) -> str:
    found = None if level is None else level.find(f".//{W}numFmt")
    return "decimal" if found is None else found.get(f"{W}val", "")


def _spell(number: int, style: str) -> str | None:
    if style in ("none", "bullet"):
        return ""
    if style in ("decimal", "decimalZero"):
        return f"{number:02}" if style == "decimalZero" else str(number)
    if not 0 < number <= _HIGHEST:
        return None
    if style in ("lowerLetter", "upperLetter"):
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style in ("lowerRoman", "upperRoman"):
        text = ""
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    else:
        return None
    return text.upper() if style.startswith("upper") else text
