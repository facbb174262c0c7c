"""The marks that stand in a skeleton for values, and for the ends of lines that a Liquid tag closed."""

import re
import secrets
from functools import lru_cache

# Letters and digits alone, so that Markdown leaves a slot as it is, also inside a link.
MARK = "slot" + secrets.token_hex(6)
SLOT = re.compile(rf"{MARK}(\d+)x")
AFTER_TAG = "\0"
# Where a layout takes the message.
CONTENT = "content" + secrets.token_hex(6)


def slot(number: int) -> str:
    return f"{MARK}{number}x"


def has_slot(text: str) -> bool:
    return MARK in text


def slots_in(text: str) -> set[int]:
    return set(map(int, SLOT.findall(text)))


def to_format_string(text: str) -> str:
    """The text as a string whose `format` method takes the values."""
    return SLOT.sub(r"{\1}", text.replace(AFTER_TAG, "").replace("{", "{{").replace("}", "}}"))


cached_format_string = lru_cache(maxsize=1024)(to_format_string)
