import io

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from notifications.content.document import Document
from notifications.core.errors import Refused
from notifications.mailings.models import Upload
from notifications.mailings.uploads import column_map, services
from notifications.mailings.uploads.command_line import ColumnOptions
from tests.long_jobs import run_long_jobs
from tests.mailings.support import checked, confirmed, recipients, seller, send_all, table


@pytest.mark.parametrize(
    "content", [b"Contact,Name,Other\na@example.com,A,Email", b"Contact;Name;Other\na@example.com;A;12,50"]
)
def test_a_recipient_s_row_is_not_taken_for_the_column_names(content):
    assert list(column_map.open_table(io.BytesIO(content)).columns.values()) == ["Contact", "Name", "Other"]


def test_a_field_with_the_name_of_a_recipient_s_part_can_be_typed():
    contract = {"properties": {"phone": {"type": "string"}}, "required": ["phone"]}
    document = Document.parse(
        {"wording": {"en": {"sms": {"body": "Call {{ phone }}"}}}, "contract": contract}
    )
    names = {"mobile": "Mobile", "desk": "Desk"}
    with pytest.raises(Refused, match=r"--column data\.phone=COLUMN"):
        ColumnOptions().read(document, names)
    assert ColumnOptions(["data.phone=Desk"]).read(document, names).columns == {
        "phone": "mobile",
        "data.phone": "desk",
    }


def test_the_page_keeps_an_earlier_file_s_matching_and_suggests_the_new_columns(world):
    content = table("a@example.com,A,Asia/Tokyo", header="email,name,tz")
    mailing = confirmed(world, content, fixed={"data.effective_date": "2027-03-09"})
    file = io.BytesIO(table("b@example.com,B,de", header="Email address,name,Language"))
    upload = services.add_file(mailing, file, "more.csv", by=world.person("author"))
    run_long_jobs()
    author, url = world.browser("author"), f"/mailings/files/{upload.id}/match/"
    offered = {field.name: field.value() for field in author.get(url).context["form"] if field.value()}
    assert offered == {
        "email": "emailaddress",
        "locale": "language",
        "data.name": "name",
        "fixed.data.effective_date": "2027-03-09",
    }
    refused = author.post(url, offered | {"fixed.data.effective_date": "soon"})
    assert list(refused.context["form"].errors) == ["fixed.data.effective_date"]
    author.post(url, offered)
    run_long_jobs()
    assert list(Upload.objects.get(pk=upload.id).counts["languages"]) == ["de"]


def test_a_value_for_every_row_that_is_wrong_names_its_field(world):
    content = table("a@example.com,A,5,2027-03-01", header="email,name,amount,release_date")
    with pytest.raises(Refused, match=r"starts_at.*no offset"):
        checked(world, content, template="appointment-reminder", fixed={"data.starts_at": "2027-03-01 09:00"})
    upload = checked(world, content, template="payout-hold", fixed={"data.currency": "Euro"})
    assert upload.rows.get().column == "currency"


def test_a_replaced_file_is_not_offered_for_confirmation(world):
    first = checked(world, table(seller(1)))
    checked(world, table(seller(2)), first.mailing)
    page = world.browser("approver").get(f"/mailings/files/{first.id}/confirm/").text
    assert "replaced" in page and "Confirm and send" not in page


@pytest.mark.parametrize(
    "title", ["Seller list,Exported 4 January,,\n,,,", "Email campaign,March,v2", "Sellers"]
)
@pytest.mark.parametrize("separator", ",;")
def test_a_title_is_not_taken_for_the_column_names(title, separator):
    content = f"{title}\nContact email,Name,Day\nnone,B,2027-03-01\na@example.com,A,2027-03-01"
    found = column_map.open_table(io.BytesIO(content.replace(",", separator).encode()))
    assert (list(found.columns.values()), len(list(found.rows))) == (["Contact email", "Name", "Day"], 2)


def test_the_row_of_column_names_can_be_chosen(world):
    content = b"Sellers,North,Active\nTo,Name,Effective date\na@example.com,A,2027-03-01"

    def upload(row):
        form = {"name": "Terms", "template": "terms-change", "header_row": row}
        return world.browser("author").post(
            "/mailings/new/", form | {"file": SimpleUploadedFile("a.csv", content)}
        )

    assert "Row 3 is not a row of column names" in upload(3).text
    upload(2)
    run_long_jobs()
    assert [name for _, name in Upload.objects.get().columns] == ["To", "Name", "Effective date"]


@pytest.mark.parametrize("include", [False, True])
def test_hidden_rows_are_left_out_and_counted_unless_they_are_included(world, include):
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["email", "name", "amount", "currency", "release date"])
    for n, amount in enumerate([10.005, 2, "=1+2"]):
        workbook.active.append([f"{n}@example.com", "A", amount, "EUR", 46447.4])
        workbook.active.cell(n + 2, 3).number_format = '#,##0.00 "€"'
        workbook.active.cell(n + 2, 5).number_format = "mm-dd-yy"
    workbook.active.row_dimensions[3].hidden = True
    workbook.save(saved)
    mailing = confirmed(world, saved.getvalue(), template="payout-hold", include_hidden_rows=include)
    send_all(world)
    assert recipients(world) == ["0@example.com", "1@example.com"][: 1 + include]
    assert any("€10.01" in message.text for message in world.sandbox.received())
    page = world.browser("author").get(f"/mailings/files/{mailing.files.get().id}/").text
    assert f"hides 1 row. It is {'included' if include else 'left out'}" in page
    assert "formula whose result" in page


def test_a_column_that_ends_in_email_is_suggested_only_as_the_one_address():
    document = Document.parse(
        {"wording": {"en": {"email": {"subject": "A", "body": "B"}, "sms": {"body": "B"}}}}
    )
    assert column_map.suggest(document, ["contactemail"]) == {"email": "contactemail"}
    assert column_map.suggest(document, ["manageremail", "phone"]) == {"phone": "phone"}
