"""Tells audit events as sentences, with names in place of ids."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils.text import get_text_list

from notifications.core import times
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import SENTENCES, Name, names_of
from notifications.core.audit.selectors import in_words

_OPTIONAL = re.compile(r"\[([^]]*)]")
_PLACEHOLDER = re.compile(r"\{(\w+)(?::([\w-]+))?}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:\d\d")
# Hashes and opaque ids say nothing to a reader. The export has them.
_OPAQUE = re.compile(r"(sha256:)?[0-9a-f-]{32,}")
_CODES = ("kind", "cause", "reason", "reasons", "resolution", "review_reason")
_MISSING: tuple[object, ...] = (None, "", [])

# An object's kind and id.
Reference = tuple[str, str]


@dataclass(frozen=True)
class DescribedEvent:
    event: AuditEvent
    actor: str
    # What follows the actor.
    parts: list[Name]
    object: Name
    # The keys of the event's detail that the sentence has dealt with.
    told: set[str]

    @property
    def sentence(self) -> str:
        return f"{self.actor} {''.join(part.text for part in self.parts)}."

    @property
    def details(self) -> list[tuple[str, str]]:
        """The rest of the event's detail."""
        rest = {key: value for key, value in self.event.detail.items() if key not in self.told}
        shown = [(in_words(key), _format(key, value)) for key, value in rest.items() if value not in _MISSING]
        return [(label, text) for label, text in shown if not _OPAQUE.match(text)]


class _ReadKeys(dict[str, Any]):
    """An event's detail that remembers which keys were asked for."""

    def __init__(self, detail: dict[str, Any]) -> None:
        super().__init__(detail)
        self.read: set[str] = set()

    def get(self, key: str, default: Any = None) -> Any:
        self.read.add(key)
        return super().get(key, default)


def _format(key: str, value: object) -> str:
    if isinstance(value, list):
        return str(get_text_list([_format(key, each) for each in value], "and"))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return str(value) if key.endswith("_id") else f"{value:,}"
    if isinstance(value, str) and _MOMENT.fullmatch(value):
        with suppress(ValueError):
            return times.format_time(datetime.fromisoformat(value))
    return str(value).replace("_", " ") if key in _CODES else str(value)


def _wording(event: AuditEvent, detail: _ReadKeys) -> str:
    def is_complete(text: str) -> bool:
        return all(
            key == "object" or detail.get(key) not in _MISSING for key, _ in _PLACEHOLDER.findall(text)
        )

    if sentence := SENTENCES.get(event.action):
        wording = sentence.wording if isinstance(sentence.wording, str) else sentence.wording(detail)
        wording = _OPTIONAL.sub(lambda part: part[1] if is_complete(part[1]) else "", wording)
        if is_complete(wording):
            return wording
    # Such as an action that only a later version knows.
    detail.read.clear()
    return f"did “{in_words(event.action)}” to {{object}}"


def _pieces(event: AuditEvent, detail: _ReadKeys) -> Iterator[str | Reference]:
    wording, end = _wording(event, detail), 0
    for found in _PLACEHOLDER.finditer(wording):
        yield wording[end : found.start()]
        (key, kind), end = found.groups(), found.end()
        if key == "object":
            yield event.object_kind, event.object_id
        else:
            yield (kind, str(detail[key])) if kind else _format(key, detail[key])
    yield wording[end:]


def describe(events: Sequence[AuditEvent]) -> list[DescribedEvent]:
    """Looks the names up once for each kind of object."""
    details = [_ReadKeys(event.detail) for event in events]
    pieces = [list(_pieces(event, detail)) for event, detail in zip(events, details, strict=True)]
    wanted = defaultdict(set)
    for event, own in zip(events, pieces, strict=True):
        for kind, key in [(event.object_kind, event.object_id), *(p for p in own if isinstance(p, tuple))]:
            wanted[kind].add(key)
    names = {(kind, key): name for kind, ids in wanted.items() for key, name in names_of(kind, ids).items()}
    return [
        DescribedEvent(
            event,
            f"The API key “{event.actor_name}”" if event.actor_kind == "api_key" else event.actor_name,
            [Name(piece) if isinstance(piece, str) else names[piece] for piece in own],
            names[event.object_kind, event.object_id],
            # The object's name, as it then was, adds nothing while the sentence shows it.
            detail.read | _repeated_name(event, names[event.object_kind, event.object_id]),
        )
        for event, own, detail in zip(events, pieces, details, strict=True)
    ]


def _repeated_name(event: AuditEvent, name: Name) -> set[str]:
    return {"name"} if str(event.detail.get("name")) in name.text else set()
