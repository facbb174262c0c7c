"""Finds the system's own PostgreSQL programs."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from notifications.core.errors import SetupError

OLDEST_VERSION = 15
_USUAL_PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def _chosen() -> list[Path]:
    return [Path(chosen)] if (chosen := os.environ.get("NOTICELEDGER_POSTGRES_BIN")) else []


def _installed() -> Iterator[Path]:
    on_path = (shutil.which("pg_ctl", path=folder) for folder in os.get_exec_path())
    yield from (Path(program).resolve().parent for program in on_path if program)
    for pattern in _USUAL_PLACES:
        yield from sorted(Path("/").glob(pattern), reverse=True)
    yield Path(sys.prefix, "postgresql", "bin")


def _major_version(folder: Path) -> int:
    if not all((folder / program).exists() for program in ("postgres", "initdb", "pg_ctl")):
        return 0
    printed = subprocess.run(
        [folder / "pg_ctl", "--version"], capture_output=True, text=True, check=False
    ).stdout
    return int(found[0]) if (found := re.search(r"\d+", printed)) else 0


def newest_programs() -> tuple[int, Path]:
    return max((_major_version(folder), folder) for folder in (*_chosen(), *_installed()))


def find_programs(version: int | None = None, last_used: Path | None = None) -> Path:
    """The folder of a PostgreSQL of this major version, or of any that is recent enough."""
    candidates = [*_chosen(), *filter(None, [last_used]), *_installed()]
    # An existing database takes its own version wherever that is. A new one takes what was chosen.
    for folder in candidates if version else _chosen() or candidates:
        found = _major_version(folder)
        if found == version or (version is None and found >= OLDEST_VERSION):
            return folder
    if version:
        raise SetupError(
            f"The private database was made by PostgreSQL {version}, whose programs are no longer installed, and no"
            " other major version can read it. Nothing is lost.\n"
            f"1. Install PostgreSQL {version} beside any newer one: apt install postgresql-{version}, brew install"
            f" postgresql@{version}, or conda create -p DIR -c conda-forge postgresql={version} and then set"
            " NOTICELEDGER_POSTGRES_BIN=DIR/bin for one run. The instance then works as before.\n"
            "2. To move to the newer version, stop the instance and run: noticeledger postgres upgrade"
        )
    raise SetupError(
        f"PostgreSQL {OLDEST_VERSION} or later is not installed. Install it (apt install postgresql, or brew install"
        " postgresql@17), name its bin folder in NOTICELEDGER_POSTGRES_BIN, or set DATABASE_URL to use another server."
    )
