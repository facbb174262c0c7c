"""Reads xlsx workbooks with openpyxl. Rows are streamed, and the workbook's distinct texts are kept in memory."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from openpyxl import load_workbook

from notifications.core.errors import Refused
from notifications.core.spreadsheets.number_formats import show_text
from notifications.core.spreadsheets.sheet_layout import SheetLayout, read_layout
from notifications.core.spreadsheets.tables import (
    UNCALCULATED,
    FindHeader,
    Lines,
    Moment,
    Number,
    Table,
    as_text,
    table_below_header,
    table_without_header,
)

MAX_UNPACKED_BYTES = 1 << 30
MAX_TEXT_BYTES = 256 << 20
_LAST_ROW = 1 << 20
# openpyxl has no error of its own for a damaged file.
_WORKBOOK_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ParseError, LookupError, ValueError, TypeError, AttributeError, StopIteration),
)
# A control character is stored as in _x000D_, which openpyxl leaves as it is.
_ESCAPED = re.compile("_x00([01][0-9A-Fa-f]|5[Ff])_")


def read_workbook(file: IO[bytes], find_header: FindHeader, bare_column: str) -> Table | None:
    """Read the first visible sheet that has the column names."""
    # Its warnings are about features that are not used here, and one of them quotes a cell.
    warnings.filterwarnings("ignore", module="openpyxl")
    with _refusing_faults():
        _check_size(zipfile.ZipFile(file).infolist())
        workbook = load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    lists = [sheet for sheet in sheets if table_below_header(_lines(sheet), find_header)]
    if not (lists or (bare_column and sheets)):
        return None
    sheet = (lists or sheets)[0]
    with _refusing_faults():
        layout = read_layout(zipfile.ZipFile(file), sheet.title)
    lines = _with_layout(_lines(sheet), layout)
    table = table_below_header(lines, find_header) if lists else table_without_header(lines, bare_column)
    if table is None:
        return None
    return replace(
        table,
        rows=(row._replace(hidden=True) if row.number in layout.hidden_rows else row for row in table.rows),
        extras={"sheets": ", ".join(other.title for other in lists[1:])} if lists[1:] else {},
    )


def _check_size(parts: list[zipfile.ZipInfo]) -> None:
    if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise Refused(f"The workbook unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB. Save it as CSV.")
    if sum(part.file_size for part in parts if "sharedstrings" in part.filename.lower()) > MAX_TEXT_BYTES:
        raise Refused(f"The workbook holds over {MAX_TEXT_BYTES >> 20} MiB of text. Save it as CSV.")


@contextmanager
def _refusing_faults() -> Iterator[None]:
    try:
        yield
    except _WORKBOOK_FAULTS:
        raise Refused(
            "The file is a zip archive but not a readable xlsx workbook. Unpack it, or save it again."
        ) from None


def _lines(sheet: Any) -> Lines:
    # Some programs state a size that is too small, and openpyxl would stop there.
    sheet.reset_dimensions()
    with _refusing_faults():
        for number, row in enumerate(sheet.iter_rows(), 1):
            if number > _LAST_ROW:
                raise Refused(f"A sheet has at most {_LAST_ROW:,} rows. Save it as CSV.")
            yield number, [_cell_text(cell) for cell in row]


def _with_layout(lines: Lines, layout: SheetLayout) -> Lines:
    """Marks the formulas that have no result, and gives a merged cell to each row that it spans."""
    spanning: dict[int, tuple[int, str]] = {}
    for number, cells in lines:
        for column in layout.uncalculated.get(number, ()):
            _put(cells, column, UNCALCULATED)
        if spanning and any(cells):
            spanning = {column: span for column, span in spanning.items() if span[0] >= number}
            for column, (_, cell) in spanning.items():
                _put(cells, column, cell)
        for column, last in layout.merged.get(number, ()):
            spanning[column] = last, cells[column] if column < len(cells) else ""
        yield number, cells


def _put(cells: list[str], column: int, cell: str) -> None:
    cells += [""] * (column + 1 - len(cells))
    cells[column] = cell


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        text = _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if "_x" in value else value
        return text if cell.data_type == "e" else show_text(text, cell.number_format)
    if value is None or isinstance(value, bool):
        return as_text(value)
    if cell.data_type != "n":
        return Moment(str(value), cell.number_format)
    # A spreadsheet shows 15 digits, and what it stores beyond them is noise.
    return Number(as_text(float(f"{value:.15g}") if isinstance(value, float) else value), cell.number_format)
