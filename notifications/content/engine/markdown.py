"""Turns a Markdown skeleton into an email's text and HTML parts."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from markdown_it.common.utils import escapeHtml
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from notifications.content.engine import image_addresses, links, markup
from notifications.content.engine.slots import slots_in, to_format_string

_INDENTATION = re.compile(r"(?<=\n)[ \t]+")
_LONE_PARAGRAPH = re.compile(r"<p>((?:(?!</p>).)*)</p>\n", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Parts:
    # Format strings that take a skeleton's values.
    text: str
    html: str
    links: links.Links
    in_attributes: frozenset[int]
    problems: tuple[markup.LineProblem, ...]
    images: tuple[str, ...]


class _Html(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        start = "" if idx else "\n"
        text = _INDENTATION.sub(
            lambda found: "&nbsp;" * len(found[0].expandtabs(4)), start + escapeHtml(tokens[idx].content)
        )
        return text.removeprefix(start).replace("\n", "<br />\n")


_HTML = _Html()


def _read(frame: str) -> tuple[str, str, Parts]:
    """The text and the HTML with their slots, and the same ready to be filled."""
    tokens, problems, lines = markup.parse(frame)
    tree = SyntaxTreeNode(tokens)
    targets: list[tuple[int, str]] = []
    in_attributes: set[int] = set()
    for node in tree.walk():
        if node.type == "ordered_list":
            _keep_numbers(node)
        elif node.type in ("link", "image") and node.map:
            if not _is_inline_image(node):
                targets.append((lines[node.map[0]], _target(node)))
            in_attributes |= slots_in(node.content if node.type == "image" else "")
    text, html = _blocks(tree, "\n\n"), _HTML.render(tokens, markup.PARSER.options, {})
    html_format, images = image_addresses.to_fields(to_format_string(html))
    parts = Parts(
        text=to_format_string(text + "\n"),
        html=html_format,
        links=links.Links(frame, targets),
        in_attributes=frozenset(in_attributes),
        problems=tuple((lines[line], message) for line, message in problems),
        images=images,
    )
    return text, html, parts


@lru_cache(maxsize=256)
def convert(frame: str) -> Parts:
    return _read(frame)[2]


@lru_cache(maxsize=256)
def convert_clause(frame: str, *, as_html: bool) -> str:
    """The skeleton of a clause for HTML or for plain text. A lone paragraph can stand inside a sentence."""
    text, html, _ = _read(frame)
    if not as_html:
        return text
    paragraph = _LONE_PARAGRAPH.fullmatch(html)
    return paragraph[1] if paragraph else html


def _is_inline_image(node: SyntaxTreeNode) -> bool:
    return node.type == "image" and image_addresses.is_fixed(_target(node))


def _keep_numbers(numbered: SyntaxTreeNode) -> None:
    """HTML would count on from the first."""
    first = int(numbered.attrs.get("start", 1))
    if any(int(item.info) != number for number, item in enumerate(numbered.children, first)):
        for item in numbered.children:
            item.attrs["value"] = int(item.info)


def _target(node: SyntaxTreeNode) -> str:
    return str(node.attrs.get("href", node.attrs.get("src", "")))


def _blocks(parent: SyntaxTreeNode, separator: str) -> str:
    return separator.join(_text(child) for child in parent.children)


def _item(item: SyntaxTreeNode) -> str:
    marker = f"{item.info}{item.markup} "
    return marker + textwrap.indent(_blocks(item, "\n"), " " * len(marker)).lstrip(" ")


def _link(node: SyntaxTreeNode) -> str:
    label, target = _blocks(node, ""), _target(node)
    if "title" in node.attrs:
        target += f' "{node.attrs["title"]}"'
    if node.markup == "autolink" or _is_inline_image(node) or label == target.removeprefix("mailto:"):
        return label
    return f"{label} ({target})".lstrip()


def _text(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text":
            return node.content
        case "hr":
            return "----------"
        case "link" | "image":
            return _link(node)
        case "list_item":
            return _item(node)
        case "blockquote":
            return textwrap.indent(_blocks(node, "\n\n"), "> ", lambda _: True)
        case "bullet_list" | "ordered_list" | "table" | "thead" | "tbody":
            return _blocks(node, "\n")
        case "tr":
            return _blocks(node, " | ")
    return _blocks(node, "")
