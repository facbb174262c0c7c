"""Everything on the audit trail about one recipient, notice, template, colleague or other object."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Q
from django.urls import reverse

from notifications.core import search
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import KINDS, RELATED, Name, names_of
from notifications.core.errors import Refused
from notifications.core.ids import parse_id

# The value of the trail's `action` filter that stands for every look-up, reveal, export and pack.
LOOKS = "looks"


@dataclass(frozen=True)
class History:
    kind: str
    id: str

    def __str__(self) -> str:
        """As it stands in a URL."""
        return f"{self.kind}.{self.id}"

    @classmethod
    def parse(cls, text: str) -> "History | None":
        """None unless the id is opaque or known, so that nothing personal is taken for one."""
        kind, _, key = text.partition(".")
        if not text.isprintable():
            return None
        if kind in ("recipient", "notice"):
            return cls(kind, str(pk)) if (pk := parse_id(key)) else None
        is_known = kind in KINDS and key in map(str, KINDS[kind].names([key]))
        is_on_trail = AuditEvent.objects.filter(object_kind=kind, object_id=key)
        return cls(kind, key) if is_known or is_on_trail.exists() else None

    def url(self, *, looks: bool = False) -> str:
        return reverse("audit", query={"about": self} | ({"action": LOOKS} if looks else {}))

    @cached_property
    def name(self) -> Name:
        return names_of(self.kind, [self.id])[self.id]

    @cached_property
    def conditions(self) -> list[Q]:
        """An event belongs if it meets any of these."""
        related = (each.conditions(self.id) for each in RELATED.values() if each.kind == self.kind)
        return [Q(object_kind=self.kind, object_id=self.id), *(q for found in related for q in found)]

    @property
    def recipient_keys(self) -> list[UUID]:
        """Whom a reader of it looks up."""
        return [UUID(self.id)] if self.kind == "recipient" else []


def find(text: str) -> dict[History, str]:
    """The histories that a search's text may mean, each with a hint. Failing that, why it cannot be read."""
    found: dict[History, str] = {}
    refusal = None
    for reading in filter(str.isprintable, search.readings(text)):
        for kind, about in KINDS.items():
            try:
                found |= {History(kind, str(key)): hint for key, hint in about.find(reading)}
            except Refused as raised:
                refusal = raised
        # A number alone is some row's id by chance.
        if not reading.isdecimal():
            key = str(parse_id(reading) or reading)
            for kind in AuditEvent.objects.filter(object_id=key).values_list("object_kind", flat=True)[:1]:
                found.setdefault(History(kind, key), "")
    if refusal and not found:
        raise refusal
    return found
