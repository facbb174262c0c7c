"""The `noticeledger` command: finds the data folder, the database and the keys, then hands over to Django."""

import argparse
import fcntl
import os
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import django
import psycopg
from django.core.management import execute_from_command_line, get_commands, load_command_class

from notifications.foundation import collector, commands
from notifications.foundation.errors import SetupError
from notifications.foundation.version import VERSION
from notifications.project import variables
from notifications.project.database.connecting import database_settings, private_postgres
from notifications.vault.keys import KEY_FILE, create_keys, load_keys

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
    # These two open the database themselves, so as not to create or upgrade it.
    "backup",
    "restore",
)
_DATABASE_PATIENCE_SECONDS = 10


def main() -> None:
    collector.ease()
    parser = argparse.ArgumentParser(prog="noticeledger", add_help=False, allow_abbrev=False)
    parser.add_argument("--data")
    known, arguments = parser.parse_known_args()
    if known.data:
        os.environ[variables.DATA_VARIABLE] = known.data
    folder = variables.data_folder(demo=arguments[:1] == ["demo"])
    os.environ[variables.DATA_VARIABLE] = str(folder)
    os.environ["DJANGO_SETTINGS_MODULE"] = "notifications.project.settings"
    # Unwind, so that the private database is stopped. `serve` sets its own handler once it is up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        _run(folder, arguments)
    except SetupError as error:
        sys.exit(f"noticeledger: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run(folder: Path, arguments: list[str]) -> None:
    for line in variables.misspelt(folder):
        sys.stderr.write(f"noticeledger: warning: {line}\n")
    if arguments == ["--version"]:
        sys.stdout.write(VERSION + "\n")
        return
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        django.setup()
        sys.stdout.write(_overview())
        return
    line = " ".join(arguments) + " "
    offline = line.startswith(tuple(f"{name} " for name in _OFFLINE)) or {"-h", "--help"} & set(arguments)
    with ExitStack() as stack:
        if arguments[0] == "serve" and not offline and load_keys(folder) is None:
            sys.stderr.write(f"Preparing a first run in {folder} ...\n")
        if not offline:
            _open_instance(folder, stack)
            # Only now can models be imported.
            from notifications.audit.services import record_command

            record_command(arguments)
        else:
            django.setup()
        collector.ease()
        execute_from_command_line(["noticeledger", *arguments])


def _overview() -> str:
    ours = {
        name: load_command_class(app, name)
        for name, app in sorted(get_commands().items())
        if app.startswith(("notifications", "templates_admin", "reconcile"))
    }
    lines = [
        f"  {name:<13} {command.help}"
        for name, command in ours.items()
        if isinstance(command, commands.Command)
    ]
    return "\n".join(["usage: noticeledger COMMAND [--data DIR] [--help]", "", *lines, ""])


def _open_instance(folder: Path, stack: ExitStack) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "keys.lock").open("w")
    except OSError as error:
        raise SetupError(f"The data folder {folder} cannot be written to ({error.strerror}).") from None
    if private := private_postgres(folder):
        stack.enter_context(private.in_use())
    with lock, _connect(folder) as connection:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if load_keys(folder) is None:
            if connection.execute("SELECT to_regclass('vault_keyfingerprint')").fetchall() != [(None,)]:
                raise SetupError(
                    f"The keys are missing, and the database cannot be read without them. Put {KEY_FILE} back in"
                    f" {folder}, or set NOTICELEDGER_MASTER_KEY, NOTICELEDGER_SIGNING_KEY and NOTICELEDGER_HASH_KEY."
                )
            create_keys(folder)
    django.setup()
    # Only now can models be imported.
    from notifications.project.database.startup import prepare_database

    prepare_database()


def _connect(folder: Path) -> psycopg.Connection[tuple[object]]:
    database = database_settings(folder)
    names = {"NAME": "dbname", "USER": "user", "PASSWORD": "password", "HOST": "host", "PORT": "port"}
    place = {name: database[key] for key, name in names.items() if database.get(key)}
    deadline = time.monotonic() + _DATABASE_PATIENCE_SECONDS
    while True:
        try:
            return psycopg.connect(**{**place, **database["OPTIONS"]})
        except psycopg.OperationalError as error:
            if time.monotonic() > deadline or "the database system is" not in str(error):
                raise SetupError(f"The database cannot be reached. Check DATABASE_URL.\n{error}") from None
            time.sleep(0.25)
