"""Recognises a provider's export by its columns, and by its name where the columns do not say."""

import re
from collections.abc import Collection
from typing import NamedTuple

from notifications.core.enums import Reason

# Each is a `column_key`, the most telling first.
EMAIL_COLUMNS = ("emailaddress", "email", "recipientemail", "address", "recipient")
PHONE_COLUMNS = ("phonenumber", "phone", "mobilenumber", "mobile", "msisdn")
REASON_COLUMNS = ("suppressionreason", "reason", "type")
DIAGNOSTIC_COLUMNS = ("code", "status", "reason", "error", "diagnostic", "diagnosticcode")
TIME_COLUMNS = (
    *("asof", "cleantime", "unsubtime", "lastupdatetime", "sentdate", "datesent"),
    *("createdat", "created", "date", "time", "timestamp"),
)
BARE_COLUMN = "address"
WANTED = "column of addresses. Name it “email”, “address” or “phone”"


class Layout(NamedTuple):
    name: str
    # What being on this list means, where a row says no more.
    reason: Reason | None = None


MESSAGE_LOG = Layout("a Twilio message log")
BLOCKS = Layout("a list of blocks", Reason.POLICY_BLOCK)
PLAIN = Layout("a list of addresses")

_MESSAGE_LOGS = [{"from", "to", "body"}, {"from", "to", "direction"}]
_BY_COLUMNS = [
    *((columns, MESSAGE_LOG) for columns in _MESSAGE_LOGS),
    ({"address", "channel", "reason", "scope"}, Layout("a Notice Ledger export")),
    ({"suppressionreason"}, Layout("Postmark's suppressions")),
    ({"lastupdatetime", "reason"}, Layout("Amazon SES's suppressed destinations")),
    ({"cleantime"}, Layout("Mailchimp's cleaned contacts", Reason.INVALID_RECIPIENT)),
    ({"unsubtime"}, Layout("Mailchimp's unsubscribed contacts", Reason.OPT_OUT)),
    ({"address", "code", "error"}, Layout("Mailgun's bounces", Reason.INVALID_RECIPIENT)),
    ({"address", "tags", "createdat"}, Layout("Mailgun's unsubscribes", Reason.OPT_OUT)),
]
_BY_NAME = [
    (r"unsub|opt.?out", Layout("a list of unsubscribes", Reason.OPT_OUT)),
    (r"complain|spam", Layout("a list of complaints", Reason.COMPLAINT)),
    (r"soft.?bounce", Layout("a list of soft bounces", Reason.TEMPORARY)),
    (r"(?<!soft)(?<!soft.)bounce|invalid|cleaned", Layout("a list of bounces", Reason.INVALID_RECIPIENT)),
    (r"blocks", BLOCKS),
]
# Any list of contacts might have these, so they count only as the whole of a header, give or take one column.
_BY_FEW_COLUMNS = [
    (
        {"email", "created", "status", "reason"},
        Layout("SendGrid's bounces or blocks", Reason.INVALID_RECIPIENT),
    ),
    ({"email", "created", "reason"}, Layout("SendGrid's invalid emails", Reason.INVALID_RECIPIENT)),
    ({"email", "created", "ip"}, Layout("SendGrid's spam reports", Reason.COMPLAINT)),
    ({"email", "created"}, Layout("SendGrid's unsubscribes", Reason.OPT_OUT)),
    ({"address", "createdat"}, Layout("Mailgun's complaints", Reason.COMPLAINT)),
]


def is_header(keys: Collection[str]) -> bool:
    is_log = any(columns.issubset(keys) for columns in _MESSAGE_LOGS)
    return is_log or any(key in keys for key in EMAIL_COLUMNS + PHONE_COLUMNS)


def recognise(keys: Collection[str], file_name: str) -> Layout:
    named = {key for key in keys if "#" not in key}
    by_name = [layout for words, layout in _BY_NAME if re.search(words, file_name, re.IGNORECASE)]
    fitting = (
        *(layout for columns, layout in _BY_COLUMNS if columns <= named),
        # A name such as "bounces and spam" settles nothing.
        *(by_name if len(by_name) == 1 else ()),
        *(layout for columns, layout in _BY_FEW_COLUMNS if columns <= named and len(named - columns) <= 1),
    )
    return fitting[0] if fitting else PLAIN
