"""What a returned mail says, as a pure function of its bytes."""

from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from reconcile.bounces.complaints import read_complaint
from reconcile.bounces.dsn import report_entries
from reconcile.bounces.entries import entries_in_prose, explained
from reconcile.bounces.findings import Kind, Reading, combine
from reconcile.bounces.json_notices import read_json_notice
from reconcile.bounces.kinds import guess_kind, is_forwarded_report, wraps_a_report
from reconcile.bounces.mime import Mail, take_apart
from reconcile.bounces.quoting import own_words, unquote
from reconcile.bounces.references import find_references

_ACTIONS = {Kind.BOUNCE: "failed", Kind.DELAYED: "delayed"}


def read_mail(raw: bytes) -> Reading:
    """Raises `Refused` for a mail that is over a limit or cannot be taken apart."""
    mail = take_apart(raw)
    references = find_references(mail)
    if wraps_a_report(mail):
        attached = take_apart(mail.enclosed)
        if (reading := _judge(attached)).kind in _ACTIONS:
            references = tuple(dict.fromkeys(references + find_references(attached)))
            return replace(reading, reported_at=_date(attached), references=references)
    return replace(_judge(mail), reported_at=_date(mail), references=references)


def summarise(file: str, raw: bytes) -> dict[str, str | bool | None]:
    reading = read_mail(raw)
    return {"file": file, "kind": reading.kind, "reason": reading.reason, "suppress": reading.suppress}


def _judge(mail: Mail) -> Reading:
    text = own_words(unquote(mail.text) if is_forwarded_report(mail) else mail.text)
    if reading := read_json_notice(mail.text) or read_complaint(mail, text):
        return reading
    entries = report_entries(mail.fields)
    if not entries or not all(entry.action for entry in entries):
        kind = guess_kind(mail, text)
        if kind not in _ACTIONS:
            return Reading(kind)
        entries = entries or report_entries(text) or entries_in_prose(mail, text)
        entries = [replace(entry, action=entry.action or _ACTIONS[kind]) for entry in entries]
    return combine(explained(mail, text, entries))


def _date(mail: Mail) -> datetime | None:
    try:
        date = parsedate_to_datetime(mail.header("date"))
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError, IndexError):
        return None
