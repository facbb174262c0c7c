import csv
import io
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from notifications.core.errors import Refused
from notifications.core.spreadsheets import read_table, workbooks
from notifications.core.spreadsheets.cells import possible_times, read_text
from notifications.core.spreadsheets.export import stream_csv, unescape_formula
from notifications.core.spreadsheets.tables import UNCALCULATED


def table(data):
    file = io.BytesIO(data if isinstance(data, bytes) else data.encode())
    return read_table(file, lambda keys: "email" in keys, wanted="email column", bare_column="email")


def cells(data):
    return [(row.cells["email"], row.cells.get("fullname")) for row in table(data).rows]


@pytest.mark.parametrize(
    "text",
    [
        'email,full_name\na@example.com,"Zoë, B"\n',
        "\ufeffE-mail ;Full Name\r\n a@example.com ;Zoë, B\r\n;\r\n",
        "EMAIL\tFullName\ra@example.com\tZoë, B\r",
        '# Exported today\nContacts,\n\nfull name, email,\n  \n"Zoë, B", a@example.com,',
        "sep=;\nemail;full name\na@example.com;Zoë, B\0",
        '[{"Email": "a@example.com", "FullName": "Zoë, B"}]',
        '\ufeff{"count": 1, "items": [{"email": "a@example.com", "full_name": "Zoë, B", "x": {"y": [1]}}]}',
        '{"email": "a@example.com", "full_name": "Zoë, B", "tags": []}\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert cells(text) == [("a@example.com", "Zoë, B")]


@pytest.mark.parametrize("text", ["email;note\na@example.com;post, email\n", "email;;\na@example.com;;\n"])
def test_the_separator_is_that_of_the_first_and_widest_header(text):
    assert cells(text) == [("a@example.com", None)]


def test_a_workbook_is_read_from_its_first_sheet_with_the_columns():
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["Notes"])
    workbook.create_chartsheet().add_chart(openpyxl.chart.BarChart())
    workbook.create_sheet("Hidden").append(["Email"])
    workbook["Hidden"].sheet_state = "hidden"
    for title in ("March", "April"):
        sheet = workbook.create_sheet(title)
        for row in (["Title"], [], [None, "Email", "Full name"], [None, f"{title}@example.com", 12.0]):
            sheet.append(row)
    workbook.save(saved)
    assert cells(saved.getvalue()) == [("March@example.com", "12")]
    assert table(saved.getvalue()).extras == {"sheets": "April"}


def workbook_of(*rows, formats=(), replace=(b"", b"")):
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        workbook.active.append(row)
    for place, number_format in dict(formats).items():
        workbook.active[place].number_format = number_format
    workbook.save(saved)
    return edited(saved.getvalue(), replace)


def edited(data, replace):
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(result := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(*replace))
        if "xl/sharedStrings.xml" not in source.namelist():
            target.writestr("xl/sharedStrings.xml", "<sst><si><t>Unused</t></si></sst>")
    return result.getvalue()


def cell_of(value, number_format="General", **options):
    data = workbook_of(["email", "x"], ["a@example.com", value], formats={"B2": number_format}, **options)
    return next(table(data).rows).cells["x"]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (42, "00000", "00042"),
        (0.075, "0.0%", "7.5%"),
        (0.1 + 0.2, "General", "0.3"),
        (46447, "dd/mm/yyyy", "01/03/2027"),
        (True, "General", "True"),
        ("one_x000D_\ntwo", "General", "one\r\ntwo"),
        ("box_x1234_a", "General", "box_x1234_a"),
        ("17", '"No. "@', "No. 17"),
        ("secret", ";;;", ""),
    ],
)
def test_a_workbook_s_cell_reads_as_the_sheet_shows_it(value, number_format, text):
    assert read_text(cell_of(value, number_format)) == text


def test_a_number_that_is_no_date_is_an_error_and_is_not_quoted_in_a_warning(recwarn):
    assert cell_of(12025550100, "dd/mm/yyyy") == "#VALUE!"
    assert not [each for each in recwarn if "12025550100" in str(each.message)]


@pytest.mark.parametrize(
    ("stored", "text"),
    [
        (b"><f>1+1</f><v>2</v>", "2"),
        (b' t="str"><f>1+1</f><v></v>', ""),
        (b"><f>1+1</f><v></v>", UNCALCULATED),
        (b"><f>1+1</f>", UNCALCULATED),
        (b"><f>1+1</f><v>0</v>", UNCALCULATED),
    ],
)
def test_a_formula_gives_its_stored_result_and_is_never_taken_for_empty(stored, text):
    assert cell_of(7, replace=(b' t="n"><v>7</v>', stored)) == text


def test_a_zero_that_excel_calculated_is_a_result():
    data = workbook_of(["email", "x"], ["a@example.com", 7], replace=(b"<v>7</v>", b"<f>1-1</f><v>0</v>"))
    assert next(table(edited(data, (b'fullCalcOnLoad="1"', b""))).rows).cells["x"] == "0"


