"""What a returned mail says, as a pure function of its bytes."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from reconcile.bounces.dsn import report_entries
from reconcile.bounces.kinds import (
    guess_kind,
    is_forwarded_report,
    own_words,
    read_complaint,
    unquote,
    wraps_a_report,
)
from reconcile.bounces.mime import Mail, parse_mime
from reconcile.bounces.prose import entries_in_prose, explained
from reconcile.bounces.reports import MailKind, MailReport, combine
from reconcile.bounces.ses import read_ses_notification

MAX_REFERENCES = 50
_REFERENCE = re.compile(
    rb"""(?ix)
    (?: \+ | < | &lt; | \\u003c | message-id:\s{0,9} ) ([0-9a-f]{32}) @
    | original-envelope-id: \s{0,9} ([0-9a-f]{32}) \b
    """
)


def find_references(mail: Mail) -> tuple[str, ...]:
    """In the order found. Other systems make ids of the same shape, so each is only a candidate."""
    headers = "\n".join(
        f"{name}: {value}" for name, value in mail.headers.items() if name.lower() != "message-id"
    )
    found = dict.fromkeys(
        (match[1] or match[2]).decode().lower()
        for body in (headers.encode(errors="replace"), *mail.bodies)
        for match in _REFERENCE.finditer(body)
    )
    return tuple(found)[:MAX_REFERENCES]


_ACTIONS = {MailKind.BOUNCE: "failed", MailKind.DELAYED: "delayed"}


def read_mail(raw: bytes) -> MailReport:
    """Raises `Refused` for a mail that is over a limit or cannot be taken apart."""
    mail = parse_mime(raw)
    references = find_references(mail)
    if wraps_a_report(mail):
        attached = parse_mime(mail.enclosed)
        if (report := _classify(attached)).kind in _ACTIONS:
            references = tuple(dict.fromkeys(references + find_references(attached)))
            return replace(report, reported_at=_date(attached), references=references)
    return replace(_classify(mail), reported_at=_date(mail), references=references)


def summarise(file: str, raw: bytes) -> dict[str, str | bool | None]:
    report = read_mail(raw)
    return {"file": file, "kind": report.kind, "reason": report.reason, "suppress": report.suppress}


def _classify(mail: Mail) -> MailReport:
    text = own_words(unquote(mail.text) if is_forwarded_report(mail) else mail.text)
    if report := read_ses_notification(mail.text) or read_complaint(mail, text):
        return report
    entries = report_entries(mail.fields)
    if not entries or not all(entry.action for entry in entries):
        kind = guess_kind(mail, text)
        if kind not in _ACTIONS:
            return MailReport(kind)
        entries = entries or report_entries(text) or entries_in_prose(mail, text)
        entries = [replace(entry, action=entry.action or _ACTIONS[kind]) for entry in entries]
    return combine(explained(mail, text, entries))


def _date(mail: Mail) -> datetime | None:
    try:
        date = parsedate_to_datetime(mail.header("date"))
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError, IndexError):
        return None
