"""Checks a file in the calling process, without a long job: for the `mailings` command and the demo."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any

from django.db import transaction

from notifications.content.document import Document
from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.batches import in_batches
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.spreadsheets import Table, column_key
from notifications.mailings.models import USUAL_PACE, Mailing, Upload
from notifications.mailings.selectors import get_mailing
from notifications.mailings.uploads import column_map, files, forecast, services, validation
from notifications.mailings.uploads.choices import Choices
from notifications.mailings.uploads.column_map import DATA, FIXED, Matching

# Called with the number of rows in each batch that has been checked.
OnProgress = Callable[[int], object]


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
            name = _as_typed(refusal.field, document)
            raise Refused(
                f"{refusal} Use --column {name}=COLUMN. The file has {', '.join(names.values())}."
            ) from None
        return chosen


def _as_typed(target: str, document: Document) -> str:
    """A field of the template needs its `data.` only if part of the recipient has the same name."""
    short = target.removeprefix(DATA)
    return target if any(each.name == short for each in column_map.targets(document)) else short


def _pairs(typed: Sequence[str], document: Document, *, only_data: bool = False) -> dict[str, str]:
    known = [t.name for t in column_map.targets(document) if t.name.startswith(DATA) or not only_data]
    pairs = {}
    for name, equals, text in (each.partition("=") for each in typed):
        if not equals or not (target := next((t for t in (name, DATA + name) if t in known), None)):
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
    choices: Choices = field(default_factory=Choices)


def prepare(
    file_request: FileRequest,
    *,
    name: str,
    pace: int | None = USUAL_PACE,
    by: Actor,
    on_progress: OnProgress = id,
) -> Upload:
    """Check the file and store its rows, with no preparer yet. `name` and `pace` are for a new mailing."""
    with transaction.atomic():
        mailing = _mailing_for(file_request, name, pace, by)
        sha256, table, chosen = _open(file_request, mailing)
        columns = column_map.named_columns(table)
        upload = services.register_file(
            mailing, file_request.file_name, sha256, columns, by=by, preparer=None
        )
        services.set_matching(upload, chosen, file_request.choices, by=by)
    try:
        return _check_rows(upload, table, on_progress)
    except Refused:
        services.abandon(upload)
        raise


@contextmanager
def dry_run(file_request: FileRequest, *, by: Actor, on_progress: OnProgress) -> Iterator[Upload]:
    """Check the file, and roll everything back afterwards. It takes no lock that a running mailing needs."""
    with transaction.atomic():
        mailing, now = _mailing_for(file_request, "Check", USUAL_PACE, by), clock.now()
        sha256, table, chosen = _open(file_request, mailing)
        columns = column_map.named_columns(table)
        upload = Upload.objects.create(
            id=new_id(now), mailing=mailing, created_at=now, sha256=sha256, columns=columns
        )
        services.set_matching(upload, chosen, file_request.choices, by=by)
        yield _check_rows(upload, table, on_progress)
        transaction.set_rollback(True)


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


def _check_rows(upload: Upload, table: Table, on_progress: OnProgress) -> Upload:
    for batch in files.batches(table):
        with transaction.atomic(savepoint=False):
            validation.RowChecker(services.lock_upload(upload.id)).store(batch)
        on_progress(len(batch))
    with transaction.atomic(savepoint=False):
        services.finish(upload := services.lock_upload(upload.id))
    return upload


def results(upload: Upload) -> Iterator[dict[str, Any]]:
    """What each row would do, with what was read from it."""
    rows = forecast.rows_of(upload) if upload.is_compared else upload.rows.all()
    for batch in in_batches(rows, files.BATCH):
        plaintexts = decrypt_records([row.id for row in batch], contents=True)
        for row in batch:
            result = {"row": row.number, "result": row.standing}
            if upload.is_compared:
                result["compared"] = row.group
            if row.problem:
                result |= {"column": row.column, "problem": row.problem}
            if plaintext := plaintexts.get(row.id):
                result |= plaintext.metadata | {"data": plaintext.contents["data"]}
            yield result
