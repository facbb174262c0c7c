"""Removes rows and what they hold."""

import time
from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import transaction

from notifications.core import clock, sql
from notifications.core.encryption import records
from notifications.jobs.long import jobs
from notifications.jobs.models import LongJob
from notifications.mailings.models import ERASED, Row, Upload

UNCONFIRMED_FOR = timedelta(days=30)
_AT_ONCE = 5000
_ROUND_SECONDS = 15


def erase_rows(ids: Collection[UUID]) -> None:
    """The rows stay, so that the totals still equal the file."""
    rows = Row.objects.filter(id__in=ids)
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
        while ids := list(upload.rows.order_by("id").values_list("id", flat=True)[:_AT_ONCE]):
            with transaction.atomic():
                delete_rows(ids)
            if time.monotonic() > deadline:
                return
        with transaction.atomic():
            records.destroy([upload.id])
            upload.delete()
            if upload.reading_id and not Upload.objects.filter(reading_id=upload.reading_id).exists():
                jobs.discard(LongJob.objects.filter(id=upload.reading_id))
