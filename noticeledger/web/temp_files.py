"""Where a large request, and each file in it, waits. Both may hold addresses, so the disk gets only ciphertext."""

import io
import secrets
from tempfile import SpooledTemporaryFile
from typing import Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler

IN_MEMORY_BYTES = 1 << 20
_BLOCK_BYTES = 16


class _Encrypted(io.RawIOBase):
    """AES in counter mode, which can be read from any position. The key is never stored."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
        self._key = algorithms.AES(secrets.token_bytes(32))

    def _convert(self, position: int, data: Any) -> bytes:
        block, offset = divmod(position, _BLOCK_BYTES)
        stream = Cipher(self._key, modes.CTR(block.to_bytes(_BLOCK_BYTES))).encryptor()
        stream.update(bytes(offset))
        return stream.update(data)

    def write(self, data: Any) -> int:
        return self._file.write(self._convert(self._file.tell(), data))

    def readinto(self, buffer: Any) -> int:
        data = self._convert(self._file.tell(), self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        super().close()
        self._file.close()

    def readable(self) -> bool:
        return True

    writable = seekable = readable


def encrypted_file() -> io.BufferedRandom:
    """A temporary file with no name. Write it once, from its start."""
    return io.BufferedRandom(_Encrypted(), 1 << 16)


class EncryptedUploadHandler(FileUploadHandler):
    """Django's own would write in clear, to a file that outlives a killed process."""

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self._file = encrypted_file()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self._file.write(raw_data)

    def file_complete(self, file_size: int) -> "UploadedFile[bytes]":
        self._file.seek(0)
        return UploadedFile(self._file, self.file_name, self.content_type, file_size, self.charset)
