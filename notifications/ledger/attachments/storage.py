"""Reads a notice's attachments back. A caller's files are stored joined together, under the notice's own key."""

import base64
import hashlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from uuid import UUID, uuid5

from notifications.content import attachment_storage, image_storage
from notifications.core.encryption.records import read_ciphertext
from notifications.providers.base import Attachment, InlineImage

# Messages share one object, and with it the image's base64.
_shared_image = lru_cache(maxsize=32)(InlineImage)


def ciphertext_id(notice_id: UUID) -> UUID:
    return uuid5(notice_id, "attachments")


def entries(contents: Mapping[str, Any]) -> list[dict[str, Any]]:
    """What a notice's contents say about its email's attachments."""
    found: list[dict[str, Any]] = contents.get("email", {}).get("attachments", [])
    return found


def given_bytes(notice_id: UUID, listed: list[dict[str, Any]]) -> bytes:
    wanted = not all(entry["fixed"] for entry in listed)
    return (wanted and read_ciphertext(ciphertext_id(notice_id))) or b""


def given_files(notice_id: UUID, listed: list[dict[str, Any]]) -> dict[str, bytes]:
    """The caller's files by their SHA-256, without any that is gone or damaged."""
    whole, start, files = given_bytes(notice_id, listed), 0, {}
    for entry in (entry for entry in listed if not entry["fixed"]):
        content = whole[start : start + entry["size"]]
        start += entry["size"]
        if hashlib.sha256(content).hexdigest() == entry["sha256"]:
            files[entry["sha256"]] = content
    return files


def as_requested(notice_id: UUID, listed: list[dict[str, Any]]) -> list[dict[str, str]]:
    """The caller's files, as in a request. One that is lost is empty, which intake refuses."""
    files = given_files(notice_id, listed)
    return [
        {"name": entry["name"], "content": base64.b64encode(files.get(entry["sha256"], b"")).decode()}
        for entry in listed
        if not entry["fixed"]
    ]


class AttachmentReader:
    """Reads the attachments and images of several notices, loading each file of a revision only once."""

    def __init__(self) -> None:
        self._fixed: dict[tuple[int, str], bytes | None] = {}
        self._images: dict[tuple[str, str], InlineImage | None] = {}

    def read(
        self, notice_id: UUID, template_id: int, listed: list[dict[str, Any]]
    ) -> list[Attachment] | None:
        """The files, or None if any is missing or does not match its hash."""
        given, files = given_files(notice_id, listed), []
        for entry in listed:
            key = (template_id, entry["sha256"])
            if entry["fixed"] and key not in self._fixed:
                self._fixed[key] = attachment_storage.read(*key)
            content = self._fixed[key] if entry["fixed"] else given.get(entry["sha256"])
            if content is None:
                return None
            files.append(Attachment(entry["name"], entry["type"], content))
        return files

    def read_images(self, listed: list[dict[str, Any]]) -> list[InlineImage] | None:
        """The images, or None if any is missing or does not match its hash."""
        found = []
        for entry in listed:
            if (key := (entry["name"], entry["sha256"])) not in self._images:
                content = image_storage.read(entry["sha256"])
                self._images[key] = (
                    _shared_image(entry["name"], entry["type"], entry["content_id"], content)
                    if content
                    else None
                )
            if (image := self._images[key]) is None:
                return None
            found.append(image)
        return found
