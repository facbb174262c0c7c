"""Which key is in force: the one whose fingerprint the database has. Running processes follow a rotation."""

from django.conf import settings

from notifications.core import sql
from notifications.core.encryption.keys import KEY_NAMES, fingerprint, load_keys, variable
from notifications.core.encryption.models import KeyFingerprint
from notifications.core.errors import SetupError

_known: dict[str, bytes] = {}


def last_known(name: str) -> bytes:
    """The key that was in force when this process last asked. It costs no query."""
    key: bytes = _known.get(name) or getattr(settings.KEYS, name)
    return key


def in_force(name: str) -> bytes:
    """Ask the database, and read the keys again if this one has been rotated."""
    known = fingerprint(last_known(name))
    rows = sql.fetch("SELECT fingerprint FROM vault_keyfingerprint WHERE name = %s", [name])
    if rows and (wanted := rows[0][0]) != known:
        key = (load_keys(settings.DATA_FOLDER) or settings.KEYS).matching(name, wanted)
        if key is None:
            raise SetupError(
                f"The {name} key is not the one that this database was written with (its fingerprint is"
                f" {known}, not {wanted}). Put back the right keys.json, or correct {variable(name)}."
            )
        _known[name] = key
    return last_known(name)


def put_in_force(name: str, key: bytes) -> None:
    KeyFingerprint(name, fingerprint(key)).save()


def check_keys() -> None:
    """Remember the keys on first use, and refuse any other keys afterwards."""
    for name in KEY_NAMES:
        KeyFingerprint.objects.get_or_create(
            name=name, defaults={"fingerprint": fingerprint(last_known(name))}
        )
        in_force(name)
