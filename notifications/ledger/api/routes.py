from collections.abc import Callable, Sequence
from functools import wraps
from typing import Annotated, Any
from uuid import UUID

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.text import get_text_list
from ninja import Body, Query, Router
from ninja.decorators import decorate_view
from pydantic import ConfigDict, Field, SkipValidation, model_validator

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.models import Instance
from notifications.accounts.scopes import KeyScope
from notifications.core.addresses import keys_of_forms, normalise_any, recipient_key
from notifications.core.api import (
    BodyLimit,
    Paged,
    PathId,
    Problem,
    Strict,
    problem,
    refuse_unknown_filters,
    respond,
)
from notifications.core.audit import services as audit
from notifications.core.enums import Status
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at, parse_id
from notifications.core.pagination import api_page
from notifications.ledger import actions, models, selectors
from notifications.ledger.api.schemas import (
    BatchResults,
    Cancellation,
    Cancellations,
    NoticeList,
    NoticeOut,
    NoticeProblem,
    Timeline,
    describe,
    describe_stored,
    describe_timeline,
)
from notifications.ledger.intake import faults, services
from notifications.ledger.intake.replacement import AlreadyReplaced
from notifications.ledger.intake.requests import (
    FreeText,
    NoticeRequest,
    Time,
    idempotency_hash,
    reference_hash,
)
from notifications.ledger.intake.services import Accepted, KeyReused
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties
from notifications.ledger.rules.records import Notice
from notifications.ledger.stats import tallies

MAX_BATCH = 1000
_SEARCH_TERMS = ["address", "idempotency_key", "idempotency_keys", "recipient_id", "reference"]

router = Router(tags=["Notices"])
_POSTED = {
    200: {"description": "A repeat of an earlier request. The body is that notice, as it now stands."},
    201: {"description": "The notice is stored and will be acted on."},
    409: {"description": "The idempotency key was used with another body. Nothing was stored."},
}


class Batch(Strict):
    # Each is checked by itself, and only if its key is new.
    notices: list[SkipValidation[NoticeRequest]] = Field(
        max_length=MAX_BATCH, description="Each is accepted or refused by itself."
    )


class NoticeIds(Strict):
    ids: list[UUID] = Field(
        max_length=MAX_BATCH,
        description="The notices' ids.",
        examples=[["01a2d58f-5bc3-7868-8000-0054c248f73d"]],
    )


class NoticeQuery(Paged):
    status: Status | None = Field(None, description="Only those with this status now.")
    template: str | None = Field(None, pattern="^[A-Za-z0-9_-]{1,64}$", description="A template's key.")
    created_after: Time | None = Field(None, description="Only those accepted at or after this time.")
    created_before: Time | None = Field(None, description="Only those accepted before this time.")


