"""xlsx workbooks."""

import warnings
import zipfile
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import openpyxl

from notifications.foundation.errors import Refused
from notifications.foundation.tables.rows import IsHeader, Lines, Table, as_text, bare_list, below_header

MAX_UNPACKED_BYTES = 1 << 30
_WORKBOOK_FAULTS = (zipfile.BadZipFile, ParseError, KeyError, ValueError, TypeError, IndexError, OSError)
_NOT_A_WORKBOOK = "The file is a zip archive but not a readable xlsx workbook. Unpack it, or save it again."


def read_workbook(file: IO[bytes], is_header: IsHeader, bare_column: str) -> Table | None:
    """The first visible sheet that has the column names."""
    try:
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise Refused(f"The workbook unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except _WORKBOOK_FAULTS:
        raise Refused(_NOT_A_WORKBOOK) from None
    sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
    tables = {
        sheet.title: table for sheet in sheets if (table := below_header(_sheet_lines(sheet), is_header))
    }
    if not tables:
        return bare_list(_sheet_lines(sheets[0]), bare_column) if sheets else None
    first, *others = tables
    if others:
        tables[first].extras["sheets"] = ", ".join(others)
    return tables[first]


def _sheet_lines(sheet: Any) -> Lines:
    # Some programs state a wrong size, and rows past it would be lost.
    sheet.reset_dimensions()
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield number, [as_text(value) for value in values]
    except _WORKBOOK_FAULTS:
        raise Refused(_NOT_A_WORKBOOK) from None
