"""A mailing's report: the totals for its page, and the signed pack with a line for each row."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime, time, tzinfo
from itertools import chain, islice
from typing import Any
from zoneinfo import ZoneInfo

from django.template.loader import render_to_string

from notifications.accounts.models import Instance
from notifications.content import attachment_storage, catalogue
from notifications.content.languages import language_name
from notifications.core import clock, times
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.selectors import in_words
from notifications.core.audit.services import Actor
from notifications.core.encryption import keyring
from notifications.core.errors import Refused
from notifications.core.spreadsheets.export import stream_csv
from notifications.evidence.packs import layout, pack_data
from notifications.evidence.packs.archive import Archive, as_json
from notifications.evidence.packs.report import Cover
from notifications.evidence.seals import sealed_rows, signatures
from notifications.mailings import notes, services
from notifications.mailings.models import Mailing, Upload
from notifications.mailings.reports import follow_up
from notifications.mailings.reports.history import Outcome
from notifications.mailings.reports.lines import UNREACHED, LineReader, ReportLine
from notifications.mailings.reports.warnings import Warnings
from notifications.mailings.uploads import validation

MOST_ROWS_LISTED = 200
_WORST_FIRST = (*UNREACHED, Outcome.ANOTHER_WAY, Outcome.ACCEPTED)
LINES_IN_A_PART = 50_000
_EVENTS_SHOWN = ("confirmed", "paused", "resumed", "cancelled", "finished", "followed_up")


class Summary:
    """Answers “was everyone told?”, and lists the first rows of each outcome but delivered."""

    def __init__(self) -> None:
        self.repeats = 0
        self._counted = Counter[Outcome]()
        self._listed = defaultdict[Outcome, list[tuple[int, ReportLine]]](list)

    def add(self, file_number: int, line: ReportLine) -> ReportLine:
        if line.outcome == Outcome.REJECTED and line.problem.startswith(validation.DUPLICATE):
            # Its recipient is accounted for by the row that it repeats.
            self.repeats += 1
            return line
        self._counted[line.outcome] += 1
        if line.outcome in _WORST_FIRST and self._counted[line.outcome] <= MOST_ROWS_LISTED:
            self._listed[line.outcome].append((file_number, line))
        return line

    @property
    def rows(self) -> int:
        return self._counted.total()

    @property
    def unreached(self) -> int:
        return sum(self._counted[outcome] for outcome in UNREACHED)

    @property
    def accepted(self) -> int:
        return self._counted[Outcome.ACCEPTED]

    @property
    def listed(self) -> list[tuple[int, ReportLine]]:
        return [each for outcome in _WORST_FIRST for each in self._listed[outcome]]

    @property
    def unlisted(self) -> int:
        return self.rows - self._counted[Outcome.DELIVERED] - len(self.listed)


def moment_of(day: date | None, zone: tzinfo | None = None) -> datetime:
    """The end of that day, in the instance's zone unless one is given, or now if that is sooner."""
    now, zone = clock.now(), zone or ZoneInfo(Instance.current().time_zone)
    if day and day > now.astimezone(zone).date():
        raise Refused("This date is in the future.", field="as_of")
    return min(now, datetime.combine(day, time.max, zone)) if day else now


def line_reader(
    mailing: Mailing, as_of: datetime, write_time: times.TimeFormatter | None = None
) -> LineReader:
    """Refuses if no report can be made for that moment."""
    reader = LineReader(mailing, as_of, write_time)
    if not reader.files:
        raise Refused("No file of this mailing had been confirmed by then.", field="as_of")
    if any(file.rows_missing for file in reader.files.values()):
        raise Refused("Retention has removed this mailing's rows, so no report can be made.")
    return reader


def totals(mailing: Mailing, as_of: datetime) -> dict[str, Any]:
    """The figures for the report's page, with times in the viewer's zone."""
    reader, summary = line_reader(mailing, as_of, times.format_time), Summary()
    warnings = Warnings(mailing)
    files = [
        _facts(file, Counter(line.outcome for line in _lines(reader, file, summary, warnings)))
        for file in reader.files.values()
    ]
    return {"files": files, "summary": summary, "warnings": warnings.listed}


def _lines(reader: LineReader, file: Upload, summary: Summary, warnings: Warnings) -> Iterator[ReportLine]:
    for batch in reader.of_file(file):
        warnings.check_lines(file, batch)
        yield from (summary.add(file.confirmation.number, line) for line in batch)


