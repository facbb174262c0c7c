"""Mailings on the audit trail."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from uuid import UUID

from django.db.models import Q
from django.urls import reverse

from notifications.core import sql
from notifications.core.audit.registry import (
    KINDS,
    RELATED,
    Name,
    ObjectKind,
    RelatedEvents,
    events_on,
    register_sentences,
    uuids,
)
from notifications.ledger import history
from notifications.ledger.models import Notice
from notifications.mailings.models import Mailing, MailingRow, Upload

register_sentences(
    {
        "mailing.created": "created {object}[ for {template:template}]",
        "mailing.file_added": "added a file to {object}",
        "mailing.value_given": "gave {field} one value for every row of a file of {object}",
        "mailing.file_discarded": "discarded a file of {object}",
        "mailing.file_taken_on": "took on a file of {object} as its preparer",
        "mailing.confirmed": "confirmed a file of {object}[, with {revision:revision}]",
        "mailing.paused": "paused {object}",
        "mailing.resumed": "resumed {object}",
        "mailing.cancelled": "cancelled {object}",
        "mailing.stopped": "emptied the queue of {object} after its cancellation",
        "mailing.pace_set": "set the pace of {object}",
        "mailing.finished": "finished {object}",
        "mailing.followed_up": "recorded what was done for those whom {object} did not reach",
        "mailing_row.settled": "settled the recipient of {object}",
        "mailing.purged": "purged the {what} of a file of {object}",
    }
)
register_sentences(
    {
        "mailing.previewed": "previewed the first notices of a file of {object}",
        "mailing.report_exported": "exported the report of {object}",
        "mailing.unreached_exported": "exported the list of those whom {object} did not reach",
    },
    are_looks=True,
)


def _mailings(ids: Collection[str]) -> dict[UUID, Name]:
    mailings = list(Mailing.objects.filter(pk__in=uuids(ids)))
    Mailing.read_names(mailings)
    return {
        mailing.id: Name(f"the mailing “{mailing.name}”", reverse("mailing", args=[mailing.id]))
        for mailing in mailings
    }


def _rows(ids: Collection[str]) -> dict[UUID, Name]:
    rows = MailingRow.objects.filter(pk__in=uuids(ids)).select_related(
        "upload__mailing", "upload__confirmation"
    )
    return {
        row.id: Name(
            f"file {row.upload.confirmation.number}, row {row.number} of “{row.upload.mailing.name}”",
            reverse("mailing-report", args=[row.upload.mailing_id]),
        )
        for row in rows
    }


def _rows_of(subject: history.Subject) -> dict[UUID, UUID]:
    """Each row's file, by the row's id. A row that was sent is found through its notice, even after an erasure."""
    conditions = list(subject.recipient.conditions) if subject.recipient else []
    if mailed := [row.id for row in subject.rows if row.mailing_id]:
        keys = Notice.objects.filter(id__in=sql.among(mailed)).values("key_hash")
        conditions.append(Q(key__in=keys, notice_id__isnull=False))
    rows = MailingRow.objects.values_list("id", "upload_id")
    return {pk: upload_id for each in conditions for pk, upload_id in rows.filter(each)}


def _of_rows(subject: history.Subject) -> Iterator[Q]:
    """What was done to the files that hold their rows, and to their mailings since they came into them."""
    rows = _rows_of(subject)
    if rows:
        yield events_on("mailing_row", rows)
    since: dict[UUID, list[UUID]] = defaultdict(list)
    for notice in subject.rows:
        if notice.mailing_id:
            since[notice.mailing_id].append(notice.id)
    for upload in Upload.objects.filter(pk__in=set(rows.values())).only("mailing_id", "counts"):
        since[upload.mailing_id].append(upload.id)
        on_file = events_on("mailing", [upload.mailing_id]) & Q(detail__file=str(upload.id))
        # A preview shows one row in each language.
        is_sample = any(UUID(each["sample"]) in rows for each in upload.counts.get("languages", {}).values())
        yield on_file if is_sample else on_file & ~Q(action="mailing.previewed")
    for mailing_id, ids in since.items():
        yield events_on("mailing", [mailing_id]) & Q(id__gte=min(ids)) & ~Q(detail__has_key="file")


def _of_template(key: str) -> list[Q]:
    return [events_on("mailing", Mailing.objects.filter(template__key=key).values_list("pk", flat=True))]


KINDS.register("mailing", ObjectKind("a mailing that is gone", _mailings))
KINDS.register("mailing_row", ObjectKind("a mailing's row that is gone", _rows))
RELATED.register("template's mailings", RelatedEvents("template", _of_template))
history.PARTS.register("mailings", _of_rows)
