"""Finds a person's addresses and ids in text that belongs to no notice of theirs: notes, stray mail and files.

It compares keyed hashes, so it still works once the addresses themselves have been erased.
"""

import binascii
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import unquote
from uuid import UUID
from zipfile import BadZipFile, ZipFile

import orjson
import phonenumbers

from notifications.accounts.models import Instance
from notifications.core.addresses import forms_of, normalise_email, recipient_key
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.notes.masking import possible_addresses
from notifications.core.notes.services import BLANK
from notifications.jobs import long_jobs
from notifications.jobs.models import FilePart
from notifications.ledger.intake.requests import reference_hash
from notifications.recipients.coverage import Coverage

ID_RULE = "An id needs eight characters, or four with both letters and digits"

_JSON_ESCAPE = re.compile(r"\\[nrt]")
# Replies from Mexican mobiles have an extra 1 after the country code.
_MEXICAN_MOBILE = re.compile(r"^\+521(?=\d{10}$)")
_INTERNATIONAL_PREFIX = re.compile(r"^(?:\+|00|011)")
_ENDS_IN_A_CALLING_CODE = re.compile(r"\+\d{1,3}\W{1,3}$")
# Thai, Japanese, Chinese and Korean put no space between an address and the words around it.
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]")
# A mail's part, a header's encoded word or a JSON string.
_BASE64 = re.compile(rb'(?:\n\r?\n|\?[Bb]\?|")([A-Za-z0-9+/]{8,}+(?:\r?\n[A-Za-z0-9+/]++)*+)')
# How many layers of base64 are undone: a mail inside a bounce inside a webhook.
_DEEPEST = 3
_LONGEST_ADDRESS = 1000
_PIECE = 1 << 20
_ZIP = b"PK\x03\x04"


def is_distinctive(recipient_id: str) -> bool:
    """Whether it stands for this person wherever it is written. "12" or "mark" may be anything."""
    is_mixed = any(map(str.isalpha, recipient_id)) and any(map(str.isdigit, recipient_id))
    return len(recipient_id) >= (4 if is_mixed else 8)


def _ids_of_length(length: int) -> re.Pattern[str]:
    """Matches no part of a longer word, number or id."""
    return re.compile(
        rf"(?<![\w+@])(?<!\w[-.])(?=(\S.{{{length - 2}}}\S)(?![\w@])(?![-.]\w))",
        re.ASCII,
    )


class MentionFinder:
    def __init__(self, coverage: Coverage) -> None:
        self._address_keys = coverage.address_keys
        # For each id on record, its length, or 0 if it is not distinctive.
        self._id_lengths = {
            key: detail["id_length"] for key, detail in coverage.earlier_requests if "id_length" in detail
        }
        for each in coverage.recipients:
            if each.is_id and (text := coverage.texts.get(each.key, "").strip()):
                self._id_lengths[each.key] = len(text) if is_distinctive(text) else 0
        self._id_patterns = [_ids_of_length(length) for length in set(self._id_lengths.values()) if length]
        self.ids_passed_over = [
            each.key
            for each in coverage.recipients
            if (each.is_id or each.key not in self._address_keys) and not self._id_lengths.get(each.key)
        ]
        numbers = (
            text for key, text in coverage.texts.items() if key in self._address_keys and "@" not in text
        )
        # For a number that is written without its calling code.
        self._codes = {
            *(code for _, detail in coverage.earlier_requests for code in detail.get("calling_codes", ())),
            *(phonenumbers.parse(number).country_code for number in numbers),
            phonenumbers.country_code_for_region(Instance.current().default_country),
        } - {0, None}

    def to_remember(self, key: UUID) -> dict[str, Any]:
        """What a later search for this recipient needs, and could no longer read."""
        length = {"id_length": self._id_lengths[key]} if key in self._id_lengths else {}
        return {"calling_codes": sorted(self._codes), **length}

    def _is_theirs(self, written: str) -> bool:
        spellings = _spellings_of_email(written) if "@" in written else self._spellings_of_number(written)
        return any(recipient_key(each) in self._address_keys for each in spellings)

    def _spellings_of_number(self, written: str) -> Iterator[str]:
        digits = _INTERNATIONAL_PREFIX.sub("", written)
        national = () if written.startswith("+") else self._codes
        # Some write the 0 that is dialled at home after the calling code, as in +44 (0)20.
        without_zero = (re.sub(f"^{code}0", str(code), digits) for code in self._codes if "0" in digits[1:4])
        with_code = (f"{code}{each}" for code in national for each in (written, written.removeprefix("0")))
        for number in {digits, *without_zero, *with_code}:
            yield from forms_of(_MEXICAN_MOBILE.sub("+52", f"+{number}"))

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        answers: dict[str, bool] = {}
        readings = {text, text if text.isascii() else _UNSPACED_SCRIPTS.sub(" ", text)}
        for start, end, written in chain.from_iterable(map(possible_addresses, readings)):
            if written not in answers:
                answers[written] = self._is_theirs(written)
            if answers[written] and not _is_another_countrys(text, start, written):
                # A bracket that the number does not close belongs to the sentence.
                yield start + (text[start] == "(" and ")" not in text[start:end]), end
        for pattern in self._id_patterns:
            for found in pattern.finditer(text):
                if self._id_lengths.get(reference_hash(found[1])):
                    yield found.span(1)

    def blank(self, text: str) -> str:
        """The text with each mention replaced."""
        pieces, done = [], 0
        for start, end in sorted(self._spans(text)):
            if start >= done:
                pieces += [text[done:start], BLANK]
            done = max(done, end)
        return "".join([*pieces, text[done:]])

    def is_in(self, text: bytes) -> bool:
        # Without its zero bytes, UTF-16 reads as ASCII.
        plain = unquote(_JSON_ESCAPE.sub(" ", text.replace(b"\0", b"").decode(errors="replace")))
        return any(self._spans(plain))

    def in_records(self, ids: list[UUID]) -> list[UUID]:
        found = []
        for key, plaintext in decrypt_records(ids, contents=True).items():
            # The inbox keeps a body's bytes as Latin-1.
            raw = plaintext.contents.pop("raw", "").encode("latin-1")
            if any(
                map(self.is_in, {orjson.dumps([plaintext.metadata, plaintext.contents]), *_decodings(raw)})
            ):
                found.append(key)
        return found

    def in_job_files(self, ids: list[UUID]) -> list[UUID]:
        """The jobs that these parts of files belong to, if the part mentions the person."""
        parts = FilePart.objects.filter(id__in=ids).select_related("job")
        return [part.job_id for part in parts if any(map(self.is_in, _texts_of(part)))]


def _spellings_of_email(written: str) -> Iterator[str]:
    yield written.lstrip("-")
    if not written.isascii():
        with suppress(Refused):
            yield normalise_email(written)


def _is_another_countrys(text: str, start: int, written: str) -> bool:
    """Whether these digits are the end of a number whose own calling code did not match."""
    return written.isdigit() and bool(_ENDS_IN_A_CALLING_CODE.search(text[max(start - 7, 0) : start]))


def _decodings(raw: bytes, depth: int = _DEEPEST) -> Iterator[bytes]:
    """The bytes as they are, and with mail's encodings undone. It parses nothing, since such mail is often broken."""
    yield raw
    yield binascii.a2b_qp(raw)
    for found in _BASE64.finditer(raw) if depth else ():
        letters = found[1].translate(None, b"\r\n")
        # Filled up with zeros, so that a part which was cut short is read too.
        yield from _decodings(binascii.a2b_base64(letters + b"A" * (-len(letters) % 4)), depth - 1)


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
