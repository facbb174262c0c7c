"""The instance's keys, which live outside the database."""

import base64
import hashlib
import json
import os
import secrets
from dataclasses import dataclass
from pathlib import Path

from notifications.core.errors import SetupError

KEY_FILE = "keys.json"
KEY_NAMES = ("master", "signing", "hash")
ROTATABLE = ("master", "signing")
KEY_BYTES = 32


@dataclass(frozen=True, repr=False)
class Keys:
    master: bytes
    signing: bytes
    hash: bytes
    # A key's successor, from just before a rotation until the key is replaced by it.
    next_master: bytes | None = None
    next_signing: bytes | None = None

    def matching(self, name: str, wanted: str) -> bytes | None:
        """This key or its successor, whichever has the wanted fingerprint."""
        candidates = filter(None, (getattr(self, name), getattr(self, f"next_{name}", None)))
        return next((key for key in candidates if fingerprint(key) == wanted), None)


def fingerprint(key: bytes) -> str:
    return derive(key, "fingerprint")[:8].hex()


def derive(key: bytes, purpose: str) -> bytes:
    """A key for one purpose, so that no key is used for two."""
    return hashlib.blake2b(purpose.encode(), key=key, digest_size=KEY_BYTES).digest()


def variable(name: str) -> str:
    """The name of the environment variable that can give this key."""
    return f"NOTICELEDGER_{name.upper()}_KEY"


def load_keys(folder: Path) -> Keys | None:
    """Read each key from the environment, else from the key file. None means that there are no keys at all."""
    path = folder / KEY_FILE
    try:
        stored = dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (OSError, ValueError, TypeError) as error:
        raise SetupError(f"{path} cannot be read ({error}). Restore it from your backup.") from None
    names = (*KEY_NAMES, *(f"next_{name}" for name in ROTATABLE))
    encoded = {name: os.environ.get(variable(name)) or stored.get(name) for name in names}
    if not any(encoded.values()) and not path.exists():
        return None
    return Keys(
        **{name: _decode(name, text, path) for name, text in encoded.items() if text or name in KEY_NAMES}
    )


def _decode(name: str, text: object, path: Path) -> bytes:
    try:
        key = base64.b64decode(str(text or "").strip(), validate=True)
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise SetupError(
            f"The {name} key is missing or damaged. Give it as {KEY_BYTES} bytes in base64,"
            f" in {path} or in {variable(name)}."
        )
    return key


def create_keys(folder: Path) -> None:
    keys = {name: base64.b64encode(secrets.token_bytes(KEY_BYTES)).decode() for name in KEY_NAMES}
    write_private(folder / KEY_FILE, json.dumps(keys, indent=2))


def change_key_file(folder: Path, changes: dict[str, bytes | None]) -> None:
    """Set these keys in the key file, and take out those given as None."""
    path = folder / KEY_FILE
    stored = json.loads(path.read_bytes())
    stored |= {name: key and base64.b64encode(key).decode() for name, key in changes.items()}
    write_private(path, json.dumps({name: text for name, text in stored.items() if text}, indent=2))


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, whole and durably, or not at all."""
    draft = path.with_name(f".{path.name}.new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(text + "\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
