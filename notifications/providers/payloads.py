"""Reads values out of providers' JSON. A missing, null or mistyped value reads as empty and never raises."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import orjson

from notifications.core import wall_clock

MAX_WAIT_SECONDS = 3600

# base64url ids may start with "_" or "-". One that starts with a dot could climb a URL's path.
_IDENTIFIER = re.compile(r"(?!\.)[A-Za-z0-9_.@=+-]{1,200}")
_EPOCH = re.compile(r"[0-9]{10,19}(\.[0-9]{1,9})?")
_REFERENCE = re.compile(r"[0-9a-f]{32}")
_PLAUSIBLE_YEARS = range(2000, 2200)

Step = str | int


def parse(body: bytes | str) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        return None


def dump(data: Any) -> bytes:
    """One record of a reply, as raw evidence."""
    try:
        return orjson.dumps(data)
    except orjson.JSONEncodeError:  # orjson reads deeper nesting than it writes
        return b""


def dig(data: Any, *path: Step) -> Any:
    for step in path:
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and isinstance(step, int) and step < len(data):
            data = data[step]
        else:
            return None
    return data


def text(data: Any, *path: Step) -> str:
    """A string, or an integer's digits: providers give codes as either."""
    value = dig(data, *path)
    if isinstance(value, str):
        return value
    return str(value) if type(value) is int else ""


def rows(data: Any, *path: Step) -> list[Any]:
    value = dig(data, *path)
    return value if isinstance(value, list) else []


def identifier(data: Any, *path: Step) -> str:
    """A provider's id, if it is fit to store and to put in a URL."""
    value = text(data, *path)
    return value if _IDENTIFIER.fullmatch(value) else ""


def reference(data: Any, *path: Step) -> str:
    """One of our attempt references. Other mail on the same account may carry anything."""
    value = text(data, *path)
    return value if _REFERENCE.fullmatch(value) else ""


def tagged_reference(tags: list[Any], name_key: str, value_key: str) -> str:
    """Our reference, from a list of names and values."""
    return next((reference(tag, value_key) for tag in tags if text(tag, name_key) == "reference"), "")


def stamp(when: datetime) -> str:
    """A time as filters take it."""
    return f"{when.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def _in_seconds(epoch: float) -> float:
    """Seconds, milliseconds, microseconds or nanoseconds: only one of them gives a plausible year."""
    return next((epoch / unit for unit in (1, 1e3, 1e6, 1e9) if epoch / unit < 1e11), epoch)


def seconds_to_wait(value: str) -> float | None:
    """A wait that is given as a delay in seconds, or as the time at which it ends."""
    if when := moment(value.strip()):
        return min(max((when - wall_clock.now()).total_seconds(), 0), MAX_WAIT_SECONDS)
    try:
        seconds = float(value)
    except ValueError:
        return None
    return min(seconds, MAX_WAIT_SECONDS) if seconds >= 0 else None


def moment(data: Any, *path: Step) -> datetime | None:
    """A time given since the epoch, in ISO 8601 or in RFC 2822. One without an offset is UTC."""
    value = dig(data, *path)
    try:
        if type(value) in (int, float) or (isinstance(value, str) and _EPOCH.fullmatch(value)):
            found = datetime.fromtimestamp(_in_seconds(float(value)), UTC)
        elif isinstance(value, str):
            found = datetime.fromisoformat(value) if value[:4].isdigit() else parsedate_to_datetime(value)
        else:
            return None
    except (ValueError, OverflowError, OSError, IndexError):
        return None
    if found.year not in _PLAUSIBLE_YEARS:
        return None
    return found.astimezone(UTC) if found.tzinfo else found.replace(tzinfo=UTC)
