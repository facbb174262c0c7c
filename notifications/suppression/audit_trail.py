"""Suppressions, their imports and their rules on the audit trail."""

from collections.abc import Collection, Iterator
from uuid import UUID

from django.db.models import Q, QuerySet
from django.urls import reverse

from notifications.core.addresses import mask
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import KINDS, Name, ObjectKind, events_on, register_sentences, uuids
from notifications.core.ids import first_id_at
from notifications.suppression import selectors
from notifications.suppression.models import NO_ORIGIN, Suppression

register_sentences(
    {
        "suppression.added": "added {object}",
        "suppression.lifted": lambda detail: (
            "lifted {object}" + (", undoing its import" if detail.get("import_undone") else "")
        ),
        "suppressions.import_started": "started {object}",
        "suppressions.imported": "added addresses from {object}",
        "suppression_rules.proposed": "proposed {object}",
        "suppression_rules.approved": "approved {object}",
        "suppression_rules.rejected": "rejected {object}",
        "suppression_rules.withdrawn": "withdrew {object}",
    }
)
register_sentences(
    {
        "suppression.revealed": "revealed the address in {object}",
        "suppressions.listed": "read {rows} addresses from {object}",
        "suppressions.exported": "exported {object}[, from {import_id:suppression-import}]",
        "suppressions.report_exported": "exported {object}",
    },
    are_looks=True,
)


def _suppressions(ids: Collection[str]) -> dict[UUID, Name]:
    return {
        row.id: Name(
            f"a suppression of {mask(address) if address else 'an erased address'}",
            reverse("suppression", args=[row.id]),
        )
        for row, address in selectors.with_addresses(list(selectors.with_ids(uuids(ids))))
    }


def _imports(ids: Collection[str]) -> dict[UUID, Name]:
    """An import's page lists what it added."""
    return {
        pk: Name("an import of suppressions", reverse("suppression-import", args=[pk]))
        for pk in uuids(ids)
        if Suppression.objects.filter(import_id=pk).exists()
    }


def events_about(suppressions: QuerySet[Suppression]) -> Iterator[Q]:
    """The events on these and on the replies that caused them, and the imports and exports that held them."""
    rows = list(suppressions)
    yield events_on("suppression", (row.id for row in rows))
    yield events_on("arrival", {row.origin for row in rows} - {NO_ORIGIN})
    for row in rows:
        if row.import_id:
            of_import = events_on("suppression-import", [row.import_id])
            yield of_import & Q(action="suppressions.import_started")
            batches = AuditEvent.objects.filter(of_import, id__gte=first_id_at(row.created_at))
            yield Q(id__in=[*batches.order_by("id").values_list("id", flat=True)[:1]])
            yield events_on("job", [row.import_id])
    if rows:
        since = first_id_at(min(row.created_at for row in rows))
        exports = AuditEvent.objects.filter(action="suppressions.exported", id__gte=since)
        yield Q(id__in=[event.id for event in exports if any(_was_exported(row, event) for row in rows)])


def _was_exported(row: Suppression, export: AuditEvent) -> bool:
    """Whether it met the export's filters at that time."""
    filters = export.detail
    state = "lifted" if row.lifted_at and row.lifted_at <= export.at else "active"
    own = {
        "channel": row.channel,
        "reason": row.reason,
        "import_id": row.import_id,
        "recipient": row.recipient_key,
    }
    return (
        row.created_at <= export.at
        and filters.get("state", "active") in (state, "all")
        and all(filters.get(name, str(value)) == str(value) for name, value in own.items())
    )


KINDS.register("suppression", ObjectKind("a suppression that is gone", _suppressions))
KINDS.register("suppression-import", ObjectKind("an import of suppressions", _imports))
KINDS.register("suppression-rules", ObjectKind("version {} of the suppression rules"))
KINDS.register("job", ObjectKind("the report on a file of suppressions"))
