"""Finds the links in the source of a piece of wording, leaving any Liquid inside them as it is."""

import html
import re
from collections.abc import Iterator
from html.entities import html5

from markdown_it.common.utils import unescapeAll

_LIQUID = r"{{[^{}\n]{0,200}}}|{%[^{}\n]{0,200}%}"
_WRITTEN_OUT = rf"""(?P<text>(?:https?://|mailto:|tel:|www\.)(?:{_LIQUID}|\([^\s()]*\)|[^\s<>"'()\]])+)"""
_IN_TEXT = re.compile(_WRITTEN_OUT, re.IGNORECASE)
_IN_MARKDOWN = re.compile(
    rf"\]\(\s*(?P<target><[^<>\n]*>|(?>{_LIQUID}|\([^\s()]*\)|[^\s()])+)|{_WRITTEN_OUT}", re.IGNORECASE
)
_IN_HTML = re.compile(
    r"\b(?:href|src|background|action|poster)\s*=\s*"
    rf"""(?P<target>"(?>{_LIQUID}|[^"])*"|'(?>{_LIQUID}|[^'])*'|[^\s>]+)|{_WRITTEN_OUT}""",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:#\w+;?|(?P<name>[a-zA-Z0-9]++;?))")


def _attribute_value(text: str) -> str:
    """As browsers read it. `html.unescape` would turn `&region=` into `®ion=`, which they do only in text."""

    def decoded(found: re.Match[str]) -> str:
        name = found["name"]
        is_text = name and (name not in html5 or (name[-1] != ";" and text.startswith("=", found.end())))
        return found[0] if is_text else html.unescape(found[0])

    return _ENTITY.sub(decoded, text)


def links_in(part: str, source: str) -> Iterator[str]:
    is_html, is_markdown = part.endswith(("html", "layout")), part.endswith("email.body")
    for found in (_IN_HTML if is_html else _IN_MARKDOWN if is_markdown else _IN_TEXT).finditer(source):
        link = found["text"].rstrip(".,;:!?*") if found["text"] else found["target"]
        if link[0] in "\"'<":
            link = link[1:-1].strip()
        if link:
            yield _attribute_value(link) if is_html else unescapeAll(link) if is_markdown else link
