"""Translates between a contract's JSON Schema and the editor's field types, and between sample values and text."""

import json
import math
import re
from dataclasses import dataclass
from string import Template
from typing import Any

from notifications.content.checks.problems import sources
from notifications.content.document import Document
from notifications.core.errors import Refused

CUSTOM = "custom"
# A format that only the editor reads: it allows every number.
MONEY = "money"
_AS_MONEY = re.compile(r"""{{-?\s*([\w.-]+)\s*\|\s*money\s*:\s*("\w+"|'\w+'|[\w.-]+)\s*-?}}""")
_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?", re.ASCII)
_ANSWERS = {"yes": True, "true": True, "no": False, "false": False}
_ANNOTATIONS = ("title", "description", "examples", "$comment")


@dataclass(frozen=True)
class Kind:
    label: str
    schema: dict[str, Any]
    hint: str = ""
    # How wording shows such a field, with $name for its name and $currency for the template's currency.
    usage: str = "{{ $name }}"


# The most particular first, since a schema has the first kind whose keywords it shares.
KINDS = {
    "date": Kind("Date", {"type": "string", "format": "date"}, "As in 2027-03-01.", "{{ $name | date }}"),
    "moment": Kind(
        "Date and time",
        {"type": "string", "format": "date-time"},
        "With its offset, as in 2027-03-01T09:00:00+01:00.",
        "{{ $name | date }}, {{ $name | time }}",
    ),
    "link": Kind("Link", {"type": "string", "format": "uri"}, "Starting with https://."),
    "currency": Kind("Currency code", {"type": "string", "pattern": "^[A-Z]{3}$"}, "As in EUR."),
    "text": Kind("Text", {"type": "string"}),
    "either": Kind("Text or number", {"type": ["string", "number"]}),
    "money": Kind(
        "Money", {"type": "number", "format": MONEY}, "As in 1250.50.", "{{ $name | money: $currency }}"
    ),
    "number": Kind("Number", {"type": "number"}, "As in 1250.5.", "{{ $name | number }}"),
    "whole": Kind("Whole number", {"type": "integer"}),
    "answer": Kind("Yes or no", {"type": "boolean"}, "Yes or no.", "{% if $name %}…{% endif %}"),
    "list": Kind(
        "List of texts",
        {"type": "array", "items": {"type": "string"}},
        "One on each line.",
        "{% for item in $name %}\n- {{ item }}{% endfor %}",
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


def usages(document: Document, kinds: dict[str, str]) -> dict[str, str]:
    """How wording shows each of these fields. A number that the wording shows as money stays money."""
    in_use = dict(pair for _, source in sources(document) for pair in _AS_MONEY.findall(source))
    outside_lists = {name: kind for name, kind in kinds.items() if "[]" not in name}
    currencies = (name for name, kind in outside_lists.items() if "currency" in (kind, name))
    used = (currency for name, currency in in_use.items() if name in kinds)
    currency = next(currencies, "") or next(used, '"EUR"')
    return {
        name: Template(KINDS["money" if name in in_use else kind].usage).substitute(
            name=name, currency=in_use.get(name, currency)
        )
        for name, kind in kinds.items()
    }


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
    """The schema as this kind. A change of kind drops its other rules, which were written for the old kind."""
    if schema is not None and kind_of(schema) == kind:
        return schema
    if isinstance(schema, dict) and {kind_of(schema), kind} == {"number", "money"}:
        return {k: v for k, v in schema.items() if k != "format"} | KINDS[kind].schema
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
    if kind in ("money", "number", "whole"):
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
