"""What the ledger asks of a provider, and the shape of every answer."""

import base64
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from notifications.core.enums import Answer, Channel, EvidenceLevel, Reason, State

# How long past its timeout a send may still be answered.
LATE_REPLY_SECONDS = 30
MAX_TIMEOUT_SECONDS = 120
# The most that a send's timeout grows by, so that a large request can leave on a slow line.
MAX_UPLOAD_SECONDS = 480
LONGEST_LEASE_SECONDS = MAX_TIMEOUT_SECONDS + MAX_UPLOAD_SECONDS + LATE_REPLY_SECONDS
MAX_WEBHOOK_BYTES = 2 * 1024 * 1024

# No space, no "@" and no run of digits as long as a phone number.
_TOKEN = re.compile(r"(?!.*\d{7})[A-Za-z0-9_.:/-]{0,48}")


def as_token(word: str) -> str:
    """A provider's status or code, if it is safe to store in clear. The raw reply keeps what this drops."""
    return word if not word or _TOKEN.fullmatch(word) else "unreadable"


@dataclass(frozen=True, slots=True)
class Attachment:
    # Holds no quote, backslash or control character.
    name: str = field(repr=False)
    type: str
    content: bytes = field(repr=False)


@dataclass(frozen=True)
class InlineImage:
    """An image that the HTML part shows as `cid:` and its id. Many messages share one, so it is encoded once."""

    # Only ASCII letters, digits and `_.-`.
    name: str
    type: str
    content_id: str
    content: bytes = field(repr=False)

    @cached_property
    def as_base64(self) -> str:
        return base64.b64encode(self.content).decode()


@dataclass(slots=True)
class Message:
    """The stored content of one attempt, to be sent unchanged."""

    # The attempt's id as 32 hex digits. Providers echo it, so it finds a message that has no id.
    reference: str
    to: str
    text: str
    # An email's From, such as `Shop <notices@example.com>`. Texts go from the provider's own number.
    sender: str = ""
    reply_to: str = ""
    subject: str = ""
    html: str = ""
    expires_at: datetime | None = None
    # Gives an email `List-Unsubscribe` and the one-click header.
    unsubscribe_url: str = ""
    attachments: Sequence[Attachment] = ()
    images: Sequence[InlineImage] = ()
    # How much longer than usual its timeout and its lease are, for the request to leave.
    upload_seconds: int = 0


@dataclass(slots=True)
class Enquiry:
    """An attempt that we ask a provider about. A lookup has `external_id`; a search has `to` and `text`."""

    reference: str
    sent_at: datetime
    lease_until: datetime
    external_id: str = ""
    to: str = ""
    text: str = ""

    def spans(self, created: datetime | None) -> bool:
        """Whether a message was created during the lease. Some providers give whole seconds only."""
        return created is not None and self.sent_at.replace(microsecond=0) <= created <= self.lease_until


@dataclass(frozen=True, slots=True)
class MessageRecord:
    """What a provider's own record says that a message was. What it does not show is empty."""

    to: str = field(default="", repr=False)
    subject: str = field(default="", repr=False)
    text: str = field(default="", repr=False)
    reference: str = ""
    created: datetime | None = None


@dataclass(slots=True)
class Report:
    """One statement by a provider about a message, or the lack of an answer."""

    answer: Answer = Answer.GIVEN
    # None changes no state: an unmapped status, a complaint, an empty or failed lookup.
    state: State | None = None
    reason: Reason | None = None
    external_id: str = ""
    provider_time: datetime | None = None
    # The provider's own words. They are stored in clear, so they are short tokens and never free text.
    status: str = ""
    code: str = ""
    # The code is also given for good addresses, so one failure is too little to suppress on.
    weak: bool = False
    # A failure with no cause, which may be an out-of-office reply. It counts only while no outcome is known.
    vague: bool = False
    # Matched by recipient and body rather than by our reference.
    inferred: bool = False
    retry_after: float | None = None
    raw: bytes = b""
    # The DKIM key that we signed with, as `selector._domainkey.domain`. It says nothing about delivery.
    dkim: str = ""
    # Set by a lookup that found the message, to be compared with the stored content. It is never stored.
    record: MessageRecord | None = None

    def __post_init__(self) -> None:
        self.status = as_token(self.status)
        self.code = as_token(self.code)


