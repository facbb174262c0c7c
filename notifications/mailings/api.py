from datetime import date, datetime
from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from notifications.accounts.api_keys import caller, needs
from notifications.accounts.scopes import KeyScope
from notifications.core.api import Paged, PathId, Problem, refuse_unknown_filters, respond
from notifications.core.downloads import download
from notifications.core.ids import parse_id
from notifications.core.pagination import api_page
from notifications.evidence.api import ZIP
from notifications.mailings import selectors
from notifications.mailings.models import Mailing, MailingState
from notifications.mailings.reports import report

router = Router(tags=["Mailings"])


class MailingQuery(Paged):
    state: MailingState | None = Field(None, description="Only those in this state.")


class MailingSummary(Schema):
    id: UUID = Field(description="Its notices have the `reference` `mailing:ID`.")
    name: str = Field(description="As its preparer named it.")
    template: str = Field(description="The template's key.")
    revision: str | None = Field(description="That of the file confirmed last.")
    created_at: datetime = Field(description="When it was named.")
    state: MailingState = Field(
        description="`finished` once nothing waits to be sent. Evidence may still come."
    )
    paused_because: Mailing.Pause | None = Field(description="Set while it is paused.")
    pace: int | None = Field(description="Notices a minute, or null for full speed.")


class MailingFile(Schema):
    number: int = Field(description="From 1, in the order of confirmation.")
    sha256: str = Field(description="Of the file as it was uploaded.")
    rows: int = Field(description="All of them, rejected ones included.")
    revision: str = Field(description="The wording that was confirmed.")
    prepared_by: str = Field(description="The first person's name.")
    confirmed_by: str = Field(description="The second person's name.")
    confirmed_at: datetime = Field(description="When they confirmed it.")


class MailingPeople(Schema):
    total: int = Field(
        description="Each person once, however many files have them. The next six add up to it."
    )
    delivered: int = Field(description="A provider reported delivery to their address.")
    accepted: int = Field(description="A provider took it, and has reported neither delivery nor failure.")
    reached_another_way: int = Field(description="At a corrected address, or on a named person's word.")
    not_reached: int = Field(description="It failed, was suppressed, is unconfirmed or has not been sent.")
    rejected: int = Field(description="Their newest row could not be used, and nothing else reached them.")
    dropped: int = Field(description="Left out on purpose, by a file that replaced the list or by a person.")
    under_way: int = Field(description="Those of `not_reached` who are still being sent to or checked.")
    in_review: int = Field(description="Those of `not_reached` who have an open case.")


class MailingOut(MailingSummary):
    files: list[MailingFile] = Field(description="The confirmed ones.")
    people: MailingPeople = Field(
        description="The figures of its page and its report. They leave out rows that retention has removed."
    )
    counts: dict[str, int] = Field(
        description="Each of their rows, under its duty's status or as `waiting`, `unsent`, `repeat`, `replaced` or"
        " `rejected`."
    )


class MailingList(Schema):
    items: list[MailingSummary] = Field(description="Newest first.")
    next: str | None = Field(description="The `cursor` for the next call, or null at the end.")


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
    refuse_unknown_filters(request, query)
    mailings = Mailing.objects.select_related("template", "revision__template").defer(
        "revision__document_json"
    )
    rows, cursor = api_page(
        mailings.filter(state=query.state) if query.state else mailings, query.cursor, query.limit
    )
    Mailing.read_names(rows)
    return respond({"items": [selectors.summarise(mailing) for mailing in rows], "next": cursor})


@router.get(
    "/mailings/{mailing_id}",
    response={200: MailingOut, 404: Problem},
    summary="Get a mailing",
    **needs(KeyScope.READ_NOTICES),
)
def get_mailing(request: HttpRequest, mailing_id: PathId) -> HttpResponse:
    """Its files and its progress. The counts of a large mailing may be some seconds old."""
    return respond(selectors.describe(mailing_or_404(mailing_id)))


class ReportQuery(Schema):
    as_of: date | None = Field(
        None, description="The end of this day in the instance's zone. If left out, now."
    )


@router.get(
    "/mailings/{mailing_id}/report",
    response={404: Problem, 422: Problem},
    summary="Download a mailing's report",
    **needs(KeyScope.READ_EVIDENCE, responses={200: ZIP}),
)
def get_mailing_report(
    request: HttpRequest, mailing_id: PathId, query: Query[ReportQuery]
) -> StreamingHttpResponse:
    """A signed pack with a line for each person, as of the end of a day or now. The call goes on the audit trail."""
    refuse_unknown_filters(request, query)
    mailing = mailing_or_404(mailing_id)
    return download(report.export(mailing, query.as_of, by=caller(request)), f"mailing-{mailing.id}.zip")
