"""Whom a test instance may write to."""

import re
from collections.abc import Sequence
from fnmatch import translate
from functools import lru_cache

# The domains and numbers that are reserved for examples, and so reach nobody.
RESERVED = (
    *(f"*@{sub}example.{top}" for top in ("com", "net", "org") for sub in ("", "*.")),
    "*@*.example",
    "*@*.test",
    "+1???55501??",
)


@lru_cache(maxsize=8)
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(translate(pattern) for pattern in patterns) or "(?!)", re.IGNORECASE)


def is_listed(address: str, patterns: Sequence[str]) -> bool:
    return _matcher(tuple(patterns)).match(address) is not None
