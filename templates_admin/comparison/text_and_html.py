"""Finds what only one of an email's two parts says, where the author wrote both."""

import re
from collections.abc import Iterator, Sequence

import regex

from templates_admin.comparison.passages import Passage, Run

_END_OF_SENTENCE = re.compile(r"(?<=[.!?])\s+(?![(\d])|(?<=[。！？])|\n")
_BULLET = re.compile(r"^\s*(?:\d{1,3}\.\s+)")
_WORD = regex.compile(r"\d+(?:[.,:]\d+)+|\w+|[\p{Sc}%]")


def _said(run: Run) -> str:
    """As the text part would put it."""
    match run.kind:
        case "condition":
            return f"\n{run.text}\n"
        case "field":
            return f"[{run.text}]"
        case "link-target":
            return f" ({run.text})"
        case "image":
            return f"\n{run.name}\n"
        case "remark" | "bullet":
            return ""
    return run.text


def _sentences(passages: Sequence[Passage]) -> Iterator[tuple[str, str]]:
    """Each with its words, in a form in which case, punctuation and line ends make no difference."""
    for passage in passages:
        for sentence in _END_OF_SENTENCE.split(_BULLET.sub("", "".join(map(_said, passage.runs)))):
            if words := _WORD.findall(sentence.casefold()):
                yield sentence.strip(), f" {' '.join(words)} "


def only_in(one: Sequence[Passage], other: Sequence[Passage]) -> list[str]:
    """The sentences of `one` whose words do not stand, in that order, in `other`."""
    others = [words for _, words in _sentences(other)]
    known, whole = set(others), "".join(others).replace("  ", " ")
    missing = (text for text, words in _sentences(one) if words not in known and words not in whole)
    return list(dict.fromkeys(missing))
