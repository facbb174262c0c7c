"""Envelope encryption: AES-256-GCM under a key for each locker, itself wrapped by the master key."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any
from uuid import UUID

import orjson
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings

from notifications.foundation import sql
from notifications.foundation.errors import SetupError
from notifications.vault.models import Ciphertext, KeyFingerprint, Locker

_NONCE_BYTES = 12


@cache
def _master() -> AESGCM:
    return AESGCM(settings.KEYS.master)


def _encrypt(cipher: AESGCM, plain: bytes, row_id: UUID) -> bytes:
    # Bound to its row, so that ciphertext moved to another row does not open.
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + cipher.encrypt(nonce, plain, row_id.bytes)


def _decrypt(cipher: AESGCM, stored: bytes, row_id: UUID) -> bytes:
    return cipher.decrypt(stored[:_NONCE_BYTES], stored[_NONCE_BYTES:], row_id.bytes)


@dataclass(slots=True)
class _LockerRow:
    id: UUID
    wrapped_key: bytes
    label: bytes
    contents: bytes


@dataclass(slots=True)
class _CiphertextRow:
    id: UUID
    locker_id: UUID
    body: bytes


@dataclass(slots=True, repr=False)
class Opened:
    cipher: AESGCM
    label: dict[str, Any]
    contents: dict[str, Any]


def open_lockers(ids: Collection[UUID], *, contents: bool = False) -> dict[UUID, Opened]:
    """Open these lockers. One that is gone or damaged is left out, so that it holds up no other."""
    if not ids:
        return {}
    column = "contents" if contents else "NULL"
    rows = sql.fetch(
        f"SELECT id, wrapped_key, label, {column} FROM vault_locker WHERE id = ANY(%b)", [list(ids)]
    )
    opened = {}
    for locker_id, wrapped_key, label, body in rows:
        try:
            cipher = AESGCM(_decrypt(_master(), wrapped_key, locker_id))
            opened[locker_id] = Opened(
                cipher,
                orjson.loads(_decrypt(cipher, label, locker_id)),
                orjson.loads(_decrypt(cipher, body, locker_id)) if body else {},
            )
        except (InvalidTag, ValueError):
            continue
    return opened


def read_ciphertexts(ids: Iterable[UUID]) -> dict[UUID, bytes]:
    rows = list(Ciphertext.objects.filter(id__in=list(ids)))
    lockers = open_lockers({row.locker_id for row in rows})
    return {
        row.id: _decrypt(lockers[row.locker_id].cipher, bytes(row.body), row.id)
        for row in rows
        if row.locker_id in lockers
    }


class Deposit:
    """Collects what is to be encrypted, and stores it all at once."""

    def __init__(self) -> None:
        self._lockers: list[_LockerRow] = []
        self._ciphers: dict[UUID, AESGCM] = {}
        self._additions: list[tuple[UUID, UUID, bytes]] = []

    def add_locker(
        self, locker_id: UUID, label: dict[str, Any], contents: dict[str, Any] | None = None
    ) -> None:
        key = os.urandom(32)
        cipher = self._ciphers[locker_id] = AESGCM(key)
        self._lockers.append(
            _LockerRow(
                locker_id,
                _encrypt(_master(), key, locker_id),
                _encrypt(cipher, orjson.dumps(label), locker_id),
                _encrypt(cipher, orjson.dumps(contents), locker_id) if contents else b"",
            )
        )

    def add_ciphertext(self, ciphertext_id: UUID, locker_id: UUID, plain: bytes) -> None:
        self._additions.append((ciphertext_id, locker_id, plain))

    def store(self) -> None:
        """Write everything. What belongs in a locker that no longer exists is dropped, as its owner was erased."""
        older = {locker_id for _, locker_id, _ in self._additions} - self._ciphers.keys()
        ciphers = self._ciphers | {key: opened.cipher for key, opened in open_lockers(older).items()}
        sql.insert(Locker, self._lockers)
        sql.insert(
            Ciphertext,
            [
                _CiphertextRow(row_id, locker_id, _encrypt(ciphers[locker_id], plain, row_id))
                for row_id, locker_id, plain in self._additions
                if locker_id in ciphers
            ],
        )
        self._lockers, self._additions = [], []


def check_keys() -> None:
    """Remember the keys on first use, and refuse any other keys afterwards."""
    for name, fingerprint in settings.KEYS.fingerprints().items():
        known, _ = KeyFingerprint.objects.get_or_create(name=name, defaults={"fingerprint": fingerprint})
        if known.fingerprint != fingerprint:
            raise SetupError(
                f"The {name} key is not the one that this database was written with (its fingerprint is"
                f" {fingerprint}, not {known.fingerprint}). Put back the right keys.json, or correct"
                f" NOTICELEDGER_{name.upper()}_KEY."
            )
