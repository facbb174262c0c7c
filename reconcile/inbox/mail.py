"""Returned mail and replies, from whatever source. A report counts only for an attempt whose reference it carries."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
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
from notifications.ledger.rules.evidence import Finding
from notifications.providers.base import Event, Report, Wish
from notifications.suppression import services as suppressions
from notifications.suppression.models import Kind as GroundKind
from notifications.suppression.replies.classifier import Meaning, names_another_channel
from reconcile.bounces.findings import Kind, Reading
from reconcile.bounces.mime import MAX_BYTES
from reconcile.bounces.reading import read_mail
from reconcile.inbox import opt_outs, storing
from reconcile.inbox.mail_replies import MailReply, read_reply
from reconcile.inbox.models import Arrival, Doubt, Fate

REPEAT = "repeat"
_MAY_PASS = (Reason.TEMPORARY, Reason.MAILBOX_FULL)


@dataclass(frozen=True, slots=True)
class Taken:
    # A `Fate`, or `REPEAT` for a mail that came before.
    outcome: str
    kind: Kind | None = None
    notice_id: UUID | None = None


def check_size(raw: bytes) -> None:
    if not raw.strip():
        raise Refused("The mail is empty.")
    if len(raw) > MAX_BYTES:
        raise Refused(f"The mail is larger than {MAX_BYTES:,} bytes.")


def take(mails: Sequence[bytes], provider: str = "") -> list[Taken]:
    """Keep each mail, and apply it to its attempt. `provider` is the table whose mailbox it came from."""
    return [_take(raw, _read(raw), provider) for raw in mails]


@transaction.atomic
def take_upload(raw: bytes, *, by: audit.Actor) -> Taken:
    """A person could have written this mail themselves, so the record says who brought it."""
    check_size(raw)
    [taken] = take([raw])
    if taken.notice_id:
        audit.record(
            by, [audit.Entry("notice.mail_uploaded", "notice", taken.notice_id, {"kind": taken.kind})]
        )
    return taken


def _read(raw: bytes) -> Reading | None:
    try:
        return read_mail(raw)
    except Refused:
        return None


@transaction.atomic
def _take(raw: bytes, reading: Reading | None, provider: str) -> Taken:
    kind, attempt = (reading.kind, _attempt(reading)) if reading else (None, None)
    event = Event(
        hashlib.sha256(raw).hexdigest(), Report(status=kind or "", raw=raw), understood=bool(reading)
    )
    # An automatic reply may say "remove me" too, but only a person's own words count by themselves.
    answers_a_notice = bool(attempt) and kind is Kind.NOT_BOUNCE
    is_reply = kind in (Kind.NOT_BOUNCE, Kind.AUTOREPLY)
    reply = read_reply(raw, answers_a_notice=answers_a_notice) if is_reply else None
    if reply:
        # Whoever answered, it is the notice's recipient whom we would go on writing to.
        event.address, event.text = _recipient(attempt) if attempt else reply.sender, reply.text
    elif reading and kind is Kind.COMPLAINT and not attempt:
        event.wish = Wish.COMPLAINT if reading.reason is Reason.COMPLAINT else Wish.UNSUBSCRIBE
    # Stored under no table's name, so that a mail is known again by whichever way it comes.
    if not (new := list(storing.store("", Source.MAIL, [event]))):
        return Taken(REPEAT, kind)
    result = opt_outs.Result(Fate.APPLIED if attempt else Fate.UNMATCHED if reading else Fate.UNREADABLE)
    if reading and attempt:
        _apply(attempt, reading, raw)
    if reply:
        result = _answer(reply, opt_outs.sender_of(event), new[0], answers_a_notice=answers_a_notice)
    elif event.wish:
        result = opt_outs.to_a_person(Doubt.UNCONFIRMED, Channel.EMAIL, "")
    notice_id = attempt.notice_id if attempt else None
    if attempt and result.fate != Fate.REVIEW:
        storing.hand_over(new)
    # A reference exists before its mail leaves, so a mail that matches nothing now never will.
    Arrival.objects.filter(id__in=new).update(
        provider=provider, due_at=None, notice_id=notice_id, **result._asdict()
    )
    return Taken(result.fate, kind, notice_id)


def _answer(reply: MailReply, address: str, arrival_id: UUID, *, answers_a_notice: bool) -> opt_outs.Result:
    """Anyone can write any sender on a mail, so a request counts by itself only with our reference."""
    if reply.meaning is not Meaning.STOP:
        return opt_outs.to_a_person(Doubt.WORDS, Channel.EMAIL, address)
    if not (answers_a_notice and address and address.lower() == reply.sender):
        return opt_outs.to_a_person(Doubt.UNCONFIRMED, Channel.EMAIL, address)
    scope = suppressions.usual_scope(Channel.EMAIL, Reason.OPT_OUT)
    grounds = suppressions.Ground(
        address,
        Channel.EMAIL,
        Reason.OPT_OUT,
        clock.now(),
        scope,
        GroundKind.MAIL,
        arrival_id,
        note=reply.text,
    )
    suppressions.suppress([grounds], by=audit.SYSTEM)
    if names_another_channel(reply.text, Channel.EMAIL):
        return opt_outs.to_a_person(Doubt.CHANNEL, Channel.EMAIL, address)
    return opt_outs.Result(Fate.HONOURED)


def _recipient(attempt: Attempt) -> str:
    """Empty once they have been erased."""
    plaintext = decrypt_records([attempt.notice_id]).get(attempt.notice_id)
    return str(plaintext.metadata["to"][Channel.EMAIL]) if plaintext else ""


def _attempt(reading: Reading) -> Attempt | None:
    ours = Attempt.objects.filter(channel=Channel.EMAIL, sent_at__isnull=False).in_bulk(
        wanted := [UUID(reference) for reference in reading.references]
    )
    return next((ours[reference] for reference in wanted if reference in ours), None)


def _apply(attempt: Attempt, reading: Reading, raw: bytes) -> None:
    locked = LockedNotices([attempt.notice_id])
    about = reading.about(_recipient(attempt))
    report = Report(provider_time=about.reported_at, status=about.kind, code=about.status, raw=raw)
    report.state, report.reason = _meaning(about)
    reports = [report]
    if about.kind is Kind.BOUNCE and not locked.notices[attempt.notice_id].attempt(attempt.id).taken:
        # A bounce shows that the relay had it, so this is no refusal that is safe to retry at once.
        reports.insert(0, Report(state=State.ACCEPTED))
    apply_findings(locked, [Finding(attempt.notice_id, attempt.id, Source.MAIL, reports)])
    locked.write()


def _meaning(reading: Reading) -> tuple[State | None, Reason | None]:
    match reading.kind:
        case Kind.BOUNCE:
            state = State.TRANSIENT_FAILURE if reading.reason in _MAY_PASS else State.PERMANENT_FAILURE
            return state, reading.reason or Reason.UNKNOWN
        case Kind.DELAYED:
            return State.ACCEPTED, Reason.TEMPORARY
        case Kind.DELIVERED:
            return State.DELIVERED, None
        case Kind.COMPLAINT if reading.suppress:
            return None, reading.reason
    return None, None
