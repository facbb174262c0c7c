"""Finds and exports what is held on a person, who is known by the keyed hashes of their addresses."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from notifications.core import sql
from notifications.core.addresses import recipient_key
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import decrypt_records
from notifications.evidence.models import Hold
from notifications.evidence.packs import builder
from notifications.evidence.seals import sealed_rows
from notifications.evidence.verification import contents
from notifications.ledger.models import Notice
from notifications.ledger.recipients import keys_of
from notifications.recipients.stores import STORES
from notifications.suppression import selectors
from notifications.suppression.models import Suppression

_NOTICES_LOOKED_INTO = 1000


@dataclass(frozen=True)
class DataSubject:
    keys: tuple[UUID, ...]

    @classmethod
    def at(cls, addresses: Iterable[str]) -> "DataSubject":
        """The person with these addresses and numbers, as they were typed."""
        return cls(tuple(dict.fromkeys(key for typed in addresses for key in keys_of(typed))))

    @property
    def notices(self) -> QuerySet[Notice]:
        return Notice.objects.filter(Q(email_key__in=self.keys) | Q(sms_key__in=self.keys))

    @cached_property
    def notice_ids(self) -> list[UUID]:
        """Their notices, and those that carry the same content: copies, and notices to a corrected address."""
        return sorted(_with_linked(set(self.notices.values_list("id", flat=True))))

    @cached_property
    def suppressions(self) -> QuerySet[Suppression]:
        """The suppressions of their addresses, and those that their notices caused at another address."""
        others = (
            Notice.objects.filter(id__in=sql.among(self.notice_ids))
            .values_list("email_key", "sms_key")
            .distinct()
        )
        caused = Q(
            recipient_key__in={key for pair in others for key in pair if key},
            notice_id__in=sql.among(self.notice_ids),
        )
        return Suppression.objects.filter(Q(recipient_key__in=self.keys) | caused).order_by("id")

    def holds(self) -> set[Hold]:
        templates = [key for store in STORES.values() for key in store.template_keys(self)]
        return {*Hold.objects.naming([*self.keys, *templates]), *Hold.objects.covering(self.notice_ids)}

    def addresses(self) -> dict[UUID, str]:
        """Every address that can still be read on their notices and suppressions, by its key."""
        notices = decrypt_records(self.notice_ids[-_NOTICES_LOOKED_INTO:]).values()
        found = [address for plaintext in notices for address in plaintext.metadata["to"].values()]
        found += [address for _, address in selectors.with_addresses(list(self.suppressions)) if address]
        return {recipient_key(address): address for address in found}

    def audit_entries(self, action: str, detail: dict[str, object], note: str = "") -> list[audit.Entry]:
        return [audit.Entry(action, "recipient", key, detail, note) for key in self.keys]

    def last_event(self, action: str) -> AuditEvent | None:
        return (
            AuditEvent.objects.filter(action=action, object_id__in=[*map(str, self.keys)])
            .order_by("id")
            .last()
        )

    def export(self, *, by: Actor) -> Iterator[bytes]:
        own = [row for row in self.suppressions if row.recipient_key in self.keys]
        files, warnings = {"suppressions.json": selectors.describe(own)}, _warnings_about(own)
        for store in STORES.values():
            more = store.export(self)
            files, warnings = files | more.files, warnings + more.warnings
        pieces = builder.export(self.notices, by=by, more_files=files, warnings=warnings)
        audit.record(by, self.audit_entries("recipient.exported", {}))
        return pieces


def _warnings_about(suppressions: list[Suppression]) -> list[str]:
    ids = [row.id for row in suppressions]
    rows = [row for kind in ("suppression", "lift") for row in sealed_rows.read_with_seals(kind, "id", ids)]
    lift_notes = [row.lift_note_id for row in suppressions if row.lift_note_id]
    problems = contents.address_problems(ids) + contents.note_problems(lift_notes)
    return [*sealed_rows.warnings_about(rows), *map(str, problems)]


def _with_linked(ids: Collection[UUID]) -> set[UUID]:
    """These notices, and every one that they follow or that follows them, at any distance."""
    found = fresh = set(ids)
    while fresh:
        follow = Notice.objects.filter(follows_id__in=sql.among(fresh)).values_list("id", flat=True)
        followed = Notice.objects.filter(id__in=sql.among(fresh), follows_id__isnull=False)
        fresh = set(follow.union(followed.values_list("follows_id", flat=True))) - found
        found = found | fresh
    return found
