"""Reading the audit trail: who and what is on it, and its notes."""

from typing import Any

from django.contrib.auth import get_user_model

from notifications.core import sql
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.errors import Refused


def _distinct(column: str) -> str:
    """Steps from one value to the next in the column's index, so the cost does not grow with the trail."""
    return f"""
        WITH RECURSIVE found (value) AS (
            SELECT min({column}) FROM audit_auditevent
            UNION ALL
            SELECT (SELECT min({column}) FROM audit_auditevent WHERE {column} > value)
            FROM found WHERE value IS NOT NULL
        )
    """


def in_words(action: str) -> str:
    return action.replace(".", " ").replace("_", " ").capitalize().replace("Api key", "API key")


def action_choices() -> list[tuple[str, str]]:
    rows = sql.fetch(_distinct("action") + "SELECT value FROM found WHERE value IS NOT NULL")
    return [(action, in_words(action)) for (action,) in rows]


def actor_choices() -> list[tuple[str, str]]:
    rows = sql.fetch(
        _distinct("actor_id") + "SELECT value, actor_name, actor_kind FROM found, LATERAL"
        " (SELECT * FROM audit_auditevent WHERE actor_id = value ORDER BY id DESC LIMIT 1) latest ORDER BY 2"
    )
    return [(key, f"{name} (API key)" if kind == "api_key" else name) for key, name, kind in rows]


def actor_id_of(username: str | None) -> str:
    if username is None:
        return ""
    if person := get_user_model().objects.filter(username__iexact=username).first():
        return str(person.pk)
    raise Refused("Nobody has that username.")


def notes_of(events: list[Any]) -> dict[Any, str]:
    noted = [event.id for event in events if event.has_note]
    texts = read_ciphertexts(noted)
    return {key: texts.get(key, b"(erased, purged or unreadable)").decode() for key in noted}
