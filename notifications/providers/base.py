"""What the ledger asks of a provider, and the shape of every answer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from notifications.foundation.terms import Answer, Channel, Proof, Reason, State

# How long past its timeout a send may still be answered.
LATE_REPLY_SECONDS = 30
MAX_TIMEOUT_SECONDS = 120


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


@dataclass(slots=True)
class Enquiry:
    """An attempt that we ask a provider about. A lookup has `external_id`; a search has `to` and `text`."""

    reference: str
    sent_at: datetime
    lease_until: datetime
    external_id: str = ""
    to: str = ""
    text: str = ""


@dataclass(slots=True)
class Report:
    """One thing that a provider said, or failed to say."""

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
    # Matched by recipient and body rather than by our reference.
    inferred: bool = False
    retry_after: float | None = None
    raw: bytes = b""


@dataclass(frozen=True, slots=True)
class Abilities:
    proof: Proof
    lookup: bool
    search: bool
    # How long the provider keeps a message where a lookup can find it.
    retention: timedelta | None = None


class ProviderSettings(BaseModel):
    """The keys that every table in `providers.toml` takes."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    timeout: float = Field(default=10, gt=0, le=MAX_TIMEOUT_SECONDS)
    concurrency: int = Field(default=50, ge=1, le=2000)
    # Marks a stand-in. The demo's made-up notices go to no other provider.
    sandbox: bool = False


SettingsT = TypeVar("SettingsT", bound=ProviderSettings)


class Provider(ABC, Generic[SettingsT]):
    """An adapter. It is built anywhere and used on one event loop; no method raises for a network fault."""

    kind: ClassVar[str]
    channel: ClassVar[Channel]
    settings_class: ClassVar[type[ProviderSettings]]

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

    @abstractmethod
    async def send(self, messages: Sequence[Message]) -> list[Report]:
        """Submit once, and return a report with a state for each message, in order.

        Only connecting is bounded here, and by less than the timeout. The caller records the unknown at the
        timeout and cancels the call when the lease ends, so that a late reply is still heard.
        """

    async def lookup(self, enquiry: Enquiry) -> list[Report]:
        """Report what became of the message with this id. The caller bounds the time."""
        raise NotImplementedError(f"{self.kind} has no lookup")

    async def search(self, enquiry: Enquiry) -> list[Report]:
        """Report each message that may be this attempt's, or one empty or failed answer."""
        raise NotImplementedError(f"{self.kind} has no search")

    @abstractmethod
    async def close(self) -> None: ...
