"""Reaching a database without Django, which would migrate it, and running pg_dump and pg_restore on it."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import make_conninfo

from noticeledger.database.config import connect, libpq_parameters
from noticeledger.database.private import PrivatePostgres
from noticeledger.database.programs import find_programs
from notifications.core.errors import Refused, SetupError


@dataclass(frozen=True)
class Server:
    connection: psycopg.Connection[Any]
    place: dict[str, Any]
    # The programs that the private database runs on, which need not be in any usual place.
    last_used: Path | None

    @property
    def version(self) -> int:
        return self.connection.info.server_version // 10000

    def value(self, query: str) -> Any:
        return self.connection.execute(query).fetchall()[0][0]

    def _program(self, name: str) -> Path:
        with suppress(SetupError):
            return find_programs(self.version, self.last_used) / name
        if found := shutil.which(name, path=os.environ.get("NOTICELEDGER_POSTGRES_BIN")) or shutil.which(
            name
        ):
            return Path(found)
        raise Refused(f"{name} is not installed. Install the client programs of PostgreSQL {self.version}.")

    @contextmanager
    def running(self, name: str, *options: str, **pipes: Any) -> Iterator["subprocess.Popen[bytes]"]:
        place = dict(self.place)
        # Anyone on the machine can read a command line.
        secret = {"PGPASSWORD": place.pop("password")} if "password" in place else {}
        line = [str(self._program(name)), "--no-password", f"--dbname={make_conninfo(**place)}", *options]
        with tempfile.TemporaryFile() as said:
            with (
                suppress(BrokenPipeError),
                subprocess.Popen(line, env=os.environ | secret, stderr=said, **pipes) as process,
            ):
                try:
                    yield process
                except BrokenPipeError:
                    raise
                except BaseException:
                    process.kill()
                    raise
            if process.returncode:
                said.seek(0)
                # Later lines may quote a row.
                raise Refused(f"{name} failed: {said.readline().decode(errors='replace').strip()}")


@contextmanager
def reached(folder: Path) -> Iterator[Server]:
    try:
        with connect(folder) as connection:
            connection.execute("SET idle_in_transaction_session_timeout = 0")
            yield Server(connection, libpq_parameters(folder), PrivatePostgres(folder).last_used)
    except psycopg.Error as error:
        raise Refused(f"The database cannot be used. Check DATABASE_URL.\n{error}") from None
