"""Times as people read them: in the reader's zone, with the zone named."""

import re
from datetime import datetime

from django.utils import dateformat, timezone

_IN_UTC = re.compile(r"\b(\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?) UTC\b")


def written(moment: datetime, pattern: str = "j M Y, H:i") -> str:
    # At the very ends of the calendar, a change of zone would overflow.
    local = timezone.localtime(moment) if 1 < moment.year < 9999 else moment
    zone = local.tzname() or ""
    # A zone with no abbreviation gives its bare offset, as in +04.
    return f"{dateformat.format(local, pattern)} {'UTC' * zone.startswith(('+', '-'))}{zone}"


def exactly(moment: datetime) -> str:
    return written(moment, "j M Y, H:i:s")


def retold(sentence: str) -> str:
    """A sentence that was written in UTC for a file or a command, with its times as the reader has them."""

    def in_own_zone(found: re.Match[str]) -> str:
        try:
            moment = datetime.fromisoformat(f"{found[1]}Z")
        except ValueError:
            return found[0]
        return exactly(moment) if found[2] else written(moment)

    return _IN_UTC.sub(in_own_zone, sentence)


def zone_in_words(name: str) -> str:
    return name.replace("_", " ")
