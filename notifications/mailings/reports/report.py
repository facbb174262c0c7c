"""The pack that says, for each row of a mailing, what had become of it by a given moment."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, tzinfo
from itertools import chain, islice
from typing import Any
from zoneinfo import ZoneInfo

from django.template.loader import render_to_string

from notifications.accounts.models import Instance
from notifications.content import catalogue, fixed_files
from notifications.content.languages import language_name
from notifications.core import clock, times
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.selectors import in_words
from notifications.core.audit.services import Actor
from notifications.core.encryption import keyring
from notifications.core.errors import Refused
from notifications.core.spreadsheets.writing import csv_pieces
from notifications.evidence.packs import gathering, layout, mailing_checks
from notifications.evidence.packs.archive import Archive, as_json
from notifications.evidence.packs.report import Cover
from notifications.evidence.seals import signing
from notifications.mailings import services
from notifications.mailings.models import Mailing, Upload
from notifications.mailings.reports.soundness import Warnings
from notifications.mailings.reports.summary import Summary
from notifications.mailings.results import following_up
from notifications.mailings.results.outcomes import Line, Teller
from notifications.mailings.results.stories import Outcome
from notifications.mailings.uploads import checking

LINES_IN_A_PART = 50_000
_STEPS = ("confirmed", "paused", "resumed", "cancelled", "finished", "followed_up")


def moment_of(day: date | None, zone: tzinfo | None = None) -> datetime:
    """The end of that day, in the instance's zone unless one is given, or now if that is sooner."""
    now, zone = clock.now(), zone or ZoneInfo(Instance.current().time_zone)
    if day and day > now.astimezone(zone).date():
        raise Refused("This date is in the future.", field="as_of")
    return min(now, datetime.combine(day, time.max, zone)) if day else now


def teller_for(mailing: Mailing, as_of: datetime, write_time: times.WriteTime | None = None) -> Teller:
    teller = Teller(mailing, as_of, write_time)
    if not teller.files:
        raise Refused("No file of this mailing had been confirmed by then.", field="as_of")
    if any(file.rows_missing for file in teller.files.values()):
        raise Refused("Retention has removed this mailing's rows, so no report can be made.")
    return teller


def totals(mailing: Mailing, as_of: datetime) -> dict[str, Any]:
    """For the page, so in its reader's zone."""
    teller, summary = teller_for(mailing, as_of, times.written), Summary()
    warnings = Warnings(mailing)
    files = [
        _facts(file, Counter(line.outcome for line in _lines(teller, file, summary, warnings)))
        for file in teller.files.values()
    ]
    return {"files": files, "summary": summary, "warnings": warnings.listed}


def _lines(teller: Teller, file: Upload, summary: Summary, warnings: Warnings) -> Iterator[Line]:
    for batch in teller.of_file(file):
        warnings.check_lines(file, batch)
        yield from (summary.add(file.confirmation.number, line) for line in batch)


def _facts(file: Upload, counted: Counter[Outcome]) -> dict[str, Any]:
    confirmation = file.confirmation
    return {
        "number": confirmation.number,
        "prepared_by": confirmation.preparer_name,
        "confirmed_by": confirmation.name,
        "confirmed_at": confirmation.at,
        "statement": checking.statement(file),
        "totals": {outcome.value: counted[outcome] for outcome in Outcome},
    }


def export(mailing: Mailing, day: date | None, *, by: Actor, zone: tzinfo | None = None) -> Iterator[bytes]:
    """The zip, in pieces. It goes on the audit trail now, before the first byte is asked for."""
    as_of = moment_of(day, zone)
    teller = teller_for(mailing, as_of)
    services.record(by, "report_exported", mailing, as_of=as_of.isoformat())
    return _pieces(mailing, teller, as_of, by)


def _pieces(mailing: Mailing, teller: Teller, as_of: datetime, by: Actor) -> Iterator[bytes]:
    key = keyring.in_force("signing")
    cover = Cover(clock.now(), by.name, signing.fingerprint(signing.public_key(key)))
    archive, prover, files = Archive(cover.made_at), gathering.Prover(), []
    summary, warnings = Summary(), Warnings(mailing)
    for file in teller.files.values():
        number, counted, parts = file.confirmation.number, Counter[Outcome](), list[str]()
        lines = _lines(teller, file, summary, warnings)
        for first in lines:
            parts.append(f"lines/file-{number}-part-{len(parts) + 1}.csv")
            part = _counted_cells(chain([first], islice(lines, LINES_IN_A_PART - 1)), number, counted)
            archive.add(parts[-1], b"".join(csv_pieces(following_up.COLUMNS, [part])))
            yield archive.take()
        files.append(_facts(file, counted) | {"lines": parts})
    revisions = {file.revision_id: file.revision for file in teller.files.values() if file.revision}
    documents = {each: catalogue.compiled(each.pk).renderer.document for each in revisions.values()}
    for revision, document in documents.items():
        for attached in document.attachments:
            name = layout.attachment(attached.entry(fixed=True))
            if name not in archive and (content := fixed_files.read(revision.template_id, attached.sha256)):
                archive.add(name, content)
        rows = gathering.revision_rows(revision.pk)
        archive.add(f"revisions/{revision}.json", as_json({"rows": prover.entries(rows)}))
    rows = gathering.placed_rows("confirmation", "upload_id", list(teller.files))
    events = gathering.placed_rows("audit_event", "object_id", [str(mailing.id)])
    rows += [event for event in events if event.at <= as_of]
    warnings.add(gathering.warnings_about(rows))
    rows += gathering.placed_rows("mailing", "id", [mailing.id])
    facts = {
        "id": mailing.id,
        "name": mailing.name,
        "as_of": as_of,
        "files": files,
        "warnings": warnings.listed,
    }
    archive.add(mailing_checks.FACTS, as_json(facts | {"rows": prover.entries(rows)}))
    page = facts | {"cover": cover, "history": _history(mailing, as_of), "summary": summary}
    page["revisions"] = [
        (revision, [(language_name(locale), each) for locale, each in document.wording.items()])
        for revision, document in documents.items()
    ]
    archive.add(layout.REPORT, render_to_string("evidence/pack/mailing.html", page).encode())
    archive.add(layout.SEALS, as_json(prover.signed_seals()))
    yield archive.finish(key, made_by=by.name, notices=0, mailing=mailing.id, as_of=as_of)


def _counted_cells(
    lines: Iterator[Line], file_number: int, counted: Counter[Outcome]
) -> Iterator[tuple[object, ...]]:
    for line in lines:
        counted[line.outcome] += 1
        yield following_up.as_cells(line, file_number)


def _history(mailing: Mailing, as_of: datetime) -> list[tuple[AuditEvent, str]]:
    actions = [f"mailing.{step}" for step in _STEPS]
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
