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

from notifications.content.engine import links, markup
from notifications.content.engine.slots import slots_in, to_format_string

_INDENTATION = re.compile(r"(?<=\n)[ \t]+")


@dataclass(frozen=True, slots=True)
class Parts:
    # Format strings that take a skeleton's values.
    text: str
    html: str
    links: links.Links
    in_attributes: frozenset[int]
    problems: tuple[markup.LineProblem, ...]


class _Html(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        start = "" if idx else "\n"
        text = _INDENTATION.sub(
            lambda found: "&nbsp;" * len(found[0].expandtabs(4)), start + escapeHtml(tokens[idx].content)
        )
        return text.removeprefix(start).replace("\n", "<br />\n")


_HTML = _Html()


@lru_cache(maxsize=256)
def convert(frame: str) -> Parts:
    tokens, problems, lines = markup.parse(frame)
    tree = SyntaxTreeNode(tokens)
    targets: list[tuple[int, str]] = []
    in_attributes: set[int] = set()
    for node in tree.walk():
        if node.type == "ordered_list":
            _keep_numbers(node)
        elif node.type in ("link", "image") and node.map:
            targets.append((lines[node.map[0]], _target(node)))
            in_attributes |= slots_in(node.content if node.type == "image" else "")
    return Parts(
        text=to_format_string(_blocks(tree, "\n\n") + "\n"),
        html=to_format_string(_HTML.render(tokens, markup.PARSER.options, {})),
        links=links.Links(frame, targets),
        in_attributes=frozenset(in_attributes),
        problems=tuple((lines[line], message) for line, message in problems),
    )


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
    if node.markup == "autolink" or label == target.removeprefix("mailto:"):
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
