"""Removes a notice's content, its personal data or its whole record, for retention and erasure.

Each removal leaves a sealed trace, by which verification tells it from a loss.
"""

import re
from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

import pgtrigger
from django.db import connection
from django.db.models import Model

from notifications.core import clock, sql
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption import records
from notifications.core.ids import new_id
from notifications.core.locks import Lock
from notifications.core.notes.masking import mask_text
from notifications.evidence.models import Deletion, Removal
from notifications.evidence.seals import purged_rows, sealed_rows
from notifications.evidence.seals.kinds import KINDS, OF_A_NOTICE
from notifications.ledger.attachments import storage
from notifications.ledger.models import Case, Notice, Observation

PURGED = "[purged]"


def lock() -> None:
    """Take the lock that purges, erasures and new legal holds share, until the transaction ends."""
    Lock.REMOVALS.acquire()


def record_deletions(ids: Collection[UUID]) -> None:
    """Put on record that the encrypted data of these notes, suppressions, rows or files was deleted on purpose."""
    if ids:
        now = clock.now()
        Deletion.objects.bulk_create([Deletion(key, now) for key in ids], ignore_conflicts=True)


def deleted_among(ids: Collection[UUID]) -> set[UUID]:
    """Those of these ids that have a recorded deletion, or that are erased notices."""
    if not ids:
        return set()
    deleted = Deletion.objects.filter(id__in=sql.among(ids)).values_list("id", flat=True)
    erased = Removal.objects.filter(notice_id__in=sql.among(ids), cause=Removal.Cause.ERASURE)
    return set(deleted.union(erased.values_list("notice_id", flat=True)))


def _raw_replies(notice_ids: Collection[UUID]) -> list[UUID]:
    return list(
        Observation.objects.filter(notice_id__in=notice_ids)
        .exclude(raw_hash=None)
        .values_list("id", flat=True)
    )


def _content_ciphertexts(notice_ids: Collection[UUID]) -> list[UUID]:
    """The ids of their raw replies and attachments."""
    return [*_raw_replies(notice_ids), *map(storage.ciphertext_id, notice_ids)]


def notes_about(object_ids: Collection[UUID]) -> list[UUID]:
    events = AuditEvent.objects.filter(object_id__in=[*map(str, object_ids)], has_note=True)
    return list(events.values_list("id", flat=True))


def _record_removals(notice_ids: Collection[UUID], cause: Removal.Cause) -> None:
    now = clock.now()
    sql.insert(Removal, [Removal(new_id(now), notice_id, now, cause.value) for notice_id in notice_ids])


def remove_content(notice_ids: Collection[UUID]) -> None:
    records.delete_contents(notice_ids, _content_ciphertexts(notice_ids))
    _record_removals(notice_ids, Removal.Cause.RETENTION)


def _destroy_records(notice_ids: Collection[UUID], kept_notes: Collection[UUID] = ()) -> None:
    notes = notes_about(notice_ids)
    record_deletions(set(notes).difference(kept_notes))
    # A note may have an encrypted record of its own, which shares its id.
    records.destroy([*notice_ids, *notes], _content_ciphertexts(notice_ids) + notes)


def remove_personal_data(notice_ids: Collection[UUID]) -> None:
    _destroy_records(notice_ids)
    _record_removals(notice_ids, Removal.Cause.ERASURE)


def _notes_to_keep(notice_ids: Collection[UUID]) -> dict[UUID, str]:
    """The reasons that people gave, without any address or number, or the notice's recipient id or reference."""
    events = AuditEvent.objects.filter(id__in=notes_about(notice_ids)).values_list("id", "object_id")
    owners = {key: UUID(object_id) for key, object_id in events}
    plaintexts, kept = records.decrypt_records(set(owners.values())), {}
    for key, note in records.read_ciphertexts(owners).items():
        metadata = plaintexts[owners[key]].metadata if owners[key] in plaintexts else {}
        text = mask_text(note.decode(), lambda address: PURGED)
        for value in filter(None, map(metadata.get, ("recipient_id", "reference"))):
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", PURGED, text)
        kept[key] = text
    return kept


def _destroy_records_but_keep_reasons(notice_ids: Collection[UUID]) -> None:
    """Audit events outlive a notice, so each note moves from the notice's key to a key of its own."""
    kept, encrypted = _notes_to_keep(notice_ids), records.EncryptedBatch()
    _destroy_records(notice_ids, kept)
    for key, text in kept.items():
        encrypted.add_record(key, {})
        encrypted.add_ciphertext(key, key, text.encode())
    encrypted.store()


def remove_records(notice_ids: Collection[UUID]) -> list[UUID]:
    """Delete the notices that are exactly as sealed, and return them. A purge must not hide a forgery."""
    rows = sealed_rows.read_notices_rows(notice_ids)
    sealed_rows.locate(rows)
    sound = set(notice_ids) - {row.owner for row in rows if not row.is_as_sealed}
    by_seal = defaultdict(set)
    for row in rows:
        if row.seal and row.owner in sound:
            by_seal[row.seal.number].add(row.key)
    purged_rows.record(by_seal)
    # Their `Removal` rows go too, but an erasure must still explain a suppression that has no address.
    record_deletions(deleted_among(sound))
    _destroy_records_but_keep_reasons(sound)
    columns: dict[type[Model], str] = {
        Case: "notice_id",
        **{KINDS[name].model: column for name, column in OF_A_NOTICE.items()},
    }
    with (
        pgtrigger.ignore(*(f"{model._meta.label}:never_deleted" for model in columns)),
        connection.cursor() as cursor,
    ):
        for model in sorted(columns, key=lambda model: model is Notice):
            cursor.execute(
                f"DELETE FROM {model._meta.db_table} WHERE {columns[model]} = ANY(%s)", [list(sound)]
            )
    return list(sound)
