"""This instance's providers, loaded from the last valid version of `providers.toml`.

A process looks at the file again before a task or a request, and never during a task. A slice therefore finishes its
calls with the providers that it began with.
"""

import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import structlog
from django.conf import settings

from notifications.core.enums import Channel
from notifications.core.errors import SetupError
from notifications.providers.base import Provider
from notifications.providers.config import load_providers

log = structlog.get_logger()

# An editor empties or moves the file before it writes it, and an empty file is a valid one.
SETTLE_SECONDS = 1.0
BETWEEN_LOOKS_SECONDS = 1.0

_Stamp = tuple[int, int, int] | None


@dataclass(frozen=True)
class _Loaded:
    providers: dict[str, Provider[Any]]
    stamp: _Stamp
    # What is wrong with the file, where these providers are from before that edit.
    fault: str = ""


_loaded: _Loaded | None = None
_looked_at = 0.0


def providers() -> dict[str, Provider[Any]]:
    return _current().providers


def fault() -> str:
    """What is wrong with the latest edit of the file, if anything."""
    return _current().fault


def on_disk() -> dict[str, Provider[Any]]:
    return load_providers(settings.PROVIDERS_FILE, settings.PUBLIC_URL)


def start() -> None:
    """Load the file at start-up. Raise `SetupError` if it is not valid."""
    global _loaded
    stamp = _stamp()
    _loaded = _Loaded(on_disk(), stamp)
    _keep_as_last_good(stamp)


def was_edited() -> bool:
    return _stamp() != _current().stamp and not _is_being_written()


def refresh(**_: object) -> None:
    """Reload the file if it has been edited. An invalid edit is logged, and changes nothing."""
    global _loaded, _looked_at
    if _loaded is None or time.monotonic() < _looked_at + BETWEEN_LOOKS_SECONDS:
        return
    _looked_at = time.monotonic()
    if not was_edited():
        return
    loaded = _read(_loaded)
    if loaded.stamp != _stamp():
        return
    _loaded = loaded
    if loaded.fault:
        log.error("providers_edit_refused", problem=loaded.fault)
    else:
        _keep_as_last_good(loaded.stamp)
        log.info("providers_reloaded", providers=list(loaded.providers))


def _current() -> _Loaded:
    global _loaded
    if _loaded is None:
        _loaded = _read(None)
    return _loaded


def _read(earlier: _Loaded | None) -> _Loaded:
    stamp = _stamp()
    try:
        return _Loaded(on_disk(), stamp)
    except SetupError as error:
        # From the copy, so that all processes agree, also one that missed the last good edit or starts only now.
        with suppress(SetupError, OSError):
            if _last_good().exists():
                return _Loaded(load_providers(_last_good(), settings.PUBLIC_URL), stamp, str(error))
        if earlier is None:
            raise
        return _Loaded(earlier.providers, stamp, str(error))


def _stamp() -> _Stamp:
    with suppress(OSError):
        status = settings.PROVIDERS_FILE.stat()
        return status.st_ino, status.st_size, status.st_ctime_ns
    return None


def _is_being_written() -> bool:
    # Where the file is gone, its folder tells since when.
    for path in (settings.PROVIDERS_FILE, settings.PROVIDERS_FILE.parent):
        with suppress(OSError):
            return abs(time.time() - path.stat().st_ctime) < SETTLE_SECONDS
    return False


def _last_good() -> Path:
    return settings.DATA_FOLDER / f".{settings.PROVIDERS_FILE.name}.last-good"


def _keep_as_last_good(stamp: _Stamp) -> None:
    try:
        content = settings.PROVIDERS_FILE.read_bytes() if stamp else b""
        if stamp == _stamp():
            # Several processes do this at once, so each has its own draft, which only its owner can read.
            with tempfile.TemporaryDirectory(dir=settings.DATA_FOLDER, prefix=".draft-") as folder:
                draft = Path(folder, "providers")
                draft.touch(0o600)
                draft.write_bytes(content)
                draft.replace(_last_good())
    except OSError as error:
        log.warning("providers_not_copied", problem=error.strerror)
        # An older copy must not come back into force.
        with suppress(OSError):
            _last_good().unlink()


def fresh_providers() -> list[Provider[Any]]:
    """Copies of the adapters, for one event loop to use."""
    # The cached adapters never make a call, so a copy shares no connection.
    return [deepcopy(provider) for provider in providers().values()]


def defaults(candidates: Iterable[Provider[Any]]) -> dict[Channel, Provider[Any]]:
    """The first provider for each channel."""
    chosen: dict[Channel, Provider[Any]] = {}
    for provider in candidates:
        chosen.setdefault(provider.channel, provider)
    return chosen
