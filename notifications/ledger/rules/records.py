"""The ledger's rows as plain objects. Each field is a column of the same name, unless it says otherwise."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from notifications.content.policy import Policy
from notifications.core.enums import Channel, State, Status
from notifications.ledger.rules import states
from notifications.ledger.rules.enums import Cause, StopReason
from notifications.ledger.rules.routing import ProviderState

_TAKEN = states.BIT[State.ACCEPTED] | states.BIT[State.DELIVERED]
_LIVE = (State.QUEUED, State.SENDING)
OPEN_ENDED = (State.SENDING, State.SUBMISSION_UNKNOWN, State.ACCEPTED, State.DELIVERED)


@dataclass(slots=True)
class Attempt:
    id: UUID
    notice_id: UUID
    number: int
    channel: str
    why: str
    revision_id: int
    content_hash: bytes
    priority: int
    created_at: datetime
    # Set once, when the attempt is handed to a provider.
    provider: str | None = None
    # The best evidence that this provider can give, as a `Proof`.
    proof: str = ""
    sent_at: datetime | None = None
    lease_until: datetime | None = None
    external_id: str | None = None
    # Derived from the evidence. `seen` has a bit for each state that was reported: see `states`.
    state: str = State.QUEUED
    seen: int = states.BIT[State.QUEUED]
    reason: str = ""
    # How many checks were answered since the state last rose, which is its place in the schedule of checks.
    step: int = 0
    # When the send or lookup that is owed was first due, and when it is next tried.
    owed_at: datetime | None = None
    due_at: datetime | None = None
    # When the policy must look again even if no provider says anything.
    alarm_at: datetime | None = None
    # The last situation that the policy acted on, so that it acts on each once.
    decided: str = ""
    # Empty, or a `routing.Steer` and the provider of the attempt before.
    steer: str = ""
    # Its notice's.
    mailing_id: UUID | None = None
    # A reissue in a mailing is not sent until that mailing lets it go, at its pace.
    awaits_pace: bool = False

    @property
    def taken(self) -> bool:
        """Whether a provider is known to have had the message."""
        return bool(self.external_id or self.seen & _TAKEN)

    @property
    def live(self) -> bool:
        """Whether it is queued or being sent."""
        return self.state in _LIVE

    @property
    def held(self) -> bool:
        """Queued and never due, because it may have gone out before a restore."""
        return self.due_at is None and self.state == State.QUEUED

    @property
    def in_conflict(self) -> bool:
        return states.in_conflict(self.seen, self.channel)

    @property
    def may_have_arrived(self) -> bool:
        return self.state in OPEN_ENDED or self.in_conflict or self.held or self.reason == StopReason.LOST


@dataclass(slots=True)
class Case:
    id: UUID
    notice_id: UUID
    attempt_id: UUID | None
    cause: str
    provider: str
    opened_at: datetime
    deadline: datetime
    resolved_at: datetime | None = None
    resolution: str = ""
    resolved_by: str = ""
    owner_id: int | None = None


@dataclass(slots=True)
class Decision:
    id: UUID
    notice_id: UUID
    attempt_id: UUID | None
    at: datetime
    act: str
    cause: str
    detail: dict[str, Any]
    # Empty when the policy decided.
    actor_name: str = ""
    note_id: UUID | None = None


@dataclass(slots=True)
class Observation:
    id: UUID
    notice_id: UUID
    attempt_id: UUID
    at: datetime
    source: str
    answer: str
    state: str
    reason: str
    external_id: str
    provider_time: datetime | None
    status: str
    code: str
    weak: bool
    inferred: bool
    # A keyed hash of the raw reply, whose ciphertext has this row's id.
    raw_hash: UUID | None


@dataclass(slots=True)
class Duty:
    """A notice with its copies, corrections and reissues. It has no table; `rules.duties` reads it."""

    # Oldest first.
    notices: "list[Notice]"
    # Retention has removed some of it, so nobody can say that nothing arrived.
    partly_purged: bool = False
    # When each attempt's delivery was first recorded.
    delivered_at: dict[UUID, datetime] = field(default_factory=dict)


@dataclass(slots=True)
class Notice:
    id: UUID
    # Keyed hashes of the idempotency key and of the whole request.
    key_hash: UUID
    fingerprint: UUID
    template_id: int
    revision_id: int
    created_at: datetime
    actor_id: str
    actor_name: str
    locale: str
    time_zone: str
    priority: int
    send_at: datetime
    expires_at: datetime | None = None
    replaces_id: UUID | None = None
    # The notice whose stored content this one sends: as a copy, or to a corrected address.
    follows_id: UUID | None = None
    # Each `_key` is a keyed hash to search by, and each `_hash` is that of the channel's rendered content.
    email_key: UUID | None = None
    sms_key: UUID | None = None
    email_hash: bytes | None = None
    sms_hash: bytes | None = None
    reference_key: UUID | None = None
    recipient_id_key: UUID | None = None
    # The demo's own notices, which only a stand-in provider may carry.
    made_up: bool = False
    # A person's trial of unreleased wording, sent to their own address.
    is_test: bool = False
    status: str = Status.PENDING
    # A `StopReason`, once it may get no further attempt.
    stopped: str = ""
    # Whether it has an attempt on the channel.
    tried_email: bool = False
    tried_sms: bool = False
    duty_id: UUID | None = None
    mailing_id: UUID | None = None

    # Not columns: what the rules need beside the row.
    policy: Policy = field(init=False)
    channels: tuple[str, ...] = field(init=False)
    attempts: list[Attempt] = field(init=False, default_factory=list)
    cases: list[Case] = field(init=False, default_factory=list)
    new_decisions: list[Decision] = field(init=False, default_factory=list)
    # The channels on which the recipient may not be written to, each with its cause.
    blocked: dict[str, str] = field(init=False, default_factory=dict)
    # The providers by name, filled in once it has been sent to one.
    provider_states: dict[str, ProviderState] = field(init=False, default_factory=dict)
    # Whether a pause applies to what it would send next, and whether no provider is set up for that.
    paused: bool = field(init=False, default=False)
    has_no_provider: bool = field(init=False, default=False)
    # None while it stands alone.
    duty: Duty | None = field(init=False, default=None, repr=False, compare=False)
    # A legal notice with attachments, which a text message cannot carry.
    needs_attachments: bool = field(init=False, default=False)

    def recipient_key(self, channel: str) -> UUID | None:
        return self.email_key if channel == Channel.EMAIL else self.sms_key

    def content_hash(self, channel: str) -> bytes | None:
        return self.email_hash if channel == Channel.EMAIL else self.sms_hash

    def attempt(self, attempt_id: UUID | None) -> Attempt:
        for attempt in self.attempts:
            if attempt.id == attempt_id:
                return attempt
        raise LookupError("This notice has no such attempt.")

    @property
    def open_cases(self) -> list[Case]:
        return [case for case in self.cases if case.resolved_at is None] if self.cases else []

    def is_complete_on(self, channel: str) -> bool:
        return not self.needs_attachments or channel == Channel.EMAIL

    @property
    def lacked_attachments(self) -> bool:
        return any(case.cause == Cause.WITHOUT_ATTACHMENTS for case in self.cases) if self.cases else False

    @property
    def delivered(self) -> bool:
        return any(a.state == State.DELIVERED and self.is_complete_on(a.channel) for a in self.attempts)

    @property
    def under_way(self) -> bool:
        """Whether a send or a check is still owed."""
        return any(attempt.live or attempt.owed_at for attempt in self.attempts)