class Preference(StrEnum):
    """What a recipient asked for."""

    STOP = "stop"
    START = "start"
    COMPLAINT = "complaint"
    UNSUBSCRIBE = "unsubscribe"


@dataclass(slots=True)
class Event:
    """One item of a webhook or a feed. `report.raw` holds this item alone.

    It belongs to the attempt that `reference` or `report.external_id` names. An inbound text names none.
    """

    # The same for every repeat of this event from this provider: 64 hex digits. It is a plain hash that
    # may cover an address, so store a keyed hash of it.
    key: str
    report: Report
    reference: str = ""
    # Stored events have it under the key "wish".
    preference: Annotated[Preference | None, Field(alias="wish")] = None
    # Whose preference, inbound text or inferred bounce it is, as the provider spells the address.
    address: str = field(default="", repr=False)
    # False for what could not be parsed: keep it and show it.
    understood: bool = True
    # The body of a text that was sent to us.
    text: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class Webhook:
    """A request to `/hooks/TABLE/`, untouched. Header names are in lower case."""

    body: bytes = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    query: str = ""


class Unverifiable(Exception):
    """A webhook cannot be checked just now. Answer 503, so that the provider sends it again."""


class Feed(StrEnum):
    """A list that can be polled in bulk, with no public address."""

    STATUS = "status"
    BOUNCES = "bounces"
    KEYWORDS = "keywords"
    # Each event's `report.raw` is a whole returned mail, still to be read.
    MAILBOX = "mailbox"


@dataclass(slots=True)
class Page:
    """Part of a feed. Store the events and the cursor together; sweeps overlap, so events repeat."""

    events: list[Event]
    cursor: str
    # Another page is ready now. Otherwise the sweep is over, and the cursor starts the next.
    more: bool = False
    # A failed read has no events and leaves the cursor where it was.
    answer: Answer = Answer.GIVEN
    retry_after: float | None = None


class Level(StrEnum):
    OK = "ok"
    # Evidence that this set-up cannot get.
    GAP = "gap"
    FAULT = "fault"


@dataclass(frozen=True, slots=True)
class Diagnosis:
    """One finding of the check-up, with its remedy if it needs one."""

    level: Level
    message: str


@dataclass(frozen=True, slots=True)
class Abilities:
    """What a provider can do with its present settings."""

    proof: EvidenceLevel
    lookup: bool
    search: bool
    # How long the provider keeps a message where a lookup can find it.
    retention: timedelta | None = None
    # For this long after the first send, `send` of the same message is a replay and makes no second copy.
    replay_window: timedelta | None = None
    # Calls a second, for the whole instance: the table's setting, else the provider's published limit.
    # Lookups, searches and feed pages share `lookup_rate`.
    send_rate: float | None = None
    lookup_rate: float | None = None
    feeds: tuple[Feed, ...] = ()
    # Webhooks can be authenticated: the provider has them and the table holds what that takes.
    webhooks: bool = False
    # False where a signature does not cover the body: confirm by lookup before suppressing.
    webhook_body_trusted: bool = True
    # `Message.expires_at` is passed on.
    expiry: bool = False
    # A lookup needs `Enquiry.to` as well as the id.
    lookup_needs_recipient: bool = False
    # False where a search goes by recipient and text alone, so that one covers every reference.
    search_by_reference: bool = True


