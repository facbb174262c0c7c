"""What a returned mail says, as a pure function of its bytes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email import message_from_bytes
from email.message import Message
from email.utils import parsedate_to_datetime
from enum import StrEnum

from notifications.foundation.errors import Refused
from notifications.foundation.terms import Reason
from notifications.providers.classifier import classify, status_code

MAX_BYTES = 10_000_000
MAX_CONTAINERS = 50
MAX_TEXT = 100_000
_SUPPRESSING = (Reason.INVALID_RECIPIENT, Reason.OPT_OUT, Reason.COMPLAINT)
_CONTAINER = re.compile(rb"(?im)^content-type:\s{0,80}(?:multipart|message)/")
_REFERENCE = re.compile(rb"(?i)(?:[+<]|original-envelope-id:\s{0,9})([0-9a-f]{32})(?=@|\s|$)")
_QUOTE = re.compile(
    r"(?im)^(?:received|return-path|dkim-signature):|^[-= |]{0,40}(?:original message(?! details)"
    r"|this is a copy|below this line|(?:the )?(?:unsent |returned )?message (?:headers? |text )?follows?)"
)
_DAEMON = re.compile(r"(?i)mailer.?daemon|post_?master|mail delivery|<>")
_FAILED = re.compile(r"(?i)undeliver|returned mail|failure notice|delivery (?:fail|status)|not delivered")
_SES_BOUNCE = re.compile(r'"notificationType" ?: ?"Bounce"')
_FORWARDED = re.compile(r"(?i)fwd?: ?(?:returned mail|undeliver|failure notice|mail delivery failed)")
_DELAY = re.compile(
    r"(?i)warning (?:message )?only|only a (?:temporary failure )?warning|(?:been|is) delayed"
)


class Kind(StrEnum):
    BOUNCE = "bounce"
    DELAYED = "delayed"
    DELIVERED = "delivered"
    COMPLAINT = "complaint"
    AUTOREPLY = "autoreply"
    NOT_BOUNCE = "not_bounce"


@dataclass(frozen=True)
class Recipient:
    final: str
    original: str
    action: str
    status: str
    diagnostic: str


@dataclass(frozen=True)
class Reading:
    kind: Kind
    reason: Reason | None = None
    status: str = ""
    reported_at: datetime | None = None
    recipients: tuple[Recipient, ...] = ()
    references: tuple[str, ...] = ()

    @property
    def final(self) -> bool:
        return self.kind is Kind.BOUNCE

    @property
    def suppress(self) -> bool:
        return self.kind in (Kind.BOUNCE, Kind.COMPLAINT) and self.reason in _SUPPRESSING


def read_mail(raw: bytes) -> Reading:
    if len(raw) > MAX_BYTES:
        raise Refused(f"The mail is larger than {MAX_BYTES:,} bytes.")
    if len(_CONTAINER.findall(raw)) > MAX_CONTAINERS:
        raise Refused(f"The mail has more than {MAX_CONTAINERS} multipart or attached messages.")
    try:
        mail = message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf"))
        text = "\n\n".join(_own_texts(mail))[:MAX_TEXT].replace("\r\n", "\n")
    except (RecursionError, ValueError):
        raise Refused("The mail's MIME structure cannot be read.") from None
    references = dict.fromkeys(found.decode().lower() for found in _REFERENCE.findall(raw))
    return replace(_judge(mail, text), reported_at=_date(mail), references=tuple(references))


def summarise(file: str, raw: bytes) -> dict[str, str | bool | None]:
    reading = read_mail(raw)
    return {"file": file, "kind": reading.kind, "reason": reading.reason, "suppress": reading.suppress}


def _own_texts(mail: Message) -> Iterator[str]:
    """The report's own words, up to the returned original."""
    for part in mail.walk():
        if "rfc822" in part.get_content_type():
            return
        body = part.get_payload(decode=True)
        if part is not mail and not part.get_content_disposition():
            yield "\n".join(f"{name}: {value}" for name, value in part.items())
        if isinstance(body, bytes) and part.get_content_maintype() in ("text", "multipart"):
            with suppress(LookupError, UnicodeError):
                text = body[:MAX_TEXT].decode(part.get_content_charset("utf-8"), "replace")
                if part.get_content_subtype() == "html":
                    text = re.sub(r"<[^<>@]*>", " ", text)
                yield _QUOTE.split(text, maxsplit=1)[0]


def _field(block: str, name: str) -> str:
    found = re.search(rf"(?im)^{name}:(.*(?:\n[ \t].*)*)", block)
    return " ".join(found[1].split()) if found else ""


def _recipients(text: str) -> Iterator[Recipient]:
    for block in text.split("\n\n"):
        final, original = (
            _field(block, f"{which}-recipient").rpartition(";")[2].strip(" <>")
            for which in ("final", "original")
        )
        if final or original:
            action = _field(block, "action").lower().partition(" ")[0]
            status = status_code(_field(block, "status"))
            yield Recipient(final, original, action, status, _field(block, "diagnostic-code"))


def _judge(mail: Message, text: str) -> Reading:
    feedback = _field(text, "feedback-type").lower()
    if feedback in ("not-spam", "auth-failure"):
        return Reading(Kind.NOT_BOUNCE)
    if feedback:
        return Reading(Kind.COMPLAINT, Reason.OPT_OUT if feedback == "opt-out" else Reason.COMPLAINT)
    recipients = tuple(_recipients(text))
    kind = _kind(mail, text, {entry.action for entry in recipients} - {""})
    if kind not in (Kind.BOUNCE, Kind.DELAYED):
        return Reading(kind, recipients=recipients)
    failed = [entry for entry in recipients if entry.action == "failed"] or recipients
    said = " ".join(f"{entry.diagnostic} {entry.status}" for entry in failed)
    reason = classify(said)
    if reason is Reason.UNKNOWN:
        reason = classify(text)
    return Reading(kind, reason, status_code(said) or status_code(text), recipients=recipients)


def _kind(mail: Message, text: str, actions: set[str]) -> Kind:
    if actions & {"failed", "failure", "expired"}:
        return Kind.BOUNCE
    if "delayed" in actions:
        return Kind.DELAYED
    if actions:
        # "relayed" and "expanded" prove no delivery.
        return Kind.DELIVERED if "delivered" in actions else Kind.NOT_BOUNCE
    subject = str(mail["subject"])
    if _SES_BOUNCE.search(text) or _FORWARDED.match(subject):
        return Kind.BOUNCE
    if _DAEMON.search(str(mail["from"])) or (
        _FAILED.search(subject) and not re.match(r"(?i)re:|fwd?:|auto", subject)
    ):
        return Kind.DELAYED if _DELAY.search(text) else Kind.BOUNCE
    if str(mail.get("auto-submitted", "no")).lower() != "no" or re.match(r"(?i)auto|out of office", subject):
        return Kind.AUTOREPLY
    return Kind.NOT_BOUNCE


def _date(mail: Message) -> datetime | None:
    try:
        date = parsedate_to_datetime(str(mail["date"]))
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
