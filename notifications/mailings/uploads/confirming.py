"""One person puts their name to a checked file, and a second confirms it. That starts the mailing."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from notifications.accounts.models import Person
from notifications.accounts.people import ties
from notifications.core import clock
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.permissions import Permission
from notifications.jobs.long import jobs
from notifications.jobs.models import LongJob
from notifications.mailings import services
from notifications.mailings.models import Confirmation, Upload
from notifications.mailings.uploads import row_hashes
from notifications.mailings.uploads.preparing import REPLACED, locked, obstacle_to_adding


@transaction.atomic
def take_on(upload_id: UUID, *, by: Person) -> None:
    """Put a person's name to a file from the command line, as the one who prepared it."""
    upload = locked(upload_id)
    if upload.prepared_by:
        raise Refused(f"{upload.prepared_by} has already put their name to this file.")
    upload.prepared_by = by
    upload.save(update_fields=["prepared_by"])
    services.record(by.actor, "file_taken_on", upload.mailing, file=str(upload.id))


def unconfirmed() -> QuerySet[Upload]:
    """The checked files that wait for a second person, the oldest first."""
    return Upload.objects.filter(confirmation=None, discarded=False, digest__gt="").order_by("id")


def obstacle_to_confirming(upload: Upload, by: Person) -> str:
    if upload.is_confirmed:
        return f"{upload.confirmation.name} has already confirmed this file."
    if obstacle := obstacle_to_adding(upload.mailing):
        return obstacle
    if upload.discarded:
        return REPLACED
    if not upload.digest:
        return "Its rows have not been checked yet."
    if not services.is_released(upload.revision_id):
        return "The revision that it was checked against is no longer released. Check it again."
    if not upload.rows.exclude(due_at=None).exists():
        return "No row of this file would be sent."
    if not upload.prepared_by:
        return "It came from the command line. One person puts their name to it, and another confirms it."
    if upload.prepared_by == by:
        return "You prepared this file, so a second person must confirm it."
    return ties.obstacle(by, [upload.prepared_by.pk], Permission.CONFIRM_MAILINGS)


@transaction.atomic
def confirm(upload_id: UUID, *, seen_digest: str, by: Person) -> None:
    upload = locked(upload_id)
    if obstacle := obstacle_to_confirming(upload, by):
        raise Refused(obstacle)
    if seen_digest != upload.digest:
        raise Refused("This is not the file, matching and revision that you were shown. Look at it again.")
    mailing, now = upload.mailing, clock.now()
    Confirmation.objects.create(
        id=new_id(now),
        upload=upload,
        mailing=mailing,
        number=mailing.files.count() + 1,
        digest=upload.digest,
        preparer_name=str(upload.prepared_by),
        person=by,
        name=by.name,
        at=now,
    )
    row_hashes.record(upload.id, now)
    detail: dict[str, Any] = {
        "file": str(upload.id),
        "digest": upload.digest,
        "revision": str(upload.revision),
        "rows": upload.total,
    }
    if upload.prepared_by and (tie := ties.described(by, [upload.prepared_by.pk])):
        detail["tie"] = tie
    services.record(by.actor, "confirmed", mailing, **detail)
    # With it go the columns that were not matched.
    if upload.reading_id:
        jobs.discard(LongJob.objects.filter(id=upload.reading_id))
    services.start(mailing, upload.revision_id)
