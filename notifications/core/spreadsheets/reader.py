"""Tells a file's format from its first bytes."""

import codecs
import re
from typing import IO

from notifications.core.errors import Refused
from notifications.core.spreadsheets.csv_files import read_csv
from notifications.core.spreadsheets.json_files import read_json
from notifications.core.spreadsheets.tables import IsHeader, Table


def read_table(file: IO[bytes], is_header: IsHeader, *, wanted: str, bare_column: str = "") -> Table:
    """Read from the start of the file. Its content tells its format, whatever it is called.

    `is_header` knows the row of names by its keys, and `wanted` describes that row when there is none.
    With `bare_column`, a list of one value a line needs no name.
    """
    file.seek(0)
    start = file.read(4096)
    file.seek(0)
    if start.startswith(b"PK\x03\x04"):
        # openpyxl is slow to import, and most processes never see a workbook.
        from notifications.core.spreadsheets.workbooks import read_workbook

        table = read_workbook(file, is_header, bare_column)
    elif start.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refused("This is an old xls workbook, or one with a password. Save it as plain xlsx or CSV.")
    elif not (text := start.removeprefix(codecs.BOM_UTF8).lstrip()):
        raise Refused("The file is empty.")
    elif re.match(rb'\{|\[\s*[{\]"]|//|/\*|```json', text):
        table = read_json(file, start.startswith(codecs.BOM_UTF8), is_header, bare_column)
    else:
        table = read_csv(file, is_header, bare_column)
    if table is None:
        raise Refused(f"The file has no {wanted}.")
    return table
