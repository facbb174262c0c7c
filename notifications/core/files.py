"""The files that a command is told to read or to write."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from notifications.core.errors import Refused


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """`-` is standard input. A pipe is copied first, since a table is read more than once."""
    try:
        file = sys.stdin.buffer if str(path) == "-" else path.open("rb")
    except OSError as error:
        raise Refused(f"{path} cannot be read ({error.strerror}).") from None
    with file, TemporaryFile() as copy:
        if not file.seekable():
            shutil.copyfileobj(file, copy)
        yield file if file.seekable() else copy


def save(path: Path, make: Callable[[], Iterator[bytes]]) -> None:
    """Write a new file that only its owner can read. It is opened first, so a bad path exports nothing."""
    try:
        path.touch(0o600, exist_ok=False)
    except OSError as error:
        raise Refused(f"{path} cannot be created ({error.strerror}).") from None
    try:
        with path.open("wb") as file:
            file.writelines(make())
    except BaseException:
        path.unlink()
        raise
