"""Makes an email's images visible in a browser, and finds the remote ones, which are never fetched."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from html.parser import HTMLParser
from typing import Any

from notifications.content import image_storage, images
from notifications.content.document import Document, EmailWording, SharedText

# A loop can repeat an image thousands of times, and each time is a whole copy in the page.
_MOST_CHARACTERS = 12_000_000
_CONTENT_ID = re.compile(r"""(?:(?<=[=(])|(?<=[=(]["']))cid:([\w@.]+)""")
# An address on the web, or one that data supplies.
_REMOTE = r"""(?=https?:|//|\{[{%])((?:\{[{%][^{}]{0,200}\}\}?|[^\s"'<>()]){1,2000})"""
_IN_MARKUP = re.compile(rf"!\[[^\[\]]*+\]\(\s*+<?{_REMOTE}", re.IGNORECASE)
_IN_ATTRIBUTE = re.compile(rf"\s*+{_REMOTE}", re.IGNORECASE)
_IN_STYLE = re.compile(rf"""(?:background|image)[^;{{}}(]{{0,200}}url\(\s*+["']?{_REMOTE}""", re.IGNORECASE)


class _RemoteImages(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.found: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        for name, value in attrs:
            if name == "style":
                self.found += _IN_STYLE.findall(value or "")
            elif name in ("src", "srcset", "background", "poster") and (
                found := _IN_ATTRIBUTE.match(value or "")
            ):
                self.found.append(found[1])

    def handle_data(self, data: str) -> None:
        if self.cdata_elem == "style":
            self.found += _IN_STYLE.findall(data)

    def handle_comment(self, data: str) -> None:
        # Outlook reads what is in conditional comments.
        if data.startswith("[if") and "<!--" not in data:
            self.found += remote_in_html(data)


def data_url(media_type: str, sha256: str) -> str:
    """Empty if the image is gone or damaged."""
    content = image_storage.read(sha256)
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}" if content else ""


def with_images(markup: str, listed: Iterable[Mapping[str, Any]]) -> str:
    """The HTML with each of these images written into it, in the place of its `cid:`."""
    urls = {each["content_id"]: data_url(each["type"], each["sha256"]) for each in listed}
    room = _MOST_CHARACTERS

    def written_in(found: re.Match[str]) -> str:
        nonlocal room
        room -= len(url := urls.get(found[1], ""))
        return url if url and room > 0 else found[0]

    return _CONTENT_ID.sub(written_in, markup) if urls else markup


def for_display(email: Mapping[str, Any]) -> dict[str, Any]:
    """A rendered email for `console/email.html`, with the names of its lost images and its remote ones."""
    listed = images.entries(email)
    return {
        **email,
        "html": with_images(email["html"], listed),
        "lost_images": [each["name"] for each in listed if not image_storage.read(each["sha256"])],
        "remote_images": remote_in_html(email["html"]),
    }


def remote_in_html(markup: str) -> list[str]:
    """The addresses of the images that a mail program would fetch."""
    reader = _RemoteImages()
    # Python's parser refuses a section such as <![x, which the check of the wording reports.
    with suppress(AssertionError):
        reader.feed(markup)
    return list(dict.fromkeys(reader.found))


def remote_in_document(document: Document) -> list[str]:
    """The remote images in any language or branch of the wording, its clauses and its layout, as they are typed."""
    return list(dict.fromkeys(_remote_in_sources(document)))


def _remote_in_sources(document: Document) -> Iterator[str]:
    emails = [wording.email for wording in document.wording.values() if wording.email]
    shared = [text for each in document.shared.values() for text in each.wording.values()]
    if not document.shared_layout and not all(email.html for email in emails):
        yield from remote_in_html(document.layout)
    texts: list[EmailWording | SharedText] = [*emails, *shared]
    for text in texts:
        yield from remote_in_html(text.html) if text.html else _IN_MARKUP.findall(text.body)