class NoticeSearch(NoticeQuery):
    """Give at least one of `address`, `idempotency_key`, `idempotency_keys`, `recipient_id` and `reference`."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={"examples": [{"idempotency_key": "sign-in-1001"}]},
    )

    limit: BodyLimit = 100
    address: str | None = Field(None, description="An email address or a phone number.")
    idempotency_key: FreeText | None = Field(None, description="The key that it was posted with.")
    idempotency_keys: list[FreeText] | None = Field(
        None,
        min_length=1,
        max_length=MAX_BATCH,
        description="Any of these keys, to follow many notices at once.",
    )
    recipient_id: FreeText | None = Field(None, description="As it was posted, in any letter case.")
    reference: FreeText | None = Field(None, description="As it was posted, in any letter case.")

    @model_validator(mode="after")
    def _names_something(self) -> "NoticeSearch":
        if not any(getattr(self, name) for name in _SEARCH_TERMS):
            raise ValueError(f"Give {get_text_list(_SEARCH_TERMS)}")
        return self


def _is_faulty(result: services.Result) -> bool:
    return not isinstance(result, (Accepted, KeyReused))


def _replies(items: Sequence[object], results: Sequence[services.Result]) -> list[dict[str, Any]]:
    repeats = [result.notice for result in results if isinstance(result, Accepted) and not result.prepared]
    described = iter(describe_stored(repeats))
    faulty = [item for item, result in zip(items, results, strict=True) if _is_faulty(result)]
    other_faults = iter(faults.find(faulty))
    replies: list[dict[str, Any]] = []
    for result in results:
        if isinstance(result, KeyReused):
            replies.append({"code": 409, "error": problem(409, result)})
        elif isinstance(result, Refused):
            error = problem(422, result, also=next(other_faults))
            if isinstance(result, AlreadyReplaced):
                error["replaced_by"] = result.replacement
            replies.append({"code": 422, "error": error})
        elif result.prepared:
            replies.append({"code": 201, "notice": describe(result.notice, result.prepared.metadata)})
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


def _refuse_common_mistakes(request: HttpRequest, body: object) -> None:
    if isinstance(body, list) or (isinstance(body, dict) and body.keys() == {"notices"}):
        raise Refused(
            'This call takes one notice. Post many to /api/v1/notices/batch, as {"notices": [...]}.'
        )
    if isinstance(body, dict) and "idempotency_key" not in body and "Idempotency-Key" in request.headers:
        raise Refused("Put it in the body. The Idempotency-Key header is not read.", field="idempotency_key")


@router.post(
    "/notices",
    response={201: NoticeOut, 200: NoticeOut, 409: Problem, 422: NoticeProblem},
    summary="Post a notice",
    **needs(KeyScope.SEND_NOTICES, responses=_POSTED),
)
@decorate_view(_counting_refusals)
def create_notice(
    request: HttpRequest, notice: Annotated[SkipValidation[NoticeRequest], Body(...)]
) -> HttpResponse:
    """Renders the template's released revision and queues it. After a 5xx or no reply, repeat the same request.

    A suppressed recipient is no error: the notice is stored with the status `suppressed`.
    """
    [reply] = _replies([notice], [services.accept_one(notice, by=caller(request))])
    if "error" in reply:
        _refuse_common_mistakes(request, notice)
        return respond(reply["error"], reply["code"], "application/problem+json")
    return respond(reply["notice"], reply["code"])


@router.post(
    "/notices/batch", response=BatchResults, summary="Post many notices", **needs(KeyScope.SEND_NOTICES)
)
@decorate_view(_counting_refusals)
def create_notices(request: HttpRequest, batch: Batch) -> HttpResponse:
    """One result for each notice, in order. A refused notice leaves the others accepted."""
    results = _replies(batch.notices, services.accept(batch.notices, by=caller(request)))
    tallies.count_refusals([result["code"] for result in results if "error" in result])
    return respond({"results": results})


def _list(query: NoticeQuery, notices: QuerySet[models.Notice]) -> HttpResponse:
    if query.created_after:
        notices = notices.filter(id__gte=first_id_at(query.created_after))
    if query.created_before:
        notices = notices.filter(id__lt=first_id_at(query.created_before))
    rows, cursor = api_page(notices.values_list("id", named=True), query.cursor, query.limit)
    found = read_notices([row.id for row in rows])
    # A purge may have come between the two reads.
    items = describe_stored([found[row.id] for row in rows if row.id in found])
    return respond({"items": items, "next": cursor})


@router.get("/notices", response=NoticeList, **needs(KeyScope.READ_NOTICES))
def list_notices(request: HttpRequest, query: Query[NoticeQuery]) -> HttpResponse:
    """Newest first. To find one by an address or by your own ids, search instead."""
    refuse_unknown_filters(request, query)
    return _list(query, selectors.filtered(status=query.status, template=query.template))


@router.post("/notices/search", response=NoticeList, **needs(KeyScope.READ_NOTICES))
def search_notices(request: HttpRequest, search: NoticeSearch) -> HttpResponse:
    """Newest first, matching all that is given. It is a POST so that these values stay out of URLs."""
    notices = selectors.filtered(status=search.status, template=search.template)
    looked_up = [reference_hash(search.recipient_id)] if search.recipient_id else []
    if search.address:
        channel, address = normalise_any(search.address, Instance.current().default_country, field="address")
        notices = notices.filter(**{f"{channel}_key__in": keys_of_forms(address)})
        looked_up.append(recipient_key(address))
    if search.idempotency_key:
        notices = notices.filter(key_hash=idempotency_hash(search.idempotency_key))
    if search.idempotency_keys:
        notices = notices.filter(key_hash__in=[idempotency_hash(key) for key in search.idempotency_keys])
    for name in ("recipient_id", "reference"):
        if value := getattr(search, name):
            notices = notices.filter(**{f"{name}_key": reference_hash(value)})
    audit.record_lookup(caller(request), looked_up, audit.Via.NOTICES)
    return _list(search, notices)


def _cancellations(notices: list[Notice]) -> list[dict[str, Any]]:
    return [
        {"in_time": duties.cancelled_in_time(notice), "notice": described}
        for notice, described in zip(notices, describe_stored(notices), strict=True)
    ]


@router.post(
    "/notices/cancel", response=Cancellations, summary="Cancel many notices", **needs(KeyScope.SEND_NOTICES)
)
def cancel_notices(request: HttpRequest, body: NoticeIds) -> HttpResponse:
    """Cancels them all in one transaction. It is safe to repeat."""
    found = actions.cancel(set(body.ids), by=caller(request))
    return respond(
        {
            "cancelled": _cancellations([found[key] for key in body.ids if key in found]),
            "not_found": [key for key in body.ids if key not in found],
        }
    )


def _only(notices: dict[UUID, Notice]) -> Notice:
    if not notices:
        raise Http404
    return next(iter(notices.values()))


def _ids(text: str) -> list[UUID]:
    return [notice_id] if (notice_id := parse_id(text)) else []


@router.get(
    "/notices/{notice_id}", response=NoticeOut, summary="Read a notice", **needs(KeyScope.READ_NOTICES)
)
def get_notice(request: HttpRequest, notice_id: PathId) -> HttpResponse:
    """Its status and every attempt so far."""
    return respond(describe_stored([_only(read_notices(_ids(notice_id)))])[0])


@router.get(
    "/notices/{notice_id}/timeline",
    response=Timeline,
    summary="Read a notice's timeline",
    **needs(KeyScope.READ_NOTICES),
)
def get_timeline(request: HttpRequest, notice_id: PathId) -> HttpResponse:
    """The sentences that the console shows, with times in UTC, and without people's notes or raw replies."""
    return respond(describe_timeline(_only(read_notices(_ids(notice_id)))))


@router.post(
    "/notices/{notice_id}/cancel",
    response=Cancellation,
    summary="Cancel a notice",
    **needs(KeyScope.SEND_NOTICES),
)
def cancel_notice(request: HttpRequest, notice_id: PathId) -> HttpResponse:
    """Stops, for good, every attempt that no provider has yet: retries, fallbacks, and the notice's copies,
    corrections and reissues. A replacement that you posted goes on. It is safe to repeat.
    """
    return respond(_cancellations([_only(actions.cancel(_ids(notice_id), by=caller(request)))])[0])
