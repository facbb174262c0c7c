"""What is encrypted lies outside the seals. It must be there, and match the hashes that are inside them."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from more_itertools import chunked

from notifications.content import fixed_files
from notifications.content.models import Revision
from notifications.evidence.checking.findings import Problem
from notifications.evidence.models import Removal
from notifications.evidence.seals.kinds import KINDS
from notifications.foundation import sql
from notifications.ledger.accepting.preparing import content_hash
from notifications.ledger.attachments import stored
from notifications.vault.lockers import open_lockers

_AT_ONCE = 200
# A locker that is gone altogether is reported with the states.
_HASHES = """
    SELECT id, email_hash, sms_hash FROM ledger_notice notice
    WHERE id = ANY(%s::uuid[]) AND (SELECT true FROM vault_locker WHERE id = notice.id)
"""


def problems(notice_ids: list[UUID]) -> list[Problem]:
    doubts: dict[UUID, str] = {}
    for ids in chunked(notice_ids, _AT_ONCE):
        doubts.update(_doubts(ids))
    # Asked last, so that a purge or an erasure that has just committed accounts for what it took.
    removed = set(Removal.objects.filter(notice_id__in=doubts).values_list("notice_id", flat=True))
    return [
        Problem.of_row("changed", KINDS["notice"], key, doubt)
        for key, doubt in doubts.items()
        if key not in removed and sql.fetch(_HASHES, [[key]])
    ]


def _doubts(notice_ids: Collection[UUID]) -> Iterator[tuple[UUID, str]]:
    lockers = open_lockers(notice_ids, contents=True)
    for key, email, sms in sql.fetch(_HASHES, [list(notice_ids)]):
        if doubt := _doubt(key, lockers[key].contents if key in lockers else {}, email=email, sms=sms):
            yield key, doubt


def _doubt(notice_id: UUID, contents: dict[str, Any], **hashes: bytes | None) -> str:
    if not contents:
        return "its stored content is damaged or gone, and no purge is on record"
    for channel, sealed in hashes.items():
        if sealed and content_hash(contents.get("salt", ""), contents.get(channel, {})) != sealed:
            return f"its stored {channel} content does not match its hash"
    given = [entry for entry in stored.entries(contents) if not entry["fixed"]]
    if given and {entry["sha256"] for entry in given} - stored.given_files(notice_id, given).keys():
        return "one of its attachments is damaged or gone"
    return ""


def fixed_file_problems() -> Iterator[Problem]:
    checked: set[tuple[int, str]] = set()
    for revision in Revision.objects.filter(document_json__contains='"sha256"').order_by("pk").iterator():
        try:
            files = revision.document.attachments
        except ValueError:
            # Its seal reports a damaged revision.
            continue
        for key in {(revision.template_id, file.sha256) for file in files} - checked:
            checked.add(key)
            if fixed_files.read(*key) is None:
                doubt = "one of its attachments is damaged or gone"
                yield Problem.of_row("changed", KINDS["revision"], UUID(int=revision.pk), doubt)
