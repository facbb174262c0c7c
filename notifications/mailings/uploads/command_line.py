"""Checks a file in the calling process, without a long job: for the `mailings` command and the demo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import IO

from django.db import transaction

from notifications.content.document import Document
from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.spreadsheets import Table, column_key
from notifications.mailings.models import USUAL_PACE, Mailing, Upload
from notifications.mailings.selectors import get_mailing
from notifications.mailings.uploads import column_map, files, services, validation
from notifications.mailings.uploads.column_map import DATA, FIXED, Matching

OnRows = Callable[[list[validation.CheckedRow]], object]


@dataclass(frozen=True)
class ColumnOptions:
    """The options `--column FIELD=COLUMN`, `--value FIELD=TEXT`, and those that say how the file is written."""

    columns: Sequence[str] = ()
    values: Sequence[str] = ()
    decimal_mark: str = ""
    date_order: str = ""
    include_hidden_rows: bool = False
    header_row: int | None = None

    def read(self, document: Document, names: dict[str, str]) -> Matching:
        """Build the matching. `names` are the file's columns by key. Other fields get the suggested column."""
        fixed = _pairs(self.values, document, only_data=True)
        columns = {t: key for t, key in column_map.suggest(document, names).items() if t not in fixed}
        for target, name in _pairs(self.columns, document).items():
            key = next((key for key in names if names[key] == name), column_key(name))
            if name and key not in names:
                raise Refused(f"The file has no column {name}. It has {', '.join(names.values())}.")
            columns[target] = key
        filled = {target: key for target, key in columns.items() if key}
        chosen = Matching(filled, fixed, self.decimal_mark, self.date_order, self.include_hidden_rows)
        try:
            column_map.check_complete(chosen, document)
        except Refused as refusal:
            if refusal.field.startswith(FIXED):
                raise
            field = _as_typed(refusal.field, document)
            raise Refused(
                f"{refusal} Use --column {field}=COLUMN. The file has {', '.join(names.values())}."
            ) from None
        return chosen


def _as_typed(target: str, document: Document) -> str:
    """A field of the template needs its `data.` only if part of the recipient has the same name."""
    short = target.removeprefix(DATA)
    return target if any(each.name == short for each in column_map.targets(document)) else short


def _pairs(typed: Sequence[str], document: Document, *, only_data: bool = False) -> dict[str, str]:
    known = [t.name for t in column_map.targets(document) if t.name.startswith(DATA) or not only_data]
    pairs = {}
    for field, equals, text in (each.partition("=") for each in typed):
        if not equals or not (target := next((t for t in (field, DATA + field) if t in known), None)):
            raise Refused(
                f"Write FIELD=..., where FIELD is one of {', '.join(_as_typed(t, document) for t in known)}."
            )
        pairs[target] = text.strip()
    return pairs


@dataclass(frozen=True)
class FileRequest:
    """A file for the mailing with this id, or else for a new mailing of this template."""

    file: IO[bytes]
    file_name: str
    options: ColumnOptions
    mailing_id: str | None = None
    template_key: str | None = None


def prepare(
    file_request: FileRequest, *, name: str, pace: int | None = USUAL_PACE, by: Actor, on_rows: OnRows = id
) -> Upload:
    """Check the file and store its rows, with no preparer yet. `name` and `pace` are for a new mailing."""
    with transaction.atomic():
        mailing = _mailing_for(file_request, name, pace, by)
        sha256, table, chosen = _open(file_request, mailing)
        columns = column_map.named_columns(table)
        upload = services.register_file(
            mailing, file_request.file_name, sha256, columns, by=by, preparer=None
        )
        services.set_matching(upload, chosen, by=by)
    try:
        _check_rows(upload, table, on_rows)
    except Refused:
        services.abandon(upload)
        raise
    return upload


@transaction.atomic
def dry_run(file_request: FileRequest, *, by: Actor, on_rows: OnRows) -> Upload:
    """Check the file and roll everything back. It takes no lock that a running mailing needs."""
    mailing, now = _mailing_for(file_request, "Check", USUAL_PACE, by), clock.now()
    sha256, table, chosen = _open(file_request, mailing)
    upload = Upload.objects.create(
        id=new_id(now),
        mailing=mailing,
        created_at=now,
        sha256=sha256,
        columns=column_map.named_columns(table),
    )
    services.set_matching(upload, chosen, by=by)
    _check_rows(upload, table, on_rows)
    transaction.set_rollback(True)
    return upload


def _mailing_for(file_request: FileRequest, name: str, pace: int | None, by: Actor) -> Mailing:
    if file_request.mailing_id:
        return get_mailing(file_request.mailing_id)
    if template := Template.objects.filter(key=file_request.template_key, built_in=False).first():
        return services.create_mailing(name, template, pace=pace, by=by)
    raise Refused("There is no template with this key.")


def _open(file_request: FileRequest, mailing: Mailing) -> tuple[str, Table, Matching]:
    """The file's SHA-256, its rows and its matching."""
    document = services.released_revision(mailing.template).renderer.document
    sha256 = files.sha256(file_request.file)
    table = column_map.open_table(file_request.file, file_request.options.header_row)
    return sha256, table, file_request.options.read(document, dict(column_map.named_columns(table)))


def _check_rows(upload: Upload, table: Table, on_rows: OnRows) -> None:
    for batch in files.batches(table):
        with transaction.atomic(savepoint=False):
            rows = validation.RowChecker(services.lock_upload(upload.id)).store(batch)
        on_rows(rows)
    upload.refresh_from_db()
    validation.finish(upload)
