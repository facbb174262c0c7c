"""Queries about suppressions, for the pages, the API and the export."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast

from notifications.core import sql
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import decrypt_records, read_ciphertexts
from notifications.core.spreadsheets.export import stream_csv
from notifications.suppression.models import Suppression

_EXPORT_BATCH = 2000
_EXPORTED = (
    *("channel", "reason", "scope", "as_of", "created_at", "added_by"),
    *("lifted_at", "lifted_by", "notice_id", "import_id", "kind"),
)
_PLAIN_FACTS = (
    *("id", "channel", "reason", "scope", "source", "as_of", "created_at", "added_by", "rules_version"),
    *("notice_id", "observation_id", "import_id", "import_row", "lifted_at", "kind", "undone"),
)
# Grounds that agree in these are grounds for the same suppression.
_IDENTITY = ("recipient_key", "channel", "reason", "scope")


def matching(
    *,
    state: str = "",
    channel: str | None = None,
    reason: str | None = None,
    recipient: UUID | str | None = None,
    import_id: UUID | str | None = None,
) -> QuerySet[Suppression]:
    """The list under these filters. An active suppression appears once, as its oldest ground, unless the
    list is an import's.
    """
    wanted = {"channel": channel, "reason": reason, "recipient_key": recipient, "import_id": import_id}
    rows = Suppression.objects.filter(**{name: value for name, value in wanted.items() if value})
    if state in ("all", "lifted"):
        return rows if state == "all" else rows.filter(lifted_at__isnull=False)
    rows = rows.filter(lifted_at=None)
    return (
        rows if import_id else rows.filter(~Exists(_alike(active(), _IDENTITY).filter(id__lt=OuterRef("id"))))
    )


def active() -> QuerySet[Suppression]:
    """Every ground that is in force."""
    return Suppression.objects.filter(lifted_at=None)


def _alike(rows: QuerySet[Suppression], columns: Sequence[str]) -> QuerySet[Suppression]:
    return rows.filter(**{name: OuterRef(name) for name in columns})


def with_ids(ids: Collection[UUID]) -> QuerySet[Suppression]:
    return Suppression.objects.filter(id__in=sql.among(list(ids)))


def all_grounds(rows: QuerySet[Suppression]) -> QuerySet[Suppression]:
    """The active grounds of the suppressions that these belong to."""
    return _of_same_recipients(rows).filter(Exists(_alike(rows, _IDENTITY)))


def with_repeats(rows: QuerySet[Suppression]) -> QuerySet[Suppression]:
    """These grounds and their repeats, such as a second STOP. A row of another import is no repeat."""
    same = _alike(rows, (*_IDENTITY, "kind", "added_by")).filter(Q(import_id=None) | Q(id=OuterRef("id")))
    return _of_same_recipients(rows).filter(Exists(same))


def _of_same_recipients(rows: QuerySet[Suppression]) -> QuerySet[Suppression]:
    return active().filter(recipient_key__in=rows.values("recipient_key"))


def left_by(rows: QuerySet[Suppression]) -> QuerySet[Suppression]:
    """The other active grounds of these addresses, which lifting these would leave in force."""
    return _of_same_recipients(rows).filter(~Exists(rows.filter(id=OuterRef("id"))))


def count_by_reason(rows: QuerySet[Suppression]) -> dict[str, int]:
    """How many suppressions these grounds belong to, for each reason."""
    counts: Counter[str] = Counter()
    groups = rows.values_list("reason", "scope").annotate(Count("recipient_key", distinct=True))
    for reason, _, number in groups.order_by("reason"):
        counts[reason] += number
    return dict(counts)


def count_suppressions(rows: QuerySet[Suppression]) -> int:
    return sum(count_by_reason(rows).values())


def count_addresses(rows: QuerySet[Suppression]) -> int:
    return rows.values("recipient_key").distinct().count()


def with_addresses(rows: Sequence[Suppression]) -> list[tuple[Suppression, str | None]]:
    """Pair each with its address, which is None once it has been erased."""
    plaintexts = decrypt_records([row.id for row in rows])
    return [(row, plaintexts[row.id].metadata["address"] if row.id in plaintexts else None) for row in rows]


def describe(rows: Sequence[Suppression]) -> list[dict[str, Any]]:
    """Everything on record about each, with the address and the notes in clear."""
    labels = {key: plaintext.metadata for key, plaintext in decrypt_records([row.id for row in rows]).items()}
    notes = {
        key: note.decode()
        for key, note in read_ciphertexts(r.lift_note_id for r in rows if r.lift_note_id).items()
    }
    return [
        {
            "address": labels.get(row.id, {}).get("address"),
            **{name: getattr(row, name) for name in _PLAIN_FACTS},
            "note": labels.get(row.id, {}).get("note") or None,
            "lifted_by": row.lifted_by or None,
            "lift_note": notes.get(row.lift_note_id) if row.lift_note_id else None,
        }
        for row in rows
    ]


def disclose(rows: Sequence[Suppression], *, by: Actor) -> list[dict[str, Any]]:
    """Like `describe`, and records on the audit trail that the caller saw the addresses."""
    if len(rows) == 1:
        audit.record(by, [audit.Entry("suppression.revealed", "suppression", rows[0].id)])
    elif rows:
        audit.record(by, [audit.Entry("suppressions.listed", "list", "suppressions", {"rows": len(rows)})])
    return describe(rows)


def export(filters: dict[str, Any], *, by: Actor) -> Iterator[bytes]:
    """Stream CSV, oldest first. The audit event is written at once, before the first byte is read."""
    detail = {"state": "active"} | {name: str(value) for name, value in filters.items() if value}
    audit.record(by, [audit.Entry("suppressions.exported", "list", "suppressions", detail)])
    return stream_csv(("address", *_EXPORTED), _exported(matching(**filters)))


def _exported(matches: QuerySet[Suppression]) -> Iterator[list[tuple[object, ...]]]:
    # As text from the database, since making times and ids only to print them doubles the cost.
    rows = matches.order_by("id").values_list("id", *(Cast(name, TextField()) for name in _EXPORTED))
    batch = list(rows[:_EXPORT_BATCH])
    while batch:
        plaintexts = decrypt_records([row[0] for row in batch])
        yield [
            (plaintexts[key].metadata["address"] if key in plaintexts else None, *rest)
            for key, *rest in batch
        ]
        batch = list(rows.filter(id__gt=batch[-1][0])[:_EXPORT_BATCH])
