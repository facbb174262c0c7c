"""Puts a layout around an email's text and HTML parts."""

import re
from dataclasses import dataclass

from notifications.content.engine.slots import CONTENT

_START_OF_BODY = re.compile(r"""<body\b(?:[^>"']|"[^"]*"|'[^']*')*>""", re.IGNORECASE)
END_OF_BODY = re.compile(r"</body\s*>", re.IGNORECASE)


@dataclass(slots=True)
class Filled:
    """A message or a layout with its data in it. A layout has the mark `CONTENT` in both parts."""

    text: str
    html: str
    # The names of the images that the HTML shows.
    images: tuple[str, ...] = ()


def around(message: Filled, layout: Filled) -> Filled:
    text = message.text
    if layout.text != CONTENT:
        before, _, after = layout.text.partition(CONTENT)
        text = (
            "\n\n".join(filter(None, (before.strip("\n"), text.removesuffix("\n"), after.strip("\n")))) + "\n"
        )
    return Filled(text, layout.html.replace(CONTENT, message.html), layout.images + message.images)


def right_to_left(html: str, locale: str) -> str:
    """Inside <body>, since mail programs drop the attributes of that and of <html>."""
    start = found.end() if (found := _START_OF_BODY.search(html)) else 0
    end = found.start() if (found := END_OF_BODY.search(html, start)) else len(html)
    return f'{html[:start]}<div dir="rtl" lang="{locale}">{html[start:end]}</div>{html[end:]}'
