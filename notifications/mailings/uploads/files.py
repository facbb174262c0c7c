"""Limits on uploaded files, and their storage as encrypted batches of rows from which a long job can
resume.
"""

import hashlib
import io
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, cast

import orjson
from more_itertools import chunked

from notifications.core.errors import Refused
from notifications.core.spreadsheets import Table, TableRow
from notifications.core.spreadsheets.tables import Formatted, Moment, Number
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob

MOST_ROWS = 1_000_000
MOST_BYTES = 256 << 20
BATCH = 1000
HIDDEN = "Rows that the sheet hides"


def sha256(file: IO[bytes]) -> str:
    if file.seek(0, io.SEEK_END) > MOST_BYTES:
        raise Refused(f"A file is at most {MOST_BYTES >> 20} MiB. Leave out the columns that are not needed.")
    file.seek(0)
    return hashlib.file_digest(cast(io.BufferedReader, file), "sha256").hexdigest()


def batches(table: Table, size: int = BATCH) -> Iterator[list[TableRow]]:
    if sheets := table.extras.get("sheets"):
        raise Refused(
            f"Other sheets of the workbook look like lists too: {sheets}. Save the one to use on its own."
        )
    count = 0
    for batch in chunked(table.rows, size):
        if (count := count + len(batch)) > MOST_ROWS:
            raise Refused(
                f"A file has at most {MOST_ROWS:,} rows. Split it, and add each part to the mailing."
            )
        yield batch
    if not count:
        raise Refused("The file has column names and no rows.")


def read(job: LongJob, open_table: Callable[[IO[bytes]], Table], size: int = BATCH) -> Iterator[None]:
    """Steps of a long job: store its uploaded file as batches, and then set its total."""
    with long_jobs.reading_upload(job) as file:
        for batch in islice(batches(open_table(file), size), -(-job.done // size), None):
            long_jobs.add_parts(job, "rows", [orjson.dumps([_packed(row) for row in batch])])
            job.done += len(batch)
            if hidden := sum(row.hidden for row in batch):
                job.count(HIDDEN, hidden)
            yield
    job.total = job.done


def _packed(row: TableRow) -> list[object]:
    numbers = [key for key, cell in row.cells.items() if isinstance(cell, Number)]
    formats = {key: cell.number_format for key, cell in row.cells.items() if isinstance(cell, Formatted)}
    return [row.number, row.cells, row.overflows, numbers, formats, row.hidden]


def _unpacked(
    number: int,
    cells: dict[str, str],
    overflows: bool,
    numbers: list[str],
    formats: dict[str, str] | None = None,
    hidden: bool = False,
) -> TableRow:
    for key, number_format in (dict.fromkeys(numbers, "General") | (formats or {})).items():
        cells[key] = (Number if key in numbers else Moment)(cells[key], number_format)
    return TableRow(number, cells, overflows, hidden)


def stored_batches(job: LongJob, first: int) -> Iterator[list[TableRow]]:
    for part in long_jobs.read_parts(job, "rows", first):
        yield [_unpacked(*packed) for packed in orjson.loads(part)]
