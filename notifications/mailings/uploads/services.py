"""The steps that a mailing's file goes through: upload, match columns, check rows, confirm.

No notice is queued here. Confirming a file starts the mailing, and `enqueue` does the rest.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import IO, Any
from uuid import UUID

from django.db import transaction
from django.urls import reverse

from notifications.accounts import inviters
from notifications.accounts.models import Instance, Person
from notifications.content import catalogue
from notifications.content.catalogue import CompiledRevision
from notifications.content.document import Document, digest
from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import EncryptedBatch, Plaintext, decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.permissions import Permission
from notifications.core.spreadsheets import Table, opens_quickly
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.mailings import notes, services
from notifications.mailings.models import USUAL_PACE, Confirmation, Mailing, Upload
from notifications.mailings.selectors import file_name, job_of
from notifications.mailings.uploads import (
    cells,
    column_map,
    comparison,
    files,
    replacement,
    row_hashes,
    validation,
)
from notifications.mailings.uploads.choices import Choices, SeveralRows
from notifications.mailings.uploads.column_map import ADDRESSES, DATA, FIXED, Matching

GONE = "The file is no longer kept. Upload it again."
REPLACED = "This file has been replaced or discarded."
_UNCHECKED = "Its rows have not been checked yet."


def released_revision(template: Template) -> CompiledRevision:
    if revision := catalogue.released([template.key])[template.key]:
        return revision.usable()
    raise Refused(f"{template.key} has no released revision.", field="template")


@transaction.atomic
def create_mailing(name: str, template: Template, *, pace: int | None = USUAL_PACE, by: Actor) -> Mailing:
    released_revision(template)
    services.check_pace(pace)
    if not (0 < len(name := " ".join(name.split())) <= 150 and name.isprintable()):
        raise Refused("Give the mailing a name of up to 150 characters.", field="name")
    now = clock.now()
    mailing = Mailing.objects.create(id=new_id(now), template=template, created_at=now, pace=pace)
    services.record_event(by, "created", mailing, name, template=template.key)
    return mailing


def obstacle_to_adding(mailing: Mailing) -> str:
    if mailing.is_cancelled:
        return "The mailing was cancelled."
    if mailing.uploads.filter(rows_missing=True).exists():
        return (
            "Retention has removed its rows, so it could not tell who has been sent to. Start a new mailing."
        )
    return ""


def abandon(upload: Upload) -> None:
    """Mark the file as discarded, with no audit event. Its rows are deleted later."""
    Upload.objects.filter(pk=upload.pk).update(discarded=True)


def _new_upload(mailing_id: UUID, name: str, **columns: Any) -> Upload:
    """Create an upload, which replaces the mailing's unconfirmed one if it has one."""
    mailing = services.lock_mailing(mailing_id)
    if obstacle := obstacle_to_adding(mailing):
        raise Refused(obstacle)
    if draft := mailing.draft:
        abandon(draft)
    now = clock.now()
    upload = Upload.objects.create(id=new_id(now), mailing=mailing, created_at=now, **columns)
    encrypted = EncryptedBatch()
    encrypted.add_record(upload.id, {"name": name[:200].encode(errors="replace").decode()})
    encrypted.store()
    return upload


def register_file(
    mailing: Mailing,
    name: str,
    sha256: str,
    columns: list[tuple[str, str]],
    *,
    by: Actor,
    preparer: Person | None,
) -> Upload:
    """Record a new file of the mailing, on the audit trail too. Its rows are stored later."""
    upload = _new_upload(mailing.id, name, sha256=sha256, columns=columns, prepared_by=preparer)
    services.record_event(by, "file_added", mailing, file=str(upload.id), sha256=sha256)
    return upload


def _start_job(
    kind: str, title: str, upload: Upload, by: Person, *, header_row: int | None = None, **progress: Any
) -> LongJob:
    back = reverse("mailing", args=[upload.mailing_id])
    return long_jobs.start(
        kind,
        {"upload": upload.id.hex, "header_row": header_row},
        title=title,
        by=by,
        next_url=back,
        next_label="Go to the mailing",
        **progress,
    )


