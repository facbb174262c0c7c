"""The parts of an email that every adapter spells the same way."""

import base64
import re
from collections.abc import Iterable
from datetime import datetime
from email.charset import Charset
from email.utils import formataddr, quote
from functools import lru_cache
from itertools import repeat

import idna

from notifications.core import wall_clock
from notifications.providers import outcomes
from notifications.providers.base import Attachment, InlineImage, Message, Report

TOO_LARGE = "message-too-large"
ADDS_FOOTER = "adds-footer"
BOUNCE_WITHOUT_CAUSE = "no-cause"
# RFC 2047 allows 76 characters in a line that holds an encoded word. This leaves room for a header's name.
_LONGEST_WORD = 66
# Base64, in lines of 76 characters.
_GROWTH = 4 / 3 * 78 / 76
_HEADER_BYTES = 2000


@lru_cache(maxsize=256)
def split_mailbox(mailbox: str) -> tuple[str, str]:
    """Name and address. Unlike `parseaddr`, it reads an unquoted comma as part of the name."""
    name, bracket, address = mailbox.strip().rpartition("<")
    if not bracket:
        return "", address
    name = name.strip()
    if len(name) > 1 and name[0] == name[-1] == '"':
        name = re.sub(r"\\(.)", r"\1", name[1:-1])
    return name, address.rstrip(">").strip()


@lru_cache(maxsize=256)
def quoted_mailbox(mailbox: str) -> str:
    name, address = split_mailbox(mailbox)
    return f'"{quote(name)}" <{address}>' if name else address


def ascii_address(address: str) -> str:
    """With the domain in Punycode. Raises UnicodeError for a local part that is not ASCII."""
    if address.isascii():
        return address
    local, _, domain = address.rpartition("@")
    return (local.encode("ascii") + b"@" + idna.encode(domain, uts46=True)).decode()


def is_plain(text: str) -> bool:
    """Whether a header can hold it as it is. What looks like an encoded word must arrive as it was written."""
    return text.isascii() and text.isprintable() and "=?" not in text


def _encoded(text: str) -> list[str]:
    return list(map(str, Charset("utf-8").header_encode_lines(text, repeat(_LONGEST_WORD))))


def encoded_words(text: str, gap: str = " ") -> str:
    """The text as RFC 2047 words, which readers join again without the gaps."""
    return gap.join(_encoded(text))


def _encoded_name(name: str, gap: str) -> str:
    """Divided at its own spaces where it can be, since some readers show the gaps in a name."""
    pieces = [""]
    for word in re.split(r"(?<= )", name):
        if pieces[-1] and len(_encoded(pieces[-1] + word)) > 1:
            pieces.append("")
        pieces[-1] += word
    return gap.join(encoded_words(piece, gap) for piece in pieces if piece)


@lru_cache(maxsize=256)
def ascii_mailbox(mailbox: str, gap: str = " ") -> str:
    name, address = split_mailbox(mailbox)
    address = ascii_address(address)
    return formataddr((name, address)) if is_plain(name) else f"{_encoded_name(name, gap)}{gap}<{address}>"


def unwritable() -> Report:
    """A mail that this transport cannot express. That is no fault of the address."""
    return outcomes.SENDER_FAULT.report(status="not-sent", code="unwritable-header")


def encoded_size(bodies: Iterable[str], file_sizes: Iterable[int]) -> int:
    """About the size of the mail as MIME, which is what providers limit."""
    sizes = [*(len(body.encode()) for body in bodies), *file_sizes]
    return round(sum(sizes) * _GROWTH) + _HEADER_BYTES * len(sizes)


def size_of(message: Message) -> int:
    files: list[Attachment | InlineImage] = [*message.attachments, *message.images]
    return encoded_size((message.text, message.html), (len(file.content) for file in files))


def exceeds(message: Message, limit: float) -> bool:
    return bool(message.attachments) and size_of(message) > limit


def too_large() -> Report:
    """It is not even offered: a server may hang up on such a request, and that would be an unknown."""
    return outcomes.SENDER_FAULT.report(status="not-sent", code=TOO_LARGE)


def as_base64(file: Attachment) -> str:
    return base64.b64encode(file.content).decode()


def extra_headers(message: Message) -> dict[str, str]:
    if not message.unsubscribe_url:
        return {}
    return {
        "List-Unsubscribe": f"<{message.unsubscribe_url}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }


def seconds_left(expires_at: datetime, least: int, most: int) -> int:
    """The time to an expiry, within the range that a provider takes."""
    return max(least, min(int((expires_at - wall_clock.now()).total_seconds()), most))
