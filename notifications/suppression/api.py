from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from pydantic import ConfigDict

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.scopes import KeyScope
from notifications.console.api import MAX_PAGE_SIZE, Problem, problem, problem_response, respond
from notifications.console.paging import api_page
from notifications.foundation.errors import Refused
from notifications.foundation.ids import parse_id
from notifications.foundation.terms import Channel, Reason
from notifications.suppression import manual, reading, services
from notifications.suppression.models import Suppression

router = Router(tags=["Suppressions"])
Note = Annotated[str, Field(max_length=manual.MAX_NOTE_LENGTH, description="Why. It goes on the record.")]


class Strict(Schema):
    model_config = ConfigDict(extra="forbid")


class SuppressionOut(Schema):
    id: UUID
    address: str | None
    channel: Channel
    reason: Reason
    scope: Literal["all", "optional"]
    source: Literal["notice", "import", "direct"]
    as_of: datetime | None
    created_at: datetime
    added_by: str
    note: str | None
    rules_version: int
    notice_id: UUID | None
    observation_id: UUID | None
    import_id: UUID | None
    import_row: int | None
    lifted_at: datetime | None
    lifted_by: str | None
    lift_note: str | None


class SuppressionList(Schema):
    items: list[SuppressionOut]
    next: str | None


class SuppressionQuery(Schema):
    state: Literal["active", "lifted", "all"] = "active"
    channel: Channel | None = None
    reason: Reason | None = None
    import_id: UUID | None = None
    limit: int = Field(100, ge=1, le=MAX_PAGE_SIZE)
    cursor: str | None = None


class Search(Strict):
    address: str


class Addition(Strict):
    address: str
    reason: str
    note: Note
    scope: Literal["all", "optional"] | None = None


class Additions(Strict):
    suppressions: list[Addition] = Field(max_length=MAX_PAGE_SIZE)


class AdditionResult(Schema):
    code: int
    suppression: SuppressionOut | None = None
    error: Problem | None = None


class AdditionResults(Schema):
    results: list[AdditionResult]


class Lift(Strict):
    note: Note


class Lifts(Lift):
    ids: list[UUID] = Field([], max_length=MAX_PAGE_SIZE)
    addresses: list[str] = Field([], max_length=MAX_PAGE_SIZE)
    reason: Reason | None = Field(
        None, description="Of the addresses' suppressions, lift only those with this reason."
    )


class Lifted(Schema):
    lifted: list[UUID]
    warning: str


@router.get(
    "/suppressions", response={200: SuppressionList, 422: Problem}, **needs(KeyScope.READ_SUPPRESSIONS)
)
def list_suppressions(request: HttpRequest, query: Query[SuppressionQuery]) -> HttpResponse:
    """Newest first. The reply holds addresses, so the call is put on the audit trail."""
    matching = reading.matching(**query.model_dump(exclude={"limit", "cursor"}))
    rows, cursor = api_page(matching, query.cursor, query.limit)
    return respond({"items": reading.disclose(rows, by=caller(request)), "next": cursor})


@router.post(
    "/suppressions",
    response={200: SuppressionOut, 201: SuppressionOut, 422: Problem},
    **needs(KeyScope.WRITE_SUPPRESSIONS),
)
def add_suppression(request: HttpRequest, body: Addition) -> HttpResponse:
    """201 when it is new, and 200 when the same suppression was already active."""
    [result] = _add(request, [body])
    if "error" in result:
        return respond(result["error"], result["code"], "application/problem+json")
    return respond(result["suppression"], result["code"])


@router.post(
    "/suppressions/batch", response={200: AdditionResults, 422: Problem}, **needs(KeyScope.WRITE_SUPPRESSIONS)
)
def add_suppressions(request: HttpRequest, body: Additions) -> HttpResponse:
    """A result for each, in order. A bad address or reason holds up no other."""
    return respond({"results": _add(request, body.suppressions)})


def _add(request: HttpRequest, items: list[Addition]) -> list[dict[str, Any]]:
    answers = manual.add([manual.Wanted(**item.model_dump()) for item in items], by=caller(request))
    rows = Suppression.objects.filter(id__in=[a.id for a in answers if isinstance(a, manual.Added)])
    shown = {item["id"]: item for item in reading.described(list(rows))}
    return [
        {"code": 422, "error": problem(422, answer)}
        if isinstance(answer, Refused)
        else {"code": 201 if answer.is_new else 200, "suppression": shown[answer.id]}
        for answer in answers
    ]


@router.post(
    "/suppressions/search", response={200: SuppressionList, 422: Problem}, **needs(KeyScope.READ_SUPPRESSIONS)
)
def search_suppressions(request: HttpRequest, body: Search) -> HttpResponse:
    """An address's whole history, newest first. It is a POST so that the address is in no URL."""
    [key] = manual.keys_of([body.address])
    rows = list(reading.matching(state="all", recipient=key).order_by("-id"))
    return respond({"items": reading.disclose(rows, by=caller(request)), "next": None})


@router.post("/suppressions/lift", response={200: Lifted, 422: Problem}, **needs(KeyScope.WRITE_SUPPRESSIONS))
def lift_suppressions(request: HttpRequest, body: Lifts) -> HttpResponse:
    """Lift by id, by address or both. The reply lists those that were active."""
    if not (body.ids or body.addresses):
        raise Refused("Give `ids` or `addresses`.", field="ids")
    ids = body.ids + manual.active_ids(body.addresses, body.reason)
    return _lifted(services.lift_active(ids, note=manual.checked_note(body.note), by=caller(request)))


@router.get(
    "/suppressions/{suppression_id}",
    response={200: SuppressionOut, 404: Problem},
    **needs(KeyScope.READ_SUPPRESSIONS),
)
def get_suppression(request: HttpRequest, suppression_id: str) -> HttpResponse:
    return respond(
        reading.disclose([get_object_or_404(Suppression, pk=parse_id(suppression_id))], by=caller(request))[0]
    )


@router.post(
    "/suppressions/{suppression_id}/lift",
    response={200: Lifted, 404: Problem, 409: Problem, 422: Problem},
    **needs(KeyScope.WRITE_SUPPRESSIONS),
)
def lift_suppression(request: HttpRequest, suppression_id: str, body: Lift) -> HttpResponse:
    item = get_object_or_404(Suppression, pk=parse_id(suppression_id))
    lifted = services.lift_active([item.id], note=manual.checked_note(body.note), by=caller(request))
    return _lifted(lifted) if lifted else problem_response(409, Refused("This has already been lifted."))


def _lifted(ids: list[UUID]) -> HttpResponse:
    return respond({"lifted": ids, "warning": services.PROVIDER_MAY_STILL_BLOCK})
