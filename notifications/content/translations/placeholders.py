"""Finds what a translator must not change in wording: Liquid, link targets and HTML tags."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import regex

from notifications.content.translations.texts import without_spacing

LIQUID = r"\{\{.*?\}\}|\{%.*?%\}"
_COMMENT = r"\{%-?\s*comment\s*-?%\}.*?\{%-?\s*endcomment\s*-?%\}"
# Chinese, Japanese and Thai go on after a link without a space.
_IN_LINK = r"\{\{.*?\}\}|[\p{Latin}\p{Cyrillic}\p{Greek}0-9\-._~:/?#@!$&+,;=%]"
_LINK = rf"(?i:https?://|mailto:|tel:(?=[+\d{{])|\bwww\.)(?:{_IN_LINK})+(?<![.,;:!?])"
_TARGET = rf"\]\((?:{LIQUID}|[^()\n]|\([^()\n]*\))*+\)"
_LABEL = rf"!?\[(?=(?:{LIQUID}|!\[[^\[\]]*{_TARGET}|[^\[\]])*+{_TARGET})"
_TAG = rf"""<!--.*?-->|<style\b.*?</style>|<[/!]?[a-z](?:{LIQUID}|"(?:{LIQUID}|[^"])*+"|'[^']*'|[^<>])*+>"""
_COMMON = rf"(?P<liquid>{_COMMENT}|{LIQUID})|(?P<link>{_LINK})"
_PATTERNS = {
    "text": regex.compile(_COMMON, regex.DOTALL),
    "markup": regex.compile(rf"{_COMMON}|(?P<label>{_LABEL})|(?P<target>{_TARGET})", regex.DOTALL),
    "html": regex.compile(rf"{_COMMON}|(?P<tag>{_TAG})", regex.DOTALL | regex.IGNORECASE),
}
# Words that the recipient reads, although they stand inside a placeholder.
_WORDS = {
    "tag": re.compile(r"""\s(?:alt|title|aria-label)="([^"{}<>]*)\"""", re.IGNORECASE),
    "liquid": re.compile(r"""\|\s*default:\s*"([^"{}/@]*)"\s*-?\}\}$"""),
}

Kind = Literal["liquid", "link", "label", "target", "tag"]


@dataclass(frozen=True)
class Placeholder:
    kind: Kind
    # Code, then words and code in turn, as in `<img alt="`, `Our logo`, `">`.
    pieces: tuple[str, ...]

    @property
    def code(self) -> str:
        """The same in every language."""
        return without_spacing("…".join(self.pieces[::2]))


def _syntax(part: str) -> str:
    return "html" if part.endswith("html") else "markup" if part in ("email.body", "body") else "text"


def split(text: str, part: str) -> Iterator[str | Placeholder]:
    """The text as words and placeholders, in order."""
    done = 0
    for found in _PATTERNS[_syntax(part)].finditer(text):
        kind: Kind = found.lastgroup  # type: ignore[assignment]
        if found.start() > done:
            yield text[done : found.start()]
        yield Placeholder(kind, _around_words(found[0], kind))
        done = found.end()
    if done < len(text):
        yield text[done:]


def _around_words(code: str, kind: Kind) -> tuple[str, ...]:
    words = _WORDS[kind].finditer(code) if kind in _WORDS and not code.startswith("<!") else ()
    cuts = [cut for found in words if any(map(str.isalpha, found[1])) for cut in found.span(1)]
    return tuple(code[start:end] for start, end in zip([0, *cuts], [*cuts, len(code)], strict=True))


def placeholders_in(text: str, part: str) -> list[Placeholder]:
    return [each for each in split(text, part) if isinstance(each, Placeholder)]
