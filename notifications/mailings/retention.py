"""Erasure and retention for the rows that still hold personal data: those that did not become a notice."""

import time
from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet

from notifications.core import clock, sql
from notifications.core.audit.services import SYSTEM
from notifications.core.batches import in_batches, skipping_on_error
from notifications.core.encryption import records
from notifications.core.encryption import records as encryption_records
from notifications.evidence import removal, retention
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.mailings import services
from notifications.mailings.models import ERASED, Mailing, MailingRow, Upload
from notifications.recipients import holds

UNCONFIRMED_FOR = timedelta(days=30)
_DELETE_BATCH = 5000
_ROUND_SECONDS = 15


def erase_rows(ids: Collection[UUID]) -> None:
    """The rows stay, so that the totals still equal the file."""
    rows = MailingRow.objects.filter(id__in=ids)
    rows.exclude(due_at=None).update(due_at=None, problem=ERASED)
    rows.update(email_key=None, sms_key=None)
    records.destroy(ids)


def delete_rows(ids: Collection[UUID]) -> None:
    sql.execute("DELETE FROM mailings_row WHERE id = ANY(%s::uuid[])", [list(ids)])
    records.destroy(ids)


def clear_discarded() -> None:
    """Delete the files that were replaced, discarded or never confirmed."""
    deadline = time.monotonic() + _ROUND_SECONDS
    stale = Upload.objects.filter(
        confirmation=None, discarded=False, created_at__lt=clock.now() - UNCONFIRMED_FOR
    )
    stale.update(discarded=True)
    for upload in Upload.objects.filter(discarded=True, confirmation=None):
        while ids := list(upload.rows.order_by("id").values_list("id", flat=True)[:_DELETE_BATCH]):
            with transaction.atomic():
                delete_rows(ids)
            if time.monotonic() > deadline:
                return
        with transaction.atomic():
            records.destroy([upload.id])
            upload.delete()
            if upload.reading_id and not Upload.objects.filter(reading_id=upload.reading_id).exists():
                long_jobs.discard(LongJob.objects.filter(id=upload.reading_id))


_PURGE_BATCH = 2000


def rows_of(keys: Collection[UUID], notices: QuerySet[Any]) -> list[UUID]:
    """Those with one of these addresses, and those that a corrected file sent to one."""
    sent = list(notices.values_list("key_hash", flat=True))
    theirs = Q(email_key__in=keys) | Q(sms_key__in=keys) | Q(key__in=sent, notice_id=None)
    return sorted(MailingRow.objects.filter(theirs).values_list("id", flat=True))


def templates_of(ids: Collection[UUID]) -> set[str]:
    return set(MailingRow.objects.filter(id__in=ids).values_list("upload__mailing__template__key", flat=True))


def described(ids: Collection[UUID]) -> list[dict[str, Any]]:
    opened = encryption_records.decrypt_records(ids, contents=True)
    rows = MailingRow.objects.filter(id__in=opened).values("id", "upload__mailing__name", "number", "problem")
    return [
        {"mailing": row["upload__mailing__name"], "row": row["number"], "problem": row["problem"]}
        | opened[row["id"]].metadata
        | opened[row["id"]].contents
        for row in rows
    ]


def erase(ids: list[UUID]) -> int:
    readable = list(encryption_records.decrypt_records(ids))
    erase_rows(readable)
    removal.record_deletions(readable)
    return len(readable)


def rejected_rows() -> QuerySet[MailingRow]:
    """Their address may be in a cell that could not be read, such as one that holds two."""
    return MailingRow.objects.filter(standing=MailingRow.Standing.REJECTED)


def held(ids: Collection[UUID]) -> set[UUID]:
    """Those under a hold on their template or on one of their addresses."""
    targets = {hold.target for hold in holds.active()}
    rows = MailingRow.objects.filter(id__in=ids if targets else ()).values_list(
        "id", "upload__mailing__template__key", "email_key", "sms_key"
    )
    return {key for key, *names in rows if not targets.isdisjoint(map(str, names))}


def purge(seconds: float = float("inf")) -> None:
    """A file's periods are its template's, counted from its confirmation, once the mailing has ended."""
    deadline, now = time.monotonic() + seconds, clock.now()
    ended = (Mailing.State.FINISHED, Mailing.State.CANCELLED)
    files = Upload.objects.filter(mailing__state__in=ended, confirmation__isnull=False, purged=False)
    for file in files.select_related("confirmation", "mailing__template"):
        with skipping_on_error():
            period, age = retention.period_for(file.mailing.template), now - file.confirmation.at
            if period.record_days and age > timedelta(days=period.record_days):
                _purge(file, deadline, records=True)
            elif (
                period.content_days and age > timedelta(days=period.content_days) and not file.content_purged
            ):
                _purge(file, deadline, records=False)


def _purge(file: Upload, deadline: float, *, records: bool) -> None:
    rows = (
        file.rows.all() if records else file.rows.filter(notice_id=None).exclude(email_key=None, sms_key=None)
    )
    is_whole = True
    for batch in in_batches(
        rows.values_list("id", "email_key", "sms_key", "notice_id", named=True), _PURGE_BATCH
    ):
        with transaction.atomic():
            holds.lock_removals()
            if time.monotonic() > deadline or holds.naming([file.mailing.template.key]):
                return
            held = {hold.target for hold in holds.active()}
            free = [row.id for row in batch if held.isdisjoint(map(str, row[1:]))]
            is_whole &= len(free) == len(batch)
            if records:
                # From the first row that goes, the totals would no longer equal the file.
                Upload.objects.filter(pk=file.pk).update(content_purged=True, rows_missing=True)
                removal.record_deletions([file.id])
                delete_rows(free)
            else:
                encryption_records.delete_contents(free, ())
    if is_whole:
        with transaction.atomic():
            Upload.objects.filter(pk=file.pk).update(content_purged=True, purged=records)
            encryption_records.destroy([file.id] if records else [])
            services.record_event(
                SYSTEM, "purged", file.mailing, file=str(file.id), what="records" if records else "content"
            )
