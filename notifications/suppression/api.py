from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from pydantic import ConfigDict, SkipValidation, ValidationError

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.scopes import KeyScope
from notifications.core.api import (
    MAX_PAGE_SIZE,
    BodyLimit,
    Paged,
    PathId,
    Problem,
    Strict,
    problem,
    problem_response,
    refuse_unknown_filters,
    respond,
)
from notifications.core.audit import services as audit
from notifications.core.enums import Channel, Reason
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.core.pagination import api_page
from notifications.core.validation import refusals
from notifications.suppression import manual, recipient_ids, selectors, services
from notifications.suppression.models import Suppression

router = Router(tags=["Suppressions"])
Note = Annotated[
    str,
    Field(
        max_length=manual.MAX_NOTE_LENGTH,
        description="Why. It goes on the record.",
        examples=["Asked by phone."],
    ),
]
RecipientId = Annotated[str, Field(max_length=255, coerce_numbers_to_str=True)]
Address = Annotated[
    str, Field(description="An email address or a phone number.", examples=["former@example.com"])
]


class SuppressionOut(Schema):
    """One ground for not writing to an address on one channel. An address may have several."""

    id: UUID = Field(description="The suppression's id.")
    address: str | None = Field(description="Null once it has been erased.")
    channel: Channel = Field(description="The channel that it stops.")
    reason: Reason = Field(description="Why the address is suppressed.")
    scope: Literal["all", "optional"] = Field(
        description="Whether it stops every notice or optional ones only."
    )
    source: Literal["notice", "import", "direct"] = Field(
        description="Evidence about a notice, an imported file, or a direct request."
    )
    kind: Literal["notice", "text", "mail", "provider", "import", "hand"] = Field(
        description="The source more exactly: a direct request is the recipient's text or mail, a provider's"
        " report, or an addition by hand or through this API."
    )
    as_of: datetime | None = Field(description="The time of the evidence, where it is known.")
    created_at: datetime = Field(description="When it was recorded.")
    added_by: str = Field(description="The person, the key or the system.")
    note: str | None = Field(description="What was written when it was added.")
    rules_version: int = Field(description="The version of the suppression rules then in force.")
    notice_id: UUID | None = Field(description="The notice whose evidence caused it.")
    observation_id: UUID | None = Field(description="That piece of evidence.")
    import_id: UUID | None = Field(description="The import that brought it.")
    import_row: int | None = Field(description="Its row in that file.")
    lifted_at: datetime | None = Field(description="Null while it is active.")
    lifted_by: str | None = Field(description="Who lifted it.")
    lift_note: str | None = Field(description="Why it was lifted.")
    undone: bool = Field(description="Whether it was lifted by undoing its import.")


class SuppressionList(Schema):
    items: list[SuppressionOut]
    next: str | None


class SuppressionQuery(Paged):
    state: Literal["active", "lifted", "all"] = Field(
        "active", description="`active` has only the oldest ground for each address, reason and scope."
    )
    channel: Channel | None = Field(None, description="Only those on this channel.")
    reason: Reason | None = Field(None, description="Only those with this reason.")
    import_id: UUID | None = Field(None, description="Only those from this import.")


class SuppressionSearch(Strict, Paged):
    """Give `address` or `recipient_id`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"address": "former@example.com"}]})

    address: str | None = Field(None, description="An email address or a phone number.")
    recipient_id: RecipientId | None = Field(None, description="For every address used under it.")
    limit: BodyLimit = MAX_PAGE_SIZE


class Addition(Strict):
    address: Address
    reason: str = Field(
        description="One that the rules in force allow: at first `invalid_recipient`, `opt_out` or `complaint`.",
        examples=["opt_out"],
    )
    note: Note
    scope: Literal["all", "optional"] | None = Field(
        None, description="If left out, `optional` for an email opt-out and otherwise `all`."
    )


class Additions(Strict):
    suppressions: list[SkipValidation[Addition]] = Field(
        max_length=MAX_PAGE_SIZE, description="Each is added or refused by itself."
    )


class AdditionResult(Schema):
    code: int = Field(description="201 if it is new, 200 if it was already active, and 422 if it is refused.")
    suppression: SuppressionOut | None = Field(None, description="With 201 and 200.")
    error: Problem | None = Field(None, description="With 422.")


class AdditionResults(Schema):
    results: list[AdditionResult] = Field(description="One for each, in the order given.")


class Lift(Strict):
    note: Note


class Lifts(Lift):
    """Give any of `ids`, `addresses` and `recipient_ids`, or else `import_id`."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"addresses": ["+12025550164"], "note": "The number is in use again."}],
        }
    )

    ids: list[UUID] = Field(
        [],
        max_length=MAX_PAGE_SIZE,
        description="Grounds to lift. Their addresses' others stay. All the rows of an import, or 50 or more"
        " in a run, are undone as by `import_id`.",
    )
    addresses: list[str] = Field(
        [], max_length=MAX_PAGE_SIZE, description="Addresses to lift every ground from."
    )
    recipient_ids: list[RecipientId] = Field(
        [],
        max_length=MAX_PAGE_SIZE,
        description="Each stands for its addresses. One that is unknown or shares an address is refused.",
    )
    reason: Reason | None = Field(
        None, description="Of the addresses' suppressions, lift only those with this reason."
    )
    import_id: UUID | None = Field(None, description="The import to undo. Other grounds stay.")


class Lifted(Schema):
    lifted: list[UUID] = Field(description="Those that were active until now.")
    warning: str = Field(
        description="How many of the addresses other grounds still suppress, and a reminder that the provider"
        " may keep a block list of its own."
    )


