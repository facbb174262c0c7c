"""Reads the skeleton of an author's own HTML part, to learn where data lands in it."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from html.parser import HTMLParser

from notifications.content.engine import html_text, image_addresses
from notifications.content.engine.links import Links
from notifications.content.engine.slots import AFTER_TAG, CONTENT, has_slot, slots_in, to_format_string

_LINK_ATTRIBUTES = {"href", "src", "background", "action", "poster", "o:href"}
_TEXT_ATTRIBUTES = {
    "alt",
    "title",
    "aria-label",
    "lang",
    "dir",
    "class",
    "width",
    "height",
    "id",
    "name",
    "rel",
    "target",
    "value",
}
_QUOTED = re.compile(r"""=\s*(?:"[^"]*"|'[^']*')""")


@dataclass(frozen=True)
class OwnPart:
    frame: str
    # A format string that takes the skeleton's values.
    html: str
    images: tuple[str, ...]
    links: Links
    in_attributes: frozenset[int]
    # The slots for which escaping is not enough: in styles, scripts, comments or unquoted attributes.
    misplaced: frozenset[int]

    @cached_property
    def text(self) -> str:
        """The text part, as a format string. It comes from the skeleton, so data is never read as HTML."""
        return to_format_string(text_of(self.frame))


def text_of(frame: str) -> str:
    # The line breaks keep a layout's message apart from the words beside it.
    return html_text.to_text(frame.replace(AFTER_TAG, "").replace(CONTENT, f"<br>{CONTENT}<br>"))


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[tuple[int, str]] = []
        self.in_text: set[int] = set()
        self.in_attributes: set[int] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if has_slot(_QUOTED.sub("", self.get_starttag_text() or "")):
            return
        for name, value in attrs:
            target = (value or "").strip()
            is_image = name in ("src", "background") and image_addresses.is_fixed(target)
            if name in _LINK_ATTRIBUTES and not is_image:
                self.targets.append((self.getpos()[0] - 1, target))
            # Elsewhere, `content` can send the reader to another page.
            is_note = name.startswith("data-") or (
                name == "content" and dict(attrs).keys() == {"itemprop", name}
            )
            if value and (is_note or name in _LINK_ATTRIBUTES | _TEXT_ATTRIBUTES):
                self.in_attributes |= slots_in(value)

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.in_text |= slots_in(data)

    def handle_comment(self, data: str) -> None:
        # Designed mail repeats its buttons for Outlook inside conditional comments.
        if data.startswith("[if") and "<!--" not in data:
            inner = _Reader()
            inner.feed(data)
            self.targets += [(self.getpos()[0] - 1 + line, target) for line, target in inner.targets]
            self.in_attributes |= inner.in_attributes | inner.in_text


@lru_cache(maxsize=64)
def convert(frame: str) -> OwnPart:
    reader = _Reader()
    # The newline makes the parser hand over text that ends the document.
    reader.feed(frame.replace(AFTER_TAG, "") + "\n")
    return OwnPart(
        frame,
        *image_addresses.to_fields(to_format_string(frame)),
        Links(frame, reader.targets),
        frozenset(reader.in_attributes),
        frozenset(slots_in(frame) - reader.in_text - reader.in_attributes),
    )
