"""Finds the addresses such as `image:logo.png`, which name an image that travels inside the email."""

import re

from notifications.content.engine.slots import has_slot

SCHEME = "image:"
_IN_HTML = re.compile(rf"""((?i:\b(?:src|background))\s*=\s*["']?\s*){SCHEME}([^\s"'<>{{}}\[\]]+)""")


def is_fixed(address: str) -> bool:
    """Whether it is such an address, with no data in it."""
    return address.startswith(SCHEME) and not has_slot(address)


def to_fields(html: str) -> tuple[str, tuple[str, ...]]:
    """A format string with each address as an item of its argument `images`, and the names of those images."""
    if SCHEME not in html:
        return html, ()
    names = tuple(dict.fromkeys(name for _, name in _IN_HTML.findall(html)))
    return _IN_HTML.sub(r"\1{images[\2]}", html), names
