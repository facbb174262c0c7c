"""The environment variables, read strictly: a typing error must not switch a protection off.

All are listed here, so that a misspelt name is noticed. docs/operating.md describes them.
"""

import logging
import os
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import platformdirs

from notifications.core.errors import SetupError


def whole_number(name: str, *, default: int, least: int, most: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not (text.isdecimal() and least <= int(text) <= most):
        raise SetupError(f"{name} must be a whole number from {least} to {most}.")
    return int(text)


def either(name: str, *, true: str, false: str) -> bool | None:
    text = os.environ.get(name, "").strip().lower()
    if text not in ("", true, false):
        raise SetupError(f"{name} must be {true} or {false}.")
    return text == true if text else None


def log_level(name: str) -> str:
    text = os.environ.get(name, "").strip().upper() or "INFO"
    if text not in logging.getLevelNamesMapping():
        raise SetupError(f"{name} must be INFO, WARNING or ERROR.")
    return text


def starting_with(prefix: str) -> dict[str, str]:
    given = {name: value.strip() for name, value in os.environ.items() if name.startswith(prefix)}
    return {name.removeprefix(prefix): value for name, value in given.items() if value}


PREFIX = "NOTICELEDGER_"
DATA_VARIABLE = f"{PREFIX}DATA"
# Single sign-on checks the rest of its own names.
SINGLE_SIGN_ON = f"{PREFIX}OIDC_"
KNOWN = (
    "DATABASE_URL",
    "NOTICELEDGER_CHROMIUM",
    "NOTICELEDGER_DATA",
    "NOTICELEDGER_HASH_KEY",
    "NOTICELEDGER_HOST",
    "NOTICELEDGER_IDLE_MINUTES",
    "NOTICELEDGER_INVITATIONS",
    "NOTICELEDGER_LOG_LEVEL",
    "NOTICELEDGER_MAIL_FROM",
    "NOTICELEDGER_MASTER_KEY",
    "NOTICELEDGER_NEXT_MASTER_KEY",
    "NOTICELEDGER_NEXT_SIGNING_KEY",
    "NOTICELEDGER_POSTGRES_BIN",
    "NOTICELEDGER_PROVIDERS",
    "NOTICELEDGER_PROXIES",
    "NOTICELEDGER_RESTORING",
    "NOTICELEDGER_SANDBOX_URL",
    "NOTICELEDGER_SEALS_FILE",
    "NOTICELEDGER_SEALS_SECRET",
    "NOTICELEDGER_SEALS_URL",
    "NOTICELEDGER_SECOND_FACTOR",
    "NOTICELEDGER_SIGNING_KEY",
    "NOTICELEDGER_URL",
    "NOTICELEDGER_VERIFY_DAYS",
    "NOTICELEDGER_WATCHDOG_PIPE",
    "NOTICELEDGER_WEBHOOK_NETWORKS",
    "NOTICELEDGER_WORKER_ID",
)


def data_folder(*, demo: bool = False) -> Path:
    """Where an instance keeps its keys, its providers and its private database."""
    default = platformdirs.user_data_path("noticeledger-demo" if demo else "noticeledger")
    return Path(os.environ.get(DATA_VARIABLE) or default).expanduser().resolve()


def providers_file(data_folder: Path) -> Path:
    return Path(os.environ.get("NOTICELEDGER_PROVIDERS") or data_folder / "providers.toml")


def misspelt(data_folder: Path) -> list[str]:
    """A sentence for each variable that looks like ours, and that neither we nor the providers file read."""
    providers = b""
    with suppress(OSError):
        providers = providers_file(data_folder).read_bytes()
    return [
        f"{name} is not a setting, and is ignored.{_suggestion(name)}"
        for name in sorted(os.environ.keys() - KNOWN)
        if name.upper().replace("_", "").startswith("NOTICELEDGER")
        and not name.startswith(SINGLE_SIGN_ON)
        and os.fsencode(name) not in providers
    ]


def _suggestion(name: str) -> str:
    by_ending = {known.removeprefix(PREFIX): known for known in KNOWN}
    ending = name.upper().partition("LEDGER")[2].lstrip("_")
    close = get_close_matches(ending, by_ending, n=1)
    return f" Did you mean {by_ending[close[0]]}?" if close else ""
