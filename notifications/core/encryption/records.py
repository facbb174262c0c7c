"""Writes, reads and destroys encrypted records: AES-256-GCM under a key for each, wrapped by the master key."""

import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from uuid import UUID

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.db import transaction
from zstandard import ZstdCompressor, ZstdDecompressor

from notifications.core import sql
from notifications.core.encryption import keyring
from notifications.core.encryption.keys import fingerprint
from notifications.core.encryption.models import Ciphertext, EncryptedRecord

_NONCE_BYTES = 12


@cache
def _cipher(master: bytes) -> AESGCM:
    return AESGCM(master)


def _encrypt(cipher: AESGCM, plain: bytes, row_id: UUID) -> bytes:
    # Bound to its row, so that ciphertext moved to another row does not open.
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, plain, row_id.bytes)


def _decrypt(cipher: AESGCM, stored: bytes, row_id: UUID) -> bytes:
    return cipher.decrypt(stored[:_NONCE_BYTES], stored[_NONCE_BYTES:], row_id.bytes)


@dataclass(slots=True)
class _RecordRow:
    id: UUID
    wrapped_key: bytes
    metadata: bytes
    contents: bytes


@dataclass(slots=True)
class _CiphertextRow:
    id: UUID
    record_id: UUID
    body: bytes


@dataclass(slots=True, repr=False)
class Plaintext:
    """A decrypted record. `contents` is empty if it was not asked for, or has been purged."""

    metadata: dict[str, Any]
    contents: dict[str, Any]


def decrypt_records(ids: Collection[UUID], *, contents: bool = False) -> dict[UUID, Plaintext]:
    """A record that is gone or damaged is left out, so that it does not stop the others."""
    plaintexts, unpack = {}, ZstdDecompressor().decompress
    for cipher, (record_id, _, metadata, body) in _read_with_keys(
        ids, "label", "contents" if contents else "NULL"
    ):
        try:
            plaintexts[record_id] = Plaintext(
                orjson.loads(_decrypt(cipher, metadata, record_id)),
                orjson.loads(unpack(_decrypt(cipher, body, record_id))) if body else {},
            )
        except (InvalidTag, ValueError):
            continue
    return plaintexts


def _keys_of(ids: Collection[UUID]) -> dict[UUID, AESGCM]:
    return {row[0]: cipher for cipher, row in _read_with_keys(ids)}


def _read_with_keys(ids: Collection[UUID], *columns: str) -> list[tuple[AESGCM, Any]]:
    """Each record's key, and its row: the id, the wrapped key and these columns."""
    if not ids:
        return []
    wanted = ", ".join(("id", "wrapped_key", *columns))
    # Before the rows are read: another thread may learn of a key that is newer than they are.
    master = keyring.last_known("master")
    rows = sql.fetch(f"SELECT {wanted} FROM vault_locker WHERE id = ANY(%s::uuid[])", [list(ids)])
    unwrapped, others = _unwrap(rows, master)
    # The master key may have been rotated since this process last looked.
    return unwrapped + _unwrap(others, keyring.in_force("master"))[0] if others else unwrapped


def _unwrap(rows: list[Any], master: bytes) -> tuple[list[tuple[AESGCM, Any]], list[Any]]:
    """The rows whose keys this master key unwraps, each with its cipher, and the other rows."""
    unwrapped, others, wrapper = [], [], _cipher(master)
    for row in rows:
        try:
            unwrapped.append((AESGCM(_decrypt(wrapper, row[1], row[0])), row))
        except (InvalidTag, ValueError):
            others.append(row)
    return unwrapped, others


def read_ciphertexts(ids: Iterable[UUID]) -> dict[UUID, bytes]:
    """Decrypt these ciphertexts. One that is gone or damaged is left out."""
    wanted = list(ids)
    query = "SELECT id, locker_id, body FROM vault_ciphertext WHERE id = ANY(%s::uuid[])"
    rows = sql.fetch(query, [wanted]) if wanted else []
    keys, texts = _keys_of({row[1] for row in rows}), {}
    for row_id, record_id, body in rows:
        with suppress(InvalidTag, ValueError, KeyError):
            texts[row_id] = _decrypt(keys[record_id], body, row_id)
    return texts


def read_ciphertext(ciphertext_id: UUID) -> bytes | None:
    return read_ciphertexts([ciphertext_id]).get(ciphertext_id)


def replace_ciphertexts(texts: Mapping[UUID, bytes]) -> None:
    """Encrypt new texts in these ciphertexts' place, under the same keys. One that is gone is left out."""
    rows = list(Ciphertext.objects.filter(id__in=texts).only("record_id"))
    keys = _keys_of({row.record_id for row in rows})
    readable = [row for row in rows if row.record_id in keys]
    for row in readable:
        row.body = _encrypt(keys[row.record_id], texts[row.id], row.id)
    Ciphertext.objects.bulk_update(readable, ["body"])


