from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from ninja import Body, Query, Router
from ninja.decorators import decorate_view
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, model_validator

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.models import Instance
from notifications.accounts.scopes import KeyScope
from notifications.console.api import MAX_PAGE_SIZE, Problem, problem, respond
from notifications.console.paging import api_page
from notifications.foundation.ids import first_id_at, parse_id
from notifications.foundation.terms import Status
from notifications.ledger import actions, finding, intake, models
from notifications.ledger.api_shapes import (
    BatchResults,
    Cancellation,
    NoticeList,
    NoticeOut,
    describe,
    describe_stored,
)
from notifications.ledger.book import read_notices
from notifications.ledger.intake import Accepted, KeyReused
from notifications.ledger.requests import FreeText, NoticeRequest, Time, idempotency_hash, reference_hash
from notifications.ledger.tallies import store as tallies
from notifications.recipients.addresses import normalise_any, recipient_key

MAX_BATCH = 1000

router = Router(tags=["Notices"])


class Batch(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # Each is checked by itself, and only if its key is new.
    notices: list[SkipValidation[NoticeRequest]] = Field(max_length=MAX_BATCH)


class NoticeQuery(BaseModel):
    status: Status | None = None
    template: str | None = Field(None, pattern=r"^[\w-]{1,64}$")
    created_after: Time | None = None
    created_before: Time | None = None
    limit: int = Field(100, ge=1, le=MAX_PAGE_SIZE)
    cursor: str | None = None


class NoticeSearch(NoticeQuery):
    model_config = ConfigDict(extra="forbid")

    address: str | None = Field(None, description="An email address or a phone number.")
    idempotency_key: FreeText | None = None
    recipient_id: FreeText | None = None
    reference: FreeText | None = None

    @model_validator(mode="after")
    def _names_something(self) -> "NoticeSearch":
        if not (self.address or self.idempotency_key or self.recipient_id or self.reference):
            raise ValueError("Give address, idempotency_key, recipient_id or reference")
        return self


def _accept(request: HttpRequest, items: Sequence[object]) -> list[dict[str, Any]]:
    results = intake.accept(items, by=caller(request))
    repeats = [result.notice for result in results if isinstance(result, Accepted) and not result.prepared]
    described = iter(describe_stored(repeats))
    replies: list[dict[str, Any]] = []
    for result in results:
        if not isinstance(result, Accepted):
            code = 409 if isinstance(result, KeyReused) else 422
            replies.append({"code": code, "error": problem(code, result)})
        elif result.prepared:
            replies.append({"code": 201, "notice": describe(result.notice, result.prepared.label)})
        else:
            replies.append({"code": 200, "notice": next(described)})
    return replies


def _counting_refusals(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def counted(request: HttpRequest) -> HttpResponse:
        response = view(request)
        # Not a 401: a caller without a key must not be able to write to the database.
        if 400 <= response.status_code < 500 and response.status_code != 401:
            tallies.count_refusals([response.status_code])
        return response

    return counted


@router.post(
    "/notices",
    response={201: NoticeOut, 200: NoticeOut, 409: Problem, 422: Problem},
    **needs(KeyScope.SEND_NOTICES),
)
@decorate_view(_counting_refusals)
def create_notice(
    request: HttpRequest, notice: Annotated[SkipValidation[NoticeRequest], Body(...)]
) -> HttpResponse:
    """201 once the notice is stored; 200 for a repeat; 409 for the same key with another body."""
    [reply] = _accept(request, [notice])
    if "error" in reply:
        return respond(reply["error"], reply["code"], "application/problem+json")
    return respond(reply["notice"], reply["code"])


@router.post("/notices/batch", response={200: BatchResults, 422: Problem}, **needs(KeyScope.SEND_NOTICES))
@decorate_view(_counting_refusals)
def create_notices(request: HttpRequest, batch: Batch) -> HttpResponse:
    """One result for each notice, in order. A refused notice leaves the others accepted."""
    results = _accept(request, batch.notices)
    tallies.count_refusals([result["code"] for result in results if "error" in result])
    return respond({"results": results})


def _list(query: NoticeQuery, notices: QuerySet[models.Notice]) -> HttpResponse:
    if query.created_after:
        notices = notices.filter(id__gte=first_id_at(query.created_after))
    if query.created_before:
        notices = notices.filter(id__lt=first_id_at(query.created_before))
    rows, cursor = api_page(notices.values_list("id", named=True), query.cursor, query.limit)
    found = read_notices([row.id for row in rows])
    return respond({"items": describe_stored([found[row.id] for row in rows]), "next": cursor})


@router.get("/notices", response={200: NoticeList, 422: Problem}, **needs(KeyScope.READ_NOTICES))
def list_notices(request: HttpRequest, query: Query[NoticeQuery]) -> HttpResponse:
    """Newest first."""
    return _list(query, finding.filtered(status=query.status, template=query.template))


@router.post("/notices/search", response={200: NoticeList, 422: Problem}, **needs(KeyScope.READ_NOTICES))
def search_notices(request: HttpRequest, search: NoticeSearch) -> HttpResponse:
    """Like the list, by values that must stay out of URLs."""
    notices = finding.filtered(status=search.status, template=search.template)
    if search.address:
        channel, address = normalise_any(search.address, Instance.current().default_country, field="address")
        notices = notices.filter(**{f"{channel}_key": recipient_key(address)})
    if search.idempotency_key:
        notices = notices.filter(key_hash=idempotency_hash(search.idempotency_key))
    for name in ("recipient_id", "reference"):
        if value := getattr(search, name):
            notices = notices.filter(**{f"{name}_key": reference_hash(value)})
    return _list(search, notices)


def _only(notices: dict[Any, Any]) -> Any:
    if not notices:
        raise Http404
    return next(iter(notices.values()))


def _ids(text: str) -> list[Any]:
    return [notice_id] if (notice_id := parse_id(text)) else []


@router.get("/notices/{notice_id}", response={200: NoticeOut, 404: Problem}, **needs(KeyScope.READ_NOTICES))
def get_notice(request: HttpRequest, notice_id: str) -> HttpResponse:
    return respond(describe_stored([_only(read_notices(_ids(notice_id)))])[0])


@router.post(
    "/notices/{notice_id}/cancel", response={200: Cancellation, 404: Problem}, **needs(KeyScope.SEND_NOTICES)
)
def cancel_notice(request: HttpRequest, notice_id: str) -> HttpResponse:
    """Stops every attempt that no provider has yet, retries and fallbacks included."""
    notice = _only(actions.cancel(_ids(notice_id), by=caller(request)))
    return respond({"in_time": actions.cancelled_in_time(notice), "notice": describe_stored([notice])[0]})
