"""Loads a backup. Whatever can be refused is refused first, and no database is ever overwritten."""

import hmac
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZipFile

import psycopg
from django.conf import settings
from django.db.migrations.loader import MigrationLoader

from noticeledger.backup import archive, create, pg_tools
from noticeledger.backup.archive import Manifest
from noticeledger.database.config import private_postgres
from noticeledger.database.private import PrivatePostgres
from noticeledger.database.startup import unknown_migrations
from notifications.core.encryption.keys import KEY_FILE, Keys, load_keys, write_private
from notifications.core.errors import Refused
from reconcile.recovery.detection import MARKER

_TABLES = f"SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND tablename <> '{MARKER}'"
_OTHERS = """
    SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = current_user
        AND backend_type = 'client backend' AND pid <> pg_backend_pid()
"""


@dataclass(frozen=True)
class Backup:
    """A backup that is undamaged, that this version can read, and whose keys are available."""

    file: ZipFile
    manifest: Manifest
    # What the data folder's key file must become. None if the keys are in place.
    key_file: str | None


@contextmanager
def open_backup(path: Path, keys_path: Path | None) -> Iterator[Backup]:
    with archive.open_checked(path) as (file, manifest):
        if unknown_migrations(MigrationLoader(None), manifest.migrations):
            raise archive.from_a_newer_version(manifest.version)
        keys, key_file = _keys(file, manifest, keys_path)
        expected = archive.signature(file.read(archive.MANIFEST), keys)
        if not hmac.compare_digest(file.read(archive.SIGNATURE), expected):
            raise Refused(f"{path} has been changed since it was made. Use another copy.")
        yield Backup(file, manifest, key_file)


def _keys(file: ZipFile, manifest: Manifest, keys_path: Path | None) -> tuple[Keys, str | None]:
    keys, text = load_keys(settings.DATA_FOLDER), None
    if keys_path:
        try:
            text = keys_path.read_text(errors="replace")
        except OSError as error:
            raise Refused(f"{keys_path} cannot be read ({error.strerror}).") from None
    elif create.wrong_keys(keys, manifest.fingerprints) and KEY_FILE in manifest.sha256:
        text = file.read(KEY_FILE).decode()
    if text is not None:
        # Read as the instance will read them, so that keys in the environment win here too.
        with tempfile.TemporaryDirectory() as folder:
            write_private(Path(folder, KEY_FILE), text)
            keys = load_keys(Path(folder))
    if keys is None:
        raise Refused(f"This backup does not hold its keys. Name the {KEY_FILE} of that time with --keys.")
    if wrong := create.wrong_keys(keys, manifest.fingerprints):
        wanted = ", ".join(f"{name} {manifest.fingerprints[name]}" for name in wrong)
        raise Refused(
            f"These are not the backup's keys, whose fingerprints are: {wanted}. Name the {KEY_FILE} of that"
            " time with --keys, and check any keys in the environment."
        )
    return keys, text


def restore(backup: Backup, *, replace: bool) -> Path | None:
    """Return the folder in which what was replaced is kept, if anything was."""
    folder = settings.DATA_FOLDER
    aside = folder / f"replaced-{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if private_postgres(folder):
            _restore_private(backup, folder, aside, replace=replace)
        else:
            _load(backup, folder)
            _put_files(backup, folder, aside)
    except OSError as error:
        raise Refused(f"{error.filename or folder} cannot be written to ({error.strerror}).") from None
    return aside if aside.exists() else None


def _restore_private(backup: Backup, folder: Path, aside: Path, *, replace: bool) -> None:
    cluster, stage = folder / "postgres", folder / "restoring"
    with PrivatePostgres(folder).alone():
        if cluster.exists() and not replace:
            raise Refused(
                f"{folder} has a database. Add --replace to set it aside, or give --data a new folder."
            )
        # Loaded apart and then moved in, so that a restore which fails or is killed changes nothing.
        PrivatePostgres(stage).stop()
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir(mode=0o700)
        if programs := PrivatePostgres(folder).last_used:
            PrivatePostgres(stage).remember(programs)
        try:
            with PrivatePostgres(stage).running():
                _load(backup, stage)
            PrivatePostgres(folder).stop()
            _put_files(backup, folder, aside)
            if cluster.exists():
                _keep_keys(folder, aside)
                cluster.rename(aside / cluster.name)
            (stage / cluster.name).rename(cluster)
            create.sync_folder(folder)
        finally:
            shutil.rmtree(stage, ignore_errors=True)


def _keep_keys(folder: Path, aside: Path) -> None:
    aside.mkdir(mode=0o700, exist_ok=True)
    if (folder / KEY_FILE).exists() and not (aside / KEY_FILE).exists():
        write_private(aside / KEY_FILE, (folder / KEY_FILE).read_text())


def _put_files(backup: Backup, folder: Path, aside: Path) -> None:
    # First, since it may lie outside the data folder, where writing can fail.
    if archive.PROVIDERS in backup.manifest.sha256 and not settings.PROVIDERS_FILE.exists():
        write_private(settings.PROVIDERS_FILE, backup.file.read(archive.PROVIDERS).decode())
    # These proofs are newer than the backup's, whose templates would then look tampered with.
    shutil.rmtree(settings.PROOFS_FOLDER, ignore_errors=True)
    if backup.key_file is not None:
        if (folder / KEY_FILE).exists():
            _keep_keys(folder, aside)
        write_private(folder / KEY_FILE, backup.key_file.strip())


def _load(backup: Backup, folder: Path) -> None:
    with pg_tools.open_server(folder) as database:
        execute, made_by = database.connection.execute, backup.manifest.postgresql
        if database.version < made_by:
            raise Refused(f"The backup needs PostgreSQL {made_by} or later, and this is {database.version}.")
        if database.value(_TABLES):
            raise Refused("The database is not empty, and is left alone. Name a new one in DATABASE_URL.")
        if database.value(_OTHERS):
            raise Refused("Something else is connected to the database. Stop every web and worker first.")
        # Before the data, so that no process can ever find the data without it.
        execute(f"DROP TABLE IF EXISTS {MARKER}")
        with database.connection.transaction():
            execute(f"CREATE TABLE {MARKER} (made_at timestamptz NOT NULL)")
            execute(f"INSERT INTO {MARKER} VALUES (%s)", [backup.manifest.made_at])
        options = (
            "--single-transaction",
            "--no-owner",
            "--no-privileges",
            "--no-comments",
            "--no-tablespaces",
        )
        try:
            with (
                database.run("pg_restore", *options, stdin=subprocess.PIPE) as loader,
                backup.file.open(archive.DUMP) as dump,
            ):
                assert loader.stdin
                shutil.copyfileobj(dump, loader.stdin, archive.PIECE_BYTES)
        except BaseException:
            with suppress(psycopg.Error):
                if not database.value(_TABLES):
                    execute(f"DROP TABLE {MARKER}")
            raise
        execute("ANALYZE")
