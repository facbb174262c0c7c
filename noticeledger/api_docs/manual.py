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
_TABLE = re.compile(r"<table>(.*?)</table>", re.DOTALL)
_PAGE_LINK = re.compile(r"([\w-]+)\.md(#.*)?")


@dataclass(frozen=True)
class Page:
    title: str
    html: SafeString


def inline(text: str) -> SafeString:
    return SafeString(_markdown.renderInline(text))


def url_of(name: str) -> str:
    return reverse("api-docs") if name == FIRST_PAGE else reverse("api-guide", args=[name])


@cache
def names() -> frozenset[str]:
    return frozenset(path.stem for path in FOLDER.glob("*.md"))


@cache
def page(name: str) -> Page:
    tokens = _markdown.parse((FOLDER / f"{name}.md").read_text(encoding="utf-8"))
    headings, captions = [], []
    for position, token in enumerate(tokens):
        if token.type == "heading_open":
            headings.append(tokens[position + 1].content)
            token.attrSet("id", slugify(headings[-1]))
        elif token.type == "table_open":
            captions.append(headings[-1])
        elif token.type == "th_open":
            token.attrs = {"scope": "col"}
        elif token.type == "td_open":
            # A column's alignment is an inline style, which the page's policy forbids.
            token.attrs = {}
        _point_links_here(token.children or [])
    html = _markdown.renderer.render(tokens, _markdown.options, {})
    return Page(
        headings[0], SafeString(_TABLE.sub(lambda each: table(each[1], captions.pop(0), "wordy"), html))
    )


def _point_links_here(tokens: list[Token]) -> None:
    """A link to another file of the repository leads nowhere here, so it becomes its text."""
    for token in (token for token in tokens if token.type == "link_open"):
        target = str(token.attrs["href"])
        if (match := _PAGE_LINK.fullmatch(target)) and match[1] in names():
            token.attrSet("href", url_of(match[1]) + (match[2] or ""))
        elif not target.startswith(("#", "https://")):
            token.attrs = {}
