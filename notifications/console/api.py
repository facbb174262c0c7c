"""What every API router shares: reading JSON, writing it, and RFC 9457 problems."""

from http import HTTPStatus
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from ninja import Schema
from ninja.parser import Parser
from pydantic_core import from_json

from notifications.foundation.errors import Refused

MAX_PAGE_SIZE = 1000


class FieldError(Schema):
    field: str
    message: str


class Problem(Schema):
    type: str
    title: str
    status: int
    detail: str
    errors: list[FieldError]


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return from_json(request.body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)


def respond(body: object, status: int = 200, content_type: str = "application/json") -> HttpResponse:
    return HttpResponse(orjson.dumps(body, option=orjson.OPT_UTC_Z), status=status, content_type=content_type)


def problem(status: int, *refusals: Refused) -> dict[str, Any]:
    return {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": " ".join(f"{r.field}: {r.message}" if r.field else r.message for r in refusals),
        "errors": [{"field": r.field, "message": r.message} for r in refusals if r.field],
    }


def problem_response(status: int, *refusals: Refused) -> HttpResponse:
    return respond(problem(status, *refusals), status, "application/problem+json")
