"""Lists the changes that may make a new revision refuse a request that the old one accepted."""

from collections.abc import Iterator
from typing import Any

from notifications.content.document import Document
from templates_admin.field_types import MONEY, as_json

_HARMLESS = {"title", "description", "examples", "default", "$comment", "$schema", "$id", "deprecated"}
_ALLOW_ANYTHING = (("additionalProperties", True), ("format", MONEY))
_STRICTER_ABOUT_FILES = {
    "refused": "Attachments are no longer accepted.",
    "required": "An attachment is now required.",
}
_ADDRESSES = {"email": "an email address", "sms": "a phone number"}
_LOWER_BOUNDS = {"minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"}
_UPPER_BOUNDS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"}


def breaking_changes(before: Document, after: Document) -> list[str]:
    stricter = _STRICTER_ABOUT_FILES.get(after.caller_attachments)
    lost = [channel for channel in before.channels if channel not in after.channels]
    return [
        *_tightened(before.contract, after.contract, ""),
        *([stricter] if stricter and before.caller_attachments != after.caller_attachments else []),
        *(f"Recipients with only {_ADDRESSES[channel]} can no longer be reached." for channel in lost),
    ]


def _types(named: Any) -> set[str]:
    types = set(map(str, named)) if isinstance(named, list) else {str(named)}
    return types | ({"integer"} if "number" in types else set())


def _tightened(old: Any, new: Any, path: str) -> Iterator[str]:
    """Each way in which data that met the old schema may fail the new. In doubt, a change counts."""
    subject = f"“{path}”" if path else "The data"
    if old == new or new is True or old is False:
        return
    if not isinstance(new, dict):
        yield f"{subject} is no longer allowed."
        return
    old = old if isinstance(old, dict) else {}
    for keyword, value in new.items():
        was = old.get(keyword)
        if keyword == "properties" and isinstance(value, dict):
            for name, schema in (was or {}).items():
                yield from _tightened(schema, value.get(name, True), _join(path, name))
        elif keyword == "required" and isinstance(value, list):
            yield from (
                f"“{_join(path, name)}” is now required." for name in value if name not in (was or ())
            )
        elif keyword == "items":
            yield from _tightened(was, value, f"{path}[]")
        elif not _is_no_stricter(keyword, was, value):
            change = (
                f"was {as_json(was)} and is now {as_json(value)}"
                if keyword in old
                else f"is now {as_json(value)}"
            )
            yield f"{subject}: {keyword} {change}."
    if new.get("additionalProperties", True) is not True:
        gone = [name for name in old.get("properties", {}) if name not in new.get("properties", {})]
        yield from (f"“{_join(path, name)}” is no longer accepted." for name in gone)


def _join(path: str, name: object) -> str:
    return f"{path}.{name}" if path else str(name)


def _is_no_stricter(keyword: str, was: Any, value: Any) -> bool:
    if was == value or keyword in _HARMLESS or (keyword, value) in _ALLOW_ANYTHING:
        return True
    if was is None:
        return False
    if keyword == "type":
        return _types(was) <= _types(value)
    if keyword == "enum":
        return all(choice in value for choice in was)
    return bool(value <= was if keyword in _LOWER_BOUNDS else keyword in _UPPER_BOUNDS and value >= was)
