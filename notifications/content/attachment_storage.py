"""Stores the contents of the files attached to drafts and revisions: encrypted, and once for each template."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from uuid import UUID

from notifications.content.models import Revision
from notifications.core import sql
from notifications.core.encryption import records
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.encryption.models import EncryptedRecord

_STAMP = """
    SELECT concat(text.xmin, text.ctid, record.xmin, record.ctid)
    FROM vault_ciphertext text JOIN vault_locker record ON record.id = locker_id WHERE text.id = %s
"""


def _id(template_id: int, sha256: str) -> UUID:
    # The id includes the template, so that the template's lock covers both storing and deleting.
    return keyed_hash("fixed file", f"{template_id} {sha256}".encode())


def _ciphertext_id(template_id: int, sha256: str) -> UUID:
    return keyed_hash("fixed file's bytes", f"{template_id} {sha256}".encode())


def is_stored(template_id: int, sha256: str) -> bool:
    return EncryptedRecord.objects.filter(id=_id(template_id, sha256)).exists()


def store(template_id: int, contents: Mapping[str, bytes]) -> None:
    """Store these contents, by SHA-256, replacing damaged copies. The caller locks the template."""
    for sha256, content in contents.items():
        if read(template_id, sha256) is None:
            records.destroy([_id(template_id, sha256)], [_ciphertext_id(template_id, sha256)])
            encrypted = records.EncryptedBatch()
            encrypted.add_record(_id(template_id, sha256), {})
            encrypted.add_ciphertext(_ciphertext_id(template_id, sha256), _id(template_id, sha256), content)
            encrypted.store()


def read(template_id: int, sha256: str) -> bytes | None:
    """None if the file is gone or damaged."""
    content = records.read_ciphertext(_ciphertext_id(template_id, sha256))
    return content if content and hashlib.sha256(content).hexdigest() == sha256 else None


def row_stamp(template_id: int, sha256: str) -> str:
    """Changes whenever the file's rows are written. Empty if they are gone."""
    stamps = sql.fetch(_STAMP, [_ciphertext_id(template_id, sha256)], keep_plan=True)
    return stamps[0][0] if stamps else ""


def is_intact(template_id: int, sha256: str) -> bool:
    """Whether the file can be read. It is decrypted again only if its rows have changed since the last call."""
    return _is_intact(template_id, sha256, row_stamp(template_id, sha256))


@lru_cache(maxsize=1024)
def _is_intact(template_id: int, sha256: str, stamp: str) -> bool:
    return bool(stamp) and read(template_id, sha256) is not None


def delete_unsubmitted(template_id: int, hashes: Iterable[str]) -> None:
    """Delete those of these files that no revision has. The caller locks the template."""
    for sha256 in hashes:
        if not Revision.objects.filter(template_id=template_id, document_json__contains=sha256).exists():
            records.destroy([_id(template_id, sha256)], [_ciphertext_id(template_id, sha256)])
