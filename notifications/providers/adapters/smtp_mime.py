"""Writes a message as MIME, for SMTP."""

import base64
import secrets
from email.charset import QP, Charset
from email.message import Message as Part
from email.mime.multipart import MIMEMultipart
from email.mime.nonmultipart import MIMENonMultipart
from email.policy import compat32
from email.utils import formatdate

from notifications.providers import mail
from notifications.providers.base import Attachment, Message

# No refolding: it would break the URL in List-Unsubscribe.
_POLICY = compat32.clone(linesep="\r\n", max_line_length=0, mangle_from_=False)
_UTF8 = Charset("utf-8")
_UTF8.body_encoding = QP
_LONGEST_PLAIN_SUBJECT = 900
_FOLD = "\n "


def compose(message: Message, message_id: str) -> bytes:
    """ASCII lines that end in CRLF. Raises ValueError for an address or header that cannot be written."""
    root = _part(message.text, "plain")
    if message.html:
        root = MIMEMultipart("alternative", _subparts=[root, _part(message.html, "html")])
    if message.attachments:
        # With a boundary given, the generator does not search megabytes for a clash.
        root = MIMEMultipart("mixed", secrets.token_hex(16), [root, *map(_attached, message.attachments)])
    typed = (message.sender, message.to, message.reply_to, message.subject, message.unsubscribe_url)
    if any("\r" in value or "\n" in value for value in typed):
        raise ValueError("a header holds a line break")
    headers = {
        "From": mail.ascii_mailbox(message.sender, _FOLD),
        "To": mail.ascii_address(message.to),
        "Reply-To": message.reply_to and mail.ascii_mailbox(message.reply_to, _FOLD),
        "Date": formatdate(usegmt=True),
        "Message-ID": f"<{message_id}>",
        # Asks for no out-of-office replies (RFC 3834).
        "Auto-Submitted": "auto-generated",
        **mail.extra_headers(message),
        "Subject": _subject(message.subject),
    }
    for name, value in headers.items():
        if value:
            root[name] = value
    return root.as_bytes(policy=_POLICY).removesuffix(b"\r\n") + b"\r\n"


def _part(content: str, subtype: str) -> Part:
    part = MIMENonMultipart("text", subtype)
    part.set_payload(content, _UTF8)
    return part


def _attached(file: Attachment) -> Part:
    part = Part()
    # Some mail programs read only `name`, in encoded words. The standard form is `filename*`.
    name = file.name if mail.is_plain(file.name) else mail.encoded_words(file.name, _FOLD)
    part["Content-Type"] = f'{file.type};{_FOLD}name="{name}"'
    part["Content-Transfer-Encoding"] = "base64"
    part.add_header("Content-Disposition", "attachment", filename=file.name)
    part.set_payload(base64.encodebytes(file.content).decode())
    return part


def _subject(subject: str) -> str:
    if mail.is_plain(subject) and len(subject) <= _LONGEST_PLAIN_SUBJECT:
        return subject
    return mail.encoded_words(subject, _FOLD)
