from datetime import datetime
from typing import Annotated
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from notifications.accounts.api_keys import needs
from notifications.accounts.scopes import KeyScope
from notifications.console.api import MAX_PAGE_SIZE, PathId, Problem, respond
from notifications.console.paging import api_page
from notifications.foundation.ids import parse_id
from notifications.mailings import progress
from notifications.mailings.models import Mailing

router = Router(tags=["Mailings"])


class MailingQuery(Schema):
    state: Mailing.State | None = None
    limit: Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)] = 100
    cursor: str | None = None


class MailingSummary(Schema):
    id: UUID
    name: str
    template: str
    revision: str | None
    created_at: datetime
    state: Mailing.State
    paused_because: Mailing.Pause | None
    pace: int | None = Field(description="Notices a minute, or null for full speed.")


class MailingFile(Schema):
    number: int
    sha256: str
    rows: int
    revision: str
    prepared_by: str
    confirmed_by: str
    confirmed_at: datetime


class MailingOut(MailingSummary):
    files: list[MailingFile]
    counts: dict[str, int] = Field(
        description="Each confirmed row, under its notice's status or as waiting, unsent, repeat or rejected."
    )


class MailingList(Schema):
    items: list[MailingSummary]
    next: str | None


def mailing_or_404(mailing_id: str) -> Mailing:
    if key := parse_id(mailing_id):
        return get_object_or_404(Mailing, pk=key)
    raise Http404


@router.get(
    "/mailings",
    response={200: MailingList, 422: Problem},
    summary="List mailings",
    **needs(KeyScope.READ_NOTICES),
)
def list_mailings(request: HttpRequest, query: Query[MailingQuery]) -> HttpResponse:
    """Newest first."""
    mailings = Mailing.objects.select_related("template", "revision__template").defer(
        "revision__document_json"
    )
    rows, cursor = api_page(
        mailings.filter(state=query.state) if query.state else mailings, query.cursor, query.limit
    )
    return respond({"items": [progress.summary(mailing) for mailing in rows], "next": cursor})


@router.get(
    "/mailings/{mailing_id}",
    response={200: MailingOut, 404: Problem},
    summary="Get a mailing",
    **needs(KeyScope.READ_NOTICES),
)
def get_mailing(request: HttpRequest, mailing_id: PathId) -> HttpResponse:
    """Its files and its progress. The counts of a large mailing may be some seconds old."""
    return respond(progress.described(mailing_or_404(mailing_id)))
