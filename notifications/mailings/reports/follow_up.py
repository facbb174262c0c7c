"""Acts on a filled-in list of those who were not reached, in a long job."""

from collections.abc import Iterator
from typing import IO, Any

import orjson
from django.db import transaction
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.core import spreadsheets
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.core.permissions import Permission
from notifications.core.spreadsheets import cells
from notifications.core.spreadsheets.export import stream_csv
from notifications.core.spreadsheets.tables import Number
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.mailings import services
from notifications.mailings.models import Mailing, Settlement
from notifications.mailings.reports import settling
from notifications.mailings.uploads import files

JOB = "follow_up_mailing"
_BATCH = 50
_QUEUED, _BLANK, _LEFT = "Queued for the corrected address", "Nothing filled in", "Not done"
_ADDRESS, _NOT_NEEDED = "correctedaddress", "notneeded"
# By the key of the column that holds the date.
_CONTACTS = {"letterdate": Settlement.Means.LETTER, "calldate": Settlement.Means.CALL}
_ANSWERS = (_ADDRESS, *_CONTACTS, _NOT_NEEDED)


def _open(file: IO[bytes]) -> spreadsheets.Table:
    return spreadsheets.read_table(
        file,
        lambda keys: "rowid" in keys and any(key in keys for key in _ANSWERS),
        wanted="row_id column beside corrected_address, letter_date, call_date or not_needed."
        " Start from the list of those not reached",
    )


@transaction.atomic
def start(mailing: Mailing, file: IO[bytes], *, reason: str, date_order: str, by: Person) -> LongJob:
    """Start the long job that acts on each row of a filled-in list."""
    sha256 = files.sha256(file)
    if spreadsheets.opens_quickly(file):
        _open(file)
    parameters = {"mailing": mailing.id.hex, "reason": reason, "date_order": date_order}
    job = long_jobs.start(JOB, parameters, title="Follow up a mailing", by=by)
    long_jobs.keep_upload(job, file)
    services.record_event(by.actor, "followed_up", mailing, reason, sha256=sha256)
    return job


def run(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """The long job: read the file, and then act on its rows in batches."""
    if job.total is None:
        yield from files.read(job, _open, _BATCH)
        job.done = 0
    mailing = Mailing.objects.get(pk=parameters["mailing"])
    for batch in files.stored_batches(job, -(-job.done // _BATCH)):
        by = long_jobs.acting_for(job, Permission.SETTLE_CASES)
        left = []
        for row in batch:
            try:
                job.count(_follow_up(mailing, row, parameters, by))
            except Refused as refusal:
                job.count(_LEFT)
                left.append((row.number, refusal.message))
        if left:
            long_jobs.add_parts(job, "left", [orjson.dumps(left)])
        job.done += len(batch)
        yield
    long_jobs.drop_parts(job.id, "rows")
    if _LEFT in job.tally:
        job.next_url, job.next_label = (
            reverse("mailing-left", args=[job.id]),
            "Download the rows not done, with why",
        )
    else:
        job.next_url, job.next_label = reverse("mailing", args=[mailing.id]), "Go to the mailing"


def rows_left(job: LongJob) -> Iterator[bytes]:
    """Stream the rows that the job could not act on, each with the reason, as CSV."""
    return stream_csv(("row", "why"), map(orjson.loads, long_jobs.read_parts(job, "left")))


def _follow_up(mailing: Mailing, row: spreadsheets.TableRow, parameters: dict[str, Any], by: Actor) -> str:
    """Act on one row, and return the label under which it is counted."""
    filled = {key: row.cells[key] for key in _ANSWERS if row.cells.get(key)}
    if _NOT_NEEDED in filled and not cells.read_yes_or_no(filled[_NOT_NEEDED]):
        del filled[_NOT_NEEDED]
    if not filled:
        return _BLANK
    if row.hidden:
        raise Refused("The sheet hides this row. Unhide it, and upload the list again.")
    if len(filled) > 1:
        raise Refused("Fill in only one of corrected_address, letter_date, call_date and not_needed.")
    [(column, cell)], row_id, reason = (
        filled.items(),
        parse_id(row.cells.get("rowid", "")),
        parameters["reason"],
    )
    if column == _ADDRESS:
        if isinstance(cell, Number):
            raise Refused("A spreadsheet has stored the phone number as a number. Format the column as text.")
        pause = settling.correct_address(
            mailing.id, row_id, cells.read_identifier(cell), reason=reason, by=by
        )
        return f"{_QUEUED}.{pause}" if pause else _QUEUED
    if column == _NOT_NEEDED:
        settling.settle(mailing.id, row_id, Settlement.Means.NOT_NEEDED, reason=reason, by=by)
        return "Dropped"
    means, day = _CONTACTS[column], cells.read_date(cell, parameters["date_order"])
    settling.settle(mailing.id, row_id, means, day, reason=reason, by=by)
    return f"{means.label} recorded"
