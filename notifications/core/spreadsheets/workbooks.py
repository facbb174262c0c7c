"""Reads xlsx workbooks with openpyxl. Rows are streamed, and the workbook's distinct texts are kept in memory."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any
from xml.etree.ElementTree import ParseError

from openpyxl import load_workbook

from notifications.core.errors import Refused
from notifications.core.spreadsheets.tables import (
    IsHeader,
    Lines,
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
    *(ParseError, LookupError, ValueError, TypeError, AttributeError),
)
_ZERO_PADDED = re.compile("00+")
# A control character is stored as in _x000D_, which openpyxl leaves as it is.
_ESCAPED = re.compile("_x00([01][0-9A-Fa-f]|5[Ff])_")


def read_workbook(file: IO[bytes], is_header: IsHeader, bare_column: str) -> Table | None:
    """Read the first visible sheet that has the column names."""
    # Its warnings are about features that are not used here, and one of them quotes a cell.
    warnings.filterwarnings("ignore", module="openpyxl")
    with _refusing_faults():
        _check_size(zipfile.ZipFile(file).infolist())
        workbook = load_workbook(file, read_only=True, data_only=True, keep_links=False)
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    tables = {
        sheet.title: table for sheet in sheets if (table := table_below_header(_lines(sheet), is_header))
    }
    if not tables:
        return table_without_header(_lines(sheets[0]), bare_column) if sheets else None
    first, *others = tables
    if others:
        tables[first].extras["sheets"] = ", ".join(others)
    return tables[first]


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


def _cell_text(cell: Any) -> str:
    """The value as the sheet shows it, where its format changes what it means."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), value) if "_x" in value else value
    if value is None or cell.data_type != "n":
        return as_text(value)
    if isinstance(value, float):
        # A spreadsheet shows 15 digits, and what it stores beyond them is noise.
        value = float(f"{value:.15g}")
    if cell.number_format.endswith("%"):
        return f"{value * 100:.12g}%"
    if isinstance(value, int) and value >= 0 and _ZERO_PADDED.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return Number(as_text(value))
