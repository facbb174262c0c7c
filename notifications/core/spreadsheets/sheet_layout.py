"""Reads what openpyxl's streaming mode leaves out: hidden rows, merged cells and formulas that have no result."""

import posixpath
from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries

_TRUE = ("1", "true")


@dataclass
class SheetLayout:
    """Rows are numbered from 1, and columns from 0."""

    hidden_rows: set[int] = field(default_factory=set)
    # By row, the columns.
    uncalculated: dict[int, list[int]] = field(default_factory=dict)
    # By the first row of a merged range, its column and its last row.
    merged: dict[int, list[tuple[int, int]]] = field(default_factory=lambda: defaultdict(list))


def read_layout(archive: ZipFile, title: str) -> SheetLayout:
    [workbook_path] = (path for kind, path in _related(archive, "").values() if kind == "officeDocument")
    workbook = fromstring(archive.read(workbook_path))
    sheet = next(each for each in workbook.iterfind("{*}sheets/{*}sheet") if each.get("name") == title)
    relation = next(value for name, value in sheet.items() if name.endswith("}id"))
    # A program that cannot calculate stores 0 for each result, and asks Excel to calculate when it opens the file.
    stand_in = any(each.get("fullCalcOnLoad") in _TRUE for each in workbook.iterfind("{*}calcPr"))
    namespace = workbook.tag.removesuffix("workbook")
    row_tag, merge_tag, formula_tag = (namespace + name for name in ("row", "mergeCell", "f"))
    layout, number, has_formula = SheetLayout(), 0, False
    with archive.open(_related(archive, workbook_path)[relation][1]) as source:
        for _, element in iterparse(source):
            if element.tag == formula_tag:
                has_formula = True
            elif element.tag == row_tag:
                number = int(element.get("r", number + 1))
                if element.get("hidden") in _TRUE or float(element.get("ht", 1)) == 0:
                    layout.hidden_rows.add(number)
                if has_formula and (columns := _uncalculated(element, namespace, stand_in)):
                    layout.uncalculated[number] = columns
                has_formula = False
                element.clear()
            elif element.tag == merge_tag:
                column, first, _, last = range_boundaries(element.attrib["ref"])
                if column and first and last and last > first:
                    layout.merged[first].append((column - 1, last))
    return layout


def _related(archive: ZipFile, path: str) -> dict[str, tuple[str, str]]:
    """The kind and path of each part that this part refers to, by the id of the reference."""
    folder, name = posixpath.split(path)
    return {
        each.attrib["Id"]: (
            posixpath.basename(each.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, each.attrib["Target"])).lstrip("/"),
        )
        for each in fromstring(archive.read(posixpath.join(folder, "_rels", f"{name}.rels")))
    }


def _uncalculated(row: Element, namespace: str, zero_is_stand_in: bool) -> list[int]:
    columns, column = [], 0
    for cell in row:
        column = coordinate_to_tuple(cell.attrib["r"])[1] if "r" in cell.attrib else column + 1
        if cell.find(f"{namespace}f") is None or cell.get("t") == "inlineStr":
            continue
        result = cell.findtext(f"{namespace}v")
        is_empty_text = result == "" and cell.get("t") == "str"
        if not (result or is_empty_text) or (zero_is_stand_in and result == "0"):
            columns.append(column - 1)
    return columns
