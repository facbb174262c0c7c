"""Reads the skeleton of an author's own HTML part, to learn where data lands in it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from html.parser import HTMLParser

from notifications.content.engine.skeleton import has_slot, slots_in, to_format_string

_LINK_ATTRIBUTES = {"href", "src", "background", "action", "poster"}
_TEXT_ATTRIBUTES = {"alt", "title", "aria-label", "lang", "dir", "class", "width", "height"}
_QUOTED = re.compile(r"""=\s*(?:"[^"]*"|'[^']*')""")


@dataclass(frozen=True, slots=True)
class OwnPart:
    html: str
    links: tuple[str, ...]
    in_attributes: frozenset[int]
    # The slots for which escaping is not enough: in styles, scripts, comments or unquoted attributes.
    misplaced: frozenset[int]


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []
        self.in_text: set[int] = set()
        self.in_attributes: set[int] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if has_slot(_QUOTED.sub("", self.get_starttag_text() or "")):
            return
        for name, value in attrs:
            if value and has_slot(value) and name in _LINK_ATTRIBUTES | _TEXT_ATTRIBUTES:
                self.in_attributes |= slots_in(value)
                if name in _LINK_ATTRIBUTES:
                    self.links.append(to_format_string(value))

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.in_text |= slots_in(data)

    def handle_comment(self, data: str) -> None:
        # Designed mail repeats its buttons for Outlook inside conditional comments.
        if data.startswith("[if") and "<!--" not in data:
            inner = _Reader()
            inner.feed(data)
            self.links += inner.links
            self.in_attributes |= inner.in_attributes | inner.in_text


@lru_cache(maxsize=64)
def convert(skeleton: str) -> OwnPart:
    reader = _Reader()
    # The newline makes the parser hand over text that ends the document.
    reader.feed(skeleton + "\n")
    return OwnPart(
        to_format_string(skeleton),
        tuple(reader.links),
        frozenset(reader.in_attributes),
        frozenset(slots_in(skeleton) - reader.in_text - reader.in_attributes),
    )
