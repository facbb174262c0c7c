"""What the wording editor offers in its buttons and completions: fields, filters, clauses and images."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import regex

from notifications.content.attachments import File
from notifications.content.checks.edge_cases import alternatives
from notifications.content.document import Document, SharedWording
from notifications.content.engine.shared import text_of
from notifications.content.engine.skeleton import ENVIRONMENT
from templates_admin import field_types

MAX_FIELDS = 500
_MAX_DEPTH = 5
_LONGEST_EXCERPT = 120
_PLAIN_NAME = regex.compile(r"[\p{L}_][\w-]*")
_JSON_TYPES = {dict: "object", list: "array", bool: "boolean", int: "integer", float: "number", str: "string"}


class _Node(NamedTuple):
    # As Liquid spells it, with [] for each item of a list: `order.lines[].price`.
    path: str
    schema: dict[str, Any]
    example: Any


def build(
    documents: Sequence[Document],
    library: Mapping[str, SharedWording],
    locale: str,
    *,
    images: Iterable[File] = (),
) -> dict[str, Any]:
    """The context variable `vocabulary` of `wording_editor.html`, with the fields of all these documents."""
    fields = {field["path"]: field for document in documents for field in _fields(document)}
    return {
        "fields": list(fields.values())[:MAX_FIELDS],
        "filters": sorted(ENVIRONMENT.filters),
        "clauses": [
            {"key": key, "excerpt": _clause_excerpt(shared, locale)}
            for key, shared in sorted(library.items())
            if shared.kind == "clause"
        ],
        "images": [image.name for image in images],
    }


def _clause_excerpt(clause: SharedWording, locale: str) -> str:
    return _excerpt(text_of(clause, locale)) or "(not in this language)"


def _excerpt(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _LONGEST_EXCERPT else f"{text[:_LONGEST_EXCERPT]}…"


def _fields(document: Document) -> Iterator[dict[str, Any]]:
    nodes = [node for node in islice(_nodes(document), MAX_FIELDS) if _kind(node) != "object"]
    kinds = {node.path: _kind(node) for node in nodes}
    usages = field_types.usages(document, kinds)
    for path, schema, example in nodes:
        choices = schema.get("enum")
        yield {
            "path": path,
            "kind": kinds[path],
            "usage": usages[path],
            "example": "" if isinstance(example, dict | list | None) else _excerpt(str(example)),
            "choices": [each for each in choices if isinstance(each, str)]
            if isinstance(choices, list)
            else [],
        }


def _kind(node: _Node) -> str:
    json_type = node.schema["type"]
    return {"object": "object", "array": "list"}.get(json_type) or field_types.kind_of(node.schema)


def _nodes(document: Document) -> Iterator[_Node]:
    """The shallowest first, since a schema that refers to itself has no end."""

    def node(path: str, schema: Any, example: Any) -> _Node:
        return _Node(path, _resolved(schema, document.contract, example), example)

    sample = {name: value for data in reversed(document.samples.values()) for name, value in data.items()}
    queue = [
        node(name, schema, sample.get(name)) for name, schema in document.fields.items() if _is_plain(name)
    ]
    for path, schema, example in queue:
        yield _Node(path, schema, example)
        if path.count(".") + path.count("[]") >= _MAX_DEPTH:
            continue
        if schema["type"] == "array":
            first = example[0] if example and isinstance(example, list) else None
            queue.append(node(f"{path}[]", schema.get("items"), first))
        elif schema["type"] == "object":
            declared, given = (
                each if isinstance(each, dict) else {} for each in (schema.get("properties"), example)
            )
            names = filter(_is_plain, declared or given)
            queue.extend(node(f"{path}.{name}", declared.get(name), given.get(name)) for name in names)


def _is_plain(name: str) -> bool:
    return bool(_PLAIN_NAME.fullmatch(name))


def _resolved(schema: Any, contract: dict[str, Any], example: Any) -> dict[str, Any]:
    """The schema's keywords through its references, with one type. Where it names none, the example's is taken."""
    keywords: dict[str, Any] = {}
    types = []
    for form in alternatives(schema, contract):
        keywords = form | keywords
        named = form.get("type", "object" if "properties" in form else "array" if "items" in form else [])
        types += named if isinstance(named, list) else [named]
    usable = (each for each in types if each in _JSON_TYPES.values())
    return keywords | {"type": next(usable, _JSON_TYPES.get(type(example), "string"))}
