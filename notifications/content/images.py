"""The images that travel inside an email: their types, names and sizes, and how rendered content lists them."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from notifications.content.attachments import TYPES, File, ending, spell_size
from notifications.content.document import Document

ENDINGS = ("png", "jpg", "jpeg", "gif")
MAX_BYTES = 1_000_000
MAX_BYTES_TOGETHER = 2_000_000
MAX_IMAGES = 20

_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.-]+")
_LONGEST_STEM = 100


def image_file(name: str, content: bytes) -> File:
    """The image, under a name that can follow `image:` in wording. Raises ValueError, with a message for the user."""
    check_allowed(name, len(content))
    if not content:
        raise ValueError("The file is empty")
    actual = next((each for each in ENDINGS if re.match(TYPES[each][1], content)), None)
    if actual and TYPES[actual] != TYPES[ending(name)]:
        raise ValueError(f"It is really a .{actual} file, so give it that ending")
    unaccented = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    stem, _, suffix = _NOT_IN_A_NAME.sub("-", unaccented).rpartition(".")
    stem = stem[:_LONGEST_STEM].strip("-.") or f"image-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
    return File.of(f"{stem}.{suffix}", content)


def check_allowed(name: str, size: int) -> None:
    """Raise ValueError for a type or a size that is refused, which needs no reading of the file."""
    if ending(name) == "svg":
        raise ValueError("SVG can hold scripts, and many mail programs do not show it. Save it as PNG")
    if "." not in name or ending(name) not in ENDINGS:
        raise ValueError("An image is a PNG, JPEG or GIF file, named .png, .jpg, .jpeg or .gif")
    if size > MAX_BYTES:
        raise ValueError(f"An image is at most {spell_size(MAX_BYTES)}, and this has {size:,} bytes")


def check_together(files: Iterable[File]) -> None:
    """Raise ValueError if one email cannot carry all these images."""
    sizes = {file.sha256: file.size for file in files}
    if len(sizes) > MAX_IMAGES:
        raise ValueError(f"An email has at most {MAX_IMAGES} images, and this would have {len(sizes)}")
    if (size := sum(sizes.values())) > MAX_BYTES_TOGETHER:
        raise ValueError(
            f"An email's images are at most {spell_size(MAX_BYTES_TOGETHER)} together, and these have {size:,} bytes"
        )


def of_document(document: Document) -> tuple[File, ...]:
    """The template's own images, and those of its clauses and layout."""
    return (*document.images, *(file for shared in document.shared.values() for file in shared.images))


def content_id(file: File) -> str:
    """What follows `cid:` in the HTML. It has an address's form (RFC 2392), and Mailgun takes it as the file's name."""
    return f"{file.sha256[:32]}@inline.{file.type.removeprefix('image/')}"


def entry(file: File) -> dict[str, Any]:
    """The image as an email's rendered content lists it under `images`, which the content hash covers."""
    return {
        "name": file.name,
        "type": file.type,
        "size": file.size,
        "sha256": file.sha256,
        "content_id": content_id(file),
    }


def entries(email: Mapping[str, Any]) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = email.get("images", [])
    return found