class ProviderSettings(BaseModel):
    """The keys that every table in `providers.toml` takes."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    timeout: float = Field(default=10, gt=0, le=MAX_TIMEOUT_SECONDS)
    concurrency: int = Field(default=50, ge=1, le=2000)
    # Marks a stand-in. The demo's made-up notices go to no other provider.
    sandbox: bool = False
    send_rate: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    lookup_rate: float | None = Field(default=None, gt=0, allow_inf_nan=False)


SettingsT = TypeVar("SettingsT", bound=ProviderSettings)


class Provider(ABC, Generic[SettingsT]):
    """An adapter. It is built anywhere and used on one event loop; no method raises for a network fault."""

    kind: ClassVar[str]
    channel: ClassVar[Channel]
    settings_class: ClassVar[type[ProviderSettings]]
    # The most bytes in one encoded mail, where the provider publishes that.
    largest_mail: ClassVar[float] = math.inf
    # The instance's own address, which the internet may or may not reach.
    public_url: str = ""
    # The same table under its previous webhook key, while that key is being rotated out.
    predecessor: "Provider[Any] | None" = None

    def __init__(self, name: str, settings: SettingsT) -> None:
        self.name = name
        self.settings = settings

    @property
    @abstractmethod
    def abilities(self) -> Abilities: ...

    @property
    def batch_size(self) -> int:
        """The most messages that one call of `send` takes."""
        return 1

    @property
    def lease_seconds(self) -> float:
        return self.settings.timeout + LATE_REPLY_SECONDS

    def timeout_for(self, messages: Sequence[Message]) -> float:
        """Seconds until a send of these counts as unknown. It fits into the lease of each of them."""
        return self.settings.timeout + min(message.upload_seconds for message in messages)

    @property
    def hook_url(self) -> str:
        """The URL to paste into the provider's dashboard, or nothing without a public address."""
        return f"{self.public_url.rstrip('/')}/hooks/{self.name}/" if self.public_url else ""

    @abstractmethod
    async def send(self, messages: Sequence[Message]) -> list[Report]:
        """Submit once, and return a report with a state for each message, in order.

        Only connecting is bounded here, and by less than the timeout. The caller records the unknown at the
        timeout and cancels the call when the lease ends, so that a late reply is still heard.
        """

    def own_id(self, shown: str) -> str:
        """Turn an id from the provider's dashboard into the form that a send returns."""
        return shown

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        """Report what became of the message with this id. The caller bounds the time."""
        raise NotImplementedError(f"{self.kind} has no lookup")

    async def search(self, enquiry: Enquiry) -> list[Report]:
        """Report each message that may be this attempt's, or one empty or failed answer."""
        raise NotImplementedError(f"{self.kind} has no search")

    async def read_feed(self, feed: Feed, cursor: str) -> Page:
        """The next page of one of `abilities.feeds`. An empty cursor starts a day back."""
        raise NotImplementedError(f"{self.kind} has no {feed} feed")

    async def authenticate(self, webhook: Webhook) -> bool:
        """Whether the provider sent this. It may run on any loop, and may raise `Unverifiable`.

        Answer a refusal with 401: a 403 makes Postmark stop retrying.
        """
        if not self.abilities.webhooks or len(webhook.body) > MAX_WEBHOOK_BYTES:
            return False
        try:
            if await self._is_genuine(webhook):
                return True
        except ValueError:
            pass
        return self.predecessor is not None and await self.predecessor.authenticate(webhook)

    async def _is_genuine(self, webhook: Webhook) -> bool:
        """Check the signature. A malformed one may raise ValueError."""
        return False

    def parse_webhook(self, webhook: Webhook) -> list[Event]:
        """The events in an authenticated request: at least one, whatever the body holds."""
        raise NotImplementedError(f"{self.kind} has no webhooks")

    async def check(self) -> list[Diagnosis]:
        """Try the credentials, sending nothing, and name the evidence that this set-up cannot get."""
        return []

    @abstractmethod
    async def close(self) -> None: ...
