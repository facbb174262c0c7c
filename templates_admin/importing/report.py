"""What an import collects beside the wording: its images, and what it has to tell the author."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

from notifications.content import images
from notifications.content.attachments import File
from notifications.content.checks import to_dos

_ENDINGS = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg", b"GIF8": "gif"}


@dataclass(frozen=True)
class Note:
    # In the imported file, as in "line 12" or "paragraph 3". Empty if it is about the whole file.
    place: str
    message: str

    @property
    def order(self) -> tuple[bool, int]:
        found = re.fullmatch(r"(?:line|paragraph) (\d+)", self.place)
        return not found, int(found[1]) if found else 0


@dataclass
class Report:
    # Each has a mark in the wording, which the check refuses.
    to_dos: list[Note] = field(default_factory=list)
    # These stop nothing.
    notes: list[Note] = field(default_factory=list)
    images: dict[File, bytes] = field(default_factory=dict)

    def to_do(self, place: str, message: str) -> str:
        """Return the mark to put in the wording."""
        self.to_dos.append(Note(place, message))
        return to_dos.mark(place, message)

    def note(self, place: str, message: str) -> None:
        self.notes.append(Note(place, message))

    def add_image(self, content: bytes) -> str:
        """Return the image's address in wording. Raises ValueError, with a message for the user."""
        ending = next((ending for start, ending in _ENDINGS.items() if content.startswith(start)), None)
        if not ending:
            raise ValueError("It is no PNG, JPEG or GIF")
        # Named by its content, so that it replaces no other image of a draft.
        file = images.image_file(f"image-{hashlib.sha256(content).hexdigest()[:8]}.{ending}", content)
        images.check_together([*self.images, file])
        self.images[file] = content
        return f"image:{file.name}"


@dataclass(frozen=True)
class ImportedEmail:
    """Only one of `body` and `html` is filled. `subject` is empty if the file has none."""

    subject: str
    body: str
    html: str
    contract: dict[str, Any]
    sample: dict[str, Any]
    report: Report
