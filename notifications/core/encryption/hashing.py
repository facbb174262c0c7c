"""Keyed hashes, which match a value without storing it. Nobody without the hash key can test a guess."""

import hashlib
from functools import cache
from uuid import UUID

from django.conf import settings

from notifications.core.encryption.keys import derive


@cache
def _hasher(purpose: str) -> hashlib.blake2b:
    return hashlib.blake2b(key=derive(settings.KEYS.hash, purpose), digest_size=16)


def keyed_hash(purpose: str, value: bytes) -> UUID:
    hasher = _hasher(purpose).copy()
    hasher.update(value)
    return UUID(bytes=hasher.digest())
