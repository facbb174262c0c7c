"""Helps a person to find an attempt in the provider's dashboard, and verifies the id that they find there."""

import asyncio
import time
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from notifications.core.audit.services import Actor
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Answer
from notifications.core.errors import Refused
from notifications.ledger import actions, provider_registry
from notifications.ledger.actions import preconditions
from notifications.ledger.actions.preconditions import last_sent
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.models import Case
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.sending import rate_limits, throttles
from notifications.ledger.timeline.labels import NO_ANSWERS
from notifications.providers.base import Enquiry, MessageRecord, Provider, Report
from notifications.providers.payloads import identifier

_CLOCK_SKEW = timedelta(minutes=1)
_LONGEST_WAIT = 10


def _refuse(message: str) -> Refused:
    return Refused(message, field="provider_id")


def verify_and_attach(
    case_ids: Sequence[UUID], *, provider_id: str, note: str, by: Actor, as_of: datetime | None = None
) -> None:
    for obstacle in actions.attach_provider_id.preview(case_ids, by=by).values():
        raise Refused(obstacle)
    notice_ids = list(Case.objects.filter(id__in=case_ids).values_list("notice_id", flat=True))
    notice = next(iter(read_notices(notice_ids).values()), None)
    plaintext = notice and decrypt_records([notice.id], contents=True).get(notice.id)
    if not (notice and plaintext and plaintext.contents and preconditions.without_id(notice)):
        raise Refused("The notice changed in the meantime, so nothing was done. Look at the case again.")
    attempt = preconditions.without_id(notice)
    assert attempt and attempt.provider and attempt.sent_at and attempt.lease_until
    # Dashboards show a mail's id in angle brackets, and JSON in quotes.
    external_id = identifier(provider_id.strip("<>\"' \u200b\ufeff"))
    if not external_id:
        raise _refuse("This is not a provider's id. Paste the id alone, with no spaces or web address.")
    external_id = provider_registry.providers()[attempt.provider].own_id(external_id)
    content = plaintext.contents[attempt.channel]
    enquiry = Enquiry(
        attempt.id.hex, attempt.sent_at, attempt.lease_until, external_id, content["to"], content["text"]
    )
    reports = _tied_to(enquiry, content.get("subject", ""), _look_up(attempt.provider, enquiry))
    actions.attach_provider_id(
        case_ids, note=note, by=by, as_of=as_of, attempt_id=attempt.id, reports=reports
    )


def _look_up(name: str, enquiry: Enquiry) -> list[Report]:
    # A copy, since an adapter belongs to one event loop.
    provider = deepcopy(provider_registry.providers()[name])
    wait = (
        rate_limits.reserve(provider, "lookup", _LONGEST_WAIT)
        if throttles.allowance(name, "lookup", 1)
        else None
    )
    if wait is None:
        raise _refuse(f"Lookups at “{name}” are held just now. Try again shortly.")
    time.sleep(wait)
    reports = asyncio.run(_ask(provider, enquiry))
    throttles.note_answers(name, "lookup", reports)
    for report in reports:
        if silence := NO_ANSWERS.get(report.answer):
            raise _refuse(f"The id could not be verified, because “{name}” {silence}. Try again shortly.")
    found = [report for report in reports if report.external_id == enquiry.external_id]
    if not found:
        raise _refuse(f"“{name}” shows no such message. Check the id; a new one can take a while to appear.")
    return found


async def _ask(provider: Provider[Any], enquiry: Enquiry) -> list[Report]:
    try:
        async with asyncio.timeout(provider.settings.timeout):
            return await provider.lookup(enquiry)
    except TimeoutError:
        return [Report(Answer.TIMED_OUT)]
    finally:
        await provider.close()


def _tied_to(enquiry: Enquiry, subject: str, reports: list[Report]) -> list[Report]:
    """That an id exists is not enough: its record must carry our reference, or be this very message."""
    record = reports[0].record or MessageRecord()
    if record.reference == enquiry.reference:
        return reports
    if record.to.casefold() != enquiry.to.casefold():
        raise _refuse("The provider's record of this id names neither our reference nor this recipient.")
    if record.created and record.created < enquiry.sent_at - _CLOCK_SKEW:
        raise _refuse("This message is older than the attempt, so it is another one to the same recipient.")
    if record.created and record.created > enquiry.lease_until + _CLOCK_SKEW:
        raise _refuse("This message is newer than the attempt, so it is another one to the same recipient.")
    if _differs(record.text, enquiry.text) or _differs(record.subject, subject):
        raise _refuse("This message has another text, so it is another one to the same recipient.")
    if record.reference:
        raise _refuse("This message carries another reference, so it belongs to another attempt.")
    # Many notices share a subject, so that alone ties nothing.
    if not (record.text and record.created):
        raise _refuse(
            "The provider shows neither our reference nor the text of this message, so it cannot count as"
            " evidence. If you have compared it yourself, choose “Attest delivered”."
        )
    return [replace(report, inferred=True) for report in reports]


def _differs(shown: str, ours: str) -> bool:
    """Mail servers rewrap lines and change their endings."""
    return bool(shown) and shown.split() != ours.split()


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
