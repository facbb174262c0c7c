"""The OpenAPI document, arranged for reading."""

import json
import shlex
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from noticeledger.api.openapi import ERRORS
from noticeledger.api.root import api
from noticeledger.api_docs.manual import inline

Schema = dict[str, Any]

_LIMITS = {
    "minimum": "at least {:,.0f}",
    "maximum": "at most {:,.0f}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,} items",
}


@dataclass(frozen=True)
class Row:
    name: str
    kind: SafeString
    required: bool
    description: SafeString
    notes: str


@dataclass(frozen=True)
class Shape:
    name: str
    description: SafeString
    rows: list[Row]


@dataclass(frozen=True)
class Call:
    id: str
    group: str
    method: str
    path: str
    summary: str
    description: SafeString
    scope: str
    parameters: list[Row]
    body: Shape | None
    example: str
    # Each is a status, its meaning and its body.
    replies: list[tuple[int, SafeString, SafeString]]
    usual_errors: list[int]


def _name(schema: Schema) -> str:
    return str(schema.get("$ref", "")).rpartition("/")[2]


def _resolved(schema: Schema) -> Schema:
    return api.get_openapi_schema()["components"]["schemas"][_name(schema)] if _name(schema) else schema


def _joined(separator: str, parts: list[SafeString]) -> SafeString:
    return format_html_join(separator, "{}", ([part] for part in parts))


def _choices(schema: Schema) -> list[Schema]:
    inner = schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf")
    return [choice for each in inner for choice in _choices(each)] if inner else [schema]


def _kind(schema: Schema) -> SafeString:
    if (choices := _choices(schema)) != [schema]:
        return _joined(" or ", [_kind(choice) for choice in choices])
    if _name(schema) and "properties" in _resolved(schema):
        return format_html('<a href="#shape-{0}">{0}</a>', _name(schema))
    schema = _resolved(schema)
    if values := [schema["const"]] if "const" in schema else schema.get("enum"):
        return format_html_join(", ", "<code>{}</code>", ([value] for value in values))
    if schema.get("type") == "array":
        return format_html("list of {}", _kind(schema.get("items", {})))
    return format_html("{}", schema.get("format") or schema.get("type") or "any JSON")


def _row(name: str, schema: Schema, required: bool, description: str) -> Row:
    notes = [
        words.format(each[limit])
        for each in _choices(schema)
        for limit, words in _LIMITS.items()
        if limit in each
    ]
    if schema.get("default") not in (None, []):
        notes.append(f"default {json.dumps(schema['default'])}")
    if schema.get("examples"):
        notes.append(f"such as {json.dumps(schema['examples'][0])}")
    return Row(name, _kind(schema), required, inline(description), ", ".join(notes))


def _shape(name: str, schema: Schema) -> Shape:
    rows = [
        _row(field, each, field in schema.get("required", ()), each.get("description", ""))
        for field, each in schema.get("properties", {}).items()
    ]
    return Shape(name, inline(schema.get("description", "")), rows)


def _example_of(schema: Schema) -> Any:
    """Its own example, or one made of its required fields' examples. None if one of them has none."""
    if examples := schema.get("examples") or _resolved(schema).get("examples"):
        return examples[0]
    schema = _resolved(schema)
    if schema.get("type") == "array":
        return [item] if (item := _example_of(schema.get("items", {}))) else None
    if "properties" not in schema:
        return None
    fields = {name: _example_of(schema["properties"][name]) for name in schema.get("required", ())}
    return None if None in fields.values() else fields


def _curl(method: str, path: str, call: Schema) -> str:
    for parameter in (each for each in call["parameters"] if each["in"] == "path"):
        value = _example_of(parameter["schema"]) or f"${parameter['name'].upper()}"
        path = path.replace(f"{{{parameter['name']}}}", str(value))
    verb = "" if method == "GET" else f"-X {method} "
    lines = [f'curl {verb}"$LEDGER_URL{path}"', '-H "Authorization: Bearer $API_KEY"']
    if "requestBody" in call:
        body = _example_of(_json_body(call))
        if body is None:
            return ""
        lines += ['-H "Content-Type: application/json"', f"-d {shlex.quote(json.dumps(body))}"]
    if "application/zip" in call["responses"].get(200, {}).get("content", {}):
        lines.append("-o download.zip")
    return " \\\n  ".join(lines)


def _json_body(call: Schema) -> Schema:
    content = call.get("requestBody", {}).get("content", {})
    return _choices(content.get("application/json", {}).get("schema", {}))[0]


def _reply_kind(reply: Schema) -> SafeString:
    kinds = [
        _kind(each["schema"]) if media.endswith("json") else format_html("<code>{}</code>", media)
        for media, each in reply.get("content", {}).items()
    ]
    return _joined(" or ", kinds)


def _call(method: str, path: str, call: Schema) -> Call:
    replies, body = call["responses"], _json_body(call)
    usual = [status for status, reply in replies.items() if reply["description"] == ERRORS.get(status)]
    return Call(
        id=call["operationId"],
        group=call.get("tags", ["Other"])[0],
        method=method,
        path=path,
        summary=call["summary"],
        description=inline(call.get("description", "")),
        scope=call.get("x-scope", ""),
        parameters=[
            _row(each["name"], each["schema"], each["required"], each.get("description", ""))
            for each in call["parameters"]
        ],
        body=_shape(_name(body), _resolved(body)) if body else None,
        example=_curl(method, path, call),
        replies=[
            (status, inline(reply["description"]), _reply_kind(reply))
            for status, reply in replies.items()
            if status not in usual
        ],
        usual_errors=usual,
    )


@cache
def calls() -> list[Call]:
    """In the order of the routers, with each group together."""
    paths = api.get_openapi_schema()["paths"]
    found = [_call(verb.upper(), path, call) for path, verbs in paths.items() for verb, call in verbs.items()]
    groups = [call.group for call in found]
    return sorted(found, key=lambda call: groups.index(call.group))


@cache
def shapes() -> list[Shape]:
    """The objects that a reply or a field refers to. A request's own fields stand with its call."""
    schemas = api.get_openapi_schema()["components"]["schemas"]
    found = [_shape(name, schema) for name, schema in sorted(schemas.items()) if "properties" in schema]
    kinds = [row.kind for shape in found for row in shape.rows]
    kinds += [row.kind for call in calls() if call.body for row in call.body.rows]
    kinds += [kind for call in calls() for *_, kind in call.replies]
    links = "".join(kinds)
    return [shape for shape in found if f'"#shape-{shape.name}"' in links]