def test_hidden_rows_are_marked_and_a_merged_cell_shows_in_each_of_its_rows():
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    sheet = workbook.active
    for row in (["email", "x"], ["a@x.eu", "March"], ["b@x.eu"], ["c@x.eu"], ["d@x.eu"], ["=A2"]):
        sheet.append(row)
    sheet.merge_cells("B2:B4")
    sheet.row_dimensions[3].hidden = True
    sheet.row_dimensions[5].height = 7
    workbook.save(saved)
    assert [
        (*row.cells.values(), row.hidden)
        for row in table(edited(saved.getvalue(), (b'ht="7"', b'ht="0"'))).rows
    ] == [
        ("a@x.eu", "March", False),
        ("b@x.eu", "March", True),
        ("c@x.eu", "March", False),
        ("d@x.eu", True),
        (UNCALCULATED, False),
    ]


def test_a_cell_of_several_lines_is_one_cell():
    text = (
        'email,full name,x\na@example.com,"1 Road, Flat 2\nb@example.com\nTown, County",1\nc@example.com,C,2'
    )
    assert [email for email, _ in cells(text)] == ["a@example.com", "c@example.com"]


def test_a_workbook_that_understates_its_size_is_read_whole_with_its_row_numbers():
    rows = (["email", "n"], ["a@example.com", 1], [], ["b@example.com", 2])
    data = workbook_of(*rows, replace=(b'ref="A1:B4"', b'ref="A1"'))
    assert [(row.number, row.cells["n"]) for row in table(data).rows] == [(2, "1"), (4, "2")]


@pytest.mark.parametrize(
    ("limit", "cause"),
    [("MAX_UNPACKED_BYTES", "unpacks to"), ("MAX_TEXT_BYTES", "of text"), ("_LAST_ROW", "at most")],
)
def test_a_workbook_that_is_too_large_is_refused(monkeypatch, limit, cause):
    monkeypatch.setattr(workbooks, limit, 1)
    with pytest.raises(Refused, match=cause):
        cells(workbook_of(["email"], ["a@example.com"]))


def test_rows_are_whole_and_numbered_across_the_reader_s_buffers():
    rows = list(table("email,n\r\n" + "".join(f"é{n}@example.com,{n}\r\n" for n in range(2, 20_000))).rows)
    assert [(row.number, row.cells["n"]) for row in rows] == [(n, str(n)) for n in range(2, 20_000)]


@pytest.mark.parametrize("text", ["a@example.com\n\nb@example.com", '["a@example.com", "b@example.com"]'])
def test_a_bare_list_needs_no_header(text):
    assert cells(text) == [("a@example.com", None), ("b@example.com", None)]


def archive():
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as file:
        file.writestr("list.csv", "email")
    return saved.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (" \n", "empty"),
        ("name,town\na,b", "no email column"),
        ("email\nzoë@example.com".encode("cp1252"), "not UTF-8"),
        ("email\na@example.com".encode("utf-16"), "not UTF-8"),
        ('email,x\na@example.com,"open\nb@example.com,y\n', "Line 2 opens a quotation"),
        ('email,x\na@x.eu,"two\nlines"\nb@x.eu,"open\nc@x.eu,"C"\n', "Line 4 opens a quotation"),
        ('email,x\na@x.eu,"open\nb@x.eu,B\nc@x.eu,24"\n', "Line 2 opens a quotation"),
        ("email\n" + "x" * 2_000_000, "longer than"),
        ('[{"email": "a@example.com"},', "not valid JSON after item 1"),
        ('[{"email":' + "[" * 100_000, "not valid JSON"),
        (b"\xd0\xcf\x11\xe0", "old xls"),
        (archive(), "not a readable xlsx"),
        (workbook_of(["email"], ["a@example.com"], replace=(b"</sheetData>", b"")), "not a readable xlsx"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(data, cause):
    with pytest.raises(Refused, match=cause):
        cells(data)


@pytest.mark.parametrize(
    "cell",
    [
        *("1710504000", "1710504000000", "45366.5", "2024-03-15 12:00:00", "2024-03-15T07:00:00-0500"),
        *("Fri, 15 Mar 2024 12:00:00 UTC", "15/03/2024 12:00", "3/15/2024 12:00 PM", "15 Mar 2024 12:00"),
        *("2024/03/15 12:00", "2024-03-15 12:00:00 UTC", "Fri Mar 15 2024 07:00:00 GMT-0500"),
    ],
)
def test_a_time_in_any_usual_spelling(cell):
    assert possible_times(cell) == [datetime(2024, 3, 15, 12, tzinfo=UTC)]


def test_a_doubtful_time_is_never_guessed():
    assert [moment.month for moment in possible_times("01/02/2024")] == [1, 2]
    for cell in ("", "n/a", "12", "March", "9" * 40, "15 Mar 2024 12:00 XYZ"):
        assert possible_times(cell) == []


def test_no_written_cell_is_a_formula_and_each_can_be_read_back():
    values = ["=1+1", "+12025550100", "-2", "@x", " =x", "\t=x", "'=x", "a;=b", "plain"]
    text = b"".join(stream_csv(["value"], [[[value] for value in values]])).decode("utf-8-sig")
    written = [cell for (cell,) in csv.reader(io.StringIO(text))][1:]
    assert [cell[0] for cell in written] == [*"'''''''", "a", "p"]
    assert [unescape_formula(cell) for cell in written] == values