@router.get(
    "/suppressions", response={200: SuppressionList, 422: Problem}, **needs(KeyScope.READ_SUPPRESSIONS)
)
def list_suppressions(request: HttpRequest, query: Query[SuppressionQuery]) -> HttpResponse:
    """Newest first. The reply holds addresses, so the call is put on the audit trail."""
    refuse_unknown_filters(request, query)
    matching = selectors.matching(**query.model_dump(exclude={"limit", "cursor"}))
    rows, cursor = api_page(matching, query.cursor, query.limit)
    return respond({"items": selectors.disclose(rows, by=caller(request)), "next": cursor})


@router.post(
    "/suppressions",
    response={200: SuppressionOut, 201: SuppressionOut, 422: Problem},
    summary="Add a suppression",
    **needs(KeyScope.WRITE_SUPPRESSIONS),
)
def add_suppression(request: HttpRequest, body: Addition) -> HttpResponse:
    """201 when it is new, and 200 when the address was already so suppressed. The ground is kept either way."""
    [result] = _add(request, [body])
    if "error" in result:
        return respond(result["error"], result["code"], "application/problem+json")
    return respond(result["suppression"], result["code"])


@router.post(
    "/suppressions/batch",
    response=AdditionResults,
    summary="Add many suppressions",
    **needs(KeyScope.WRITE_SUPPRESSIONS),
)
def add_suppressions(request: HttpRequest, body: Additions) -> HttpResponse:
    """A result for each, in order. One that is refused holds up no other."""
    return respond({"results": _add(request, body.suppressions)})


def _wanted(item: object) -> manual.AddRequest | Refused:
    try:
        return manual.AddRequest(**Addition.model_validate(item).model_dump())
    except ValidationError as error:
        return refusals(error)[0]


def _add(request: HttpRequest, items: list[Addition]) -> list[dict[str, Any]]:
    read = [_wanted(item) for item in items]
    added = iter(manual.add([each for each in read if not isinstance(each, Refused)], by=caller(request)))
    answers = [each if isinstance(each, Refused) else next(added) for each in read]
    rows = Suppression.objects.filter(id__in=[a.id for a in answers if isinstance(a, manual.AddResult)])
    shown = {item["id"]: item for item in selectors.describe(list(rows))}
    return [
        {"code": 422, "error": problem(422, answer)}
        if isinstance(answer, Refused)
        else {"code": 201 if answer.is_new else 200, "suppression": shown[answer.id]}
        for answer in answers
    ]


@router.post(
    "/suppressions/search", response={200: SuppressionList, 422: Problem}, **needs(KeyScope.READ_SUPPRESSIONS)
)
def search_suppressions(request: HttpRequest, body: SuppressionSearch) -> HttpResponse:
    """The history of an address or of a recipient id, newest first. It is a POST so that neither is in a URL."""
    if (body.address is None) == (body.recipient_id is None):
        raise Refused("Give either `address` or `recipient_id`.", field="address")
    addresses = (
        recipient_ids.addresses_of(body.recipient_id or "") if body.address is None else [body.address]
    )
    audit.record_lookup(caller(request), manual.keys_of(addresses), audit.Via.SUPPRESSIONS)
    rows, cursor = api_page(manual.history(addresses), body.cursor, body.limit)
    return respond({"items": selectors.disclose(rows, by=caller(request)), "next": cursor})


@router.post(
    "/suppressions/lift",
    response=Lifted,
    summary="Lift many suppressions",
    **needs(KeyScope.WRITE_SUPPRESSIONS),
)
def lift_suppressions(request: HttpRequest, body: Lifts) -> HttpResponse:
    """Lift by id, by address or by recipient id, or undo an import. The reply lists the grounds that were active."""
    if body.import_id:
        if body.ids or body.addresses or body.recipient_ids or body.reason:
            raise Refused(
                "An import is undone whole, so give `import_id` and `note` alone.", field="import_id"
            )
        return _lifted(manual.undo_import(body.import_id, note=body.note, by=caller(request)))
    if not (body.ids or body.addresses or body.recipient_ids):
        raise Refused("Give `ids`, `addresses`, `recipient_ids` or `import_id`.", field="ids")
    under_ids = recipient_ids.expand(body.recipient_ids, "id", to_change=True, field="recipient_ids")
    lifted = manual.lift(
        ids=body.ids,
        addresses=[*body.addresses, *under_ids],
        reason=body.reason,
        note=body.note,
        by=caller(request),
    )
    return _lifted(lifted)


@router.get(
    "/suppressions/{suppression_id}",
    response=SuppressionOut,
    summary="Read a suppression",
    **needs(KeyScope.READ_SUPPRESSIONS),
)
def get_suppression(request: HttpRequest, suppression_id: PathId) -> HttpResponse:
    """The reply holds the address, so the call is put on the audit trail."""
    return respond(
        selectors.disclose([get_object_or_404(Suppression, pk=parse_id(suppression_id))], by=caller(request))[
            0
        ]
    )


@router.post(
    "/suppressions/{suppression_id}/lift",
    response={200: Lifted, 404: Problem, 409: Problem, 422: Problem},
    summary="Lift a suppression",
    **needs(KeyScope.WRITE_SUPPRESSIONS, responses={409: {"description": "It has already been lifted."}}),
)
def lift_suppression(request: HttpRequest, suppression_id: PathId, body: Lift) -> HttpResponse:
    """Lifts this ground and its repeats. With no other left, new notices to the address are sent again."""
    item = get_object_or_404(Suppression, pk=parse_id(suppression_id))
    lifted = manual.lift_one(item.id, note=body.note, by=caller(request))
    return _lifted(lifted) if lifted else problem_response(409, Refused("This has already been lifted."))


def _lifted(ids: list[UUID]) -> HttpResponse:
    return respond(
        {"lifted": ids, "warning": manual.still_suppressed(ids) + services.PROVIDER_MAY_STILL_BLOCK}
    )
