"""Exports the recipients who were not reached, and acts on the corrected addresses and letter dates sent
back.
"""

from collections.abc import Iterator
from datetime import date, datetime
from typing import IO, Any
from uuid import UUID
from zoneinfo import ZoneInfo

import orjson
from django.db import transaction
from django.urls import reverse

from notifications.accounts.models import Instance, Person
from notifications.core import clock, spreadsheets
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.ids import new_id, parse_id
from notifications.core.permissions import Permission
from notifications.core.spreadsheets import cells
from notifications.core.spreadsheets.export import stream_csv
from notifications.core.spreadsheets.tables import Number
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger import actions
from notifications.ledger.actions.base import TAKEN
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import transitions
from notifications.ledger.rules.enums import Cause
from notifications.mailings import selectors, services
from notifications.mailings.models import Letter, Mailing, MailingRow
from notifications.mailings.reports.lines import UNREACHED, LineReader, ReportLine
from notifications.mailings.uploads import files, validation

JOB = "follow_up_mailing"
COLUMNS = (
    "file",
    "row",
    "recipient_id",
    "email",
    "phone",
    "locale",
    "outcome",
    "what_was_done",
    "by_whom",
    "notice",
)
_BATCH = 50
_SENT, _RECORDED, _BLANK, _LEFT = (
    "Sent to the corrected address",
    "Letter recorded",
    "Nothing filled in",
    "Not done",
)


def as_cells(line: ReportLine, file_number: int) -> tuple[object, ...]:
    recipient = (line.recipient.get(name) for name in ("recipient_id", "email", "phone"))
    actions_taken = (" ".join(line.sentences), "; ".join(line.people))
    return (file_number, line.number, *recipient, line.locale, line.outcome, *actions_taken, line.notice_id)


def export_unreached(mailing: Mailing, *, by: Actor) -> Iterator[bytes]:
    """Stream the list as CSV. A recipient appears once, even if several rows or files name them."""
    reader = LineReader(mailing, clock.now())
    if any(file.rows_missing for file in reader.files.values()):
        raise Refused("Retention has removed this mailing's rows, so it cannot tell who was not reached.")
    services.record_event(by, "unreached_exported", mailing)
    batches = (
        [(line.row_id, *as_cells(line, file.confirmation.number), "", "") for line in _to_follow_up(lines)]
        for file in reader.files.values()
        for lines in reader.of_file(file)
    )
    return stream_csv(("row_id", *COLUMNS, "corrected_address", "letter_date"), batches)


def _to_follow_up(lines: list[ReportLine]) -> list[ReportLine]:
    """The lines not reached, keeping for each recipient the row that was sent, or else their first."""
    lines = [
        line
        for line in lines
        if line.outcome in UNREACHED and not line.problem.startswith(validation.DUPLICATE)
    ]
    senders = selectors.notices_for([line.key for line in lines])
    unsent = MailingRow.objects.filter(key__in=[line.key for line in lines if line.key], notice_id=None)
    first = dict(unsent.filter(upload__confirmation__isnull=False).order_by("-id").values_list("key", "id"))
    return [
        line
        for line in lines
        if (
            line.latest_id and senders[line.key][1] == line.upload_id
            if line.key in senders
            else first.get(line.key, line.row_id) == line.row_id
        )
    ]


def _open(file: IO[bytes]) -> spreadsheets.Table:
    return spreadsheets.read_table(
        file,
        lambda keys: "rowid" in keys and ("correctedaddress" in keys or "letterdate" in keys),
        wanted="row_id column beside corrected_address or letter_date. Start from the list of those not reached",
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


@transaction.atomic
def _follow_up(mailing: Mailing, row: spreadsheets.TableRow, parameters: dict[str, Any], by: Actor) -> str:
    """Act on one row, and return the label under which it is counted."""
    address, letter = row.cells.get("correctedaddress"), row.cells.get("letterdate")
    if not address and not letter:
        return _BLANK
    if row.hidden:
        raise Refused("The sheet hides this row. Unhide it, and upload the list again.")
    if address and letter:
        raise Refused("Give a corrected address or a letter's date, not both.")
    if isinstance(address, Number):
        raise Refused("A spreadsheet has stored the phone number as a number. Format the column as text.")
    now, row_id = clock.now(), parse_id(row.cells.get("rowid", ""))
    if not (row_id and (lines := LineReader(mailing, now).of_rows([row_id]))):
        raise Refused("Its row_id is not that of a row of this mailing.")
    [line] = lines
    if line.outcome not in UNREACHED:
        raise Refused(f"The recipient now counts as “{line.outcome}”.")
    if address and line.latest_id:
        options = {"address": cells.read_identifier(address)}
        _settle(actions.send_to_corrected_address, line.latest_id, parameters["reason"], by, options)
        return _SENT
    if not letter:
        raise Refused(
            "It never became a notice. Add a corrected file to the mailing, for a second person to confirm."
        )
    sent_on = cells.read_date(letter, parameters["date_order"])
    if sent_on > _local_date(now):
        raise Refused("The letter's date is in the future. Record it once it has been sent.")
    if sent_on < (first_day := _local_date(mailing.created_at)):
        raise Refused(f"The letter's date is before the mailing, which was created on {first_day}.")
    if line.latest_id:
        options = {"means": "letter", "on": sent_on.isoformat()}
        _settle(actions.record_contact, line.latest_id, parameters["reason"], by, options)
    else:
        Letter.objects.get_or_create(
            row_id=row_id, defaults={"id": new_id(now), "sent_on": sent_on, "name": by.name, "at": now}
        )
    return _RECORDED


def _local_date(moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(Instance.current().time_zone)).date()


def _settle(
    action: actions.CaseAction, notice_id: UUID, reason: str, by: Actor, options: dict[str, Any]
) -> None:
    """Apply the action to the notice's case. If it has none, open one, so that the decision is recorded as
    usual.
    """
    locked = LockedNotices([notice_id], whole_duties=True)
    if (notice := locked.notices.get(notice_id)) is None:
        raise Refused("Retention has removed its notice.")
    if any(attempt.live for attempt in notice.attempts):
        raise Refused("It is still waiting to be sent.")
    if any(case.owner_id and str(case.owner_id) != by.id for case in notice.open_cases):
        raise Refused(TAKEN)
    if not notice.open_cases:
        transitions.open_case(notice, None, Cause.NOT_REACHED, locked.now)
        locked.apply_policy()
        locked.write()
    action([case.id for case in notice.open_cases], note=reason, by=by, **options)
