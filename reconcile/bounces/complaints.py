"""Complaints: ARF reports (RFC 5965), and the forms that Microsoft and Apple use instead."""

import re

from notifications.core.enums import Reason
from reconcile.bounces.findings import Kind, Reading
from reconcile.bounces.mime import Mail

_FEEDBACK_TYPE = re.compile(r"(?im)^feedback-type:[ \t]{0,9}([\w-]{1,40})")
_JUNK_REPORT_HEADER = re.compile(rb"(?im)^x-hmxmroriginalrecipient:")
_JUNK_REPORT_SUBJECT = "complaint about message from"
# These tell of a filter or a signature, not of a person's objection.
_NO_OBJECTION = ("not-spam", "auth-failure", "dkim", "miscategorized")


def feedback(feedback_type: str) -> Reading:
    if feedback_type in _NO_OBJECTION:
        return Reading(Kind.NOT_BOUNCE)
    return Reading(Kind.COMPLAINT, Reason.OPT_OUT if feedback_type == "opt-out" else Reason.COMPLAINT)


def read_complaint(mail: Mail, text: str) -> Reading | None:
    # Where the MIME structure is broken, the fields are in the text.
    labelled = "feedback-report" in mail.header("content-type") or "abuse report" in text.lower()
    if found := _FEEDBACK_TYPE.search(f"{mail.fields}\n{text if labelled else ''}"):
        return feedback(found[1].lower())
    subject = mail.header("subject")
    if mail.enclosed and subject.startswith(_JUNK_REPORT_SUBJECT):
        return feedback("abuse")
    if not text.strip() and not mail.fields and _JUNK_REPORT_HEADER.search(mail.enclosed):
        return feedback("abuse")
    if mail.header("x-apple-unsubscribe") == "true":
        return feedback("opt-out")
    return None
