"""Confirming that a translation still says what its changed source says."""

from collections.abc import Collection

from notifications.accounts.models import Person
from notifications.content.translations import selectors
from notifications.content.translations.texts import Pair
from notifications.core.audit import services as audit


def confirm(kind: str, key: str, pairs: Collection[Pair], *, by: Person) -> None:
    """It holds for exactly these texts, in every draft and revision that has them. It changes no wording."""
    details = [{"locale": pair.locale, "part": pair.part, "pair": pair.key} for pair in pairs]
    audit.record(by.actor, [audit.Entry(selectors.CONFIRMED, kind, key, detail) for detail in details])
