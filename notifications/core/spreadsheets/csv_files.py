"""Reads CSV that is separated by commas, semicolons, tabs or bars."""

import codecs
import csv
import re
from collections.abc import Iterator
from typing import IO

from notifications.core.errors import Refused
from notifications.core.spreadsheets.tables import (
    FindHeader,
    Lines,
    Table,
    has_address,
    table_below_header,
    table_without_header,
)

MAX_LINE_CHARACTERS = 1 << 20
_SEPARATORS = ",;\t|"
_NOT_UTF_8 = "The file is not UTF-8 text. Save it as “CSV UTF-8” or as xlsx."


def read_csv(file: IO[bytes], find_header: FindHeader, bare_column: str) -> Table | None:
    """Use the separator that shows the column names soonest and, on a tie, gives the most columns."""
    ranks = {
        separator: (table.header_row, -len(table.columns))
        for separator in _SEPARATORS
        if (table := table_below_header(_csv_lines(file, separator, strict=False), find_header))
    }
    if not ranks:
        return table_without_header(_csv_lines(file, ","), bare_column)
    return table_below_header(_csv_lines(file, min(ranks, key=ranks.__getitem__)), find_header)


def _csv_lines(file: IO[bytes], separator: str, *, strict: bool = True) -> Lines:
    # The lines of the row that is being read, and how many came before it.
    of_row: list[str] = []
    before, ended = 0, False

    def lines() -> Iterator[str]:
        nonlocal ended
        for line in _text_lines(file):
            of_row.append(line)
            yield line
        ended = True

    unclosed = "Line {:,} opens a quotation mark and does not close it"
    try:
        for number, cells in enumerate(csv.reader(lines(), delimiter=separator, skipinitialspace=True), 1):
            # Only an open quotation makes the reader look past the end before it gives a row.
            if strict and (ended or (len(of_row) > 1 and _swallows_rows(of_row, separator))):
                raise Refused(
                    f"{unclosed.format(before + 1)}, so the lines after it would be read as one cell."
                )
            before += len(of_row)
            of_row.clear()
            yield number, cells
    except csv.Error:
        if strict:
            raise Refused(f"{unclosed.format(before + 1)}, or has a cell that is too long.") from None


def _swallows_rows(lines: list[str], separator: str) -> bool:
    """Whether a cell of several lines is a stray quotation mark that a later one happens to close."""
    try:
        next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return True
    first, *others = ([has_address(cell) for cell in line.split(separator)] for line in lines)
    return any(first) and len(first) > 1 and first in others


def _text_lines(file: IO[bytes]) -> Iterator[str]:
    file.seek(0)
    rest = ""
    try:
        for text in codecs.iterdecode(iter(lambda: file.read(1 << 16), b""), "utf-8-sig"):
            *whole, rest = re.split(r"\r\n|\n|\r(?!\Z)", rest + text.replace("\0", ""))
            if len(rest) > MAX_LINE_CHARACTERS:
                raise Refused(f"A line is longer than {MAX_LINE_CHARACTERS:,} characters.")
            yield from (line + "\n" for line in whole)
    except UnicodeDecodeError:
        raise Refused(_NOT_UTF_8) from None
    if rest:
        yield rest
