"""Writes a message as MIME, for SMTP."""

import base64
import secrets
from email.charset import QP, Charset
from email.message import Message as Part
from email.mime.multipart import MIMEMultipart
from email.mime.nonmultipart import MIMENonMultipart
from email.policy import compat32
from email.utils import formatdate
from functools import lru_cache

from notifications.providers import mail
from notifications.providers.base import Attachment, InlineImage, Message

# No refolding: it would break the URL in List-Unsubscribe.
_POLICY = compat32.clone(linesep="\r\n", max_line_length=0, mangle_from_=False)
_UTF8 = Charset("utf-8")
_UTF8.body_encoding = QP
_LONGEST_PLAIN_SUBJECT = 900
_FOLD = "\n "


def compose(message: Message, message_id: str) -> bytes:
    """ASCII lines that end in CRLF. Raises ValueError for an address or header that cannot be written."""
    root = _part(message.text, "plain")
    # Each stands in for an image's lines, which the generator would otherwise write one by one for every mail.
    markers = {secrets.token_hex(16): image for image in message.images}
    if message.html:
        html = _part(message.html, "html")
        if markers:
            inline = [_inline(image, marker) for marker, image in markers.items()]
            html = MIMEMultipart("related", secrets.token_hex(16), [html, *inline], type="text/html")
        root = MIMEMultipart("alternative", _subparts=[root, html])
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
    written = root.as_bytes(policy=_POLICY).removesuffix(b"\r\n") + b"\r\n"
    for marker, image in reversed(markers.items()):
        written = written.replace(marker.encode(), _base64_lines(image.content), 1)
    return written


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


def _inline(image: InlineImage, payload: str) -> Part:
    part = Part()
    part["Content-Type"] = f'{image.type}; name="{image.name}"'
    part["Content-Transfer-Encoding"] = "base64"
    part["Content-ID"] = f"<{image.content_id}>"
    part["Content-Disposition"] = f'inline; filename="{image.name}"'
    part.set_payload(payload)
    return part


@lru_cache(maxsize=32)
def _base64_lines(content: bytes) -> bytes:
    return base64.encodebytes(content).replace(b"\n", b"\r\n")


def _subject(subject: str) -> str:
    if mail.is_plain(subject) and len(subject) <= _LONGEST_PLAIN_SUBJECT:
        return subject
    return mail.encoded_words(subject, _FOLD)
