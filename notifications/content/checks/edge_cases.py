"""Generates edge cases from a sample: data that the contract allows, and that samples tend to leave out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

# Breaks a link unless it is encoded, and is the same after `upcase` or `downcase`.
TEXT = "7&8#9"
_MAX_DEPTH = 5
_MAX_TEXT_LENGTH = 2000
_BY_FORMAT = {
    "date": "2026-12-31",
    "date-time": "2026-12-31T23:30:00Z",
    "uri": "https://example.com/a?b=1&c=2",
    "email": "a+b@example.com",
}
_BY_TYPE: dict[str, list[Any]] = {
    "integer": [1299, 0, 1, -1],
    "number": [1250.5, 0, 1, -1],
    "boolean": [True, False],
    "null": [None],
}
_TYPE_OF = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}


def alternatives(schema: Any, contract: dict[str, Any], depth: int = 0) -> Iterator[dict[str, Any]]:
    """The schema once for each of its alternatives, with references followed."""
    if not isinstance(schema, dict) or depth > _MAX_DEPTH:
        return
    others = [each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, ())]
    if str(schema.get("$ref")).startswith("#/"):
        target: Any = contract
        for step in schema["$ref"].split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        others.append(target)
    yield schema
    for other in others:
        yield from alternatives(other, contract, depth + 1)


class EdgeCases:
    """`compared` holds, by a field's name, the values that the wording compares it with."""

    def __init__(self, contract: dict[str, Any], compared: Mapping[str, Sequence[Any]]) -> None:
        self._contract = contract
        self._compared = compared

    def of(self, data: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
        """The data with one change at a time, each with that change in words. Some may break the contract."""
        return self._changed_fields(data, self._contract, "", 0)

    def _alternatives(self, schema: Any, depth: int) -> Iterator[dict[str, Any]]:
        return alternatives(schema, self._contract, depth)

    def _changed_fields(
        self, data: dict[str, Any], schema: Any, path: str, depth: int
    ) -> Iterator[tuple[str, dict[str, Any]]]:
        declared = {
            k: v for form in self._alternatives(schema, depth) for k, v in form.get("properties", {}).items()
        }
        # There may be too many to try them all, so those that decide a branch come first.
        for name in sorted({**declared, **data}, key=lambda name: name not in self._compared):
            where = f"{path}.{name}".removeprefix(".")
            for change, value in self._changed(data.get(name), declared.get(name, {}), where, depth + 1):
                yield change, {**data, name: value}
            if name in data:
                yield f"“{where}” is left out", {k: v for k, v in data.items() if k != name}

    def _changed(self, value: Any, schema: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
        if depth > _MAX_DEPTH:
            return
        compared = self._compared.get(path.rpartition(".")[2], ())
        others = [*compared, *self._values(schema, value, depth)]
        for other in others:
            if other != value or type(other) is not type(value):
                yield f"“{path}” {_in_words(other)}", other
        # If the sample has no list or object here, vary the inside of a generated one.
        value = value or next((other for other in others if other and isinstance(other, dict | list)), None)
        if isinstance(value, dict):
            yield from self._changed_fields(value, schema, path, depth)
        elif isinstance(value, list) and value:
            items: Any = next(
                (form["items"] for form in self._alternatives(schema, depth) if "items" in form), {}
            )
            for change, item in self._changed(value[0], items, path, depth + 1):
                yield change, [item, *value[1:]]

    def _values(self, schema: Any, present: Any, depth: int) -> Iterator[Any]:
        forms = list(self._alternatives(schema, depth))
        for form in forms:
            if "enum" in form or "const" in form:
                yield from form.get("enum", [form.get("const")])
                continue
            # A field without a type is taken to be of its sample's.
            kinds = form.get("type", _TYPE_OF.get(type(present), "string") if len(forms) == 1 else [])
            for kind in [kinds] if isinstance(kinds, str) else kinds:
                yield from self._of_type(kind, form, present, depth)

    def _of_type(self, kind: str, schema: dict[str, Any], present: Any, depth: int) -> Iterator[Any]:
        if kind == "string" and schema.get("format") in _BY_FORMAT:
            yield _BY_FORMAT[schema["format"]]
        elif kind == "string":
            yield from (TEXT, "")
            if "maxLength" in schema:
                yield "w" * min(int(schema["maxLength"]), _MAX_TEXT_LENGTH)
        elif kind == "array":
            items = present if isinstance(present, list) else []
            first = items[:1] or [next(self._values(schema.get("items", {}), None, depth + 1), TEXT)]
            yield from (first * 2, first, [])
        elif kind == "object" and not isinstance(present, dict):
            fields = schema.get("properties", {}).items()
            yield {name: next(self._values(each, None, depth + 1), TEXT) for name, each in fields}
        else:
            yield from _BY_TYPE.get(kind, ())
            yield from (schema[bound] for bound in ("minimum", "maximum") if bound in schema)


def _in_words(value: Any) -> str:
    if isinstance(value, list):
        return f"has {len(value)} item{'' if len(value) == 1 else 's'}"
    if isinstance(value, dict):
        return "is given"
    if isinstance(value, str):
        return (
            "is empty"
            if not value
            else f"is “{value}”"
            if len(value) <= 40
            else f"has {len(value):,} characters"
        )
    return f"is {'null' if value is None else str(value).lower()}"
