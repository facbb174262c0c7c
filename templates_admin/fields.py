"""A contract's fields as people see them: a kind for each schema, and examples as plain text."""

import json
import math
import re
from dataclasses import dataclass
from typing import Any

from notifications.foundation.errors import Refused

CUSTOM = "custom"
_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?", re.ASCII)
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}
_ANNOTATIONS = ("title", "description", "examples", "$comment")


@dataclass(frozen=True)
class Kind:
    label: str
    schema: dict[str, Any]
    hint: str = ""
    # How wording shows such a field, with NAME for its name.
    usage: str = "{{ NAME }}"


# The most particular first, since a schema has the first kind whose keywords it shares.
KINDS = {
    "date": Kind("Date", {"type": "string", "format": "date"}, "As in 2027-03-01.", "{{ NAME | date }}"),
    "moment": Kind(
        "Date and time",
        {"type": "string", "format": "date-time"},
        "With its offset, as in 2027-03-01T09:00:00+01:00.",
        "{{ NAME | date }}, {{ NAME | time }}",
    ),
    "link": Kind("Link", {"type": "string", "format": "uri"}, "Starting with https://."),
    "text": Kind("Text", {"type": "string"}),
    "number": Kind("Number or amount", {"type": "number"}, "As in 1250.50.", "{{ NAME | number }}"),
    "whole": Kind("Whole number", {"type": "integer"}),
    "answer": Kind("Yes or no", {"type": "boolean"}, "Yes or no.", "{% if NAME %}…{% endif %}"),
    "list": Kind(
        "List of texts",
        {"type": "array", "items": {"type": "string"}},
        "One on each line.",
        "{% for item in NAME %}\n- {{ item }}{% endfor %}",
    ),
    CUSTOM: Kind("As defined in a file", {}, "Written as JSON."),
}


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def kind_of(schema: object) -> str:
    keywords = schema if isinstance(schema, dict) else {}
    return next(
        name for name, kind in KINDS.items() if all(keywords.get(k) == v for k, v in kind.schema.items())
    )


_RULES = {
    "minLength": "length at least",
    "maxLength": "length at most",
    "minimum": "at least",
    "maximum": "at most",
    "enum": "one of",
}


def further_rules(schema: object) -> str:
    """What the schema says beyond its kind."""
    if not isinstance(schema, dict):
        return json.dumps(schema)
    known = KINDS[kind_of(schema)].schema
    return ", ".join(f"{_RULES.get(k, k)} {as_json(v)}" for k, v in sorted(schema.items()) if k not in known)


def with_kind(schema: object, kind: str) -> object:
    """The schema untouched if it has this kind. Otherwise its rules go, since they were for another."""
    if schema is not None and kind_of(schema) == kind:
        return schema
    notes = {k: v for k, v in schema.items() if k in _ANNOTATIONS} if isinstance(schema, dict) else {}
    return {**KINDS[kind].schema, **notes}


def as_text(sample: dict[str, Any], name: str, kind: str) -> str:
    value = sample.get(name)
    if name not in sample:
        return ""
    if kind != CUSTOM and isinstance(value, str):
        return value
    if kind == "answer" and isinstance(value, bool):
        return "yes" if value else "no"
    if kind == "list" and isinstance(value, list):
        return "\n".join(map(str, value))
    return json.dumps(value, ensure_ascii=False)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def from_text(text: str, kind: str, *, field: str) -> Any:
    if kind in ("number", "whole"):
        if not _NUMBER.fullmatch(text):
            raise Refused("Write a number with a point and no separators, as in 1250.50.", field=field)
        return float(text) if "." in text else int(text)
    if kind == "answer":
        if text.lower() not in _ANSWERS:
            raise Refused("Write yes or no.", field=field)
        return _ANSWERS[text.lower()]
    if kind == CUSTOM:
        try:
            return json.loads(text, parse_constant=_finite, parse_float=_finite)
        except (ValueError, RecursionError):
            raise Refused(
                "This field's example is written as JSON, and this is not valid.", field=field
            ) from None
    return [line.strip() for line in text.splitlines() if line.strip()] if kind == "list" else text


def put(sample: dict[str, Any], name: str, typed: str, kind: str, *, shown: str | None, field: str) -> None:
    """Change the sample only if its example was retyped, so that a value which text cannot show survives."""
    if shown is not None and typed.splitlines() == shown.strip().splitlines():
        return
    if typed:
        sample[name] = from_text(typed.replace("\r\n", "\n"), kind, field=field)
    else:
        sample.pop(name, None)
