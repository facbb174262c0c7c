"""Returned mail and replies, from whatever source. A report counts only for an attempt whose reference it carries."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from email.utils import parseaddr
from typing import NamedTuple
from uuid import UUID

from django.db import transaction

from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Channel, Reason, Source, State
from notifications.core.errors import Refused
from notifications.ledger.findings import apply_findings
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.models import Attempt
from notifications.ledger.rules.provider_reports import Finding
from notifications.providers.base import Event, Preference, Report
from notifications.suppression import services as suppressions
from notifications.suppression.models import Kind as GroundKind
from notifications.suppression.replies.classifier import (
    MAX_LENGTH,
    Meaning,
    classify,
    mentions_stopping,
    names_another_channel,
)
from reconcile.bounces.mime import MAX_BYTES, parse_mime
from reconcile.bounces.parser import read_mail
from reconcile.bounces.reports import MailKind, MailReport
from reconcile.inbox import opt_outs, storage
from reconcile.inbox.models import EventOutcome, InboundEvent, ReviewReason

# Where the quoted notice or a signature begins. An attribution has a date or an address, and ends in a colon.
_END_OF_OWN_WORDS = re.compile(
    r"(?im)^[ \t]{0,9}(?:>|--$|[-_]{4}|sent from my |(?:from|von|de|da|van|от|发件人|差出人) ?[:：]"
    r"|(?=.{0,200}(?:@|\d{4})).{1,200}[:：]$|on .{0,200}\d{4}.{0,200}\n.{0,200}wrote:$)"
)
# Bulk mail says "unsubscribe" too, but at its end.
_OPENING = 300


class MailReply(NamedTuple):
    meaning: Meaning
    sender: str
    text: str


def read_reply(raw: bytes, *, answers_a_notice: bool) -> MailReply | None:
    """What the writer asks for, apart from any quoted notice, or None if nothing needs doing.

    A mail that answers no notice counts only if it speaks of stopping.
    """
    mail = parse_mime(raw)
    if mail.fields:
        return None
    subject, end = mail.header("subject"), _END_OF_OWN_WORDS.search(mail.text)
    text = mail.text[: end.start() if end else None].strip()
    meaning = classify(text, Channel.EMAIL)
    if meaning in (Meaning.HARMLESS, Meaning.UNCLEAR) and classify(subject, Channel.EMAIL) is Meaning.STOP:
        meaning = Meaning.STOP if meaning is Meaning.HARMLESS or not text else Meaning.UNCLEAR
        text = f"{subject}\n{text}".strip()
    if meaning is Meaning.HARMLESS:
        return None
    if not (answers_a_notice or meaning is Meaning.STOP or mentions_stopping(text[:_OPENING])):
        return None
    return MailReply(meaning, parseaddr(mail.header("from"))[1], text[:MAX_LENGTH])


REPEAT = "repeat"
_MAY_PASS = (Reason.TEMPORARY, Reason.MAILBOX_FULL)


@dataclass(frozen=True, slots=True)
class IngestResult:
    # A `EventOutcome`, or `REPEAT` for a mail that came before.
    outcome: str
    kind: MailKind | None = None
    notice_id: UUID | None = None


def check_size(raw: bytes) -> None:
    if not raw.strip():
        raise Refused("The mail is empty.")
    if len(raw) > MAX_BYTES:
        raise Refused(f"The mail is larger than {MAX_BYTES:,} bytes.")


def ingest(mails: Sequence[bytes], provider: str = "") -> list[IngestResult]:
    """Store each mail, and apply it to its attempt. `provider` is the table whose mailbox it came from."""
    return [_ingest(raw, _read(raw), provider) for raw in mails]


@transaction.atomic
def ingest_upload(raw: bytes, *, by: audit.Actor) -> IngestResult:
    """A person could have written this mail themselves, so the record says who brought it."""
    check_size(raw)
    [result] = ingest([raw])
    if result.notice_id:
        audit.record(
            by, [audit.Entry("notice.mail_uploaded", "notice", result.notice_id, {"kind": result.kind})]
        )
    return result


def _read(raw: bytes) -> MailReport | None:
    try:
        return read_mail(raw)
    except Refused:
        return None


@transaction.atomic
def _ingest(raw: bytes, parsed: MailReport | None, provider: str) -> IngestResult:
    kind, attempt = (parsed.kind, _attempt(parsed)) if parsed else (None, None)
    event = Event(
        hashlib.sha256(raw).hexdigest(), Report(status=kind or "", raw=raw), understood=bool(parsed)
    )
    # An automatic reply may say "remove me" too, but only a person's own words count by themselves.
    answers_a_notice = bool(attempt) and kind is MailKind.NOT_BOUNCE
    is_reply = kind in (MailKind.NOT_BOUNCE, MailKind.AUTOREPLY)
    reply = read_reply(raw, answers_a_notice=answers_a_notice) if is_reply else None
    if reply:
        # Whoever answered, it is the notice's recipient whom we would go on writing to.
        event.address, event.text = _recipient(attempt) if attempt else reply.sender, reply.text
    elif parsed and kind is MailKind.COMPLAINT and not attempt:
        event.preference = (
            Preference.COMPLAINT if parsed.reason is Reason.COMPLAINT else Preference.UNSUBSCRIBE
        )
    # Stored under no table's name, so that a mail is known again by whichever way it comes.
    if not (new := list(storage.store("", Source.MAIL, [event]))):
        return IngestResult(REPEAT, kind)
    result = opt_outs.Result(
        EventOutcome.APPLIED if attempt else EventOutcome.UNMATCHED if parsed else EventOutcome.UNREADABLE
    )
    if parsed and attempt:
        _apply(attempt, parsed, raw)
    if reply:
        result = _apply_reply(reply, opt_outs.sender_of(event), new[0], answers_a_notice=answers_a_notice)
    elif event.preference:
        result = opt_outs.needs_review(ReviewReason.UNCONFIRMED, Channel.EMAIL, "")
    notice_id = attempt.notice_id if attempt else None
    if attempt and result.fate != EventOutcome.REVIEW:
        storage.delete_bodies(new)
    # A reference exists before its mail leaves, so a mail that matches nothing now never will.
    InboundEvent.objects.filter(id__in=new).update(
        provider=provider, due_at=None, notice_id=notice_id, **result._asdict()
    )
    return IngestResult(result.fate, kind, notice_id)


def _apply_reply(
    reply: MailReply, address: str, event_id: UUID, *, answers_a_notice: bool
) -> opt_outs.Result:
    """Anyone can write any sender on a mail, so a request counts by itself only with our reference."""
    if reply.meaning is not Meaning.STOP:
        return opt_outs.needs_review(ReviewReason.WORDS, Channel.EMAIL, address)
    if not (answers_a_notice and address and address.lower() == reply.sender):
        return opt_outs.needs_review(ReviewReason.UNCONFIRMED, Channel.EMAIL, address)
    scope = suppressions.usual_scope(Channel.EMAIL, Reason.OPT_OUT)
    grounds = suppressions.Ground(
        address,
        Channel.EMAIL,
        Reason.OPT_OUT,
        clock.now(),
        scope,
        GroundKind.MAIL,
        event_id,
        note=reply.text,
    )
    suppressions.suppress([grounds], by=audit.SYSTEM)
    if names_another_channel(reply.text, Channel.EMAIL):
        return opt_outs.needs_review(ReviewReason.CHANNEL, Channel.EMAIL, address)
    return opt_outs.Result(EventOutcome.HONOURED)


def _recipient(attempt: Attempt) -> str:
    """Empty once they have been erased."""
    plaintext = decrypt_records([attempt.notice_id]).get(attempt.notice_id)
    return str(plaintext.metadata["to"][Channel.EMAIL]) if plaintext else ""


def _attempt(parsed: MailReport) -> Attempt | None:
    ours = Attempt.objects.filter(channel=Channel.EMAIL, sent_at__isnull=False).in_bulk(
        wanted := [UUID(reference) for reference in parsed.references]
    )
    return next((ours[reference] for reference in wanted if reference in ours), None)


def _apply(attempt: Attempt, parsed: MailReport, raw: bytes) -> None:
    locked = LockedNotices([attempt.notice_id])
    about = parsed.about(_recipient(attempt))
    report = Report(provider_time=about.reported_at, status=about.kind, code=about.status, raw=raw)
    report.state, report.reason = _meaning(about)
    reports = [report]
    if about.kind is MailKind.BOUNCE and not locked.notices[attempt.notice_id].attempt(attempt.id).taken:
        # A bounce shows that the relay had it, so this is no refusal that is safe to retry at once.
        reports.insert(0, Report(state=State.ACCEPTED))
    apply_findings(locked, [Finding(attempt.notice_id, attempt.id, Source.MAIL, reports)])
    locked.write()


def _meaning(parsed: MailReport) -> tuple[State | None, Reason | None]:
    match parsed.kind:
        case MailKind.BOUNCE:
            state = State.TRANSIENT_FAILURE if parsed.reason in _MAY_PASS else State.PERMANENT_FAILURE
            return state, parsed.reason or Reason.UNKNOWN
        case MailKind.DELAYED:
            return State.ACCEPTED, Reason.TEMPORARY
        case MailKind.DELIVERED:
            return State.DELIVERED, None
        case MailKind.COMPLAINT if parsed.suppress:
            return None, parsed.reason
    return None, None
