"""The backup's file format. Every released format stays readable: to change it, add the next number."""

import hashlib
import hmac
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal
from zipfile import BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel

from notifications.core.encryption.keys import Keys, derive
from notifications.core.errors import Refused

FORMAT = 1
MANIFEST, SIGNATURE, DUMP, PROVIDERS = "manifest.json", "manifest.hmac", "database.dump", "providers.toml"
PIECE_BYTES = 1024 * 1024


class _Head(BaseModel):
    """What every format's manifest begins with."""

    product: Literal["noticeledger-backup"]
    format: int
    version: str


class Manifest(_Head):
    made_at: AwareDatetime
    postgresql: int
    notices: int
    migrations: list[tuple[str, str]]
    fingerprints: dict[str, str]
    sha256: dict[str, str]


def signature(manifest: bytes, keys: Keys) -> bytes:
    return hmac.new(derive(keys.hash, "backup"), manifest, "sha256").hexdigest().encode()


def add(archive: ZipFile, name: str, source: IO[bytes]) -> str:
    """Copy a stream in, and return its hash."""
    digest = hashlib.sha256()
    with archive.open(name, "w", force_zip64=True) as member:
        while piece := source.read(PIECE_BYTES):
            digest.update(piece)
            member.write(piece)
    return digest.hexdigest()


def from_a_newer_version(version: str) -> Refused:
    return Refused(f"The backup was made by a newer version ({version}). Install that or a later one.")


@contextmanager
def open_checked(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Open a backup, once every file in it has been compared with its hash."""
    try:
        archive = ZipFile(path)
    except OSError as error:
        raise Refused(f"{path} cannot be read ({error.strerror}).") from None
    except (BadZipFile, NotImplementedError, ValueError):
        raise Refused(f"{path} is not a backup, or it was cut short.") from None
    with archive:
        try:
            manifest = _checked(archive)
        except (BadZipFile, KeyError, ValueError, OSError, EOFError, RuntimeError, zlib.error):
            raise Refused(f"{path} is damaged, or is not a backup. Use another copy.") from None
        yield archive, manifest


def _checked(archive: ZipFile) -> Manifest:
    text = archive.read(MANIFEST)
    if (head := _Head.model_validate_json(text)).format > FORMAT:
        raise from_a_newer_version(head.version)
    manifest = Manifest.model_validate_json(text)
    archive.read(SIGNATURE)
    for name in {DUMP, *manifest.sha256}:
        with archive.open(name) as member:
            if hashlib.file_digest(member, "sha256").hexdigest() != manifest.sha256[name]:  # type: ignore[call-overload]
                raise ValueError(name)
    return manifest
