"""The API's view of a notice: the schemas for its documentation, and the dictionaries that fill them."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from ninja import Field, Schema

from notifications.console.api import Problem
from notifications.content import catalogue
from notifications.foundation.terms import Channel, State, Status
from notifications.ledger.rules import standing
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.terms import Why
from notifications.vault.lockers import open_lockers


class AttemptOut(Schema):
    id: UUID
    channel: Channel
    why: Why
    provider: str | None = Field(description="Null until the attempt is handed to one.")
    state: State | Literal["review_required"]
    evidence_state: State
    reason: str | None
    external_id: str | None
    content_hash: str


class NoticeOut(Schema):
    id: UUID
    idempotency_key: str | None
    revision: str = Field(examples=["payout-hold@3"])
    status: Status
    is_test: bool = Field(description="A person's trial of wording, sent to their own address.")
    locale: str
    created_at: datetime
    send_at: datetime
    expires_at: datetime | None
    replaces: UUID | None
    follows: UUID | None = Field(
        description="The notice that this one copies, or sends to a corrected address."
    )
    triggered_by: str | None
    recipient_id: str | None
    reference: str | None
    attempts: list[AttemptOut]


class NoticeList(Schema):
    items: list[NoticeOut]
    next: str | None


class BatchResult(Schema):
    code: int
    notice: NoticeOut | None = None
    error: Problem | None = None


class BatchResults(Schema):
    results: list[BatchResult]


class Cancellation(Schema):
    in_time: bool = Field(description="True if nothing has reached the recipient and nothing will.")
    notice: NoticeOut


def describe(notice: Notice, label: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": notice.id,
        "idempotency_key": label.get("idempotency_key"),
        "revision": catalogue.compiled(notice.revision_id).label,
        "status": notice.status,
        "is_test": notice.is_test,
        "locale": notice.locale,
        "created_at": notice.created_at,
        "send_at": notice.send_at,
        "expires_at": notice.expires_at,
        "replaces": notice.replaces_id,
        "follows": notice.follows_id,
        "triggered_by": label.get("triggered_by"),
        "recipient_id": label.get("recipient_id"),
        "reference": label.get("reference"),
        "attempts": [
            {
                "id": attempt.id,
                "channel": attempt.channel,
                "why": attempt.why,
                "provider": attempt.provider,
                "state": standing.shown_state(notice, attempt),
                "evidence_state": attempt.state,
                "reason": attempt.reason or None,
                "external_id": attempt.external_id,
                "content_hash": attempt.content_hash.hex(),
            }
            for attempt in notice.attempts
        ],
    }


def describe_stored(notices: list[Notice]) -> list[dict[str, Any]]:
    lockers = open_lockers([notice.id for notice in notices])
    return [describe(notice, lockers[notice.id].label if notice.id in lockers else {}) for notice in notices]
