"""What enhanced status codes (RFC 3463) and SMTP reply codes say by themselves."""

import re

from notifications.core.enums import Reason

MAILBOX_DISABLED = ("5.2.1", "5.7.13")
REPLY = re.compile(r"(?<![\w.=/#+-])[45][0-7]\d(?=[ :,-]|$)(?! (?:sec|min|hour|day|byte|[km]b\b))")
_STATUS = re.compile(r"(?<![\w.])[245]\.[0-7]\.\d{1,3}(?!\.?\d)")
_STATUSES = [
    (Reason.MAILBOX_FULL, re.compile(r"[45]\.2\.2")),
    (Reason.TEMPORARY, re.compile(r"4\..+|5\.4\.(?:7|300)|5\.3\.1")),
    (Reason.SENDER_FAULT, re.compile(r"5\.1\.(?:[78]|90)|5\.7\.(?:8|2[0-7]|57|509|515)")),
    (Reason.POLICY_BLOCK, re.compile(r"5\.[67]\..+|5\.2\.3|5\.3\.4")),
    (Reason.INVALID_RECIPIENT, re.compile(r"5\.1\.(?:[1236]|10)")),
]
_REPLIES = [
    (Reason.TEMPORARY, re.compile(r"4..")),
    (Reason.SENDER_FAULT, re.compile(r"53[0458]")),
    (Reason.INVALID_RECIPIENT, re.compile(r"556")),
]


def status_code(text: str) -> str:
    """The first enhanced status code that says something, else the first of any kind, else nothing."""
    codes: list[str] = _STATUS.findall(text)
    return min(codes, key=lambda code: (code[0] == "2", code.endswith((".0.0", ".1.0"))), default="")


def coded_reason(text: str) -> Reason | None:
    reply = REPLY.search(text)
    by_status = _look_up(_STATUSES, status_code(text))
    by_reply = _look_up(_REPLIES, reply[0]) if reply else None
    # "450 5.1.1" is still a request to try again.
    if by_status is Reason.INVALID_RECIPIENT:
        return by_reply or by_status
    return by_status or by_reply


def _look_up(table: list[tuple[Reason, re.Pattern[str]]], code: str) -> Reason | None:
    return next((reason for reason, pattern in table if pattern.fullmatch(code)), None)
