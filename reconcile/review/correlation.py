"""What to look for in a provider's dashboard, to find an attempt there."""

from dataclasses import dataclass, replace

from notifications.ledger import provider_registry
from notifications.ledger.actions.preconditions import last_sent
from notifications.ledger.rules.records import Attempt, Notice

_BY_RECIPIENT = (
    "Its records do not carry our reference, so search by recipient and time, and compare the text."
)
_WHERE = {
    "postmark": "In the server's Activity, our reference is the metadata field “reference”.",
    "ses": "In SES's message insights and events, our reference is the message tag “reference”.",
    "sendgrid": "In Email Logs, search by recipient; our reference is the custom argument “reference”.",
    "mailgun": "In Logs, our reference is part of the Message-Id.",
    "resend": "In Emails, search by recipient; our reference is the tag “reference”.",
    "twilio": _BY_RECIPIENT,
    "telnyx": _BY_RECIPIENT,
    "smtp": "In the relay's log, our reference is part of the Message-ID.",
}


@dataclass(frozen=True)
class Trace:
    attempt: Attempt
    kind: str
    where: str


def traces(notice: Notice) -> list[Trace]:
    """The last attempt that left, and any earlier one that the provider may have. A held one may be with any."""
    last = last_sent(notice)
    found = []
    for attempt in notice.attempts:
        if attempt is last or attempt.taken or attempt.state == "submission_unknown":
            provider = provider_registry.providers().get(attempt.provider or "")
            kind = provider.kind if provider else ""
            found.append(Trace(attempt, kind, _WHERE.get(kind, "")))
    if (held := notice.attempts[-1]).held:
        carriers = [p for p in provider_registry.providers().values() if p.channel == held.channel]
        found += [Trace(replace(held, provider=p.name), p.kind, _WHERE.get(p.kind, "")) for p in carriers]
    return found