@transaction.atomic
def add_file(
    mailing: Mailing, file: IO[bytes], name: str, *, by: Person, header_row: int | None = None
) -> Upload:
    """Keep the file encrypted, and start the job that reads it. Faults in its header are refused at once."""
    try:
        sha256 = files.sha256(file)
        columns = (
            column_map.named_columns(column_map.open_table(file, header_row)) if opens_quickly(file) else []
        )
        upload = register_file(mailing, name, sha256, columns, by=by.actor, preparer=by)
    except Refused as refusal:
        raise Refused(refusal.message, field="file") from None
    job = _start_job("read_mailing_file", "Read a mailing's file", upload, by, header_row=header_row)
    long_jobs.keep_upload(job, file)
    upload.reading_id = job.id
    upload.save(update_fields=["reading_id"])
    return upload


@transaction.atomic
def create_with_file(
    name: str,
    template: Template,
    file: IO[bytes],
    file_name: str,
    *,
    pace: int | None,
    by: Person,
    header_row: int | None = None,
) -> Upload:
    """Create a mailing with its first file. If the file is refused, no mailing is left."""
    return add_file(
        create_mailing(name, template, pace=pace, by=by.actor), file, file_name, by=by, header_row=header_row
    )


def read_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """The long job that splits the file into batches of rows."""

    def open_table(file: IO[bytes]) -> Table:
        table = column_map.open_table(file, parameters.get("header_row"))
        # A large workbook was not opened when it was uploaded.
        Upload.objects.filter(pk=parameters["upload"], columns=[]).update(
            columns=column_map.named_columns(table)
        )
        return table

    yield from files.read(job, open_table)


def likely_matching(upload: Upload, document: Document) -> Matching:
    """What to fill the form with: this file's matching or the previous file's, and suggestions for new
    columns.
    """
    keys = dict(upload.columns).keys()
    earlier = upload if upload.matching else upload.mailing.files.last()
    if not earlier or not earlier.matching:
        return Matching(column_map.suggest(document, keys))
    before = Matching(**earlier.matching)
    kept = {target: key for target, key in before.columns.items() if key in keys}
    columns = column_map.suggest(document, keys - dict(earlier.columns).keys()) | kept
    return replace(
        before, columns=columns, include_hidden_rows=earlier is upload and before.include_hidden_rows
    )


def set_matching(upload: Upload, chosen: Matching, choices: Choices, *, by: Actor) -> None:
    """Validate the matching, and tie the file to it, to the choices and to the released revision."""
    revision = released_revision(upload.mailing.template)
    document = revision.renderer.document
    column_map.check_complete(chosen, document)
    _check_fixed_values(chosen, document)
    _check_comparable(upload.mailing, chosen)
    if choices.except_rows and not choices.look_alikes:
        raise Refused("Say what the other look-alikes are, or name no exceptions.", field="look_alikes")
    upload.stored_matching = asdict(chosen) | {"fixed": notes.store_values(upload, chosen.fixed, by=by)}
    upload.revision_id = revision.id
    # A file that has the same rows again must not silently stop those that an earlier one sends.
    last = upload.mailing.files.last()
    several_rows = choices.several_rows or (last and last.chosen.several_rows) or SeveralRows.FIRST.value
    upload.choices = asdict(replace(choices, several_rows=several_rows))
    upload.save(update_fields=["stored_matching", "revision", "choices"])


def _check_fixed_values(chosen: Matching, document: Document) -> None:
    reader = cells.CellReader(chosen, document, "")
    for target, text in chosen.fixed.items():
        try:
            # A time with no offset will do if the rows bring their zones.
            reader.value(target, text, "UTC" if "time_zone" in chosen.columns else "")
        except Refused as refusal:
            name = target.removeprefix(DATA)
            raise Refused(f"The value for {name} cannot be used. {refusal}", field=FIXED + target) from None