def _facts(file: Upload, counted: Counter[Outcome]) -> dict[str, Any]:
    confirmation = file.confirmation
    return {
        "number": confirmation.number,
        "prepared_by": confirmation.preparer_name,
        "confirmed_by": confirmation.name,
        "confirmed_at": confirmation.at,
        "statement": validation.statement(file),
        "values": notes.proven_values(file),
        "totals": {outcome.value: counted[outcome] for outcome in Outcome},
    }


def export(mailing: Mailing, day: date | None, *, by: Actor, zone: tzinfo | None = None) -> Iterator[bytes]:
    """Stream the pack as a zip. The audit event is written at once, before the first byte is read."""
    as_of = moment_of(day, zone)
    reader = line_reader(mailing, as_of)
    services.record_event(by, "report_exported", mailing, as_of=as_of.isoformat())
    return _pieces(mailing, reader, as_of, by)


def _pieces(mailing: Mailing, reader: LineReader, as_of: datetime, by: Actor) -> Iterator[bytes]:
    key = keyring.in_force("signing")
    cover = Cover(clock.now(), by.name, signatures.fingerprint(signatures.public_key(key)))
    archive, prover, files = Archive(cover.made_at), pack_data.ProofWriter(), []
    summary, warnings = Summary(), Warnings(mailing)
    for file in reader.files.values():
        number, counted, parts = file.confirmation.number, Counter[Outcome](), list[str]()
        lines = _lines(reader, file, summary, warnings)
        for first in lines:
            parts.append(f"lines/file-{number}-part-{len(parts) + 1}.csv")
            part = _counted_cells(chain([first], islice(lines, LINES_IN_A_PART - 1)), number, counted)
            archive.add(parts[-1], b"".join(stream_csv(follow_up.COLUMNS, [part])))
            yield archive.take()
        files.append(_facts(file, counted) | {"lines": parts})
    revisions = {file.revision_id: file.revision for file in reader.files.values() if file.revision}
    documents = {each: catalogue.compiled(each.pk).renderer.document for each in revisions.values()}
    for revision, document in documents.items():
        for attached in document.attachments:
            name = layout.attachment(attached.entry(fixed=True))
            if name not in archive and (
                content := attachment_storage.read(revision.template_id, attached.sha256)
            ):
                archive.add(name, content)
        rows = pack_data.revision_rows(revision.pk)
        archive.add(f"revisions/{revision}.json", as_json(prover.revision_file(revision.pk, rows)))
    rows = sealed_rows.read_with_seals("confirmation", "upload_id", list(reader.files))
    events = sealed_rows.read_with_seals("audit_event", "object_id", [str(mailing.id)])
    rows += [event for event in events if event.at <= as_of]
    warnings.add(sealed_rows.warnings_about(rows))
    rows += sealed_rows.read_with_seals("mailing", "id", [mailing.id])
    facts = {
        "id": mailing.id,
        "name": mailing.name_note.text,
        "as_of": as_of,
        "files": files,
        "warnings": warnings.listed,
    }
    archive.add(layout.MAILING, as_json(facts | {"rows": prover.entries(rows)}))
    page = facts | {"cover": cover, "history": _history(mailing, as_of), "summary": summary}
    page["revisions"] = [
        (revision, [(language_name(locale), each) for locale, each in document.wording.items()])
        for revision, document in documents.items()
    ]
    archive.add(layout.REPORT, render_to_string("mailings/report/pack.html", page).encode())
    archive.add(layout.SEALS, as_json(prover.signed_seals()))
    yield archive.finish(key, made_by=by.name, notices=0, mailing=mailing.id, as_of=as_of)


def _counted_cells(
    lines: Iterator[ReportLine], file_number: int, counted: Counter[Outcome]
) -> Iterator[tuple[object, ...]]:
    for line in lines:
        counted[line.outcome] += 1
        yield follow_up.as_cells(line, file_number)


def _history(mailing: Mailing, as_of: datetime) -> list[tuple[AuditEvent, str]]:
    actions = [f"mailing.{step}" for step in _EVENTS_SHOWN]
    events = AuditEvent.objects.filter(object_id=str(mailing.id), action__in=actions, at__lte=as_of)
    return [
        (
            event,
            Mailing.Pause(event.detail["cause"]).label
            if "cause" in event.detail
            else f"{in_words(event.action)}.",
        )
        for event in events.order_by("id")
    ]
