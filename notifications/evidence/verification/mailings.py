"""A mailing's state must follow from its audit events, and each file must be what its confirmation stands for."""

from collections.abc import Iterator
from functools import partial
from uuid import UUID

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import Sum
from django.db.models.functions import Length

from notifications.content.document import digest
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import decrypt_records
from notifications.core.ids import first_id_at, milliseconds_of
from notifications.evidence import removal
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.verification.findings import Problem, found_twice
from notifications.ledger.models import Notice
from notifications.ledger.routing.models import PausedPriority
from notifications.mailings.models import Confirmation, Mailing, MailingRow, Upload
from notifications.mailings.uploads import row_hashes, validation

_STATE = Mailing.State
_STATE_AFTER = {
    "mailing.paused": _STATE.PAUSED,
    "mailing.resumed": _STATE.SENDING,
    "mailing.finished": _STATE.FINISHED,
    "mailing.cancelled": _STATE.CANCELLED,
}


def problems(mailing_ids: list[UUID]) -> list[Problem]:
    return [problem for key in mailing_ids for problem in found_twice(partial(_problems, key))]


def _problems(mailing_id: UUID) -> Iterator[Problem]:
    mailing = Mailing.objects.get(pk=mailing_id)
    confirmations = list(Confirmation.objects.filter(mailing=mailing).order_by("number"))
    files = Upload.objects.in_bulk([each.upload_id for each in confirmations])
    for confirmation in confirmations:
        subject = f"file {confirmation.number} of mailing {mailing_id} (mailings_upload)"
        if not (file := files.get(confirmation.upload_id)):
            yield Problem("removed", subject, "it was confirmed, and it is gone")
        elif doubt := _doubt_file(file, confirmation) or _doubt_count(file):
            yield Problem("changed", subject, doubt)
    latest = files.get(confirmations[-1].upload_id) if confirmations else None
    if doubt := _doubt_state(mailing) or _doubt_queue(mailing, latest):
        yield Problem.of_row("unsupported", KINDS["mailing"], mailing_id, doubt)


def _doubt_file(file: Upload, confirmation: Confirmation) -> str:
    try:
        is_as_confirmed = digest(validation.statement(file)) == confirmation.digest == file.digest
    except (AssertionError, AttributeError, TypeError, ObjectDoesNotExist):
        is_as_confirmed = False
    made_then = milliseconds_of(file.id) == milliseconds_of(first_id_at(file.created_at))
    if not (is_as_confirmed and made_then) or file.discarded:
        return "it is not what was confirmed"
    return ""


def _doubt_count(file: Upload) -> str:
    rows, rejected = file.rows.count(), file.rows.filter(standing=MailingRow.Standing.REJECTED).count()
    has_name = bool(decrypt_records([file.id], contents=True))
    if removal.deleted_among([file.id]):
        is_sound = file.rows_missing and not (file.purged and rows)
        return "" if is_sound else "it is not marked as retention left it"
    if file.rows_missing or file.purged:
        return "it is marked as purged, and no purge is on record"
    if rows != file.total:
        return f"it was confirmed with {file.total:,} rows, and has {rows:,} (mailings_row)"
    if rejected != file.counts["rows"].get(MailingRow.Standing.REJECTED, 0):
        return "its count of rejected rows is not that of its rows"
    if file.row_hashes.aggregate(size=Sum(Length("hashes")))["size"] != rows * row_hashes.HASH_BYTES:
        return "it lacks a hash for each of its rows"
    return "" if has_name else "its name is damaged or gone"


def _doubt_state(mailing: Mailing) -> str:
    state, pause = _STATE.DRAFT, ""
    events = AuditEvent.objects.filter(object_id=str(mailing.id)).order_by("id")
    for action, cause in events.values_list("action", "detail__cause"):
        if action in _STATE_AFTER:
            state, pause = _STATE_AFTER[action], cause or ""
        elif action == "mailing.confirmed" and (state != _STATE.PAUSED or pause == Mailing.Pause.REVISION):
            state, pause = _STATE.SENDING, ""
    if (_STATE.CANCELLED if mailing.is_cancelled else mailing.state, mailing.pause) != (state, pause):
        return f"its state or its pause is not that of its audit events, which leave it {state}"
    return ""


def _doubt_queue(mailing: Mailing, latest: Upload | None) -> str:
    if mailing.revision_id != (latest and latest.revision_id):
        return "its revision is not that of the file confirmed last"
    sent = (
        MailingRow.objects.filter(upload=latest, notice_id__isnull=False)
        .order_by("id")
        .values("notice_id")[:1]
    )
    if Notice.objects.filter(id__in=sent).exclude(priority=mailing.priority or 0).exists():
        return "its place in the queue is not that of its notices"
    is_held = PausedPriority.objects.filter(priority=mailing.priority or 0).exists()
    must_be_held = mailing.state in (_STATE.PAUSED, _STATE.CANCELLING)
    # A cancelled one is held until all of its notices are stopped.
    if is_held != must_be_held and mailing.state != _STATE.CANCELLED:
        return f"it is {mailing.state}, and its queue is {'held' if is_held else 'not held'}"
    return ""
