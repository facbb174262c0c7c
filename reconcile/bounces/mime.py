"""A mail taken apart, within limits, into its own words and what it encloses."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message

from notifications.core.errors import Refused

# A bounce may return the whole of our largest mail.
MAX_BYTES = 25_000_000
# A report's words and the returned headers come first. The rest is the original's attachments.
MAX_PARSED_BYTES = 1_000_000
MAX_DEPTH = 10
MAX_PARTS = 200
MAX_HEADER = 2_000
MAX_TEXT = 100_000
_ORIGINAL = re.compile(r"rfc822|/global(?:-headers)?$|/partial$")
_UNSEEN = re.compile(r"(?is)<(style|script|head)\b.*?(?:</\1>|$)")
_BREAK = re.compile(r"(?i)<(?:br|/?p|/div|/tr|/li|/h\d)\b[^<>]*>")
# An address in angle brackets is not a tag.
_TAG = re.compile(r"<(?![^\s<>@]*@)[^<>]*>")


class _Part(Message):
    depth = 0

    def get_content_type(self) -> str:
        # The parser would descend into message/* without undoing its transfer encoding. This keeps it whole.
        return super().get_content_type().replace("message/", "enclosed/")

    def set_raw(self, name: str, value: str) -> None:
        # Splitting a header's parameters takes quadratic time.
        super().set_raw(name, value[:MAX_HEADER])

    def attach(self, payload: Message | str) -> None:
        if self.depth >= MAX_DEPTH:
            raise Refused(f"The mail's parts are nested more than {MAX_DEPTH} deep.")
        if isinstance(payload, _Part):
            payload.depth = self.depth + 1
        super().attach(payload)


@dataclass(frozen=True, repr=False)
class Mail:
    headers: Message
    # What stands before any enclosed original: the text for people, and the fields for programs.
    text: str
    fields: str
    enclosed: bytes
    # Every part, with its transfer encoding undone.
    bodies: tuple[bytes, ...]

    def header(self, name: str) -> str:
        """Lower-case and on one line. Words in an unknown encoding stay as they came."""
        value = str(self.headers.get(name, ""))
        with suppress(LookupError, ValueError, MessageError):
            value = str(make_header(decode_header(value)))
        return " ".join(value.lower().split())


def parse_mime(raw: bytes) -> Mail:
    if len(raw) > MAX_BYTES:
        raise Refused(f"The mail is larger than {MAX_BYTES:,} bytes.")
    try:
        return _sort_parts(message_from_bytes(raw[:MAX_PARSED_BYTES].removeprefix(b"\xef\xbb\xbf"), _Part))
    except (ValueError, TypeError):
        raise Refused("The mail's MIME structure cannot be read.") from None


def _sort_parts(message: Message) -> Mail:
    leaves = [part for part in message.walk() if not part.is_multipart()]
    if len(leaves) > MAX_PARTS:
        raise Refused(f"The mail has more than {MAX_PARTS} parts.")
    plain, marked_up, fields, originals = [], [], [], []
    bodies = list(_bodies(leaves))
    for part, body in bodies:
        content_type = part.get_content_type()
        if _ORIGINAL.search(content_type):
            originals.append(body)
        elif content_type.startswith("enclosed/"):
            fields.append(body[:MAX_TEXT].decode(errors="replace"))
        elif originals:
            continue
        elif content_type == "text/html":
            marked_up.append(_without_markup(_text(part, body)))
        # A multipart without its boundary is a leaf.
        elif content_type.startswith(("text/", "multipart/", "application/json")):
            plain.append(_text(part, body))
    text = _join(plain) or _join(marked_up)
    return Mail(message, text, _join(fields), next(iter(originals), b""), tuple(body for _, body in bodies))


def _bodies(parts: list[Message]) -> Iterator[tuple[Message, bytes]]:
    for part in parts:
        body = part.get_payload(decode=True)
        if isinstance(body, bytes):
            yield part, body


def _text(part: Message, body: bytes) -> str:
    with suppress(LookupError, ValueError):
        return body[:MAX_TEXT].decode(part.get_content_charset("utf-8"), "replace")
    return ""


def _without_markup(text: str) -> str:
    return html.unescape(_TAG.sub(" ", _BREAK.sub("\n", _UNSEEN.sub("", text))))


def _join(texts: list[str]) -> str:
    lines = storable("\n\n".join(texts)[:MAX_TEXT]).splitlines()
    return "\n".join(line.rstrip() for line in lines).strip()


def storable(text: str) -> str:
    """Without the lone surrogates that UTF-7 and JSON can spell, which cannot be encoded again."""
    return text.encode(errors="replace").decode()
