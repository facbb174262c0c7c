from datetime import datetime
from typing import Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from notifications.accounts.api_keys import caller
from notifications.audit import services as audit
from notifications.console.api import MAX_PAGE_SIZE, Problem, respond
from notifications.console.paging import api_page
from notifications.foundation.terms import Channel, Reason
from notifications.suppression import reading

router = Router(tags=["Suppressions"])


class SuppressionOut(Schema):
    id: UUID
    address: str | None
    channel: Channel
    reason: Reason
    scope: Literal["all", "optional"]
    created_at: datetime
    lifted_at: datetime | None
    notice_id: UUID | None


class SuppressionList(Schema):
    items: list[SuppressionOut]
    next: str | None


class SuppressionQuery(Schema):
    state: Literal["active", "lifted", "all"] = "active"
    channel: Channel | None = None
    reason: Reason | None = None
    limit: int = Field(100, ge=1, le=MAX_PAGE_SIZE)
    cursor: str | None = None


@router.get("/suppressions", response={200: SuppressionList, 422: Problem})
def list_suppressions(request: HttpRequest, query: Query[SuppressionQuery]) -> HttpResponse:
    """Newest first. The reply holds addresses, so the call is put on the audit trail."""
    matching = reading.matching(state=query.state, channel=query.channel, reason=query.reason)
    rows, cursor = api_page(matching, query.cursor, query.limit)
    if rows:
        audit.record(
            caller(request), [audit.Entry("suppressions.listed", "list", "suppressions", {"rows": len(rows)})]
        )
    items = [
        {name: address if name == "address" else getattr(row, name) for name in SuppressionOut.model_fields}
        for row, address in reading.with_addresses(rows)
    ]
    return respond({"items": items, "next": cursor})
