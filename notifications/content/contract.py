"""Checks a notice's data against its template's JSON Schema."""

import math
import re
from collections.abc import Iterator
from typing import Any

import jsonschema_rs

from notifications.core.errors import Refused

MAX_DEPTH = 16
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")


def _no_remote_schemas(uri: str) -> Any:
    raise ValueError("a contract cannot refer to another document")


class Contract:
    def __init__(self, schema: dict[str, Any]) -> None:
        try:
            self._validator = jsonschema_rs.Draft202012Validator(
                schema,
                validate_formats=True,
                retriever=_no_remote_schemas,
                mask="The value",
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            first_line = str(error).partition("\n")[0]
            raise Refused(f"This is not a valid JSON Schema: {first_line}", field="contract") from None

    def check(self, data: dict[str, Any]) -> None:
        for fault in self.faults(data):
            raise fault

    def faults(self, data: dict[str, Any]) -> Iterator[Refused]:
        try:
            _check_plain(data, "data", 1)
        except Refused as refusal:
            yield refusal
            return
        if not self._validator.is_valid(data):
            yield from self._breaches(data)

    def _breaches(self, data: dict[str, Any]) -> Iterator[Refused]:
        for error in self._validator.iter_errors(data):
            path = ".".join(["data", *map(str, error.instance_path)])
            if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
                yield Refused("The template needs this field.", field=f"{path}.{error.kind.property}")
            elif isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AdditionalProperties):
                for name in error.kind.unexpected:
                    yield Refused("The template has no such field.", field=f"{path}.{name}")
            else:
                yield Refused(f"{error.message}.", field=path)


def _check_plain(value: object, path: str, depth: int) -> None:
    if isinstance(value, str):
        if _CONTROL.search(value):
            raise Refused("This holds a control character.", field=path)
    elif isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise Refused(f"Data is nested at most {MAX_DEPTH} deep.", field=path)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_plain(item, f"{path}.{key}", depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise Refused("This number is too large.", field=path)
