"""Moves the private database to a newer major version of PostgreSQL, and keeps the old folder."""

import os
import shutil
import subprocess
from pathlib import Path

from noticeledger.database.config import private_postgres
from noticeledger.database.private import NAME, PrivatePostgres
from noticeledger.database.programs import newest_programs
from notifications.core.errors import SetupError


def upgrade(data_folder: Path) -> str:
    old = private_postgres(data_folder)
    if old is None:
        raise SetupError("DATABASE_URL is set, so this instance has no private database to upgrade.")
    if (before := old.version) is None:
        raise SetupError(f"There is no private database in {data_folder}.")
    after, programs = newest_programs()
    if after <= before:
        return f"The private database is on PostgreSQL {before}, and nothing newer is installed."
    kept, aside = data_folder / f"postgres-{before}", data_folder / "upgrade"
    if kept.exists():
        raise SetupError(f"{kept} is left from an earlier upgrade. Move it away first.")
    with old.alone():
        shutil.rmtree(aside, ignore_errors=True)
        aside.mkdir(mode=0o700)
        new = PrivatePostgres(aside)
        new.remember(programs)
        # It is made on the newest programs, whichever NOTICELEDGER_POSTGRES_BIN names.
        old.programs()
        os.environ.pop("NOTICELEDGER_POSTGRES_BIN", None)
        with old.running(), new.running():
            _copy(programs, old, new)
        (data_folder / "postgres").rename(kept)
        (aside / "postgres").rename(data_folder / "postgres")
        old.remember(programs)
    shutil.rmtree(aside)
    return f"The private database is now on PostgreSQL {after}. Delete {kept} once all is well."


def _copy(programs: Path, old: PrivatePostgres, new: PrivatePostgres) -> None:
    def command(program: str, server: PrivatePostgres, *options: str) -> list[str]:
        place = (f"--host={server.socket_folder}", "--port=5432", f"--username={NAME}", f"--dbname={NAME}")
        return [str(programs / program), *place, *options]

    dumping = command("pg_dump", old, "--format=custom", "--compress=0")
    with subprocess.Popen(dumping, stdout=subprocess.PIPE) as dump:
        restore = subprocess.run(
            command("pg_restore", new, "--exit-on-error"), stdin=dump.stdout, check=False
        )
    if dump.returncode or restore.returncode:
        raise SetupError("The copy failed, for the reason above. The database is as it was.")
    subprocess.run(command("vacuumdb", new, "--analyze-only", "--quiet"), check=False)