def _check_comparable(mailing: Mailing, chosen: Matching) -> None:
    own = chosen.columns.keys() & {"recipient_id", "email", "phone"}
    for file in mailing.files:
        if own.isdisjoint(Matching(**file.matching or {}).columns):
            raise Refused(
                f"This file has no column of ids or addresses in common with file {file.confirmation.number},"
                " so people could be sent to twice.",
                field="recipient_id",
            )


def lock_with_mailing(upload_id: UUID) -> Upload:
    """Lock the file's mailing and return the file. Every change to a mailing's files takes that lock first."""
    if found := Upload.objects.filter(pk=upload_id).first():
        services.lock_mailing(found.mailing_id)
    if upload := Upload.objects.filter(pk=upload_id, discarded=False).first():
        return upload
    raise Refused(REPLACED)


def _rows_kept(upload: Upload) -> LongJob | None:
    """The finished job that holds the file's rows, unless it has been deleted."""
    job = job_of(upload.reading_id)
    return job if job and job.status == LongJob.Status.FINISHED else None


def hidden_rows(upload: Upload) -> int:
    job = _rows_kept(upload)
    return int(job.tally.get(files.HIDDEN, 0)) if job else 0


def obstacle_to_matching(upload: Upload, by: Person) -> str:
    if upload.is_confirmed:
        return "The file has been confirmed."
    if upload.discarded:
        return REPLACED
    if upload.prepared_by != by:
        return "Only the person who uploaded a file says how it is used."
    return "" if _rows_kept(upload) else GONE


def obstacle_to_choosing(upload: Upload, by: Person) -> str:
    if not upload.reading_id and not (upload.is_confirmed or upload.discarded):
        return "It came from the command line. Prepare it again with other options, or upload it here."
    return obstacle_to_matching(upload, by) or (_obstacle_in_values(upload) if upload.digest else _UNCHECKED)


def _obstacle_in_values(upload: Upload) -> str:
    if all(each["is_whole"] for each in notes.proven_values(upload).values()):
        return ""
    return "A value given for every row has been blanked by an erasure, or is damaged. Change the matching."


@transaction.atomic
def match(upload_id: UUID, chosen: Matching, choices: Choices | None = None, *, by: Person) -> Upload:
    """Start checking the rows. Doing so again makes a new upload, so that a checked one never changes."""
    upload = lock_with_mailing(upload_id)
    if obstacle := obstacle_to_matching(upload, by):
        raise Refused(obstacle)
    if choices is None:
        # Another matching may find other people, so what depended on them is chosen afresh.
        earlier_files = "" if upload.counts.get("suggested") else upload.chosen.earlier_files
        choices = replace(upload.chosen, earlier_files=earlier_files, look_alikes="", except_rows=[])
    if upload.digest:
        comparison.check_exceptions(upload, choices.except_rows)
    if upload.matching:
        same = {name: getattr(upload, name) for name in ("sha256", "columns", "prepared_by", "reading_id")}
        upload = _new_upload(upload.mailing_id, file_name(upload), **same)
    set_matching(upload, chosen, choices, by=by.actor)
    total = source.total if (source := _rows_kept(upload)) else None
    upload.checking_id = _start_job(
        "check_mailing_file", "Check a mailing's rows", upload, by, total=total
    ).id
    upload.save(update_fields=["checking_id"])
    return upload


def lock_upload(upload_id: UUID) -> Upload:
    """Lock the file but not its mailing, so that checking rows does not delay the sending."""
    if upload := Upload.objects.select_for_update(no_key=True).filter(pk=upload_id, discarded=False).first():
        return upload
    raise Refused(REPLACED)


