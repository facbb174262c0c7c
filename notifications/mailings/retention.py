"""Purges confirmed files once their template's periods have passed, and deletes unconfirmed ones."""

import time
from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from notifications.core import clock, sql
from notifications.core.audit.services import SYSTEM
from notifications.core.batches import ids_in_batches, skipping_on_error
from notifications.core.encryption import records
from notifications.evidence import removal, retention
from notifications.evidence.models import Hold, Keyed
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.mailings import notes, services
from notifications.mailings.models import Mailing, MailingRow, Upload

UNCONFIRMED_FOR = timedelta(days=30)
_DELETE_BATCH = 5000
_PURGE_BATCH = 2000


def keyed(rows: QuerySet[MailingRow]) -> list[Keyed]:
    return Keyed.read(rows, template="upload__mailing__template")


def rows_under_hold(ids: Collection[UUID]) -> set[UUID]:
    """Those under a legal hold on their template, their recipient or their notice."""
    if not ids or not Hold.objects.active().exists():
        return set()
    rows = MailingRow.objects.filter(id__in=sql.among(ids))
    by_notice = {notice_id: key for notice_id, key in rows.values_list("notice_id", "id") if notice_id}
    through_notices = {by_notice[key] for keys in Hold.objects.covering(by_notice).values() for key in keys}
    return through_notices.union(*Hold.objects.covering_rows(keyed(rows)).values())


def _delete_rows(ids: Collection[UUID]) -> None:
    # In one statement: the ORM would first load every row, to look for rows that refer to it.
    sql.execute("DELETE FROM mailings_row WHERE id = ANY(%s::uuid[])", [list(ids)])
    records.destroy(ids)


def clear_discarded(seconds: float = float("inf")) -> None:
    """Delete the files that were replaced, discarded or never confirmed."""
    deadline = time.monotonic() + seconds
    stale = Upload.objects.filter(
        confirmation=None, discarded=False, created_at__lt=clock.now() - UNCONFIRMED_FOR
    )
    stale.update(discarded=True)
    for upload in Upload.objects.filter(discarded=True, confirmation=None):
        while ids := list(upload.rows.order_by("id").values_list("id", flat=True)[:_DELETE_BATCH]):
            with transaction.atomic():
                _delete_rows(ids)
            if time.monotonic() > deadline:
                return
        with transaction.atomic():
            records.destroy([upload.id])
            notes.delete_values(upload)
            upload.delete()
            if upload.reading_id and not Upload.objects.filter(reading_id=upload.reading_id).exists():
                long_jobs.discard(LongJob.objects.filter(id=upload.reading_id))


def purge(seconds: float = float("inf")) -> None:
    """A file's periods are its template's, counted from its confirmation, once the mailing has ended."""
    deadline, now = time.monotonic() + seconds, clock.now()
    ended = (Mailing.State.FINISHED, Mailing.State.CANCELLED)
    files = Upload.objects.filter(mailing__state__in=ended, confirmation__isnull=False, purged=False)
    for file in files.select_related("confirmation", "mailing__template"):
        with skipping_on_error():
            period, age = retention.period_for(file.mailing.template), now - file.confirmation.at
            if period.record_days and age > timedelta(days=period.record_days):
                _purge(file, deadline, whole_record=True)
            elif (
                period.content_days and age > timedelta(days=period.content_days) and not file.content_purged
            ):
                _purge(file, deadline, whole_record=False)


def _purge(file: Upload, deadline: float, *, whole_record: bool) -> None:
    rows = file.rows.all()
    is_complete = True
    for batch in ids_in_batches(rows, _PURGE_BATCH):
        with transaction.atomic():
            removal.lock()
            if time.monotonic() > deadline or Hold.objects.naming([file.mailing.template.key]):
                return
            free = set(batch) - rows_under_hold(batch)
            is_complete &= len(free) == len(batch)
            if whole_record:
                # From the first row that goes, the totals would no longer equal the file.
                Upload.objects.filter(pk=file.pk).update(content_purged=True, rows_missing=True)
                removal.record_deletions([file.id])
                _delete_rows(free)
            else:
                records.delete_contents(free, ())
    if is_complete:
        with transaction.atomic():
            Upload.objects.filter(pk=file.pk).update(content_purged=True, purged=whole_record)
            if whole_record:
                records.destroy([file.id])
                notes.delete_values(file)
            services.record_event(
                SYSTEM,
                "purged",
                file.mailing,
                file=str(file.id),
                what="records" if whole_record else "content",
            )


retention.PURGES.register("mailing_retention", retention.Purge("Purging mailings' files", purge))
retention.PURGES.register(
    "upload_pruning", retention.Purge("Clearing away discarded mailing files", clear_discarded)
)
