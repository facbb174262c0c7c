"""Time zones by name, in any letter case."""

from functools import cache
from zoneinfo import available_timezones

from notifications.core.errors import Refused


@cache
def zone_names() -> dict[str, str]:
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def normalise_zone(name: str, *, field: str) -> str:
    if known := zone_names().get(name.strip().lower()):
        return known
    raise Refused("This is not a time zone. Use a name such as Europe/Berlin.", field=field)
