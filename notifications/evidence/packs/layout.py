"""The names of a pack's files."""

import hashlib
import re
from collections.abc import Mapping
from typing import Any

FORMAT = "noticeledger-pack-1"
MANIFEST = "manifest.json"
SIGNATURE = "manifest.sig"
SEALS = "seals.json"
REPORT = "report.html"
CHANNELS = ("email", "sms")
REVISION = re.compile(r"revisions/[^/]+\.json")
RECORD = re.compile(r"notices/[^/]+/record\.json")


def folder_of(notice_id: object) -> str:
    return f"notices/{notice_id}"


def attachment(file: Mapping[str, Any], notice_id: object = None) -> str:
    """A notice's own file, or else a revision's. It is named by its hash, which any file system can spell."""
    folder = f"{folder_of(notice_id)}/attachments" if notice_id and not file["fixed"] else "attachments"
    return f"{folder}/{file['sha256']}.{file['name'].rpartition('.')[2].lower()}"


def image(file: Mapping[str, Any]) -> str:
    return f"images/{file['sha256']}.{file['name'].rpartition('.')[2].lower()}"


MAILING = "mailing.json"


def value_hash(salt: str, value: str) -> str:
    """What a confirmed file's statement has in place of a value that was given for every row."""
    return hashlib.sha256(f"{salt}{value}".encode()).hexdigest()
