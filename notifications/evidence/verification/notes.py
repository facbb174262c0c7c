"""Notes and suppressions' addresses are encrypted, and so not sealed. Each must open, unless it was erased."""

from collections.abc import Collection
from uuid import UUID

from notifications.core import sql
from notifications.core.addresses import recipient_key
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import decrypt_records, read_ciphertexts
from notifications.core.ids import parse_id
from notifications.evidence import deletions
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.verification.findings import Problem
from notifications.suppression.models import Suppression


def problems(event_ids: list[UUID]) -> list[Problem]:
    events = AuditEvent.objects.filter(id__in=sql.among(event_ids), has_note=True)
    about = {key: parse_id(object_id) for key, object_id in events.values_list("id", "object_id")}
    lost = about.keys() - read_ciphertexts(about).keys()
    # A note on what had already been erased was never stored.
    erased = _erased({*lost, *filter(None, map(about.get, lost))})
    doubt = "its note is damaged or gone, and no erasure is on record"
    return [
        Problem.of_row("removed", KINDS["audit_event"], key, doubt)
        for key in sorted(lost)
        if erased.isdisjoint((key, about[key]))
    ]


def address_problems(suppression_ids: list[UUID]) -> list[Problem]:
    rows = Suppression.objects.filter(id__in=sql.among(suppression_ids)).values_list("id", "recipient_key")
    opened = decrypt_records(suppression_ids, contents=True)
    lost = {
        key
        for key, sealed in rows
        if key not in opened or recipient_key(opened[key].metadata["address"]) != sealed
    }
    doubt = "its address is damaged, gone or another's, and no erasure is on record"
    return [
        Problem.of_row("changed", KINDS["suppression"], key, doubt) for key in sorted(lost - _erased(lost))
    ]


def _erased(ids: Collection[UUID]) -> set[UUID]:
    """Ask last, so that an erasure that has just committed accounts for what it took."""
    # A suppression that an erased notice caused never had an address.
    causes = dict(Suppression.objects.filter(id__in=ids).values_list("id", "notice_id"))
    deleted = deletions.among({*ids, *filter(None, causes.values())})
    return {key for key in ids if key in deleted or causes.get(key) in deleted}
