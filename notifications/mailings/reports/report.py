"""A mailing's report: the totals for its page, and the signed pack with a line for each person."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from django.template.loader import render_to_string
from more_itertools import ichunked

from notifications.accounts.models import Instance
from notifications.content import catalogue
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
from notifications.evidence.packs.builder import add_revision_files
from notifications.evidence.packs.report import Cover
from notifications.evidence.seals import sealed_rows, signatures
from notifications.mailings import notes, services
from notifications.mailings.models import Mailing, Upload
from notifications.mailings.reports import progress
from notifications.mailings.reports.descriptions import COLUMNS, Describer
from notifications.mailings.reports.history import Outcome
from notifications.mailings.reports.lines import UNREACHED, LineReader, ReportLine
from notifications.mailings.reports.warnings import Warnings
from notifications.mailings.uploads import validation

MOST_LISTED = 200
_WORST_FIRST = (*UNREACHED, Outcome.DROPPED, Outcome.ANOTHER_WAY, Outcome.ACCEPTED)
LINES_IN_A_PART = 50_000
_EVENTS_SHOWN = ("confirmed", "paused", "resumed", "cancelled", "finished", "followed_up")


class Summary:
    """Answers “was everyone told?”, and lists the first people of each outcome but delivered."""

    def __init__(self, counted: Mapping[Outcome, int] | None = None) -> None:
        self.counted = Counter(counted)
        self._listed = defaultdict[Outcome, list[ReportLine]](list)

    def add(self, lines: list[ReportLine]) -> None:
        for line in lines:
            self.counted[line.outcome] += 1
            if line.outcome != Outcome.DELIVERED and self.counted[line.outcome] <= MOST_LISTED:
                self._listed[line.outcome].append(line)

    @property
    def totals(self) -> list[tuple[progress.Figure, int]]:
        return [(figure, self.counted[outcome]) for outcome, figure in progress.OUTCOMES.items()]

    @property
    def people(self) -> int:
        return self.counted.total()

    @property
    def dropped(self) -> int:
        return self.counted[Outcome.DROPPED]

    @property
    def to_tell(self) -> int:
        return self.people - self.dropped

    @property
    def unreached(self) -> int:
        return sum(self.counted[outcome] for outcome in UNREACHED)

    @property
    def accepted(self) -> int:
        return self.counted[Outcome.ACCEPTED]

    @property
    def listed(self) -> list[ReportLine]:
        return [each for outcome in _WORST_FIRST for each in self._listed[outcome]]

    @property
    def unlisted(self) -> int:
        return self.people - self.counted[Outcome.DELIVERED] - len(self.listed)


def moment_of(day: date | None, zone: tzinfo | None = None) -> datetime:
    """The end of that day, in the instance's zone unless one is given, or now if that is sooner."""
    now, zone = clock.now(), zone or ZoneInfo(Instance.current().time_zone)
    if day and day > now.astimezone(zone).date():
        raise Refused("This date is in the future.", field="as_of")
    return min(now, datetime.combine(day, time.max, zone)) if day else now


def line_reader(mailing: Mailing, as_of: datetime) -> LineReader:
    """Refuses if no report can be made for that moment."""
    reader = LineReader(mailing, as_of)
    if not reader.files:
        raise Refused("No file of this mailing had been confirmed by then.", field="as_of")
    if any(file.rows_missing for file in reader.files):
        raise Refused("Retention has removed this mailing's rows, so no report can be made.")
    return reader


def totals(reader: LineReader) -> dict[str, Any]:
    """The checked figures for the report's page, with times in the viewer's zone."""
    summary, warnings = Summary(), Warnings(reader.mailing)
    for file in reader.files:
        for lines in _checked_lines(reader, file, warnings):
            summary.add(lines)
    listed = Describer(reader, times.format_time).describe(summary.listed)
    return {"summary": summary, "listed": listed, "warnings": warnings.listed}


def unchecked_totals(mailing: Mailing) -> Summary:
    """The figures as things stand, for a mailing that is too large to check while a page waits."""
    counts = progress.count_people(mailing)
    return Summary({outcome: counts[figure] for outcome, figure in progress.OUTCOMES.items()})


def _checked_lines(reader: LineReader, file: Upload, warnings: Warnings) -> Iterator[list[ReportLine]]:
    warnings.check_rows(file)
    for lines in reader.first_in(file):
        warnings.check_lines(lines)
        yield lines


def _facts(file: Upload, counted: Counter[Outcome]) -> dict[str, Any]:
    confirmation = file.confirmation
    return {
        "number": confirmation.number,
        "prepared_by": confirmation.preparer_name,
        "confirmed_by": confirmation.name,
        "confirmed_at": confirmation.at,
        "statement": validation.statement(file),
        "values": notes.proven_values(file),
        "totals": _by_name(counted),
    }


def _by_name(counted: Counter[Outcome]) -> dict[str, int]:
    return {outcome.value: counted[outcome] for outcome in Outcome}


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
    summary, warnings, describer = Summary(), Warnings(mailing), Describer(reader)
    for file in reader.files:
        before, parts = summary.counted.copy(), list[str]()
        cells = _counted_cells(_checked_lines(reader, file, warnings), describer, summary)
        for part in ichunked(cells, LINES_IN_A_PART):
            parts.append(f"lines/file-{file.confirmation.number}-part-{len(parts) + 1}.csv")
            archive.add(parts[-1], b"".join(stream_csv(COLUMNS, [part])))
            yield archive.take()
        files.append(_facts(file, summary.counted - before) | {"lines": parts})
    revisions = {file.revision_id: file.revision for file in reader.files if file.revision}
    documents = {each: catalogue.compiled(each.pk).renderer.document for each in revisions.values()}
    for revision in documents:
        yield from add_revision_files(archive, revision.pk)
        rows = pack_data.revision_rows(revision.pk)
        archive.add(f"revisions/{revision}.json", as_json(prover.revision_file(revision.pk, rows)))
    rows = sealed_rows.read_with_seals("confirmation", "upload_id", reader.file_ids)
    events = sealed_rows.read_with_seals("audit_event", "object_id", [str(mailing.id)])
    rows += [event for event in events if event.at <= as_of]
    warnings.add(sealed_rows.warnings_about(rows))
    rows += sealed_rows.read_with_seals("mailing", "id", [mailing.id])
    facts = {
        "id": mailing.id,
        "name": mailing.name_note.text,
        "as_of": as_of,
        "totals": _by_name(summary.counted),
        "files": files,
        "warnings": warnings.listed,
    }
    archive.add(layout.MAILING, as_json(facts | {"rows": prover.entries(rows)}))
    page = facts | {"cover": cover, "history": _history(mailing, as_of), "summary": summary}
    page |= {"listed": describer.describe(summary.listed), "rows": sum(file.total for file in reader.files)}
    page["revisions"] = [
        (revision, [(language_name(locale), each) for locale, each in document.wording.items()])
        for revision, document in documents.items()
    ]
    archive.add(layout.REPORT, render_to_string("mailings/report/pack.html", page).encode())
    archive.add(layout.SEALS, as_json(prover.signed_seals()))
    yield archive.finish(key, made_by=by.name, notices=0, mailing=mailing.id, as_of=as_of)


def _counted_cells(
    batches: Iterator[list[ReportLine]], describer: Describer, summary: Summary
) -> Iterator[list[object]]:
    for lines in batches:
        summary.add(lines)
        yield from (list(about.as_cells().values()) for about in describer.describe(lines))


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
