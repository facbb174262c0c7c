"""Writes audit events, in the transaction of the change that they record."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import Any, Literal
from uuid import UUID

from django.core.management import get_commands
from django.db import transaction

from notifications.core import clock, sql
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import EncryptedBatch
from notifications.core.ids import first_id_at, new_id

LOOKED_UP = "recipient.looked_up"
ONE_LOOKUP_WITHIN = timedelta(minutes=10)


@dataclass(frozen=True, slots=True)
class Actor:
    kind: Literal["person", "api_key", "system", "visitor"]
    id: str
    name: str


SYSTEM = Actor("system", "system", "Notice Ledger")
COMMAND_LINE = Actor("system", "command", "The command line")
VISITOR = Actor("visitor", "visitor", "Someone not signed in")


class Via(StrEnum):
    """How a recipient was looked up."""

    SEARCH = "search"
    PAGE = "page"
    PRIVACY = "privacy"
    SUPPRESSIONS = "suppressions"
    NOTICES = "notices"
    AUDIT = "audit"
    COMMAND = "command"


@dataclass(frozen=True, slots=True)
class Entry:
    """`action` reads `kind.verb`, as in `revision.approved`."""

    action: str
    object_kind: str
    object_id: object
    detail: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    # The record of whoever the note is about, so that erasing them erases the note.
    record_id: UUID | None = None


@transaction.atomic(savepoint=False)
def record(actor: Actor, entries: Sequence[Entry]) -> list[UUID]:
    if not entries:
        return []
    now = clock.now()
    encrypted = EncryptedBatch()
    events = []
    for entry in entries:
        event = AuditEvent(
            id=new_id(now),
            at=now,
            actor_kind=actor.kind,
            actor_id=actor.id,
            actor_name=actor.name,
            action=entry.action,
            object_kind=entry.object_kind,
            object_id=str(entry.object_id),
            detail=entry.detail,
            has_note=bool(entry.note),
        )
        events.append(event)
        if entry.note:
            if not entry.record_id:
                encrypted.add_record(event.id, {})
            encrypted.add_ciphertext(event.id, entry.record_id or event.id, entry.note.encode())
    encrypted.store()
    sql.insert(AuditEvent, events)
    return [event.id for event in events]


def record_lookup(actor: Actor, keys: Iterable[UUID], via: Via) -> None:
    """One event for each viewer and recipient key within some minutes, so that reloads and paging add none."""
    if not (wanted := set(map(str, keys))):
        return
    recent = AuditEvent.objects.filter(
        object_id__in=wanted,
        id__gte=first_id_at(clock.now() - ONE_LOOKUP_WITHIN),
        action=LOOKED_UP,
        actor_id=actor.id,
    )
    fresh = wanted.difference(recent.values_list("object_id", flat=True))
    record(actor, [Entry(LOOKED_UP, "recipient", key, {"via": via.value}) for key in sorted(fresh)])


def record_command(arguments: Sequence[str]) -> None:
    """Only the command and its verb are kept: the other arguments may hold an address."""
    if arguments[0] in get_commands():
        words = [arguments[0], *(word for word in arguments[1:2] if re.fullmatch("[a-z]+", word))]
        detail = {"machine": os.uname().nodename, "user_id": os.getuid()}
        record(COMMAND_LINE, [Entry("command.run", "command", " ".join(words), detail)])
