"""What is held on a person, who is known by the opaque keys of their addresses."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.db.models import Q, QuerySet

from notifications.core import sql
from notifications.core.addresses import recipient_key
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import decrypt_records
from notifications.evidence.models import Hold
from notifications.evidence.packs import builder
from notifications.evidence.seals import sealed_rows
from notifications.evidence.verification import contents, mailing_rows
from notifications.ledger.models import Notice
from notifications.mailings import retention as mailing_privacy
from notifications.recipients import holds
from notifications.suppression import selectors
from notifications.suppression.models import Suppression

_NOTICES_LOOKED_INTO = 1000
_LINKS = """
    SELECT id, follows_id FROM ledger_notice
    WHERE follows_id IS NOT NULL AND (id = ANY(%(ids)s::uuid[]) OR follows_id = ANY(%(ids)s::uuid[]))
"""


@dataclass(frozen=True)
class DataSubject:
    keys: tuple[UUID, ...]

    @classmethod
    def at(cls, addresses: Iterable[str]) -> "DataSubject":
        """The person with these addresses and numbers, as they were typed."""
        return cls(tuple(dict.fromkeys(key for typed in addresses for key in holds.keys_of(typed))))

    @property
    def notices(self) -> QuerySet[Notice]:
        return Notice.objects.filter(Q(email_key__in=self.keys) | Q(sms_key__in=self.keys))

    @cached_property
    def notice_ids(self) -> list[UUID]:
        """Theirs, and those that carry the same content: copies, and notices to a corrected address."""
        return sorted(_with_linked(set(self.notices.values_list("id", flat=True))))

    @cached_property
    def suppressions(self) -> QuerySet[Suppression]:
        """Those of their addresses, and those that their notices caused at another address."""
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

    @cached_property
    def mailing_rows(self) -> list[UUID]:
        return mailing_privacy.rows_of(self.keys, self.notices)

    def holds(self) -> set[Hold]:
        templates = mailing_privacy.templates_of(self.mailing_rows)
        return {*holds.naming([*self.keys, *templates]), *holds.covering(self.notice_ids)}

    def addresses(self) -> dict[UUID, str]:
        """Every address that can still be read beside theirs, by its key."""
        notices = decrypt_records(self.notice_ids[-_NOTICES_LOOKED_INTO:]).values()
        found = [address for plaintext in notices for address in plaintext.metadata["to"].values()]
        found += [address for _, address in selectors.with_addresses(list(self.suppressions)) if address]
        return {recipient_key(address): address for address in found}

    def entries(self, action: str, detail: dict[str, object], note: str = "") -> list[audit.Entry]:
        return [audit.Entry(action, "recipient", key, detail, note) for key in self.keys]

    def export(self, *, by: Actor) -> Iterator[bytes]:
        own = [row for row in self.suppressions if row.recipient_key in self.keys]
        more_files = {"suppressions.json": selectors.describe(own)}
        if rows := mailing_privacy.described(self.mailing_rows):
            more_files["mailing-rows.json"] = rows
        pieces = builder.export(self.notices, by=by, more_files=more_files, warnings=self._warnings(own))
        audit.record(by, self.entries("recipient.exported", {}))
        return pieces

    def _warnings(self, suppressions: list[Suppression]) -> list[str]:
        ids = [row.id for row in suppressions]
        rows = [
            row for kind in ("suppression", "lift") for row in sealed_rows.read_with_seals(kind, "id", ids)
        ]
        lift_notes = [row.lift_note_id for row in suppressions if row.lift_note_id]
        problems = contents.address_problems(ids) + contents.note_problems(lift_notes)
        problems += mailing_rows.problems_around(self.mailing_rows)
        return [*sealed_rows.warnings_about(rows), *map(str, problems)]


def _with_linked(ids: Collection[UUID]) -> set[UUID]:
    found = fresh = set(ids)
    while fresh:
        links = sql.fetch(_LINKS, {"ids": list(fresh)})
        fresh = {key for pair in links for key in pair} - found
        found = found | fresh
    return found
