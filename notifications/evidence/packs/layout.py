"""The names of a pack's files."""

import re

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
