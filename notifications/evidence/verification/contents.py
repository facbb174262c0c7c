"""Checks encrypted data, which seals do not cover: it must be there unless erased, and match the sealed hashes."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from more_itertools import chunked

from notifications.content import attachment_storage, images
from notifications.content.image_storage import NO_TEMPLATE
from notifications.content.models import Revision
from notifications.core import sql
from notifications.core.addresses import recipient_key
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import decrypt_records, read_ciphertexts
from notifications.core.ids import parse_id
from notifications.evidence import removal
from notifications.evidence.models import Removal
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.verification.problems import Problem
from notifications.ledger.attachments import storage
from notifications.ledger.findings import raw_hash
from notifications.ledger.intake.preparation import content_hash
from notifications.suppression.models import Suppression

_AT_ONCE = 200
# An encrypted record that is gone altogether is reported by `states`.
_HASHES = """
    SELECT id, email_hash, sms_hash FROM ledger_notice notice
    WHERE id = ANY(%s::uuid[]) AND (SELECT true FROM vault_locker WHERE id = notice.id)
"""
_RAW_REPLIES = """
    SELECT id, notice_id, raw_hash FROM ledger_observation WHERE notice_id = ANY(%s::uuid[]) AND raw_hash IS NOT NULL
"""


def notice_problems(notice_ids: list[UUID]) -> list[Problem]:
    return [problem for ids in chunked(notice_ids, _AT_ONCE) for problem in _problems(ids)]


def _problems(notice_ids: list[UUID]) -> Iterator[Problem]:
    plaintexts = decrypt_records(notice_ids, contents=True)
    faults = dict(_reply_faults([key for key, plaintext in plaintexts.items() if plaintext.contents]))
    for key, email, sms in sql.fetch(_HASHES, [notice_ids]):
        if fault := _content_fault(
            key, plaintexts[key].contents if key in plaintexts else {}, email=email, sms=sms
        ):
            faults[key] = fault
    if not faults:
        return
    # Asked last, so that a purge or an erasure that has just committed accounts for what it took.
    removed = set(Removal.objects.filter(notice_id__in=faults).values_list("notice_id", flat=True))
    # No purge leaves an encrypted record that cannot be decrypted.
    for key, *_ in sql.fetch(_HASHES, [list(faults.keys() - (plaintexts.keys() & removed))]):
        yield Problem.of_row("changed", KINDS["notice"], key, faults[key])


def _reply_faults(notice_ids: list[UUID]) -> Iterator[tuple[UUID, str]]:
    replies = sql.fetch(_RAW_REPLIES, [notice_ids])
    texts = read_ciphertexts(key for key, _, _ in replies)
    for key, notice_id, sealed in replies:
        if raw_hash(texts.get(key, b"")) != sealed:
            yield notice_id, "one of its raw replies is damaged or gone"


def _content_fault(notice_id: UUID, contents: dict[str, Any], **hashes: bytes | None) -> str:
    if not contents:
        return "its stored content is damaged or gone, and no purge is on record"
    for channel, sealed in hashes.items():
        if sealed and content_hash(contents.get("salt", ""), contents.get(channel, {})) != sealed:
            return f"its stored {channel} content does not match its hash"
    given = [entry for entry in storage.entries(contents) if not entry["fixed"]]
    if given and {entry["sha256"] for entry in given} - storage.given_files(notice_id, given).keys():
        return "one of its attachments is damaged or gone"
    return ""


def fixed_file_problems() -> Iterator[Problem]:
    checked: set[tuple[int, str]] = set()
    for revision in Revision.objects.filter(document_json__contains='"sha256"').order_by("pk").iterator():
        try:
            document = revision.document
        except ValueError:
            # Its seal reports a damaged revision.
            continue
        files = {(revision.template_id, file.sha256) for file in document.attachments}
        files |= {(NO_TEMPLATE, file.sha256) for file in images.of_document(document)}
        for key in files - checked:
            checked.add(key)
            if attachment_storage.read(*key) is None:
                fault = (
                    f"one of its {'images' if key[0] == NO_TEMPLATE else 'attachments'} is damaged or gone"
                )
                yield Problem.of_row("changed", KINDS["revision"], UUID(int=revision.pk), fault)


def note_problems(event_ids: list[UUID]) -> list[Problem]:
    events = AuditEvent.objects.filter(id__in=sql.among(event_ids), has_note=True)
    about = {key: parse_id(object_id) for key, object_id in events.values_list("id", "object_id")}
    lost = about.keys() - read_ciphertexts(about).keys()
    # A note on what had already been erased was never stored.
    erased = _erased({*lost, *filter(None, map(about.get, lost))})
    fault = "its note is damaged or gone, and no erasure is on record"
    return [
        Problem.of_row("removed", KINDS["audit_event"], key, fault)
        for key in sorted(lost)
        if erased.isdisjoint((key, about[key]))
    ]


def address_problems(suppression_ids: list[UUID]) -> list[Problem]:
    rows = Suppression.objects.filter(id__in=sql.among(suppression_ids)).values_list("id", "recipient_key")
    plaintexts = decrypt_records(suppression_ids, contents=True)
    lost = {
        key
        for key, sealed in rows
        if key not in plaintexts or recipient_key(plaintexts[key].metadata["address"]) != sealed
    }
    fault = "its address is damaged, gone or another's, and no erasure is on record"
    return [
        Problem.of_row("changed", KINDS["suppression"], key, fault) for key in sorted(lost - _erased(lost))
    ]


def _erased(ids: Collection[UUID]) -> set[UUID]:
    """Ask last, so that an erasure that has just committed accounts for what it took."""
    # A suppression that an erased notice caused never had an address.
    causes = dict(Suppression.objects.filter(id__in=ids).values_list("id", "notice_id"))
    deleted = removal.deleted_among({*ids, *filter(None, causes.values())})
    return {key for key in ids if key in deleted or causes.get(key) in deleted}
