"""The types, names and sizes allowed for attachments, whether a revision or a caller supplies them."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from notifications.content.policy import DocumentPart

MAX_FILES = 10
# As base64 this stays under the 25 MB that large mailbox providers receive.
MAX_BYTES = 15_000_000
MAX_NAME_BYTES = 240

_ZIP = rb"PK\x03\x04"
_OFFICE = "application/vnd.openxmlformats-officedocument"
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
# Each ending's media type, and how such a file starts. No program, web page or archive is among them.
TYPES = {
    "pdf": ("application/pdf", rb"(?s).{0,1024}%PDF-"),
    "txt": ("text/plain", b""),
    "csv": ("text/csv", b""),
    "ics": ("text/calendar", b""),
    "xml": ("application/xml", b""),
    "json": ("application/json", b""),
    "png": ("image/png", rb"\x89PNG"),
    "jpg": ("image/jpeg", rb"\xff\xd8\xff"),
    "jpeg": ("image/jpeg", rb"\xff\xd8\xff"),
    "gif": ("image/gif", rb"GIF8"),
    "docx": (f"{_OFFICE}.wordprocessingml.document", _ZIP),
    "xlsx": (f"{_OFFICE}.spreadsheetml.sheet", _ZIP),
    "pptx": (f"{_OFFICE}.presentationml.presentation", _ZIP),
    "odt": (f"{_OPEN_DOCUMENT}.text", _ZIP),
    "ods": (f"{_OPEN_DOCUMENT}.spreadsheet", _ZIP),
}
# Control characters, what reverses the direction of text, and what file systems refuse.
_UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff/\\:*?"<>|]')


def ending(name: str) -> str:
    return name.rpartition(".")[2].lower()


def spell_size(size: int) -> str:
    if size < 1000:
        return f"{size} byte{'' if size == 1 else 's'}"
    return f"{size / 1000:.0f} kB" if size < 999_500 else f"{round(size / 1_000_000, 1):g} MB"


def normalise_name(typed: str) -> str:
    # macOS spells accents apart from their letters, and a revision's hash must not depend on that.
    name = unicodedata.normalize("NFC", typed).strip()
    if _UNSAFE.search(name):
        raise ValueError(
            "A file's name holds no folder, no control character and none of / \\ : * ? \" < > |"
        )
    if len(name.encode()) > MAX_NAME_BYTES:
        raise ValueError(f"A file's name is at most {MAX_NAME_BYTES} bytes of UTF-8")
    if not name.rpartition(".")[0] or ending(name) not in TYPES:
        raise ValueError(f"A file's name must end in one of {', '.join(f'.{each}' for each in TYPES)}")
    return name


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"An email's attachments are at most {spell_size(MAX_BYTES)} together, and these have {size:,} bytes"
        )


Name = Annotated[str, AfterValidator(normalise_name)]


class File(DocumentPart):
    """A file's name, size and SHA-256. Documents and notices hash this in place of the bytes."""

    name: Name
    size: int = Field(ge=1, le=MAX_BYTES)
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")

    @classmethod
    def of(cls, name: str, content: bytes) -> "File":
        """Raises ValueError, with a message for the user, if the file is not allowed."""
        name = normalise_name(name)
        if not content:
            raise ValueError("The file is empty")
        check_size(len(content))
        if not re.match(TYPES[ending(name)][1], content):
            raise ValueError(f"The content is not that of a .{ending(name)} file")
        return cls(name=name, size=len(content), sha256=hashlib.sha256(content).hexdigest())

    @property
    def type(self) -> str:
        return TYPES[ending(self.name)][0]

    def entry(self, *, fixed: bool) -> dict[str, Any]:
        """The file as an email's rendered content lists it, which the content hash covers."""
        return {
            "name": self.name,
            "type": self.type,
            "size": self.size,
            "sha256": self.sha256,
            "fixed": fixed,
        }


def check_together(files: Sequence[File]) -> None:
    """Raise ValueError if one email cannot carry all these files."""
    if len(files) > MAX_FILES:
        raise ValueError(f"An email has at most {MAX_FILES} attachments, and this would have {len(files)}")
    check_size(sum(file.size for file in files))
    if len({file.name.casefold() for file in files}) < len(files):
        raise ValueError("Two of the email's attachments have the same name")
