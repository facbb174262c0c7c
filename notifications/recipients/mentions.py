"""Finds a person's address in data that belongs to no notice: unmatched webhooks and mail, jobs' files and notes."""

import binascii
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import partial
from tempfile import TemporaryFile
from urllib.parse import unquote
from uuid import UUID
from zipfile import BadZipFile, ZipFile

import orjson
import phonenumbers

from notifications.accounts.models import Instance
from notifications.core.addresses import recipient_key
from notifications.core.encryption.records import decrypt_records, read_ciphertexts
from notifications.jobs import long_jobs
from notifications.jobs.models import FilePart

_JSON_ESCAPE = re.compile(r"\\[nrt]")
_EMAIL = re.compile(r"(?<![\w.+-])[\w+-][\w.+'-]{0,63}@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"(?<!\d)\d(?:[ ().-]{0,2}\d){6,14}")
# Replies from Mexican mobiles have an extra 1 after the country code.
_MEXICAN_MOBILE = re.compile(r"^\+521(?=\d{10}$)")
# A mail's part, a header's encoded word or a JSON string.
_BASE64 = re.compile(rb'(?:\n\r?\n|\?[Bb]\?|")([A-Za-z0-9+/]{8,}+(?:\r?\n[A-Za-z0-9+/]++)*+)')
# How many layers of base64 are undone: a mail inside a bounce inside a webhook.
_DEEPEST = 3
_LONGEST_ADDRESS = 1000
_PIECE = 1 << 20
_ZIP = b"PK\x03\x04"


def mentions(text: bytes, keys: Collection[UUID], calling_code: str = "") -> bool:
    """Whether the text holds one of these recipients' addresses. `calling_code` is for numbers that lack one."""
    # Without its zero bytes, UTF-16 reads as ASCII.
    plain = unquote(_JSON_ESCAPE.sub(" ", text.replace(b"\0", b"").decode(errors="replace")))
    digits = {re.sub(r"\D", "", number) for number in set(_PHONE.findall(plain))}
    numbers = (
        _MEXICAN_MOBILE.sub("+52", f"+{code}{each}")
        for number in digits
        for each in {number, number.lstrip("0")}
        for code in {"", calling_code}
    )
    return any(recipient_key(address) in keys for address in {*_EMAIL.findall(plain), *numbers})


def _decodings(raw: bytes, depth: int = _DEEPEST) -> Iterator[bytes]:
    """The bytes as they are, and with mail's encodings undone. It parses nothing, since such mail is often broken."""
    yield raw
    yield binascii.a2b_qp(raw)
    for found in _BASE64.finditer(raw) if depth else ():
        letters = found[1].translate(None, b"\r\n")
        # Filled up with zeros, so that a part which was cut short is read too.
        yield from _decodings(binascii.a2b_base64(letters + b"A" * (-len(letters) % 4)), depth - 1)


def _calling_code() -> str:
    country = Instance.current().default_country
    return str(phonenumbers.country_code_for_region(country)) if country else ""


def in_records(ids: list[UUID], keys: Collection[UUID]) -> list[UUID]:
    found, code = [], _calling_code()
    for key, plaintext in decrypt_records(ids, contents=True).items():
        # The inbox keeps a body's bytes as Latin-1.
        raw = plaintext.contents.pop("raw", "").encode("latin-1")
        texts = {orjson.dumps([plaintext.metadata, plaintext.contents]), *_decodings(raw)}
        if any(mentions(text, keys, code) for text in texts):
            found.append(key)
    return found


def in_ciphertexts(ids: list[UUID], keys: Collection[UUID]) -> list[UUID]:
    code = _calling_code()
    return [key for key, text in read_ciphertexts(ids).items() if mentions(text, keys, code)]


def in_job_files(ids: list[UUID], keys: Collection[UUID]) -> list[UUID]:
    """The jobs that these parts of files belong to, if the part mentions one of the recipients."""
    code = _calling_code()
    parts = FilePart.objects.filter(id__in=ids).select_related("job")
    return [part.job_id for part in parts if any(mentions(text, keys, code) for text in _texts_of(part))]


def _texts_of(part: FilePart) -> Iterator[bytes]:
    """A part's bytes with the start of the next. For a zip, such as a workbook, the first part gives every file."""
    pieces = long_jobs.read_parts(part.job, part.name, part.number)
    own = next(pieces, b"")
    if part.number or not own.startswith(_ZIP):
        yield own + next(pieces, b"")[:_LONGEST_ADDRESS]
        return
    with TemporaryFile() as file, suppress(BadZipFile, zlib.error, EOFError, RuntimeError):
        file.write(own)
        file.writelines(pieces)
        with ZipFile(file) as archive:
            for member in archive.infolist():
                with archive.open(member) as content:
                    yield from _overlapping(iter(partial(content.read, _PIECE), b""))


def _overlapping(pieces: Iterable[bytes]) -> Iterator[bytes]:
    before = b""
    for piece in pieces:
        yield before[-_LONGEST_ADDRESS:] + piece
        before = piece
