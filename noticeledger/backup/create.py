"""Writes a backup from one snapshot of the database, while the instance goes on working."""

import base64
import json
import os
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import asdict
from io import BytesIO
from pathlib import Path
from typing import IO
from zipfile import ZipFile

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from noticeledger.backup import archive, pg_tools
from noticeledger.backup.archive import Manifest
from noticeledger.database.config import private_postgres
from notifications.core.audit import services as audit
from notifications.core.encryption.keys import KEY_FILE, Keys, load_keys
from notifications.core.errors import Refused
from notifications.core.version import VERSION
from reconcile.recovery.detection import MARKER

# A restore must not bring back a session that has been ended, or what was typed into a form.
_TABLES_LEFT_EMPTY = ("django_session", "cache", "core_submission")


def wrong_keys(keys: Keys | None, fingerprints: dict[str, str]) -> list[str]:
    return [
        name for name, wanted in sorted(fingerprints.items()) if not (keys and keys.matching(name, wanted))
    ]


def key_file(keys: Keys) -> str:
    return json.dumps(
        {name: base64.b64encode(key).decode() for name, key in asdict(keys).items() if key}, indent=2
    )


def sync_folder(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    os.fsync(handle)
    os.close(handle)


def make(path: Path, *, with_keys: bool) -> Manifest:
    folder = settings.DATA_FOLDER
    if path.exists():
        raise Refused(f"{path} exists, and a backup overwrites nothing. Name a new file.")
    with ExitStack() as stack:
        if private := private_postgres(folder):
            if not (folder / "postgres").exists():
                raise Refused(f"There is no instance in {folder}. Check --data and DATABASE_URL.")
            stack.enter_context(private.in_use())
        database = stack.enter_context(pg_tools.open_server(folder))
        if not database.value("SELECT to_regclass('vault_keyfingerprint')"):
            raise Refused("The database holds no instance. Check --data and DATABASE_URL.")
        if database.value(f"SELECT to_regclass('{MARKER}')"):
            raise Refused(
                "This database has not been started since it was restored. Run `recovery status` first."
            )
        try:
            manifest = _write_atomically(path, database, with_keys=with_keys)
        except OSError as error:
            raise Refused(f"{path} cannot be written ({error.strerror}).") from None
        # A database that awaits an upgrade is backed up as it is, and left untouched.
        if MigrationLoader(None).disk_migrations.keys() <= set(manifest.migrations):
            entry = audit.Entry(
                "backup.made", "backup", manifest.sha256[archive.DUMP], {"with_keys": with_keys}
            )
            audit.record(audit.COMMAND_LINE, [entry])
            connection.close()
    return manifest


def _write_atomically(path: Path, database: pg_tools.Server, *, with_keys: bool) -> Manifest:
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".partial")
    draft = Path(name)
    try:
        with os.fdopen(handle, "wb") as file:
            manifest = _write(file, database, with_keys=with_keys)
            file.flush()
            os.fsync(handle)
        draft.rename(path)
        sync_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)
    return manifest


def _write(file: IO[bytes], database: pg_tools.Server, *, with_keys: bool) -> Manifest:
    execute = database.connection.execute
    with database.connection.transaction(), ZipFile(file, "w") as target:
        execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        [(snapshot, made_at)] = execute("SELECT pg_export_snapshot(), now()").fetchall()
        fingerprints = dict(execute("SELECT name, fingerprint FROM vault_keyfingerprint").fetchall())
        keys = load_keys(settings.DATA_FOLDER)
        if keys is None or wrong_keys(keys, fingerprints):
            raise Refused(
                "This database's keys are not here, and a backup is no use without them. Check --data."
            )
        options = ["--format=custom", "--compress=1", f"--snapshot={snapshot}"]
        options += [f"--exclude-table-data={table}" for table in _TABLES_LEFT_EMPTY]
        with database.run("pg_dump", *options, stdout=subprocess.PIPE) as dump:
            assert dump.stdout
            hashes = {archive.DUMP: archive.add(target, archive.DUMP, dump.stdout)}
        if with_keys:
            hashes[KEY_FILE] = archive.add(target, KEY_FILE, BytesIO(key_file(keys).encode()))
            if settings.PROVIDERS_FILE.exists():
                providers = BytesIO(settings.PROVIDERS_FILE.read_bytes())
                hashes[archive.PROVIDERS] = archive.add(target, archive.PROVIDERS, providers)
        manifest = Manifest(
            product="noticeledger-backup",
            format=archive.FORMAT,
            version=VERSION,
            made_at=made_at,
            postgresql=database.version,
            notices=database.value("SELECT count(*) FROM ledger_notice"),
            migrations=execute("SELECT app, name FROM django_migrations ORDER BY id").fetchall(),
            fingerprints=fingerprints,
            sha256=hashes,
        )
        text = manifest.model_dump_json(indent=2).encode()
        target.writestr(archive.MANIFEST, text)
        target.writestr(archive.SIGNATURE, archive.signature(text, keys))
    return manifest
