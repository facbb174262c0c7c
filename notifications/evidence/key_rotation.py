"""Rotates the master and signing keys.

The new key is on disk before the database names it, and the old one leaves only afterwards, so a crash at any
point leaves an instance that starts. Running processes find the new key by themselves.
"""

import secrets
from collections.abc import Callable
from os import environ
from uuid import UUID

from django.conf import settings
from django.db import transaction

from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption import keyring, keys, records
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.errors import Refused
from notifications.core.locks import Lock
from notifications.evidence.seals import chain, copies, signatures

_AT_ONCE = 5000


def rotate(name: str, *, by: Actor, on_progress: Callable[[int], object] = id) -> bool:
    """Replace a key. Returns True if the key file has the new one, and False if the environment does."""
    if not sql.fetch("SELECT pg_try_advisory_lock(%s)", [Lock.KEY_ROTATION.value])[0][0]:
        raise Refused("Another rotation is under way.")
    try:
        old = keyring.in_force(name)
        in_file = not (environ.get(keys.variable(name)) or environ.get(keys.variable(f"next_{name}")))
        new = _successor(name, old, in_file=in_file)
        with transaction.atomic():
            detail = _rewrap_all(old, new, on_progress) if name == "master" else _hand_over(old, new)
            keyring.put_in_force(name, new)
            audit.record(by, [audit.Entry("key.rotated", "key", name, detail)])
        if in_file:
            keys.change_key_file(settings.DATA_FOLDER, {name: new, f"next_{name}": None})
    finally:
        sql.execute("SELECT pg_advisory_unlock(%s)", [Lock.KEY_ROTATION.value])
    copies.append_to_file()
    return in_file


def _successor(name: str, old: bytes, *, in_file: bool) -> bytes:
    """The new key, made and written to the key file if that is where keys are kept."""
    given: bytes | None = getattr(keys.load_keys(settings.DATA_FOLDER), f"next_{name}")
    new = given if given and given != old else None
    if in_file:
        new = new or secrets.token_bytes(keys.KEY_BYTES)
        keys.change_key_file(settings.DATA_FOLDER, {name: old, f"next_{name}": new})
    if new is None:
        raise Refused(
            f"The {name} key comes from the environment. Put a new one (openssl rand -base64 32) in"
            f" {keys.variable(f'next_{name}')} for every process, restart them, and run this again."
        )
    return new


def _rewrap_all(old: bytes, new: bytes, on_progress: Callable[[int], object]) -> dict[str, object]:
    # Reading goes on. New encrypted records wait, so that none is written under the old key.
    sql.execute("LOCK TABLE vault_locker IN EXCLUSIVE MODE")
    after, total, damaged = UUID(int=0), 0, 0
    while ids := list(
        EncryptedRecord.objects.filter(id__gt=after).order_by("id").values_list("id", flat=True)[:_AT_ONCE]
    ):
        damaged += records.rewrap(old, new, ids)
        after, total = ids[-1], total + len(ids)
        on_progress(len(ids))
    return {"rewrapped": total - damaged, "damaged": damaged, "fingerprint": keys.fingerprint(new)}


def _hand_over(old: bytes, new: bytes) -> dict[str, object]:
    """Add two seals: the old key names the new one, and the new one names the old."""
    chain.lock_chain()
    now, before, after = clock.now(), signatures.public_key(old), signatures.public_key(new)
    chain.append(old, signatures.HANDOVER, now, {"next_key": after})
    chain.append(new, signatures.TAKEOVER, now, {"previous_key": before})
    return {"previous": signatures.fingerprint(before), "fingerprint": signatures.fingerprint(after)}
