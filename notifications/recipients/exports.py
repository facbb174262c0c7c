"""Exports what is held on a person, as an evidence pack with some further files."""

from collections.abc import Iterator

from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.evidence.packs import builder
from notifications.evidence.seals import sealed_rows
from notifications.evidence.verification import contents
from notifications.recipients.coverage import Coverage
from notifications.recipients.stores import STORES
from notifications.suppression import selectors
from notifications.suppression.models import Suppression

EXPORTED = "recipient.exported"


def export(coverage: Coverage, *, by: Actor) -> Iterator[bytes]:
    suppressions = list(coverage.suppressions)
    files, warnings = {"suppressions.json": selectors.describe(suppressions)}, _warnings_about(suppressions)
    for store in STORES.values():
        more = store.export(coverage)
        files, warnings = files | more.files, warnings + more.warnings
    pieces = builder.export(coverage.notices, by=by, more_files=files, warnings=warnings)
    audit.record(by, coverage.audit_entries(EXPORTED, {}))
    return pieces


def _warnings_about(suppressions: list[Suppression]) -> list[str]:
    ids = [row.id for row in suppressions]
    rows = [row for kind in ("suppression", "lift") for row in sealed_rows.read_with_seals(kind, "id", ids)]
    lift_notes = [row.lift_note_id for row in suppressions if row.lift_note_id]
    problems = contents.address_problems(ids) + contents.note_problems(lift_notes)
    return [*sealed_rows.warnings_about(rows), *map(str, problems)]
