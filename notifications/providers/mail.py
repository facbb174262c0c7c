"""The parts of an email that every adapter spells the same way."""

import re
from datetime import UTC, datetime
from email.utils import quote
from functools import lru_cache

from notifications.providers.base import Message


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


def quoted_mailbox(mailbox: str) -> str:
    name, address = split_mailbox(mailbox)
    return f'"{quote(name)}" <{address}>' if name else address


def extra_headers(message: Message) -> dict[str, str]:
    if not message.unsubscribe_url:
        return {}
    return {
        "List-Unsubscribe": f"<{message.unsubscribe_url}>",
        "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    }


def seconds_left(expires_at: datetime, least: int, most: int) -> int:
    """The time to an expiry, within the range that a provider takes."""
    return max(least, min(int((expires_at - datetime.now(UTC)).total_seconds()), most))
