"""The OpenAPI document: what the routers declare, and what holds for every call."""

from functools import cache
from typing import Any

from ninja import NinjaAPI
from ninja.openapi.schema import OpenAPISchema
from ninja.operation import Operation

from notifications.accounts.api_keys import ANY_SCOPE

_PROBLEM = {"schema": {"$ref": "#/components/schemas/Problem"}}
ERRORS = {
    400: "The body is not JSON in UTF-8.",
    401: "The key is missing, unknown, revoked or expired.",
    403: "The key lacks this call's scope.",
    404: "There is nothing with this id or name.",
    409: "It conflicts with what is already stored. Nothing was changed.",
    413: "The request is too large.",
    422: "A field or a filter is at fault, and `errors` names it. Nothing was changed.",
    500: "The request failed, and may or may not have taken effect. Repeat it.",
    503: "The database is out of reach or the server is busy. The request may have taken effect. Repeat it.",
}
# These mean the same wherever they stand.
_PAGING = {
    "items": "This page of the list.",
    "next": "Pass it as `cursor` for the next page. Null at the end.",
    "cursor": "The `next` of the reply before.",
    "limit": "The most items in one reply.",
}


class DocumentedApi(NinjaAPI):
    def get_openapi_operation_id(self, operation: Operation) -> str:
        # A generated client names its methods after these.
        return operation.view_func.__name__

    def get_openapi_schema(self, **_: Any) -> OpenAPISchema:
        return _document(self)


@cache
def _document(api: NinjaAPI) -> OpenAPISchema:
    document = NinjaAPI.get_openapi_schema(api)
    for methods in document["paths"].values():
        for call in methods.values():
            _complete(call)
    components = document["components"]
    _name_shapes(document["paths"], components["schemas"])
    for shape in components["schemas"].values():
        for name in _PAGING.keys() & shape.get("properties", {}):
            shape["properties"][name].setdefault("description", _PAGING[name])
    for scheme in components["securitySchemes"].values():
        scheme["description"] = (
            "An API key from the console. Each call names the scope that it needs in `x-scope`."
        )
    return document


def _name_shapes(paths: dict[str, Any], shapes: dict[str, Any]) -> None:
    """Leave one named shape for each object that the calls use, since a generator makes a class of each.

    pydantic writes out in place those that we validate ourselves, and django-ninja lists every query as a shape.
    """
    used: dict[str, Any] = {}

    def visit(node: Any, *, is_named: bool = False) -> None:
        if isinstance(node, dict) and not is_named and "properties" in node and "title" in node:
            name = node["title"]
            shapes.setdefault(name, dict(node))
            node.clear()
            node["$ref"] = f"#/components/schemas/{name}"
        if (
            isinstance(node, dict)
            and "$ref" in node
            and (name := node["$ref"].rpartition("/")[2]) not in used
        ):
            used[name] = shapes[name]
            visit(used[name], is_named=True)
        for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
            visit(child)

    visit(paths)
    shapes.clear()
    shapes.update(sorted(used.items()))


def _complete(call: dict[str, Any]) -> None:
    if call["summary"].istitle():
        call["summary"] = call["summary"].capitalize()
    for parameter in call["parameters"]:
        if parameter["name"] in _PAGING:
            parameter.setdefault("description", _PAGING[parameter["name"]])
        _without_null(parameter["schema"])
    responses = call["responses"]
    for status in _errors_of(call) | {int(status) for status in responses if int(status) >= 400}:
        reply = responses.setdefault(status, {})
        reply["content"] = {
            "application/problem+json": next(iter(reply.get("content", {}).values()), _PROBLEM)
        }
        # django-ninja's own description is only the name of the status.
        if status in ERRORS and not reply.get("description", "").endswith("."):
            reply["description"] = ERRORS[status]
    call["responses"] = dict(sorted(responses.items(), key=lambda reply: int(reply[0])))


def _errors_of(call: dict[str, Any]) -> set[int]:
    places = {parameter["in"] for parameter in call["parameters"]}
    errors = {401, 500, 503}
    if call.get("x-scope") != ANY_SCOPE:
        errors.add(403)
    if "path" in places:
        errors.add(404)
    if "query" in places:
        errors.add(422)
    if "requestBody" in call:
        errors |= {400, 413, 422}
    return errors


def _without_null(schema: dict[str, Any]) -> None:
    """A URL cannot say null. A filter is left out instead."""
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        del schema["anyOf"]
        schema.update(choices[0])
