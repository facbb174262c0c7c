"""Packs, verification, keys and retention on the audit trail."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from notifications.core import sql
from notifications.core.audit.registry import (
    KINDS,
    RELATED,
    ObjectKind,
    RelatedEvents,
    events_on,
    register_sentences,
)
from notifications.core.ids import first_id_at
from notifications.evidence import purged_notices
from notifications.evidence.models import Removal
from notifications.ledger import history

register_sentences(
    {
        "record.verified": lambda detail: (
            "verified {object}, and found "
            + {0: "no problem", 1: "one problem"}.get(
                detail.get("problem_count", 0), "{problem_count} problems"
            )
        ),
        "key.rotated": "rotated {object}",
        "retention.changed": "changed the retention periods of {object}",
        "retention.purged_content": "purged the content of old notices of {object}",
        "retention.purged_records": "purged the records of old notices of {object}",
        "retention.refused": "kept what was due to be purged, because of {object}",
    }
)
register_sentences({"evidence.exported": "exported an evidence pack with {object}"}, are_looks=True)

# A purge records its event straight after its removals.
_PURGES = """
    SELECT event.id FROM unnest(%s::text[], %s::uuid[]) purged (notice_id, since), LATERAL (
        SELECT id FROM audit_auditevent
        WHERE action = 'retention.purged_content' AND id >= since
            AND notice_id COLLATE "C" BETWEEN detail ->> 'first' AND detail ->> 'last'
        ORDER BY id LIMIT 1
    ) event
"""


def _of_removals(subject: history.Subject) -> Iterator[Q]:
    """The purges and erasures that removed something of the notices."""
    removals = list(Removal.objects.filter(notice_id__in=sql.among(subject.notice_ids)))
    if purged := [each for each in removals if each.cause == Removal.Cause.RETENTION]:
        parameters = [[str(each.notice_id) for each in purged], [first_id_at(each.at) for each in purged]]
        yield Q(id__in={pk for (pk,) in sql.fetch(_PURGES, parameters)})
    if len(purged) < len(removals):
        yield events_on("recipient", subject.keys) & Q(action__in=("erasure.requested", "recipient.erased"))


def _of_purged_notice(pk: str) -> Iterator[Q]:
    """Its own events, which no row leads to any more, and its purge."""
    if purged := purged_notices.find(UUID(pk)):
        yield events_on("notice", [pk])
        if purged.event:
            yield Q(id=purged.event.id)


RELATED.register("purged notice", RelatedEvents("notice", _of_purged_notice))
KINDS.register("record", ObjectKind("the record"))
KINDS.register("key", ObjectKind("the {} key"))
history.PARTS.register("removals", _of_removals)
