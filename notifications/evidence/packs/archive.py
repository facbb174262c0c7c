"""Streams a zip as it is written, and ends it with a signed manifest of every file."""

import hashlib
import io
import zipfile
from datetime import datetime
from typing import Any

import orjson

from notifications.evidence.packs import layout
from notifications.evidence.seals import signatures


def as_json(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE)


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, piece: Any) -> int:
        self.written += piece
        return len(piece)


class Archive:
    def __init__(self, made_at: datetime) -> None:
        self._made_at = made_at
        self._pipe = _Pipe()
        self._zip = zipfile.ZipFile(self._pipe, "w")
        self._digests: dict[str, str] = {}

    def add(self, name: str, content: bytes) -> None:
        self._zip.writestr(
            zipfile.ZipInfo(name, self._made_at.timetuple()[:6]), content, zipfile.ZIP_DEFLATED
        )
        self._digests[name] = hashlib.sha256(content).hexdigest()

    def __contains__(self, name: str) -> bool:
        return name in self._digests

    def take(self) -> bytes:
        """What has been written since the last call."""
        piece = bytes(self._pipe.written)
        self._pipe.written.clear()
        return piece

    def finish(self, key: bytes, **facts: object) -> bytes:
        heading = {"format": layout.FORMAT, "made_at": self._made_at, "key": signatures.public_key(key)}
        manifest = as_json({**heading, **facts, "files": self._digests})
        self.add(layout.MANIFEST, manifest)
        self.add(layout.SIGNATURE, f"{signatures.sign(key, manifest)}\n".encode())
        self._zip.close()
        return self.take()
