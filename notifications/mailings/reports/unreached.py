"""Exports the people who were not reached, with their uploaded columns, to be filled in and uploaded again."""

from collections.abc import Iterator

import orjson
from more_itertools import chunked

from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.spreadsheets import column_key
from notifications.core.spreadsheets.export import stream_csv, unescape_formula
from notifications.mailings import services
from notifications.mailings.models import Mailing, Upload
from notifications.mailings.reports import progress
from notifications.mailings.reports.descriptions import COLUMNS, Describer, Description
from notifications.mailings.reports.lines import BATCH, UNREACHED, LineReader
from notifications.mailings.uploads.column_map import DATA

_TO_FILL_IN = ("corrected_address", "letter_date", "call_date", "not_needed")
_OWN_COLUMNS = {column_key(name) for name in ("row_id", *COLUMNS, *_TO_FILL_IN)}
_RECIPIENT = ("recipient_id", "email", "phone", "locale")


def export(mailing: Mailing, *, by: Actor) -> Iterator[bytes]:
    """Stream the list as CSV, with one line for each person."""
    reader = LineReader(mailing, clock.now())
    if any(file.rows_missing for file in reader.files):
        raise Refused("Retention has removed this mailing's rows, so it cannot tell who was not reached.")
    services.record_event(by, "unreached_exported", mailing)
    headings = {file: _headings(file) for file in reader.files}
    # Two files may spell one heading in two ways.
    uploaded = {column_key(name): name for names in headings.values() for name in names.values()}

    def as_cells(about: Description) -> list[object]:
        file = reader.file_of(about.row)
        cells = _uploaded_cells(file, about)
        theirs = {column_key(name): cells.get(key) for key, name in headings[file].items()}
        # The language that they asked for, so that an unchanged row is the same when it is uploaded again.
        own = about.as_cells() | {"locale": about.recipient.get("locale") or about.contents.get("locale")}
        return [about.line.current.id, *own.values(), *[""] * len(_TO_FILL_IN), *map(theirs.get, uploaded)]

    batches = (map(as_cells, batch) for batch in _described(reader))
    return stream_csv(("row_id", *COLUMNS, *_TO_FILL_IN, *uploaded.values()), batches)


def _described(reader: LineReader) -> Iterator[list[Description]]:
    describer = Describer(reader)
    first_rows = progress.first_rows(reader.mailing, [progress.OUTCOMES[each] for each in UNREACHED])
    for ids in chunked(first_rows, BATCH):
        lines = [line for line in reader.of_rows(ids) if line.outcome in UNREACHED]
        yield describer.describe(lines, contents=True)


def _matched(file: Upload) -> dict[str, str]:
    return dict(file.matching["columns"]) if file.matching else {}


def _headings(file: Upload) -> dict[str, str]:
    """The file's columns by key, but for those that the export has under names of its own."""
    matched, names = _matched(file), dict(file.columns)
    left_out = {matched.get(target) for target in _RECIPIENT}
    if {"rowid", "whatwasdone"} <= names.keys():
        # The file was itself an export.
        left_out |= _OWN_COLUMNS - set(matched.values())
    return {
        key: f"{name} (uploaded)" if key in _OWN_COLUMNS else name
        for key, name in names.items()
        if key not in left_out
    }


def _uploaded_cells(file: Upload, about: Description) -> dict[str, object]:
    """By column key. 0.1.0 kept only the values of the matched columns."""
    if "cells" in about.contents:
        # The file may have been an export, whose cells are escaped already.
        return {key: unescape_formula(cell) for key, cell in about.contents["cells"].items()}
    values = about.recipient | {DATA + name: value for name, value in about.contents.get("data", {}).items()}
    return {
        key: value if isinstance(value := values[target], str) else orjson.dumps(value).decode()
        for target, key in _matched(file).items()
        if values.get(target) is not None
    }