class EncryptedBatch:
    """Collects what is to be encrypted, and stores it all at once."""

    def __init__(self) -> None:
        self._master = keyring.last_known("master")
        # A mail's text and HTML say the same, so it shrinks to a third. Ciphertext would not.
        self._pack = ZstdCompressor(level=1).compress
        self._records: list[_RecordRow] = []
        self._ciphers: dict[UUID, AESGCM] = {}
        self._additions: list[tuple[UUID, UUID, bytes, bool]] = []

    def add_record(
        self, record_id: UUID, metadata: dict[str, Any], contents: dict[str, Any] | None = None
    ) -> None:
        key = os.urandom(32)
        cipher = self._ciphers[record_id] = AESGCM(key)
        self._records.append(
            _RecordRow(
                record_id,
                _encrypt(_cipher(self._master), key, record_id),
                _encrypt(cipher, orjson.dumps(metadata), record_id),
                _encrypt(cipher, self._pack(orjson.dumps(contents)), record_id) if contents else b"",
            )
        )

    def record_rows(self) -> list[dict[str, Any]]:
        """For a caller that inserts the records in a statement of its own.

        That statement must insert nothing unless `master_fingerprint` is still the one in force.
        """
        return [{name: getattr(row, name) for name in row.__slots__} for row in self._records]

    @property
    def master_fingerprint(self) -> str:
        return fingerprint(self._master)

    def is_stale(self) -> bool:
        """Whether the master key has been rotated. If so, the next batch uses the new one."""
        return keyring.in_force("master") != self._master

    def add_ciphertext(
        self, ciphertext_id: UUID, record_id: UUID, plain: bytes, *, is_content: bool = False
    ) -> None:
        """With `is_content`, it is dropped if the record's contents were purged: no purge would come again."""
        self._additions.append((ciphertext_id, record_id, plain, is_content))

    def store(self) -> None:
        """Write everything. A ciphertext whose record no longer exists is dropped, as its owner was erased."""
        older = _read_with_keys({each[1] for each in self._additions} - self._ciphers.keys(), "contents = ''")
        ciphers = self._ciphers | {row[0]: cipher for cipher, row in older}
        purged = {row[0] for _, row in older if row[2]}
        if self._records:
            self._store_records()
        sql.insert(
            Ciphertext,
            [
                _CiphertextRow(row_id, record_id, _encrypt(cipher, plain, row_id))
                for row_id, record_id, plain, is_content in self._additions
                if (cipher := ciphers.get(record_id)) and not (is_content and record_id in purged)
            ],
        )
        self._records, self._additions = [], []

    @transaction.atomic(savepoint=False)
    def _store_records(self) -> None:
        sql.insert(EncryptedRecord, self._records)
        # Asked after the insert, which waits for a rotation under way and makes a later one wait for us.
        if (master := keyring.in_force("master")) != self._master:
            rewrap(self._master, master, [record.id for record in self._records])
            self._master = master


def rewrap(old: bytes, new: bytes, ids: Collection[UUID]) -> int:
    """Wrap these records' keys under a new master key. Returns how many were damaged, and left as they are."""
    before, after = _cipher(old), _cipher(new)
    rows = sql.fetch("SELECT id, wrapped_key FROM vault_locker WHERE id = ANY(%s::uuid[])", [list(ids)])
    wrapped = {}
    for record_id, wrapped_key in rows:
        with suppress(InvalidTag, ValueError):
            wrapped[record_id] = _encrypt(after, _decrypt(before, wrapped_key, record_id), record_id)
    sql.execute(
        "UPDATE vault_locker SET wrapped_key = new.key FROM unnest(%s::uuid[], %b::bytea[]) AS new (id, key)"
        " WHERE vault_locker.id = new.id",
        [list(wrapped), list(wrapped.values())],
    )
    return len(rows) - len(wrapped)


def replace_metadata(metadata: Mapping[UUID, dict[str, Any]]) -> None:
    """Give these records new metadata. Their keys and contents stay."""
    for key, cipher in _keys_of(metadata).items():
        encrypted = _encrypt(cipher, orjson.dumps(metadata[key]), key)
        EncryptedRecord.objects.filter(id=key).update(metadata=encrypted)


def destroy(record_ids: Collection[UUID], ciphertext_ids: Collection[UUID] = ()) -> None:
    """Delete these records and ciphertexts. All else that was encrypted under their keys becomes unreadable."""
    sql.execute("DELETE FROM vault_ciphertext WHERE id = ANY(%s::uuid[])", [list(ciphertext_ids)])
    sql.execute("DELETE FROM vault_locker WHERE id = ANY(%s::uuid[])", [list(record_ids)])


def delete_contents(record_ids: Collection[UUID], ciphertext_ids: Collection[UUID]) -> None:
    """Delete these records' contents and these ciphertexts. Keys and metadata stay."""
    destroy((), ciphertext_ids)
    sql.execute("UPDATE vault_locker SET contents = '' WHERE id = ANY(%s::uuid[])", [list(record_ids)])
