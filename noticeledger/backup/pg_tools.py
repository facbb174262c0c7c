"""Connects to a database without Django, which would migrate it, and runs pg_dump and pg_restore on it."""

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
    parameters: dict[str, Any]
    # The programs that the private database runs on, which need not be in any usual parameters.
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
    def run(self, name: str, *options: str, **pipes: Any) -> Iterator["subprocess.Popen[bytes]"]:
        parameters = dict(self.parameters)
        # The password goes in the environment, since anyone on the machine can read a command line.
        secret = {"PGPASSWORD": parameters.pop("password")} if "password" in parameters else {}
        line = [
            str(self._program(name)),
            "--no-password",
            f"--dbname={make_conninfo(**parameters)}",
            *options,
        ]
        with tempfile.TemporaryFile() as errors:
            with (
                suppress(BrokenPipeError),
                subprocess.Popen(line, env=os.environ | secret, stderr=errors, **pipes) as process,
            ):
                try:
                    yield process
                except BrokenPipeError:
                    raise
                except BaseException:
                    process.kill()
                    raise
            if process.returncode:
                errors.seek(0)
                # Later lines may quote a row.
                raise Refused(f"{name} failed: {errors.readline().decode(errors='replace').strip()}")


@contextmanager
def open_server(folder: Path) -> Iterator[Server]:
    try:
        with connect(folder) as connection:
            connection.execute("SET idle_in_transaction_session_timeout = 0")
            yield Server(connection, libpq_parameters(folder), PrivatePostgres(folder).last_used)
    except psycopg.Error as error:
        raise Refused(f"The database cannot be used. Check DATABASE_URL.\n{error}") from None
