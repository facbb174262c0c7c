from collections.abc import Callable, Iterator
from pathlib import Path

from notifications.foundation.errors import Refused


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
