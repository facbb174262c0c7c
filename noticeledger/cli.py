"""The `noticeledger` command: finds the data folder, the database and the keys, then hands over to Django."""

import argparse
import fcntl
import os
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import django
import psycopg
from django.core.management import (
    CommandError,
    ManagementUtility,
    execute_from_command_line,
    get_commands,
    load_command_class,
)
from django.db import OperationalError

from noticeledger import environment
from noticeledger.database.config import connect, private_postgres
from notifications.core import commands, garbage_collection, sql
from notifications.core.encryption.keys import KEY_FILE, create_keys, load_keys
from notifications.core.errors import SetupError
from notifications.core.version import VERSION

# These run without the instance's database being opened for them.
_OFFLINE = (
    "evidence verify",
    "sandbox",
    "check",
    "makemigrations",
    "templates check",
    "bounces classify",
    "postgres",
    "help",
    "version",
    "diffsettings",
    "findstatic",
    # These two open the database themselves, so as not to create or upgrade it.
    "backup",
    "restore",
)
# These describe the database as it stands, whatever its version, and cannot write to it.
_READ_ONLY = (
    "showmigrations",
    "sqlmigrate",
    "sqlflush",
    "sqlsequencereset",
    "inspectdb",
    "pgtrigger ls",
    "qinfo",
    "qmemory",
    "qmonitor",
)
# These only look, like any dry run. An upgrade cannot be undone, so they leave it to another command.
_LOOKING = (
    "doctor",
    "keys show",
    "mailings check",
    "mailings list",
    "mailings status",
    "suppressions show",
    "dumpdata",
)
# Any other command that finds no instance was probably given the wrong folder.
_CREATING = ("serve", "web", "worker", "seed", "demo", "migrate")
_DATABASE_PATIENCE_SECONDS = 10


def main() -> None:
    garbage_collection.tune()
    parser = argparse.ArgumentParser(prog="noticeledger", add_help=False, allow_abbrev=False)
    parser.add_argument("--data")
    known, arguments = parser.parse_known_args()
    if known.data:
        os.environ[environment.DATA_VARIABLE] = known.data
    folder = environment.data_folder(demo=arguments[:1] == ["demo"])
    os.environ[environment.DATA_VARIABLE] = str(folder)
    os.environ["DJANGO_SETTINGS_MODULE"] = "noticeledger.settings"
    # Unwind, so that the private database is stopped. `serve` sets its own handler once it is up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        _run(folder, arguments)
    except SetupError as error:
        sys.exit(f"noticeledger: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(folder: Path, arguments: list[str]) -> None:
    for line in environment.misspelt(folder):
        sys.stderr.write(f"noticeledger: warning: {line}\n")
    if arguments == ["--version"]:
        sys.stdout.write(VERSION + "\n")
        return
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        django.setup()
        sys.stdout.write(_overview())
        return
    flags = _flags_among(arguments)
    with ExitStack() as stack:
        if flags.help or flags.version or _is_one_of(_OFFLINE, arguments):
            django.setup()
        elif _is_one_of(_READ_ONLY, arguments) or (arguments[0] == "migrate" and (flags.plan or flags.check)):
            _open_read_only(folder, stack)
        else:
            if load_keys(folder):
                _refuse_wrong_arguments(arguments)
            elif arguments[0] == "serve":
                sys.stderr.write(f"Preparing a first run in {folder} ...\n")
            _open_instance(
                folder,
                stack,
                create=_is_one_of(_CREATING, arguments),
                upgrade=not (flags.dry_run or _is_one_of(_LOOKING, arguments)),
            )
            # Only now can models be imported.
            from notifications.core.audit.services import record_command

            record_command(arguments)
        garbage_collection.tune()
        execute_from_command_line(["noticeledger", *arguments])


def _is_one_of(names: tuple[str, ...], arguments: list[str]) -> bool:
    return any(arguments[: len(words)] == words for words in map(str.split, names))


def _flags_among(arguments: list[str]) -> argparse.Namespace:
    """The options that ask only to look, read as the command will read them: `--pl` is `--plan`."""
    parser = argparse.ArgumentParser(prog="noticeledger", add_help=False)
    for names in (["-h", "--help"], ["--version"], ["--plan"], ["--check"], ["--dry-run"]):
        parser.add_argument(*names, action="store_true")
    return parser.parse_known_args(arguments)[0]


def _refuse_wrong_arguments(arguments: list[str]) -> None:
    """Exit as the command would, before a typing error has upgraded the database."""
    django.setup()
    utility = ManagementUtility(["noticeledger"])
    name, *options = arguments
    command = utility.fetch_command(name)
    try:
        command.create_parser("noticeledger", name).parse_args(options)
    except CommandError:
        command.run_from_argv(["noticeledger", *arguments])


def _overview() -> str:
    ours = {
        name: load_command_class(app, name)
        for name, app in sorted(get_commands().items())
        if app.startswith(("noticeledger", "notifications", "templates_admin", "reconcile"))
    }
    lines = [
        f"  {name:<13} {command.help}"
        for name, command in ours.items()
        if isinstance(command, commands.Command)
    ]
    return "\n".join(["usage: noticeledger COMMAND [--data DIR] [--help]", "", *lines, ""])


def _start_existing_database(folder: Path, stack: ExitStack) -> None:
    if private := private_postgres(folder):
        if private.version is None:
            raise SetupError(f"There is no instance in {folder}. Check --data, or create one with `serve`.")
        stack.enter_context(private.in_use())


def _holds_an_instance(connection: psycopg.Connection[Any]) -> bool:
    return connection.execute("SELECT to_regclass('vault_keyfingerprint')").fetchall() != [(None,)]


def _open_read_only(folder: Path, stack: ExitStack) -> None:
    _start_existing_database(folder, stack)
    _connect(folder).close()
    django.setup()
    sql.execute("SET default_transaction_read_only = on")


def _open_instance(folder: Path, stack: ExitStack, *, create: bool, upgrade: bool) -> None:
    if not create:
        _start_existing_database(folder, stack)
        with _connect(folder) as connection:
            if not _holds_an_instance(connection):
                raise SetupError(
                    "The database holds no instance. Check --data and DATABASE_URL, or create one with `migrate`."
                )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "keys.lock").open("w")
    except OSError as error:
        raise SetupError(f"The data folder {folder} cannot be written to ({error.strerror}).") from None
    if create and (private := private_postgres(folder)):
        stack.enter_context(private.in_use())
    with lock, _connect(folder) as connection:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if load_keys(folder) is None:
            if _holds_an_instance(connection):
                raise SetupError(
                    f"The keys are missing, and the database cannot be read without them. Put {KEY_FILE} back in"
                    f" {folder}, or set NOTICELEDGER_MASTER_KEY, NOTICELEDGER_SIGNING_KEY and NOTICELEDGER_HASH_KEY."
                )
            create_keys(folder)
    django.setup()
    # Only now can models be imported.
    from noticeledger.database.startup import prepare_database

    try:
        prepare_database(upgrade=upgrade)
    except OperationalError as error:
        raise SetupError(f"The database could not be prepared.\n{error}") from None


def _connect(folder: Path) -> psycopg.Connection[Any]:
    deadline = time.monotonic() + _DATABASE_PATIENCE_SECONDS
    while True:
        try:
            return connect(folder)
        except psycopg.OperationalError as error:
            if time.monotonic() > deadline or "the database system is" not in str(error):
                raise SetupError(f"The database cannot be reached. Check DATABASE_URL.\n{error}") from None
            time.sleep(0.25)
