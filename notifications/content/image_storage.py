"""Stores the contents of images: encrypted, and once for the whole instance, however much wording uses them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache

from django.db import IntegrityError, transaction

from notifications.content import attachment_storage
from notifications.content.attachments import File
from notifications.core.errors import Refused

# Images are stored as the files of a template that does not exist, so that no template deletes them.
NO_TEMPLATE = 0


def store(files: Iterable[File], contents: Mapping[str, bytes]) -> None:
    """Store those of these images that `contents` has, by SHA-256, replacing damaged copies."""
    for sha256 in sorted({file.sha256 for file in files} & contents.keys()):
        # Someone else may store the same image at the same moment.
        with suppress(IntegrityError), transaction.atomic():
            attachment_storage.store(NO_TEMPLATE, {sha256: contents[sha256]})


def read(sha256: str) -> bytes | None:
    """None if the image is gone or damaged. It is decrypted again only if its rows have changed."""
    stamp = attachment_storage.row_stamp(NO_TEMPLATE, sha256)
    return _read(sha256, stamp) if stamp else None


@lru_cache(maxsize=32)
def _read(sha256: str, stamp: str) -> bytes | None:
    return attachment_storage.read(NO_TEMPLATE, sha256)


def first_damaged(files: Iterable[File]) -> File | None:
    """The first of these images that is gone or damaged."""
    return next((file for file in files if not attachment_storage.is_intact(NO_TEMPLATE, file.sha256)), None)


def check_stored(files: Iterable[File]) -> None:
    if file := first_damaged(files):
        raise Refused(f"The image “{file.name}” is damaged or gone. Upload it again.")