def check_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """The long job that checks and stores the rows, a batch at each step."""
    while True:
        upload = lock_upload(parameters["upload"])
        if job.done == job.total:
            return finish(upload)
        if not (source := _rows_kept(upload)):
            raise Refused(GONE)
        batch = next(files.stored_batches(source, job.done // files.BATCH))
        validation.RowChecker(upload).store(batch)
        job.done += len(batch)
        yield


def finish(upload: Upload) -> None:
    """End the check of a locked file: compare it with the earlier files, and fix what is to be confirmed."""
    if not upload.total:
        raise Refused("The sheet hides every row. Clear its filter, or include the hidden rows.")
    comparison.compare(upload)
    upload.digest = digest(validation.statement(upload))
    upload.save(update_fields=["digest"])


def obstacle_to_discarding(upload: Upload) -> str:
    if upload.is_confirmed:
        return "The file has been confirmed. Cancel the mailing instead."
    return REPLACED if upload.discarded else ""


@transaction.atomic
def discard(upload_id: UUID, *, by: Actor) -> None:
    upload = lock_with_mailing(upload_id)
    if obstacle := obstacle_to_discarding(upload):
        raise Refused(obstacle)
    abandon(upload)
    services.record_event(by, "file_discarded", upload.mailing, file=str(upload.id))


@transaction.atomic
def set_preparer(upload_id: UUID, *, by: Person) -> None:
    """Put a person's name to a file from the command line, as the one who prepared it."""
    upload = lock_with_mailing(upload_id)
    if upload.prepared_by:
        raise Refused(f"{upload.prepared_by} has already put their name to this file.")
    upload.prepared_by = by
    upload.save(update_fields=["prepared_by"])
    services.record_event(by.actor, "file_taken_on", upload.mailing, file=str(upload.id))


def obstacle_to_confirming(upload: Upload, by: Person) -> str:
    if upload.is_confirmed:
        return f"{upload.confirmation.name} has already confirmed this file."
    if obstacle := obstacle_to_adding(upload.mailing):
        return obstacle
    if upload.discarded:
        return REPLACED
    if not upload.digest:
        return _UNCHECKED
    if not services.is_released(upload.revision_id):
        return "The revision that it was checked against is no longer released. Check it again."
    if obstacle := _obstacle_in_values(upload) or comparison.obstacle(upload):
        return obstacle
    if not upload.prepared_by:
        return "It came from the command line. One person puts their name to it, and another confirms it."
    if upload.prepared_by == by:
        return "You prepared this file, so a second person must confirm it."
    return inviters.obstacle(by, [upload.prepared_by.pk], Permission.CONFIRM_MAILINGS)


@transaction.atomic
def confirm(upload_id: UUID, *, seen_digest: str, by: Person) -> None:
    """Record the second person's confirmation, and start the mailing."""
    upload = lock_with_mailing(upload_id)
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
    replacement.take_over(upload, now)
    row_hashes.record(upload.id, now)
    detail: dict[str, Any] = {
        "file": str(upload.id),
        "digest": upload.digest,
        "revision": str(upload.revision),
        "rows": upload.total,
        **({"earlier_files": upload.chosen.earlier_files} if upload.confirmation.number > 1 else {}),
    }
    if upload.prepared_by and (tie := inviters.describe_link(by, [upload.prepared_by.pk])):
        detail["tie"] = tie
    services.record_event(by.actor, "confirmed", mailing, **detail)
    if upload.reading_id:
        long_jobs.discard(LongJob.objects.filter(id=upload.reading_id))
    services.start(mailing, upload.revision_id)


def first_notices(upload: Upload, *, by: Actor) -> dict[str, dict[str, Any]]:
    """Render the first row in each language, by locale and channel. It shows personal data, so it is
    audited.
    """
    assert upload.revision_id
    locales = {UUID(each["sample"]): locale for locale, each in upload.counts.get("languages", {}).items()}
    if rows := decrypt_records(locales, contents=True):
        services.record_event(by, "previewed", upload.mailing, file=str(upload.id))
    revision = catalogue.compiled(upload.revision_id)
    return {locales[key]: _rendered(revision, row) for key, row in rows.items()}


def _rendered(revision: CompiledRevision, row: Plaintext) -> dict[str, Any]:
    """Render the row for each channel that it has an address for. No other was checked."""
    locale, zone = row.metadata.get("locale", ""), row.metadata.get("time_zone", Instance.current().time_zone)
    return {
        str(channel): revision.renderer.render(channel, row.contents["data"], locale=locale, zone=zone)
        for channel in revision.channels
        if ADDRESSES[channel] in row.metadata
    }
