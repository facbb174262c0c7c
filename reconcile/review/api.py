"""Programs read cases. Settling one stays with a named person, in the console."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Field, Query, Router, Schema

from notifications.accounts.api_keys import needs
from notifications.accounts.context import public_url
from notifications.accounts.scopes import KeyScope
from notifications.core.api import Paged, PathId, refuse_unknown_filters, respond
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.core.pagination import api_page
from notifications.ledger.models import Case
from notifications.ledger.rules.enums import Cause, Resolution
from notifications.ledger.timeline import labels

router = Router(tags=["Review cases"])


class CaseOut(Schema):
    """A question about a notice that a person must answer."""

    id: UUID = Field(description="The case's id.")
    notice_id: UUID = Field(description="The notice that it is about.")
    attempt_id: UUID | None = Field(description="The attempt, unless it is about the whole notice.")
    provider: str | None = Field(description="That attempt's provider.")
    cause: Cause = Field(description="Why it was opened.")
    explanation: str = Field(description="The cause, for a person to read.")
    opened_at: datetime = Field(description="When it was opened.")
    deadline: datetime = Field(description="When it should be settled by.")
    owner: str | None = Field(description="The name of the person who has taken it.")
    resolved_at: datetime | None = Field(description="Null while it is open.")
    resolution: Resolution | None = Field(description="How it was settled. A person's word is not evidence.")
    resolved_by: str | None = Field(description="Who settled it.")
    url: str = Field(description="Its page in the console, for a ticket or a chat message.")


class CaseList(Schema):
    items: list[CaseOut]
    next: str | None


class CaseQuery(Paged):
    state: Literal["open", "resolved", "all"] = Field("open", description="Which to list.")
    notice_id: UUID | None = Field(None, description="Only those about this notice.")
    cause: Cause | None = Field(None, description="Of the open cases, only those with this cause.")


def _cases() -> QuerySet[Case]:
    return Case.objects.prefetch_related("owner")


def _describe(request: HttpRequest, case: Case) -> dict[str, Any]:
    return {
        "id": case.id,
        "notice_id": case.notice_id,
        "attempt_id": case.attempt_id,
        "provider": case.provider or None,
        "cause": case.cause,
        "explanation": labels.CASES[case.cause].explanation,
        "opened_at": case.opened_at,
        "deadline": case.deadline,
        "owner": case.owner.name if case.owner else None,
        "resolved_at": case.resolved_at,
        "resolution": case.resolution or None,
        "resolved_by": case.resolved_by or None,
        "url": public_url(request, reverse("case", args=[case.id])),
    }


@router.get("/cases", response=CaseList, **needs(KeyScope.READ_NOTICES))
def list_cases(request: HttpRequest, query: Query[CaseQuery]) -> HttpResponse:
    """Newest first. No call settles a case: that takes a named person, in the console."""
    refuse_unknown_filters(request, query)
    if query.cause and query.state != "open":
        # No index holds settled cases by cause, so a rare one would read them all.
        raise Refused("Only open cases are filtered by cause.", field="cause")
    cases = _cases().filter(**query.model_dump(include={"notice_id", "cause"}, exclude_none=True))
    if query.state != "all":
        cases = cases.filter(resolved_at__isnull=query.state == "open")
    rows, cursor = api_page(cases, query.cursor, query.limit)
    return respond({"items": [_describe(request, case) for case in rows], "next": cursor})


@router.get("/cases/{case_id}", response=CaseOut, summary="Read a case", **needs(KeyScope.READ_NOTICES))
def get_case(request: HttpRequest, case_id: PathId) -> HttpResponse:
    """One case, open or settled. What led to it is in its notice's timeline."""
    return respond(_describe(request, get_object_or_404(_cases(), pk=parse_id(case_id))))
