"""What webhooks and feeds share: building events, feed cursors and signature checks."""

import base64
import hashlib
import hmac
import time
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from notifications.core import wall_clock
from notifications.core.enums import Reason, State
from notifications.providers import payloads
from notifications.providers.base import Event, Page, Preference, Report, Webhook

FIRST_SWEEP = timedelta(days=1)
SIGNATURE_AGE_SECONDS = 300
MAX_ADDRESS_LENGTH = 320
# The status of a text that was sent to us.
RECEIVED = "received"

_FAILURES = (State.TRANSIENT_FAILURE, State.PERMANENT_FAILURE)
_READ_AS = {"STOP": Preference.STOP, "START": Preference.START}
_PREFERENCES = {Reason.COMPLAINT: Preference.COMPLAINT, Reason.OPT_OUT: Preference.UNSUBSCRIBE}


def _key(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="replace")).hexdigest()


def _is_address(value: str) -> bool:
    return 0 < len(value) <= MAX_ADDRESS_LENGTH and value.isprintable()


def unparsed(raw: bytes) -> Event:
    return Event(hashlib.sha256(raw).hexdigest(), Report(raw=raw), understood=False)


def message_event(
    report: Report,
    *,
    reference: str = "",
    address: str = "",
    event_id: str = "",
    may_be_delayed: bool = False,
) -> Event:
    """An event about a message of ours. Without the provider's event id, its key is made from what it says.

    A bounce that came back after delivery may name only its recipient, and its message is then inferred.
    """
    preference = (
        _PREFERENCES.get(report.reason)
        if report.reason and not report.state and _is_address(address)
        else None
    )
    if not (report.external_id or reference or preference):
        if may_be_delayed and report.state in _FAILURES and _is_address(address):
            key = _key(address, report.status, event_id or str(report.provider_time))
            return Event(key, replace(report, inferred=True), address=address)
        return unparsed(report.raw)
    when = str(report.provider_time) if preference else ""
    subject = report.external_id or reference or address
    key = _key(subject, report.status, report.code, str(report.state), event_id or when)
    return Event(key, report, reference, preference, address if preference else "")


def inbound_event(
    message_id: str, sender: str, text: str, when: datetime | None, raw: bytes, *, read_as: str = ""
) -> Event:
    """A text sent to us. Its `preference` is the provider's own reading, `read_as`; the inbox reads the words.

    One without an id or a sender is kept too, since it may ask to stop.
    """
    preference = _READ_AS.get(read_as.strip().upper())
    reason = Reason.OPT_OUT if preference is Preference.STOP else None
    report = Report(reason=reason, provider_time=when, status=RECEIVED, raw=raw)
    key = _key("inbound", message_id) if message_id else hashlib.sha256(raw).hexdigest()
    return Event(key, report, preference=preference, address=sender if _is_address(sender) else "", text=text)


def is_inbound(event: Event) -> bool:
    return event.report.status == RECEIVED and not (event.reference or event.report.external_id)


@dataclass(frozen=True, slots=True)
class Sweep:
    """One pass over a feed's time window, and our place in it. A cursor is this as JSON."""

    start: datetime
    end: datetime
    token: str = ""
    # Where the window first ended, once `page_before` has moved `end` back.
    covers: datetime | None = None

    @classmethod
    def at(cls, cursor: str) -> "Sweep":
        saved, now = payloads.parse(cursor), wall_clock.now()
        start = payloads.moment(saved, 0) or now - FIRST_SWEEP
        return cls(
            start, payloads.moment(saved, 1) or now, payloads.text(saved, 2), payloads.moment(saved, 3)
        )

    def page(self, events: list[Event], next_token: str, overlap: timedelta) -> Page:
        """Go on from `next_token` or, with none, next time from `overlap` back, since indexes lag."""
        if next_token and next_token != self.token:
            return self._onward(events, self.end, next_token)
        return Page(events, payloads.dump([(self.covers or self.end) - overlap]).decode())

    def page_before(self, events: list[Event], oldest: datetime | None) -> Page:
        """Go on in a newest-first list that can be paged no further, by moving the window's end back."""
        end = min(oldest or self.end, self.end - timedelta(seconds=1))
        return self._onward(events, end, "") if end >= self.start else self.page(events, "", timedelta())

    def _onward(self, events: list[Event], end: datetime, token: str) -> Page:
        return Page(
            events, payloads.dump([self.start, end, token, self.covers or self.end]).decode(), more=True
        )


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def is_fresh(timestamp: str, seconds: float = SIGNATURE_AGE_SECONDS) -> bool:
    return len(timestamp) < 15 and abs(time.time() - int(timestamp)) <= seconds


def basic_password(webhook: Webhook) -> str:
    scheme, _, credentials = webhook.headers.get("authorization", "").partition(" ")
    return base64.b64decode(credentials).decode().partition(":")[2] if scheme.lower() == "basic" else ""
