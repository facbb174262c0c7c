"""The private PostgreSQL: started by the first command that needs it, and stopped by the last to finish."""

import fcntl
import hashlib
import os
import pwd
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import psycopg

from noticeledger.database.programs import find_programs
from notifications.core.errors import SetupError

NAME = "noticeledger"
_SOCKET = ".s.PGSQL.5432"
_LONGEST_SOCKET_PATH = 100
_START_SECONDS = 20
_SETTINGS = {
    # Only a socket, inside a folder that only its owner can enter.
    "listen_addresses": "''",
    "port": "5432",
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
    "fsync": "on",
    "synchronous_commit": "on",
    "shared_buffers": "256MB",
    "max_wal_size": "2GB",
    "autovacuum_naptime": "10s",
    "log_checkpoints": "off",
    "log_error_verbosity": "terse",
    "log_min_error_statement": "panic",
}


class PrivatePostgres:
    def __init__(self, data_folder: Path) -> None:
        self._home = data_folder
        self._cluster = data_folder / "postgres"
        self._last_used = data_folder / "postgres.programs"

    @property
    def version(self) -> int | None:
        marker = self._cluster / "PG_VERSION"
        return int(marker.read_text()) if marker.exists() else None

    @property
    def last_used(self) -> Path | None:
        noted = self._last_used.read_text() if self._last_used.exists() else ""
        return Path(noted) if noted else None

    def programs(self) -> Path:
        """The programs that it last ran on, while they are there, whatever else has been installed since."""
        last_used = self.last_used
        if (found := find_programs(self.version, last_used)) != last_used:
            self.remember(found)
        return found

    def remember(self, programs: Path) -> None:
        self._last_used.write_text(str(programs.absolute()))

    @property
    def socket_folder(self) -> Path:
        """A socket's path has a length limit, so a deep folder is reached through a short link."""
        if len(bytes(self._cluster / _SOCKET)) <= _LONGEST_SOCKET_PATH:
            return self._cluster
        return Path(
            f"/tmp/noticeledger-{os.geteuid()}", hashlib.sha256(bytes(self._cluster)).hexdigest()[:16]
        )

    @property
    def django_settings(self) -> dict[str, Any]:
        return {"NAME": NAME, "USER": NAME, "HOST": str(self.socket_folder), "PORT": _SETTINGS["port"]}

    def _open_users(self) -> TextIO:
        """The file that each command locks. It belongs to whoever made the instance."""
        users = self._home / "postgres.users"
        # Under sudo, a command would leave keys and other files that the instance cannot read.
        if users.exists() and users.stat().st_uid != os.geteuid():
            raise SetupError(f"The instance in {self._home} is another user's. Run the command as that user.")
        return users.open("w")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with self._open_users() as users:
            try:
                fcntl.flock(users, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                sys.stderr.write(
                    "noticeledger: waiting while the database is restored, upgraded or stopped\n"
                )
                fcntl.flock(users, fcntl.LOCK_SH)
            self.ensure_running()
            owner = os.getpid()
            try:
                yield
            finally:
                # Granted only if no other command still holds its shared lock.
                if os.getpid() == owner:
                    with suppress(BlockingIOError):
                        fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                        self._run(self._cluster, "pg_ctl", "stop", "--mode=fast", "--timeout=4")

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep every other command waiting."""
        with self._open_users() as users:
            try:
                fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SetupError("The private database is in use. Stop the instance first.") from None
            yield

    @contextmanager
    def running(self) -> Iterator[None]:
        """For whoever has it `alone`."""
        self.ensure_running()
        try:
            yield
        finally:
            if failure := self._run(self._cluster, "pg_ctl", "stop", "--mode=fast", "--timeout=600"):
                raise SetupError(f"The private database did not stop:\n{failure}")

    def stop(self) -> None:
        """Wait until the server has gone, if there is one. Call only when no command is using it."""
        if (self._cluster / "postmaster.pid").exists():
            self._run(self._cluster, "pg_ctl", "stop", "--mode=fast", "--timeout=600")

    def ensure_running(self) -> None:
        if self._is_listening() and (self._cluster / "noticeledger.ready").exists():
            return
        with (self._home / "postgres.start").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not self._cluster.exists():
                self._create()
            self._link_socket()
            self._start()
            self._create_database()

    def _is_listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.socket_folder / _SOCKET)) == 0

    def _create(self) -> None:
        if (self._home / "upgrade").exists() and (kept := sorted(self._home.glob("postgres-[0-9]*"))):
            raise SetupError(
                f"An upgrade was cut short. Rename {kept[-1]} to {self._cluster}, and run it again."
            )
        # Made aside and renamed, so that an interrupted first run leaves nothing half made.
        draft = self._cluster.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        if account := _unprivileged_account():
            os.chown(draft, account.pw_uid, account.pw_gid)
        options = ("--auth=trust", f"--username={NAME}", "--encoding=UTF8", "--locale=C", "--data-checksums")
        if failure := self._run(draft, "initdb", *options):
            raise SetupError(f"The private database could not be created in {self._cluster}:\n{failure}")
        draft.rename(self._cluster)

    def _link_socket(self) -> None:
        link = self.socket_folder
        if link != self._cluster:
            link.parent.mkdir(mode=0o700, exist_ok=True)
            if link.parent.lstat().st_uid != os.geteuid():
                raise SetupError(
                    f"{link.parent} belongs to someone else. Choose a data folder with a shorter path."
                )
            if not link.is_symlink():
                link.symlink_to(self._cluster)

    def _start(self) -> None:
        options = " ".join(f"-c {name}={value}" for name, value in _SETTINGS.items())
        deadline = time.monotonic() + _START_SECONDS
        # After a crash, the old server's processes take a moment to go.
        while not self._is_listening():
            if time.monotonic() > deadline:
                log = self._cluster / "server.log"
                tail = "\n".join(log.read_text(errors="replace").splitlines()[-5:]) if log.exists() else ""
                raise SetupError(f"The private database did not start. The end of {log}:\n{tail}")
            if self._run(
                self._cluster, "pg_ctl", "start", "--timeout=600", "--log={}/server.log", "-o", options
            ):
                time.sleep(0.5)

    def _create_database(self) -> None:
        place: dict[str, Any] = {"host": str(self.socket_folder), "port": _SETTINGS["port"], "user": NAME}
        ready = self._cluster / "noticeledger.ready"
        if not ready.exists():
            connection = psycopg.connect(**place, dbname="postgres", autocommit=True)
            with connection, suppress(psycopg.errors.DuplicateDatabase):
                connection.execute(f"CREATE DATABASE {NAME}")
            ready.touch(mode=0o644)

    def _run(self, cluster: Path, program: str, *arguments: str) -> str:
        """Run one of PostgreSQL's programs on the cluster. Return what it printed if it failed."""
        programs = self.programs()
        account = _unprivileged_account()
        handle = os.open(cluster, os.O_RDONLY)
        # The postgres account may not be able to cross the folders above, and we loosen none. An open
        # descriptor lets it in all the same.
        path = f"/proc/self/fd/{handle}" if account else str(cluster)
        as_account: dict[str, Any] = (
            {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": [], "pass_fds": [handle]}
            if account
            else {}
        )
        try:
            result = subprocess.run(
                [
                    programs / program,
                    "--pgdata",
                    path,
                    *(argument.replace("{}", path) for argument in arguments),
                ],
                cwd="/",
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                check=False,
                **as_account,
            )
        except PermissionError:
            raise SetupError(f"The postgres account may not run the programs in {programs}.") from None
        finally:
            os.close(handle)
        return (result.stderr or result.stdout or "It printed nothing.") if result.returncode else ""


def _unprivileged_account() -> pwd.struct_passwd | None:
    """PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        raise SetupError(
            "Under root the private database runs as the account postgres, which does not exist."
            " Create it (useradd --system postgres), or run as an ordinary user."
        ) from None
