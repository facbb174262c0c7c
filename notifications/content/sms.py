"""Works out a text message's encoding and its number of segments."""

import unicodedata
from dataclasses import dataclass

import regex

MAX_SEGMENTS = 10
_BASIC = frozenset(
    "@£$¥èéùìòÇ\nØø\rÅåΔ_ΦΓΛΩΠΨΣΘΞÆæßÉ !\"#¤%&'()*+,-./0123456789:;<=>?"
    "¡ABCDEFGHIJKLMNOPQRSTUVWXYZÄÖÑÜ§¿abcdefghijklmnopqrstuvwxyzäöñüà"
)
# Each of these takes an escape as well.
_EXTENSION = frozenset("\f^{}\\[~]|€")
_GSM = _BASIC | _EXTENSION
_GRAPHEME = regex.compile(r"\r|\X")


@dataclass(frozen=True)
class Measure:
    encoding: str
    segments: int
    units: int
    # The characters that forced UCS-2, named, in order of appearance.
    forced_by: tuple[str, ...]


def name_character(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, 'control character').lower()}"


def measure(text: str) -> Measure:
    foreign = tuple(name_character(each) for each in dict.fromkeys(text) if each not in _GSM)
    if foreign:
        sizes = [len(grapheme.encode("utf-16-le")) // 2 for grapheme in _GRAPHEME.findall(text)]
        return Measure("UCS-2", _segments(sizes, alone=70, joined=67), sum(sizes), foreign)
    sizes = [2 if each in _EXTENSION else 1 for each in text]
    return Measure("GSM-7", _segments(sizes, alone=160, joined=153), sum(sizes), ())


def _segments(sizes: list[int], *, alone: int, joined: int) -> int:
    """A character is never split between two segments, unless it is longer than one."""
    if sum(sizes) <= alone:
        return 1
    count, room = 0, 0
    for size in sizes:
        if size > room:
            count += -(-size // joined)
            room = -size % joined
        else:
            room -= size
    return count
