"""Finds the links in wording, and compares them apart from the language that they ask for."""

import re
from collections.abc import Iterator

from notifications.content.translations.placeholders import LIQUID, Placeholder, placeholders_in

_ATTRIBUTE = re.compile(
    rf"""\s(?:href|src)\s*=\s*(["'])((?:{LIQUID}|(?!\1).)*)\1""", re.IGNORECASE | re.DOTALL
)
_TITLE = re.compile(r"""\s+"[^"]*"$""")


def _links_of(placeholder: Placeholder) -> Iterator[str]:
    if placeholder.kind == "link":
        yield placeholder.code
    elif placeholder.kind == "target":
        yield _TITLE.sub("", placeholder.code[2:-1].strip())
    elif placeholder.kind == "tag":
        yield from (found[2].replace("&amp;", "&") for found in _ATTRIBUTE.finditer(placeholder.code))


def links_in(text: str, part: str) -> list[str]:
    """Without uploaded images, which may show words and so differ by language."""
    found = (link for placeholder in placeholders_in(text, part) for link in _links_of(placeholder))
    return [link for link in found if not link.startswith("image:")]


def without_language(link: str, *locales: str) -> str:
    """Drops these languages where they are a subdomain, a folder, a query's value or the end of a file's name."""
    languages = "|".join(locale.partition("-")[0] for locale in locales)
    tag = rf"(?:{languages})(?:[-_][a-z]{{4}})?(?:[-_](?:[a-z]{{2}}|\d{{3}}))?"
    for pattern in (
        rf"(?<=//)(?:{tag}|www)\.(?=[^/]*\.)",
        rf"(?<!/)/{tag}(?=[/?#]|$)",
        rf"(?<=[?&])\w+={tag}(?:&|(?=#)|$)",
        rf"(?<=\w)[-_.]{tag}(?=\.(?:pdf|html?)(?:[?#]|$))",
        r"\s+|[/?&]+(?=#|$)",
    ):
        link = re.sub(pattern, "", link, flags=re.IGNORECASE)
    return link
