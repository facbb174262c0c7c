"""xlsx workbooks."""

import warnings
import zipfile
import zlib
from typing import IO
from xml.etree.ElementTree import ParseError

from notifications.core.errors import Refused
from notifications.core.spreadsheets.sheets import Workbook
from notifications.core.spreadsheets.tables import (
    IsHeader,
    Lines,
    Table,
    table_below_header,
    table_without_header,
)

MAX_UNPACKED_BYTES = 1 << 30
_WORKBOOK_FAULTS = (zipfile.BadZipFile, zlib.error, ParseError, LookupError, ValueError, TypeError, OSError)
_NOT_A_WORKBOOK = "The file is a zip archive but not a readable xlsx workbook. Unpack it, or save it again."


def read_workbook(file: IO[bytes], is_header: IsHeader, bare_column: str) -> Table | None:
    """The first visible sheet that has the column names."""
    try:
        if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise Refused(f"The workbook unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB. Save it as CSV.")
        with warnings.catch_warnings(action="ignore"):
            workbook = Workbook(file)
    except _WORKBOOK_FAULTS:
        raise Refused(_NOT_A_WORKBOOK) from None
    sheets = list(workbook.visible_sheets)
    tables = {
        sheet: table for sheet in sheets if (table := table_below_header(_lines(workbook, sheet), is_header))
    }
    if not tables:
        return table_without_header(_lines(workbook, sheets[0]), bare_column) if sheets else None
    first, *others = tables
    if others:
        tables[first].extras["sheets"] = ", ".join(others)
    return tables[first]


def _lines(workbook: Workbook, sheet: str) -> Lines:
    try:
        yield from workbook.lines(sheet)
    except _WORKBOOK_FAULTS:
        raise Refused(_NOT_A_WORKBOOK) from None
