"""The difference between two texts, word by word."""

import html
from collections import defaultdict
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


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added", "skipped"]
    text: str


def compare(before: str, after: str) -> list[Piece]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    steps = Levenshtein.opcodes([numbers[word] for word in old], [numbers[word] for word in new]).as_list()
    pieces: list[Piece] = []
    old_done = new_done = 0
    for tag, old_start, old_end, new_start, new_end in [*steps, ("end", len(old), 0, len(new), 0)]:
        same = "".join(old[old_start:old_end]) if tag == "equal" else ""
        # A rewritten sentence reads better whole than interleaved at each space.
        if tag == "end" or same.strip(" "):
            pieces.append(Piece("removed", "".join(old[old_done:old_start])))
            pieces.append(Piece("added", "".join(new[new_done:new_start])))
            pieces.append(Piece("same", same))
            old_done, new_done = old_end, new_end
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
