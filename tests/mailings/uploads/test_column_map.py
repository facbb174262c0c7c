import io

import pytest

from notifications.content.document import Document
from notifications.core.errors import Refused
from notifications.mailings.models import Upload
from notifications.mailings.uploads import column_map, services
from notifications.mailings.uploads.command_line import ColumnOptions
from tests.long_jobs import run_long_jobs
from tests.mailings.support import checked, confirmed, seller, table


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
