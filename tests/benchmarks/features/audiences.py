"""Files of recipients for the terms-change example."""

import io
import zipfile

import openpyxl

_HEADER = ("recipient_id", "email", "name", "locale", "effective_date")
_XMLNS = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def _rows(count):
    yield _HEADER
    for n in range(count):
        yield f"S{n}", f"seller-{n}@example.com", f"Seller {n}", ("en", "de", "es")[n % 3], "2027-03-01"


def write_csv(path, count):
    with path.open("w") as file:
        file.writelines(",".join(row) + "\n" for row in _rows(count))


def write_workbook(path, count):
    """With shared strings, as Excel writes them, and here one for each cell."""
    openpyxl.Workbook().save(blank := io.BytesIO())
    sheet, strings = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
    declared = (
        f'<Override PartName="/{strings}" ContentType="{openpyxl.xml.constants.SHARED_STRINGS}"/></Types>'
    )
    with (
        zipfile.ZipFile(blank) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for name in set(source.namelist()) - {sheet, strings}:
            book.writestr(name, source.read(name).replace(b"</Types>", declared.encode()))
        with io.TextIOWrapper(book.open(strings, "w")) as part:
            part.write(f"<sst {_XMLNS}>")
            part.writelines(f"<si><t>{cell}</t></si>" for row in _rows(count) for cell in row)
            part.write("</sst>")
        with io.TextIOWrapper(book.open(sheet, "w")) as part:
            part.write(f"<worksheet {_XMLNS}><sheetData>")
            for n in range(count + 1):
                cells = (f'<c r="{c}{n + 1}" t="s"><v>{n * 5 + i}</v></c>' for i, c in enumerate("ABCDE"))
                part.write(f'<row r="{n + 1}">{"".join(cells)}</row>')
            part.write("</sheetData></worksheet>")
