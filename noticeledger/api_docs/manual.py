"""The manual's Markdown pages as HTML, so that the served guides and those in the repository are one text."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.urls import reverse
from django.utils.safestring import SafeString
from django.utils.text import slugify
from markdown_it import MarkdownIt
from markdown_it.token import Token

from notifications.core.tables import table

# A wheel carries the folder inside this app.
_app = Path(__file__).parents[1]
FOLDER = _app / "docs" if (_app / "docs").exists() else _app.parent / "docs"
FIRST_PAGE = "api"

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
_PAGE_LINK = re.compile(r"([\w-]+)\.md(#.*)?")


@dataclass(frozen=True)
class Page:
    title: str
    html: SafeString


def url_of(name: str) -> str:
    return reverse("api-docs") if name == FIRST_PAGE else reverse("api-guide", args=[name])


@cache
def names() -> frozenset[str]:
    return frozenset(path.stem for path in FOLDER.glob("*.md"))


@cache
def page(name: str) -> Page:
    tokens = _markdown.parse((FOLDER / f"{name}.md").read_text(encoding="utf-8"))
    headings: list[str] = []
    blocks: list[str] = []
    start = 0
    for position, token in enumerate(tokens):
        _point_links_here(token.children or [])
        if token.type == "heading_open":
            headings.append(tokens[position + 1].content)
            token.attrSet("id", slugify(headings[-1]))
        elif token.type == "th_open":
            token.attrs = {"scope": "col"}
        elif token.type == "td_open":
            # A column's alignment is an inline style, which the page's policy forbids.
            token.attrs = {}
        elif token.type in ("table_open", "table_close"):
            html = _render(tokens[start:position])
            blocks.append(html if token.type == "table_open" else table(html, headings[-1], "wordy"))
            start = position + 1
    return Page(headings[0], SafeString("".join(blocks) + _render(tokens[start:])))


def _render(tokens: list[Token]) -> SafeString:
    return SafeString(_markdown.renderer.render(tokens, _markdown.options, {}))


def _point_links_here(tokens: list[Token]) -> None:
    """A link to another file of the repository leads nowhere here, so it becomes its text."""
    for token in (token for token in tokens if token.type == "link_open"):
        target = str(token.attrs["href"])
        if (match := _PAGE_LINK.fullmatch(target)) and match[1] in names():
            token.attrSet("href", url_of(match[1]) + (match[2] or ""))
        elif not target.startswith(("#", "https://")):
            token.attrs = {}
