"""Turns a Markdown skeleton into an email's text and HTML parts."""

import textwrap
from dataclasses import dataclass
from functools import lru_cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from notifications.content.engine.skeleton import has_slot, to_format_string

_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")


@dataclass(frozen=True, slots=True)
class Parts:
    """Format strings that take a skeleton's values."""

    text: str
    html: str
    # The link targets that data has a part in.
    links: tuple[str, ...]


@lru_cache(maxsize=256)
def convert(skeleton: str) -> Parts:
    tokens = _MARKDOWN.parse(skeleton)
    # At its limit, the parser would leave the rest out.
    if any(token.level >= _MARKDOWN.options["maxNesting"] - 1 for token in tokens):
        raise RecursionError
    tree = SyntaxTreeNode(tokens)
    targets = (_target(node) for node in tree.walk() if node.type in ("link", "image"))
    return Parts(
        text=to_format_string(_blocks(tree, "\n\n") + "\n"),
        html=to_format_string(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})),
        links=tuple(to_format_string(target) for target in targets if has_slot(target)),
    )


def _target(node: SyntaxTreeNode) -> str:
    return str(node.attrs.get("href", node.attrs.get("src", "")))


def _blocks(parent: SyntaxTreeNode, separator: str) -> str:
    return separator.join(_text(child) for child in parent.children)


def _list(node: SyntaxTreeNode) -> str:
    lines = []
    for number, item in enumerate(node.children, start=int(node.attrs.get("start", 1))):
        marker = f"{number}. " if node.type == "ordered_list" else "- "
        lines.append(marker + textwrap.indent(_blocks(item, "\n"), " " * len(marker)).lstrip(" "))
    return "\n".join(lines)


def _text(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "fence" | "code_block":
            return node.content.rstrip("\n")
        case "softbreak" | "hardbreak":
            return "\n"
        case "hr":
            return "----------"
        case "link" | "image":
            label, target = _blocks(node, ""), _target(node)
            return label if label == target.removeprefix("mailto:") else f"{label} ({target})".lstrip()
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "blockquote":
            return textwrap.indent(_blocks(node, "\n\n"), "> ", lambda _: True)
        case "table" | "thead" | "tbody":
            return _blocks(node, "\n")
        case "tr":
            return _blocks(node, " | ")
    return _blocks(node, "")
