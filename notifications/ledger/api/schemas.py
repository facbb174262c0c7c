"""The API's view of a notice: the schemas for its documentation, and the dictionaries that fill them."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from ninja import Field, Schema

from notifications.content import catalogue
from notifications.core.api import Problem
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Channel, State, Status
from notifications.core.times import in_utc
from notifications.ledger.rules import duties, status
from notifications.ledger.rules.enums import Told, Why
from notifications.ledger.rules.records import Notice
from notifications.ledger.timeline import entries, next_step


class AttemptOut(Schema):
    """One submission through one provider. A retry or a fallback is another attempt."""

    id: UUID = Field(description="The attempt's id.")
    channel: Channel = Field(description="How it travels.")
    why: Why = Field(description="Why it exists.")
    provider: str | None = Field(description="The provider's name. Null until the attempt is handed to one.")
    state: State | Literal["review_required"] = Field(
        description="`review_required` while a case is open on it, and otherwise its `evidence_state`."
    )
    evidence_state: State = Field(description="The highest state that its evidence supports.")
    reason: str | None = Field(description="Why it failed or was cancelled.", examples=["invalid_recipient"])
    external_id: str | None = Field(description="The provider's id for the message, once known.")
    content_hash: str = Field(description="A salted SHA-256 of what was sent, in hex.")


class NoticeOut(Schema):
    """A notice, without its addresses or content. Your own texts are null once it is purged or erased."""

    id: UUID = Field(description="The notice's id.")
    idempotency_key: str | None = Field(description="As you gave it.")
    revision: str = Field(description="The wording that it was rendered from.", examples=["payout-hold@3"])
    status: Status = Field(description="Where it stands. Late evidence can still change it.")
    told: Told = Field(
        description="Whether the person was told, by this notice or by a copy, correction or reissue."
        " Only `delivered` is proof. `no` also covers what has not been sent yet."
    )
    is_test: bool = Field(description="A person's trial of wording, sent to their own address.")
    locale: str = Field(description="The locale of the wording that was used.")
    created_at: datetime = Field(description="When it was accepted.")
    send_at: datetime = Field(description="When it was first due to be sent.")
    expires_at: datetime | None = Field(description="The earlier of your expiry and the template's.")
    replaces: UUID | None = Field(
        description="The notice that this one was to stop, whether or not it was in time."
    )
    follows: UUID | None = Field(
        description="The notice that this one copies, or sends to a corrected address."
    )
    triggered_by: str | None = Field(description="As you gave it.")
    recipient_id: str | None = Field(description="As you gave it.")
    reference: str | None = Field(description="As you gave it.")
    attachments: int = Field(description="How many files go with its email, the revision's own included.")
    attempts: list[AttemptOut] = Field(description="Oldest first.")


class NoticeList(Schema):
    items: list[NoticeOut]
    next: str | None


class NoticeProblem(Problem):
    """Why a notice was refused. `detail` gives the first fault, and `errors` all that were found."""

    replaced_by: UUID | None = Field(
        None, description="Only where the notice named in `replaces` was already replaced: by which notice."
    )


class BatchResult(Schema):
    code: int = Field(description="The status that posting it alone would have given: 201, 200, 409 or 422.")
    notice: NoticeOut | None = Field(None, description="With 201 and 200.")
    error: NoticeProblem | None = Field(None, description="With 409 and 422.")


class BatchResults(Schema):
    results: list[BatchResult] = Field(description="One for each notice, in the order given.")


class Cancellation(Schema):
    in_time: bool = Field(
        description="True if nothing of the notice, its copies, corrections or reissues has reached the recipient,"
        " and nothing will."
    )
    notice: NoticeOut = Field(description="The notice as it now stands.")


class Cancellations(Schema):
    cancelled: list[Cancellation] = Field(description="One for each notice that exists, in the order given.")
    not_found: list[UUID] = Field(description="The ids that name no notice.")


class TimelineEntry(Schema):
    at: datetime = Field(description="When it was recorded.")
    sentence: str = Field(description="What happened, for a person to read. Its wording may change.")
    state: State | None = Field(description="The state that it raised an attempt to, if it did.")
    source: str | None = Field(description="Where the evidence came from, with the provider's own codes.")
    repeats: int = Field(description="How many times in a row it happened, as with empty lookups.")
    last_at: datetime = Field(description="When it last happened.")


class Timeline(Schema):
    status: Status = Field(description="The notice's status now.")
    entries: list[TimelineEntry] = Field(description="Its whole history, oldest first.")
    outlook: str | None = Field(description="What it is waiting for, or what happens next.")
    next_at: datetime | None = Field(description="When the next send or check is due.")


def describe(notice: Notice, metadata: dict[str, Any]) -> dict[str, Any]:
    return {
        "id": notice.id,
        "idempotency_key": metadata.get("idempotency_key"),
        "revision": catalogue.compiled(notice.revision_id).label,
        "status": notice.status,
        "told": duties.told(notice),
        "is_test": notice.is_test,
        "locale": notice.locale,
        "created_at": notice.created_at,
        "send_at": notice.send_at,
        "expires_at": notice.expires_at,
        "replaces": notice.replaces_id,
        "follows": notice.follows_id,
        "triggered_by": metadata.get("triggered_by"),
        "recipient_id": metadata.get("recipient_id"),
        "reference": metadata.get("reference"),
        "attachments": len(metadata.get("attachments", ())),
        "attempts": [
            {
                "id": attempt.id,
                "channel": attempt.channel,
                "why": attempt.why,
                "provider": attempt.provider,
                "state": status.displayed_state(notice, attempt),
                "evidence_state": attempt.state,
                "reason": attempt.reason or None,
                "external_id": attempt.external_id,
                "content_hash": attempt.content_hash.hex(),
            }
            for attempt in notice.attempts
        ],
    }


def describe_stored(notices: list[Notice]) -> list[dict[str, Any]]:
    plaintexts = decrypt_records([notice.id for notice in notices])
    return [
        describe(notice, plaintexts[notice.id].metadata if notice.id in plaintexts else {})
        for notice in notices
    ]


def describe_timeline(notice: Notice) -> dict[str, Any]:
    """People's notes and providers' raw replies may name the recipient, so they are left out."""
    upcoming = next_step.describe(notice)
    when = f" {in_utc(upcoming.at)}." if upcoming and upcoming.at else ""
    return {
        "status": notice.status,
        "entries": [
            {
                "at": event.at,
                "sentence": event.sentence,
                "state": event.state or None,
                "source": event.source or None,
                "repeats": event.repeats,
                "last_at": event.last_at or event.at,
            }
            for event in entries.build(notice, with_raw=False)
        ],
        "outlook": upcoming.sentence + when if upcoming else None,
        "next_at": upcoming.at if upcoming else None,
    }
