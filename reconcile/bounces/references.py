"""The attempt references that a mail carries back."""

import re

from reconcile.bounces.mime import Mail

MAX_REFERENCES = 50
_REFERENCE = re.compile(
    rb"""(?ix)
    (?: \+ | < | &lt; | \\u003c | message-id:\s{0,9} ) ([0-9a-f]{32}) @
    | original-envelope-id: \s{0,9} ([0-9a-f]{32}) \b
    """
)


def find_references(mail: Mail) -> tuple[str, ...]:
    """In the order found. Other systems make ids of the same shape, so each is only a candidate."""
    headers = "\n".join(
        f"{name}: {value}" for name, value in mail.headers.items() if name.lower() != "message-id"
    )
    found = dict.fromkeys(
        (match[1] or match[2]).decode().lower()
        for body in (headers.encode(errors="replace"), *mail.bodies)
        for match in _REFERENCE.finditer(body)
    )
    return tuple(found)[:MAX_REFERENCES]
