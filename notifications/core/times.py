"""Times as people read them: in the reader's zone, with the zone named."""

from collections.abc import Callable
from datetime import UTC, datetime

from django.utils import dateformat, timezone

# For sentences that are told both on a page and in a file.
TimeFormatter = Callable[[datetime], str]


def format_time(moment: datetime, pattern: str = "j M Y, H:i") -> str:
    # At the very ends of the calendar, a change of zone would overflow.
    local = timezone.localtime(moment) if 1 < moment.year < 9999 else moment
    zone = local.tzname() or ""
    # A zone with no abbreviation gives its bare offset, as in +04.
    return f"{dateformat.format(local, pattern)} {'UTC' * zone.startswith(('+', '-'))}{zone}"


def format_exact_time(moment: datetime) -> str:
    return format_time(moment, "j M Y, H:i:s")


def in_utc(moment: datetime, timespec: str = "seconds") -> str:
    """The time in UTC, for a file or a command."""
    return f"{moment.astimezone(UTC).replace(tzinfo=None).isoformat(' ', timespec)} UTC"


def zone_in_words(name: str) -> str:
    return name.replace("_", " ")
