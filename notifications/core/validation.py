"""Turns pydantic's findings into a refusal that names the field and never repeats its value."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from notifications.core.errors import Refused

_TIME = "Write a time as in 2027-03-01T09:00:00+01:00, and in a URL write + as %2B."
_PLAINER = {
    "missing": "This field is required.",
    "extra_forbidden": "There is no such field.",
    "model_type": "This must be an object.",
    "dict_type": "This must be an object.",
    "list_type": "This must be a list.",
    "string_type": "This must be a string, in quotes.",
    "uuid_parsing": "This is not an id, which looks like 01a2d58f-5bc3-7868-8000-0054c248f73d.",
    "datetime_from_date_parsing": _TIME,
    "datetime_parsing": _TIME,
    "timezone_aware": "A time needs its offset, as in 2027-03-01T09:00:00+01:00.",
}


def plain_message(item: Mapping[str, Any]) -> str:
    if item["type"] == "too_long":
        return f"This takes at most {item['ctx']['max_length']:,} items."
    return _PLAINER.get(item["type"]) or f"{item['msg'].removeprefix('Value error, ').rstrip('.')}."


def refusals(error: ValidationError) -> list[Refused]:
    return [
        Refused(
            plain_message(item),
            field=".".join(str(part) for part in item["loc"] if part != "[key]"),
        )
        for item in error.errors(include_url=False, include_input=False)
    ]
