from datetime import datetime
from enum import StrEnum
from typing import Literal
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from notifications.accounts.api_keys import needs
from notifications.accounts.scopes import KeyScope
from notifications.core.api import MAX_PAGE_SIZE, Problem, problem, refuse_unknown_filters, respond
from notifications.core.enums import Channel, Reason, Status
from notifications.core.errors import Refused
from notifications.webhooks import feed
from notifications.webhooks.event_types import TYPES

router = Router(tags=["Events"])
EventType = StrEnum("EventType", {kind: kind for kind in TYPES})  # type: ignore[misc]


class NoticeEventData(Schema):
    """Of an event whose type starts with `notice.`."""

    notice_id: UUID = Field(description="The `id` that posting it gave.")
    status: Status = Field(description="Its new status.")
    previous_status: Status | None = Field(description="Null if it began with this status.")
    revision: str = Field(description="The wording that it was rendered from.", examples=["payout-hold@3"])
    channel: Channel = Field(description="That of the delivered attempt, else of the last.")
    reason: str | None = Field(description="Why that attempt failed or was cancelled.")
    is_test: bool = Field(description="A person's trial of wording, which no program posted.")


class CaseEventData(Schema):
    """Of an event whose type starts with `case.`."""

    notice_id: UUID = Field(description="The notice that it is about.")
    case_id: UUID = Field(description="The case's id.")
    attempt_id: UUID | None = Field(description="The attempt, unless it is about the whole notice.")
    cause: str = Field(description="Why it was opened, as in the case.", examples=["submission_unknown"])
    resolution: str | None = Field(description="How it was settled, as in the case. Null when it opens.")


class SuppressionEventData(Schema):
    """Of an event whose type starts with `suppression.`."""

    suppression_id: UUID = Field(description="Read the suppression to learn its address.")
    channel: Channel = Field(description="The channel that it stops.")
    reason: Reason = Field(description="Why the address was suppressed.")
    scope: Literal["all", "optional"] = Field(description="Which notices it stops.")
    notice_id: UUID | None = Field(description="The notice whose evidence caused it.")
    import_id: UUID | None = Field(description="The import that brought it.")


class EventOut(Schema):
    """An item of the feed, and the body of a webhook."""

    id: str = Field(description="The same in the feed and in every delivery, where it is the `webhook-id`.")
    type: EventType = Field(description="What happened.")
    timestamp: datetime = Field(description="When it happened.")
    sequence: int = Field(description="Of two events about one thing, the later has the higher number.")
    data: NoticeEventData | CaseEventData | SuppressionEventData = Field(
        description="Ids and states, which depend on the type. Nothing personal."
    )


class EventList(Schema):
    items: list[EventOut]
    next: str = Field(description="The cursor for the next call. It is never null, as more may happen.")
    more: bool = Field(description="True if you should call again at once.")


class CursorProblem(Problem):
    resume: str = Field(description="The cursor from which to go on.")


class EventQuery(Schema):
    cursor: str | None = Field(
        None, description="The last `next`, or `latest` for the present. Without it, the oldest event kept."
    )
    type: list[EventType] = Field([], description="Only these types. Repeat it for each.")
    limit: int = Field(100, ge=1, le=MAX_PAGE_SIZE)


def _position(cursor: str | None) -> int | None:
    if not cursor:
        return None
    if cursor == "latest":
        feed.publish()
        return feed.extent().last
    if not (cursor.isascii() and cursor.isdecimal() and len(cursor) <= 18):
        raise Refused("This is not the `next` of an earlier reply.", field="cursor")
    return int(cursor)


@router.get(
    "/events",
    response={200: EventList, 409: CursorProblem, 410: CursorProblem, 422: Problem},
    **needs(
        KeyScope.READ_EVENTS,
        responses={
            409: {"description": "The cursor is ahead of a restored database."},
            410: {"description": "The cursor is older than the events that are kept."},
        },
    ),
)
def list_events(request: HttpRequest, query: Query[EventQuery]) -> HttpResponse:
    """Oldest first, skipping none. 410 if the cursor is past retention, 409 if it is ahead of a restored database."""
    refuse_unknown_filters(request, query)
    try:
        page = feed.follow(_position(query.cursor), query.limit, query.type or None)
    except feed.BadCursor as refusal:
        status = 410 if isinstance(refusal, feed.Expired) else 409
        body = {**problem(status, refusal), "resume": str(refusal.resume)}
        return respond(body, status, "application/problem+json")
    items = [event.payload for event in page.events]
    return respond({"items": items, "next": str(page.position), "more": page.more})
