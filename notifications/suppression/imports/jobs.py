"""The console's import: one long job checks the file, and a second applies what the first found."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any
from uuid import UUID

import orjson
from django.db import transaction
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.permissions import Permission
from notifications.core.spreadsheets import opens_quickly
from notifications.core.spreadsheets.export import stream_csv
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.suppression.imports import services
from notifications.suppression.imports.reader import ExportFile, ImportRow, Result

CHECK = "check_suppressions"
IMPORT = "import_suppressions"
ALREADY_STARTED = "The import of this file has already been started."


@dataclass(frozen=True)
class ReportLine:
    row: int
    address: str
    reason: str | None
    result: Result
    explanation: str


@transaction.atomic
def start_check(file: IO[bytes], *, name: str, reason: str, by: Person) -> LongJob:
    """Keep the file encrypted, and start its dry run. Faults in its header are refused at once."""
    if opens_quickly(file):
        ExportFile(file, name, reason)
    job = long_jobs.start(
        CHECK, {"name": name, "reason": reason}, title="Check a list of suppressions", by=by
    )
    long_jobs.keep_upload(job, file)
    return job


def import_of(checked: LongJob) -> LongJob | None:
    """The job that imports a checked file, unless it failed or was stopped."""
    statuses = [LongJob.Status.RUNNING, LongJob.Status.FINISHED]
    return LongJob.objects.filter(pk=checked.position.get("import"), status__in=statuses).first()


@transaction.atomic
def start_import(check_id: UUID, *, by: Person) -> LongJob:
    """Start applying a finished check."""
    checked = LongJob.objects.select_for_update().get(pk=check_id, kind=CHECK, status=LongJob.Status.FINISHED)
    if import_of(checked):
        raise Refused(ALREADY_STARTED)
    name, layout = long_jobs.parameters_of(checked)["name"], checked.position["layout"]
    job = long_jobs.start(
        IMPORT,
        {"name": name, "check": checked.id.hex},
        title="Import suppressions",
        by=by,
        total=checked.total,
        position={"layout": layout, "cautions": checked.position["cautions"]},
    )
    services.record_start(job.id, name=name, layout=layout, rows=checked.done, by=by.actor)
    checked.position["import"] = str(job.id)
    checked.save(update_fields=["position"])
    return job


def check(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """The long job that reads the file and reports what each row would do."""
    if job.total is None:
        yield from _read(job, parameters)
    yield from _apply_batches(job, job, None)
    job.summary = "Nothing has been changed yet."
    job.next_label = "See what each row would do"


def apply(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """The long job that applies the findings of a check."""
    checked = LongJob.objects.filter(pk=parameters["check"]).first()
    if not checked:
        raise Refused("The file is no longer kept. Upload it again.")
    yield from _apply_batches(job, checked, job.id)
    job.next_label = "See what each row did"


def _read(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    with long_jobs.reading_upload(job) as file:
        source = ExportFile(file, parameters["name"], parameters["reason"])
        job.summary = "Reading the file."
        for batch in source.batches(skip=job.done):
            long_jobs.add_parts(job, "findings", [orjson.dumps(batch)])
            if starts := [finding for finding in batch if finding.is_start]:
                long_jobs.add_parts(job, "starts", [orjson.dumps(starts)])
            job.done += len(batch)
            yield
        job.position = {"layout": source.layout.name, "cautions": source.cautions()}
    job.total, job.done, job.summary = job.done, 0, "Comparing it with the record."


def _findings(job: LongJob, name: str, first: int = 0) -> Iterator[list[ImportRow]]:
    return (
        [ImportRow(**item) for item in orjson.loads(part)] for part in long_jobs.read_parts(job, name, first)
    )


def _apply_batches(job: LongJob, checked: LongJob, import_id: UUID | None) -> Iterator[None]:
    starts: services.Starts = {}
    for batch in _findings(checked, "starts"):
        services.note_starts(starts, batch)
    # How many of each result each part of the report has, so that a page reads only the parts that it shows.
    counts = job.position.setdefault("counts", [])
    foreseen = {mark for part in long_jobs.read_parts(job, "foreseen") for mark in orjson.loads(part)}
    for batch in _findings(checked, "findings", len(counts)):
        by = long_jobs.acting_for(job, Permission.CHANGE_SUPPRESSIONS)
        services.apply_findings(batch, starts, by=by, import_id=import_id)
        if not import_id:
            long_jobs.add_parts(job, "foreseen", [orjson.dumps(services.count_once(batch, foreseen))])
        lines = [(f.row, f.address, f.reason, f.result, f.explanation) for f in batch]
        long_jobs.add_parts(job, "report", [orjson.dumps(lines)])
        counts.append(dict(Counter(str(finding.result) for finding in batch)))
        for result, number in counts[-1].items():
            job.count(services.label(Result(result), dry_run=not import_id), number)
        job.done += len(batch)
        yield
    job.next_url = reverse("suppression-report", args=[job.id])


def totals(job: LongJob) -> Counter[str]:
    return sum(map(Counter, job.position["counts"]), Counter())


def report(job: LongJob, only: str = "", skip: int = 0) -> Iterator[list[ReportLine]]:
    """The report's lines with the result `only`, or all, after the first `skip`."""
    for number, counts in enumerate(job.position["counts"]):
        size = counts.get(only, 0) if only else sum(counts.values())
        if size > skip:
            part = orjson.loads(next(long_jobs.read_parts(job, "report", number)))
            yield [
                ReportLine(row, address, reason, Result(result), explanation)
                for row, address, reason, result, explanation in part
                if only in ("", result)
            ][skip:]
        skip = max(skip - size, 0)


def export_report(job: LongJob, *, by: Actor) -> Iterator[bytes]:
    """Stream the report as CSV. The audit event is written at once, before the first byte is read."""
    audit.record(by, [audit.Entry("suppressions.report_exported", "job", job.id, {"rows": job.done})])
    labels = {result: services.label(result, dry_run=job.kind == CHECK) for result in Result}
    batches = (
        [(line.row, line.address, line.reason, labels[line.result], line.explanation) for line in lines]
        for lines in report(job)
    )
    return stream_csv(("row", "listed", "reason", "result", "explanation"), batches)
