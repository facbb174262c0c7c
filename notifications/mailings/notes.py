"""A mailing's name, and the values given for every row of a file. Each is the note of an audit event.

A file's matching has the event's id and a salted hash for each value, so the confirmed digest covers the value, and
still holds after an erasure has blanked a mention in it.
"""

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

import pgtrigger
from django.db import transaction

from notifications.content.document import digest
from notifications.core.audit import services as audit
from notifications.core.audit.services import SYSTEM, Actor
from notifications.core.encryption import records
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.notes.selectors import CLEAR_NOTES, Note, clear_note_id
from notifications.evidence import removal
from notifications.evidence.packs.layout import value_hash
from notifications.mailings.models import Mailing, Upload
from notifications.mailings.uploads import validation
from notifications.mailings.uploads.column_map import DATA


def _salt(note_id: UUID) -> str:
    return keyed_hash("value for every row", note_id.bytes).hex


def store_values(upload: Upload, values: Mapping[str, str], *, by: Actor) -> dict[str, dict[str, str]]:
    """Encrypt the values. Returns what the file's matching stores in their place."""
    given = {target: text for target, text in values.items() if text}
    entries = [
        audit.Entry(
            "mailing.value_given",
            "mailing",
            upload.mailing_id,
            {"file": str(upload.id), "field": target.removeprefix(DATA)},
            text,
        )
        for target, text in given.items()
    ]
    return {
        target: {"note_id": str(note_id), "hash": value_hash(_salt(note_id), text)}
        for (target, text), note_id in zip(given.items(), audit.record(by, entries), strict=True)
    }


def note_ids(upload: Upload) -> dict[str, UUID]:
    """By target, the id with which each value is revealed."""
    return {
        target: clear_note_id(upload.id, target) for target in upload.clear_values
    } | upload.value_note_ids


def proven_values(upload: Upload) -> dict[str, dict[str, Any]]:
    """By target, each value, and the salt of its hash. One that was blanked or lost gets no salt."""
    texts = upload.encrypted_values()
    proven = {target: {"value": text, "is_whole": True} for target, text in upload.clear_values.items()}
    for target, note_id in upload.value_note_ids.items():
        text, salt = texts[target], _salt(note_id)
        is_whole = value_hash(salt, text) == upload.stored_values[target]["hash"]
        proven[target] = {"value": text, "is_whole": is_whole, "salt": salt if is_whole else None}
    return proven


def delete_values(upload: Upload) -> None:
    ids = list(upload.value_note_ids.values())
    records.destroy(ids, ids)
    removal.record_deletions(ids)


def encrypt_unconfirmed_values() -> None:
    """Version 0.1.0 stored the values in clear. No seal covers those of a file that is not yet confirmed."""
    for found in Upload.objects.filter(confirmation=None, stored_matching__isnull=False):
        if found.clear_values:
            _encrypt_values(found)


@transaction.atomic
def _encrypt_values(upload: Upload) -> None:
    assert upload.stored_matching
    was_checked = upload.digest == digest(validation.statement(upload))
    upload.stored_matching["fixed"] = store_values(upload, upload.clear_values, by=SYSTEM)
    if was_checked:
        upload.digest = digest(validation.statement(upload))
    with pgtrigger.ignore("mailings.Upload:checked_file_stays"):
        upload.save(update_fields=["stored_matching", "digest"])


def _all_in_clear() -> Iterator[Note]:
    for mailing in Mailing.objects.exclude(clear_name=""):
        yield mailing.name_note
        # Only a mailing from 0.1.0 can have a file that 0.1.0 confirmed.
        for file in mailing.files:
            confirmation, ids = file.confirmation, note_ids(file)
            for target, text in file.clear_values.items():
                place = (
                    f"The value of {target.removeprefix(DATA)} for every row of file {confirmation.number}"
                    f" of the mailing “{mailing.name}”"
                )
                author = confirmation.preparer_name
                yield Note(ids[target], text, author, file.created_at, "mailing", str(mailing.id), place)


CLEAR_NOTES.register("mailings", _all_in_clear)
