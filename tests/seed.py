"""The demo's accounts and templates. Making them outlasts most tests, so they are made once and copied back."""

import shutil
from copy import deepcopy
from dataclasses import dataclass

from django.conf import settings
from django.db import connection, transaction

from notifications.accounts.demo import create_accounts
from notifications.content import catalogue, integrity
from notifications.content.demo import install_examples
from notifications.core.encryption.models import KeyFingerprint

KEPT_TABLES = {"django_migrations", "django_content_type", "auth_permission", "vault_keyfingerprint"}


@dataclass
class _Seed:
    credentials: dict
    tables: dict[str, bytes]
    proofs: dict[str, bytes]


# By the fingerprints of the keys, which a test may rotate.
_seeds = {}


def seed():
    """Fill an empty instance, and return the credentials."""
    shutil.rmtree(settings.PROOFS_FOLDER, ignore_errors=True)
    # The ids repeat from test to test, and an earlier test may have altered their rows.
    catalogue._compiled.clear()
    catalogue._look_up.cache_clear()
    integrity._compare.cache_clear()
    keys = frozenset(KeyFingerprint.objects.values_list("fingerprint", flat=True))
    if made := _seeds.get(keys):
        _copy_back(made)
    else:
        made = _seeds[keys] = _make()
    return deepcopy(made.credentials)


def _make():
    credentials, tables = create_accounts(), {}
    install_examples()
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - KEPT_TABLES:
            with cursor.copy(f"COPY {table} TO STDOUT") as copy:
                if rows := b"".join(copy):
                    tables[table] = rows
    return _Seed(
        credentials, tables, {path.name: path.read_bytes() for path in settings.PROOFS_FOLDER.iterdir()}
    )


def _copy_back(made):
    with transaction.atomic(), connection.cursor() as cursor:
        # Replica mode switches off the triggers, whose own rows are among these.
        cursor.execute("SET LOCAL session_replication_role = replica")
        for table, rows in made.tables.items():
            with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                copy.write(rows)
    settings.PROOFS_FOLDER.mkdir(mode=0o700)
    for name, content in made.proofs.items():
        (settings.PROOFS_FOLDER / name).write_bytes(content)
        (settings.PROOFS_FOLDER / name).chmod(0o600)
