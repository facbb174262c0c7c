"""What every API router shares: reading JSON, writing it, and RFC 9457 problems."""

from collections.abc import Iterable
from http import HTTPStatus
from typing import Annotated, Any

import orjson
from django.http import HttpRequest, HttpResponse
from ninja import Path, Schema
from ninja.parser import Parser
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from pydantic_core import from_json

from notifications.core.errors import MOST_FAULTS, Refused

MAX_PAGE_SIZE = 1000
# Once parsed, an object of three bytes takes over sixty, so a request's size alone does not bound its memory.
MAX_BRACKETS, MAX_COMMAS = 500_000, 2_000_000
_LIMIT = "The most items in one reply."

# An id in a path. One that cannot be read is not found, like any other that is not there.
PathId = Annotated[str, Path(description="Its id.", format="uuid")]


def _only_numbers(value: object) -> object:
    if isinstance(value, bool | str):
        raise ValueError("This must be a whole number")
    return value


# For a number in a JSON body, where 5.0 is whole and neither `true` nor "5" is a number.
ONLY_NUMBERS = BeforeValidator(_only_numbers)
BodyLimit = Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE, description=_LIMIT), ONLY_NUMBERS]


class Strict(BaseModel):
    """A request's body. A misspelt field is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid")


class Paged(BaseModel):
    limit: int = Field(100, ge=1, le=MAX_PAGE_SIZE, description=_LIMIT)
    cursor: str | None = Field(None, description="The `next` of the reply before.")


class FieldError(Schema):
    field: str = Field(description="Its path in the request.", examples=["data.amount"])
    message: str = Field(description="What is wrong with it.")


class Problem(Schema):
    """An error, as in RFC 9457."""

    type: str = Field(description="Always `about:blank`.")
    title: str = Field(description="The name of the HTTP status.")
    status: int = Field(description="The HTTP status.")
    detail: str = Field(description="The cause, for a person to read.")
    errors: list[FieldError] = Field(description="The fields at fault, if any are.")


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        body = request.body
        if len(body) > MAX_BRACKETS and (
            body.count(b"{") + body.count(b"[") > MAX_BRACKETS or body.count(b",") > MAX_COMMAS
        ):
            raise Refused(
                f"A request holds at most {MAX_BRACKETS:,} objects and lists, and {MAX_COMMAS:,} values. Split it."
            )
        return from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)


def refuse_unknown_filters(request: HttpRequest, query: BaseModel) -> None:
    """Refuse query parameters that the call would ignore, since the caller would take the list as filtered."""
    known = type(query).model_fields
    if unknown := [name for name in request.GET if name not in known]:
        raise Refused(f"There is no such filter. This call takes {', '.join(known)}.", field=unknown[0])
    for name, values in request.GET.lists():
        if len(set(values)) > 1 and not isinstance(getattr(query, name), list):
            raise Refused("This filter takes one value. Make a call for each.", field=name)


def respond(body: object, status: int = 200, content_type: str = "application/json") -> HttpResponse:
    return HttpResponse(orjson.dumps(body, option=orjson.OPT_UTC_Z), status=status, content_type=content_type)


def problem(status: int, *refusals: Refused, also: Iterable[Refused] = ()) -> dict[str, Any]:
    """`also` adds to `errors` the fields that are not yet named there, and leaves `detail` short."""
    errors = [{"field": r.field, "message": r.message} for r in refusals if r.field]
    named = {"", *(r.field for r in refusals)}
    for fault in also:
        if len(errors) < MOST_FAULTS and fault.field not in named:
            named.add(fault.field)
            errors.append({"field": fault.field, "message": fault.message})
    return {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": " ".join(f"{r.field}: {r.message}" if r.field else r.message for r in refusals),
        "errors": errors,
    }


def problem_response(status: int, *refusals: Refused, also: Iterable[Refused] = ()) -> HttpResponse:
    return respond(problem(status, *refusals, also=also), status, "application/problem+json")
