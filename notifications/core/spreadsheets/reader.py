"""Opens a file as a table, in whichever format its first bytes show."""

import codecs
import re
import zipfile
from typing import IO

from notifications.core.errors import Refused
from notifications.core.spreadsheets.csv_files import read_csv
from notifications.core.spreadsheets.json_files import read_json
from notifications.core.spreadsheets.tables import FindHeader, IsHeader, Table, first_line_where

_QUICK_WORKBOOK_BYTES = 8 << 20


class NoHeader(Refused):
    """The file can be read, but has no such row of column names."""


def opens_quickly(file: IO[bytes]) -> bool:
    """Whether a web request can afford to open it. A workbook's texts are all read before its first row."""
    try:
        return sum(part.file_size for part in zipfile.ZipFile(file).infolist()) <= _QUICK_WORKBOOK_BYTES
    except (zipfile.BadZipFile, ValueError, OSError, RuntimeError):
        # It is no workbook, or one that is refused at once.
        return True


def read_table(
    file: IO[bytes],
    is_header: IsHeader,
    *,
    wanted: str,
    bare_column: str = "",
    find_header: FindHeader | None = None,
) -> Table:
    """Read from the start of the file. Its content tells its format, whatever it is called.

    `is_header` recognises the row of column names by its keys. `wanted` describes that row, for the refusal
    when there is none. In CSV and xlsx, `find_header` takes its place, and sees all the first lines.
    With `bare_column`, a list of one value a line needs no name.
    """
    find_header = find_header or first_line_where(is_header)
    file.seek(0)
    start = file.read(4096)
    file.seek(0)
    if start.startswith(b"PK\x03\x04"):
        # openpyxl is slow to import, and most processes never see a workbook.
        from notifications.core.spreadsheets.workbooks import read_workbook

        table = read_workbook(file, find_header, bare_column)
    elif start.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refused("This is an old xls workbook, or one with a password. Save it as plain xlsx or CSV.")
    elif not (text := start.removeprefix(codecs.BOM_UTF8).lstrip()):
        raise Refused("The file is empty.")
    elif re.match(rb'\{|\[\s*[{\]"]|//|/\*|```json', text):
        table = read_json(file, start.startswith(codecs.BOM_UTF8), is_header, bare_column)
    else:
        table = read_csv(file, find_header, bare_column)
    if table is None:
        raise NoHeader(f"The file has no {wanted}.")
    return table
