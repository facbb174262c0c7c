"""A name goes on signatures, so no two people may have names that read alike."""

import unicodedata

from notifications.accounts.models import Person
from notifications.core.audit import services as audit
from notifications.core.errors import Refused
from notifications.core.locks import Lock

_LOOKALIKE_ALPHABETS = {"LATIN", "CYRILLIC", "GREEK"}
_BLANK_LETTERS = "\u115f\u1160"
_DIRECTION_OVERRIDES = {"LRO", "RLO", "LRE", "RLE", "LRI", "RLI", "FSI"}


def _comparable(name: str) -> str:
    """The name without its case, accents, spaces, punctuation and invisible characters."""
    return "".join(
        letter
        for letter in unicodedata.normalize("NFKD", name).casefold()
        if (letter.isalnum() or unicodedata.category(letter) == "Mc") and letter not in _BLANK_LETTERS
    )


def lock() -> None:
    """Stop other transactions from giving out a name until this one ends."""
    Lock.PEOPLES_NAMES.acquire()


def is_taken(name: str, *, except_by: Person | None = None) -> bool:
    people = Person.objects.exclude(pk=except_by.pk) if except_by else Person.objects.all()
    others = [*people.values_list("name", flat=True), audit.SYSTEM.name, audit.COMMAND_LINE.name]
    return _comparable(name) in map(_comparable, others)


def check(name: str) -> None:
    if not _comparable(name) or any(unicodedata.bidirectional(c) in _DIRECTION_OVERRIDES for c in name):
        raise Refused("Write the name in letters, with no hidden characters.", field="name")
    for word in name.split():
        alphabets = {unicodedata.name(letter, "").partition(" ")[0] for letter in _comparable(word)}
        if len(alphabets & _LOOKALIKE_ALPHABETS) > 1:
            raise Refused(f"“{word}” mixes alphabets whose letters look alike. Type it again.", field="name")
    lock()
    if is_taken(name):
        raise Refused(
            "Someone already has this name, or one that reads like it. Signatures must tell people apart,"
            " so add a middle name or a team.",
            field="name",
        )
