"""The cells of a workbook's sheets, in flat memory.

openpyxl reads the workbook's structure and formats. Its own cell reader keeps every shared string, and a
little of every row, in memory.
"""

import os
import re
import struct
import weakref
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from defusedxml.ElementTree import fromstring, iterparse
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils.cell import column_index_from_string
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from notifications.core.spreadsheets.tables import Lines, Number, as_text

_ROW, _VALUE, _ITEM, _INLINE, _TEXT, _RUN = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("row", "v", "si", "is", "t", "r")
)
_PLACE = struct.Struct("QI")
_STRINGS_AT_ONCE = 2000
_PADDED = re.compile("00+")


def _each(open_part: Callable[[], IO[bytes]], tag: str) -> Iterator[Element]:
    """The elements of this name, which are all in one parent. Each is dropped once it has been used."""
    with open_part() as part:
        parent, is_inside = Element(""), False
        for event, element in iterparse(part, ("start", "end")):
            if element.tag != tag:
                if not is_inside and event == "start":
                    parent = element
            elif event == "start":
                is_inside = True
            else:
                yield element
                parent.clear()


def _text(item: Element) -> str:
    text = item.findtext(_TEXT) or "".join(run.findtext(_TEXT, "") for run in item.iterfind(_RUN))
    return unescape(text).encode(errors="replace").decode() if "_x" in text else text


class _SharedStrings:
    """Read as far as they are asked for, into files that have no name and vanish with this object."""

    def __init__(self, items: Iterator[Element]) -> None:
        self._unread = map(_text, items)
        self._texts, self._places = (TemporaryFile() for _ in range(2))  # noqa: SIM115
        for file in (self._texts, self._places):
            weakref.finalize(self, file.close)
        self._count = self._size = 0

    def __getitem__(self, index: int) -> str:
        while index >= self._count:
            self._read_more()
        start, size = _PLACE.unpack(os.pread(self._places.fileno(), _PLACE.size, index * _PLACE.size))
        return os.pread(self._texts.fileno(), size, start).decode()

    def _read_more(self) -> None:
        before = self._count
        for text in islice(self._unread, _STRINGS_AT_ONCE):
            size = self._texts.write(text.encode())
            self._places.write(_PLACE.pack(self._size, size))
            self._count, self._size = self._count + 1, self._size + size
        if self._count == before:
            raise IndexError
        self._texts.flush()
        self._places.flush()


@lru_cache(maxsize=256)
def _column(letters: str) -> int:
    return column_index_from_string(letters) - 1


def _number_formats(archive: ZipFile) -> list[str]:
    """That of each style, by the style's number."""
    if ARC_STYLE not in archive.namelist():
        return []
    styles: Any = Stylesheet.from_tree(fromstring(archive.read(ARC_STYLE)))
    formats = BUILTIN_FORMATS | styles.custom_formats
    return [formats.get(style.numFmtId, "") for style in styles.cellXfs.xf]


class Workbook:
    def __init__(self, file: IO[bytes]) -> None:
        reader: Any = ExcelReader(file, read_only=True, data_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_workbook()
        self._open, self._epoch = reader.archive.open, reader.wb.epoch
        strings = reader.package.find(SHARED_STRINGS)
        self._strings = _SharedStrings(
            _each(partial(self._open, strings.PartName[1:]), _ITEM) if strings else iter(())
        )
        self._formats = _number_formats(reader.archive)
        self._are_dates = [is_date_format(each) for each in self._formats]
        self.visible_sheets: dict[str, str] = {
            sheet.name: link.target
            for sheet, link in reader.parser.find_sheets()
            if sheet.state == "visible" and "chartsheet" not in link.Type
        }

    def lines(self, sheet: str) -> Lines:
        number = 0
        for row in _each(partial(self._open, self.visible_sheets[sheet]), _ROW):
            number = int(row.get("r", number + 1))
            cells: list[str] = []
            for cell in row:
                if value := self._value(cell):
                    if place := cell.get("r"):
                        cells += [""] * (_column(place.rstrip("0123456789")) - len(cells))
                    cells.append(value)
                elif not cell.get("r"):
                    cells.append("")
            yield number, cells

    def _value(self, cell: Element) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            return "".join(map(_text, cell.iterfind(_INLINE)))
        if not (stored := cell.findtext(_VALUE)):
            return ""
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "b":
            return str(stored == "1")
        return self._number(stored, int(cell.get("s", 0))) if kind == "n" else stored

    def _number(self, stored: str, style: int) -> str:
        """As the sheet shows it, where the format changes what it means."""
        # A spreadsheet shows 15 digits, and what it stores beyond them is noise.
        value = int(stored) if stored.isdigit() else float(f"{float(stored):.15g}")
        shown = self._formats[style] if style < len(self._formats) else ""
        if shown and self._are_dates[style]:
            try:
                return str(from_excel(value, self._epoch))
            except (OverflowError, ValueError):
                return "#VALUE!"
        if shown.endswith("%"):
            return f"{value * 100:.12g}%"
        if _PADDED.fullmatch(shown) and isinstance(value, int):
            return str(value).zfill(len(shown))
        return Number(as_text(value))
