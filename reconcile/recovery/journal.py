"""A list, outside the database, of the attempts that were sent: a file for each hour, and a line for each attempt.

A line holds the attempt's id, the hash of its notice's key and, for a mailing's notice, a hash of its template
and recipient.
"""

import os
import re
import socket
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings

from notifications.content import catalogue
from notifications.core.encryption.hashing import keyed_hash
from notifications.jobs.steps import Step
from notifications.ledger.rules.records import Notice

KEPT_FOR = timedelta(days=35)
_NOTING = Step("send_journal", "Noting sends in the data folder on {}", every=timedelta(hours=1))
_LINE = re.compile(r"([0-9a-f]{32}) ([0-9a-f]{32}) ([0-9a-f]{32}|-)\n")

Entry = tuple[UUID, UUID, UUID | None]


def audience_hash(revision_id: int, mailing_id: UUID | None, recipient: UUID | None) -> UUID | None:
    """Recognises a notice of a mailing that is uploaded again, which has another key. None for other notices."""
    if not (mailing_id and recipient):
        return None
    template = catalogue.compiled(revision_id).label.partition("@")[0]
    return keyed_hash("audience", recipient.bytes + template.encode())


def lines_for(leaving: Sequence[tuple[UUID, Notice]]) -> str:
    lines = []
    for attempt_id, notice in leaving:
        mark = audience_hash(notice.revision_id, notice.mailing_id, notice.email_key or notice.sms_key)
        lines.append(f"{attempt_id.hex} {notice.key_hash.hex} {mark.hex if mark else '-'}\n")
    return "".join(lines)


def _name(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H}"


def append(lines: str, at: datetime) -> None:
    """Add the lines to the hour's file in one write, without fsync, and delete old files when an hour begins."""
    if not settings.SENT_FOLDER:
        return
    path = Path(settings.SENT_FOLDER, _name(at))
    with _NOTING.guard(socket.gethostname()):
        if not path.exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            for old in (each for each in path.parent.iterdir() if each.name < _name(at - KEPT_FOR)):
                old.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "wb", 0) as file:
            # The empty line ends one that a full disk has cut short.
            file.write(f"\n{lines}".encode())


def read(since: datetime) -> Iterator[Entry]:
    """The entries from the start of the hour that `since` falls in."""
    for path in sorted(Path(settings.SENT_FOLDER).glob("*T??")):
        if path.name >= _name(since):
            with path.open(errors="replace") as file:
                for found in filter(None, map(_LINE.fullmatch, file)):
                    yield UUID(found[1]), UUID(found[2]), None if found[3] == "-" else UUID(found[3])


def _read_marker(recovery_id: UUID, noticed_at: datetime) -> Path:
    # Named by its hour, so that it is deleted with the lines.
    return Path(settings.SENT_FOLDER, f"{_name(noticed_at)}.read-for-{recovery_id.hex}")


def is_unread(recovery_id: UUID, noticed_at: datetime, now: datetime) -> bool:
    has_lines = settings.SENT_FOLDER and now - noticed_at < KEPT_FOR and Path(settings.SENT_FOLDER).is_dir()
    return bool(has_lines) and not _read_marker(recovery_id, noticed_at).exists()


def mark_read(recovery_id: UUID, noticed_at: datetime) -> None:
    _read_marker(recovery_id, noticed_at).touch()
