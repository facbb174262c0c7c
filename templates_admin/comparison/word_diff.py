"""The difference between two texts, word by word."""

import html
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

import regex
from django.utils.safestring import SafeString
from rapidfuzz.distance import Levenshtein

# Chinese, Japanese and Thai put no spaces between words, so each of their characters is one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
# Unlike `re`, `regex` keeps a vowel sign or an accent with its letter.
_WORD = regex.compile(rf"\d+(?:[.,:]\d+)+|[^\W{_UNSPACED}]+|\s+|\X")
_CONTEXT = 400
_MARKUP = {
    "same": "{}",
    "removed": "<del>{}</del>",
    "added": "<ins>{}</ins>",
    "skipped": '<span class="skipped">{}</span>',
}


Kind = Literal["same", "removed", "added"]


class Piece(NamedTuple):
    kind: Kind | Literal["skipped"]
    text: str


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def numbered(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[list[int], list[int]]:
    """The same number for equal items. RapidFuzz would compare their hashes, which can collide."""
    numbers: defaultdict[Hashable, int] = defaultdict(count().__next__)
    return [numbers[each] for each in old], [numbers[each] for each in new]


def stretches(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[Kind, slice, slice]]:
    """What was removed, added and kept, in order, each with its place in both lists. Some are empty."""
    steps = Levenshtein.opcodes(*numbered(old, new)).as_list()
    old_done = new_done = 0
    for tag, old_start, old_end, new_start, new_end in [*steps, ("end", len(old), 0, len(new), 0)]:
        # A rewritten sentence reads better whole than interleaved at each space.
        if tag == "end" or (tag == "equal" and any(word != " " for word in old[old_start:old_end])):
            changed = slice(old_done, old_start), slice(new_done, new_start)
            yield "removed", *changed
            yield "added", *changed
            yield "same", slice(old_start, old_end), slice(new_start, new_end)
            old_done, new_done = old_end, new_end


def compare(before: str, after: str) -> list[Piece]:
    old, new = words(before), words(after)
    pieces = (
        Piece(kind, "".join(old[old_span] if kind == "removed" else new[new_span]))
        for kind, old_span, new_span in stretches(old, new)
    )
    return [piece for piece in pieces if piece.text]


def _fold(pieces: list[Piece]) -> list[Piece]:
    """Leave out the middle of long stretches that did not change."""
    folded = []
    for piece in pieces:
        if piece.kind == "same" and len(piece.text) > 3 * _CONTEXT:
            skipped = f"{len(piece.text) - 2 * _CONTEXT:,} unchanged characters"
            folded += [Piece("same", piece.text[:_CONTEXT]), Piece("skipped", skipped)]
            folded.append(Piece("same", piece.text[-_CONTEXT:]))
        else:
            folded.append(piece)
    return folded


def as_html(pieces: list[Piece]) -> SafeString:
    """Not done in a template, whose loop is too slow for the thousands of pieces of a rewritten text."""
    return SafeString("".join(_MARKUP[kind].format(html.escape(text)) for kind, text in _fold(pieces)))
