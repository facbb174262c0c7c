"""What each app tells the audit trail, in its `audit_trail.py`: sentences, names and related events."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q

from notifications.core.ids import parse_id
from notifications.core.registry import Registry

# What follows the actor's name, or a function of the event's detail that gives it. `{object}` is the name of the
# event's object, `{rows}` a value of its detail, and `{file:kind}` the name of the object with that id.
# A part in square brackets is left out if one of its values is missing, as in an older version's event.
Wording = str | Callable[[dict[str, Any]], str]


@dataclass(frozen=True)
class Sentence:
    wording: Wording
    # It showed someone personal data: a look-up, a reveal, an export or a pack.
    is_look: bool


@dataclass(frozen=True, slots=True)
class Name:
    """What an object is called within a sentence, and its page."""

    text: str
    url: str = ""


@dataclass(frozen=True)
class ObjectKind:
    # For an object that `names` leaves out, since it is gone. `{}` stands for its id.
    otherwise: str
    names: Callable[[Collection[str]], Mapping[Any, Name]] = lambda ids: {}
    # The objects that a search's text may mean, each with a hint that tells it from the others.
    find: Callable[[str], Iterable[tuple[object, str]]] = lambda text: ()


@dataclass(frozen=True)
class RelatedEvents:
    """What belongs in the history of an object of this kind, beside the events on it."""

    kind: str
    # Takes the object's id. Each condition is a query of its own, so one index should serve it.
    conditions: Callable[[str], Iterable[Q]]


SENTENCES = Registry[Sentence]("audit_trail", required=())
KINDS = Registry[ObjectKind]("audit_trail", required=("recipient", "notice", "template", "person"))
RELATED = Registry[RelatedEvents]("audit_trail", required=("recipient", "notice", "colleague"))


def register_sentences(wordings: Mapping[str, Wording], *, are_looks: bool = False) -> None:
    for action, wording in wordings.items():
        SENTENCES.register(action, Sentence(wording, are_looks))


def look_actions() -> list[str]:
    return [action for action, sentence in SENTENCES.items() if sentence.is_look]


def names_of(kind: str, ids: Collection[str]) -> dict[str, Name]:
    """A name for each, as of today. One that is gone has no URL."""
    about = KINDS.get(kind) or ObjectKind(f"{kind.replace('_', ' ')} {{}}")
    found = {str(key): name for key, name in about.names(ids).items()}
    return {key: found.get(key) or Name(about.otherwise.format(key)) for key in ids}


def uuids(ids: Iterable[str]) -> list[UUID]:
    return list(filter(None, map(parse_id, ids)))


def events_on(kind: str, ids: Iterable[object]) -> Q:
    return Q(object_kind=kind, object_id__in=[*map(str, ids)])
