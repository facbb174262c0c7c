import io
import json
import os

import openpyxl
import pytest
from django.db import IntegrityError

from notifications.content.models import Template
from notifications.core import clock
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.spreadsheets import reader
from notifications.jobs import long_jobs
from notifications.jobs.models import FilePart
from notifications.mailings import retention
from notifications.mailings.models import Confirmation, Mailing, MailingRow, Upload
from notifications.mailings.uploads import files, services
from notifications.mailings.uploads.column_map import Matching
from tests.long_jobs import run_long_jobs
from tests.mailings.support import checked, confirmed, feed, recipients, seller, send_all, suppress, table


def problems(upload):
    return {row.number: (row.column, row.problem) for row in upload.rows.exclude(problem="")}


def test_each_row_is_counted_once_and_a_bad_one_names_its_column(world):
    suppress(world, "seller-4@example.com")
    content = table(
        seller(1),
        seller(2, locale="de_DE"),
        seller(3, locale="it"),
        seller(4),
        seller(5, "nobody at example.com"),
        seller(1, "other@example.com"),
        seller(6, day="01/02/2027"),
        "1.23457E+11,seller-7@example.com,Seller,en,2027-03-01",
        "S8,seller-8@example.com,,en,2027-03-01",
        "S9,seller-9@example.com,Seller, Nine,en,2027-03-01",
        seller(10, locale="Deutsch"),
    )
    upload = checked(world, content)
    assert upload.counts["rows"] == {"ready": 3, "suppressed": 1, "rejected": 7}
    assert {k: (v["rows"], v["lacking"]) for k, v in upload.counts["languages"].items()} == {
        "en": (2, 1),
        "de": (1, 0),
    }
    expected = {
        5: ("", "suppressed"),
        6: ("email", "not one email address"),
        7: ("recipient_id", "same recipient as row 2, but other details"),
        8: ("effective_date", "two ways"),
        9: ("recipient_id", "shortened"),
        10: ("name", "empty"),
        11: ("", "slipped"),
        12: ("locale", "known language"),
    }
    found = problems(upload)
    assert found.keys() == expected.keys()
    for number, (column, words) in expected.items():
        assert found[number][0] == column
        assert words in found[number][1]
    feed()
    assert not MailingRow.objects.exclude(notice_id=None).exists()


def test_a_job_that_starts_again_at_every_step_misses_and_repeats_no_row(world, monkeypatch):
    monkeypatch.setattr(long_jobs, "LONGEST_SLICE_SECONDS", -1)
    upload = checked(world, table(*map(seller, range(files.BATCH + 5)), seller(0)))
    assert upload.counts["rows"] == {"ready": files.BATCH + 5, "rejected": 1}
    assert not FilePart.objects.filter(name="file").exists()


def test_a_workbook_too_large_to_open_in_a_request_gets_its_columns_from_the_job(world, monkeypatch):
    monkeypatch.setattr(reader, "_QUICK_WORKBOOK_BYTES", 0)
    workbook, author = openpyxl.Workbook(), world.person("author")
    for row in (["E-Mail", "Name"], ["a@example.com", "A"]):
        workbook.active.append(row)
    workbook.save(content := io.BytesIO())
    mailing = services.create_mailing("Terms", Template.objects.get(key="terms-change"), by=author.actor)
    assert services.add_file(mailing, content, "sellers.xlsx", by=author).columns == []
    run_long_jobs()
    assert mailing.draft.columns == [["email", "E-Mail"], ["name", "Name"]]


def test_a_workbook_keeps_what_its_cells_mean(world):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Held payouts"])
    workbook.active.append(["Seller ID", "E-Mail", "Name", "Amount", "Currency", "Release date"])
    workbook.active.append([42, "a@example.com", "A", 1.234, "EUR", clock.now().date().replace(2027, 2, 1)])
    workbook.active["A3"].number_format = "00000"
    workbook.active.append([123456789012345678, "b@example.com", "B", 1, "EUR", "2027-02-01"])
    workbook.active.append([7, "c@example.com", "C", "1.234", "EUR", "2027-02-01"])
    workbook.save(content := io.BytesIO())
    upload = checked(world, content.getvalue(), template="payout-hold")
    [plaintext] = decrypt_records([upload.rows.get(number=3).id], contents=True).values()
    assert plaintext.metadata["recipient_id"] == "00042"
    assert plaintext.contents["data"] == {
        "name": "A",
        "amount": 1.234,
        "currency": "EUR",
        "release_date": "2027-02-01",
    }
    assert "15 digits" in problems(upload)[4][1]
    assert "two ways" in problems(upload)[5][1]


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"a@example.com,A\nb@example.com,B\n", "no row of column names"), (b"email,n\xe9m\n", "not UTF-8")],
)
def test_a_file_that_cannot_be_read_leaves_no_mailing(world, content, words):
    file = io.BytesIO(content)
    file.name = "list.csv"
    page = world.browser("author").post(
        "/mailings/new/", {"name": "Terms", "template": "terms-change", "file": file}
    )
    assert words in page.text
    assert not Mailing.objects.exists()


def test_the_preparer_cannot_confirm_and_the_database_agrees(world):
    upload, author, approver = (
        checked(world, table(seller(1))),
        world.person("author"),
        world.person("approver"),
    )
    with pytest.raises(Refused, match="second person"):
        services.confirm(upload.id, seen_digest=upload.digest, by=author)
    with pytest.raises(Refused, match="were shown"):
        services.confirm(upload.id, seen_digest="0" * 64, by=approver)
    assert world.browser("operator").post(f"/mailings/files/{upload.id}/confirm/").status_code == 403
    now = clock.now()
    columns = {"id": new_id(now), "upload": upload, "mailing": upload.mailing, "number": 1, "at": now}
    for person, digest in ((author, upload.digest), (approver, "other")):
        with pytest.raises(IntegrityError, match="not by the person who prepared"):
            Confirmation.objects.create(**columns, person=person, digest=digest)
    with pytest.raises(IntegrityError, match="second person"):
        upload.rows.update(notice_id=new_id(now))
    with pytest.raises(IntegrityError, match="keeps its matching"):
        Upload.objects.update(stored_matching={})
    with pytest.raises(IntegrityError, match="keeps the person"):
        Upload.objects.update(prepared_by=approver)


def test_what_was_seen_cannot_be_confirmed_once_the_matching_or_the_revision_has_changed(world):
    world.release("news")
    first, approver = checked(world, table(seller(1)), template="news"), world.person("approver")
    other = Matching({"email": "email", "data.name": "recipientid"})
    second = services.match(first.id, other, by=world.person("author"))
    run_long_jobs()
    with pytest.raises(Refused, match="replaced"):
        services.confirm(first.id, seen_digest=first.digest, by=approver)
    retention.clear_discarded()
    assert list(MailingRow.objects.values_list("upload_id", flat=True)) == [second.id]
    second.refresh_from_db()
    assert second.digest not in ("", first.digest)
    world.release("news", subject="Other")
    with pytest.raises(Refused, match="no longer released"):
        services.confirm(second.id, seen_digest=second.digest, by=approver)


def test_a_later_file_must_have_an_id_or_address_column_in_common(world):
    mailing = confirmed(world, b"email,name\nseller-1@example.com,A", template="security-alert")
    with pytest.raises(Refused, match="sent to twice"):
        checked(world, b"phone,name\n+12025550101,A", mailing)


def test_the_command_prepares_and_two_people_are_still_needed(world, command, tmp_path):
    path = tmp_path / "sellers.csv"
    path.write_text("Contact;Who\nseller-1@example.com;One\nnobody;Two\n")
    options = [
        path,
        "--template",
        "terms-change",
        "--column",
        "name=Who",
        "--value",
        "effective_date=2027-03-01",
    ]
    assert "Use --column email=COLUMN" in command("mailings", "check", *options)[1]
    options += ["--column", "email=Contact"]
    status, said = command("mailings", "check", *options, "--json")
    assert (status, json.loads(said.splitlines()[0])["data"]) == (
        1,
        {"name": "One", "effective_date": "2027-03-01"},
    )
    assert not Mailing.objects.exists()
    status, said = command("mailings", "prepare", *options, "--name", "Terms", "--pace", "full")
    assert (status, "Row 3, Contact: This is not one email address." in said) == (0, True)
    upload, approver = Upload.objects.get(), world.person("approver")
    assert "not paused" in command("mailings", "resume", upload.mailing_id, "--reason", "Go")[1]
    assert "Give a reason" in command("mailings", "cancel", upload.mailing_id, "--reason", " ")[1]
    with pytest.raises(Refused, match="command line"):
        services.confirm(upload.id, seen_digest=upload.digest, by=approver)
    world.browser("author").post(f"/mailings/files/{upload.id}/take-on/")
    services.confirm(upload.id, seen_digest=upload.digest, by=approver)
    send_all(world)
    assert recipients(world) == ["seller-1@example.com"]
    assert json.loads(command("mailings", "status", upload.mailing_id)[1])["counts"] == {
        "pending": 1,
        "rejected": 1,
    }


def test_the_command_reads_a_file_from_a_pipe(world, command):
    reading, writing = os.pipe()
    os.write(writing, table(seller(1), seller(2)))
    os.close(writing)
    status, said = command("mailings", "check", f"/dev/fd/{reading}", "--template", "terms-change")
    os.close(reading)
    assert (status, "To be sent: 2" in said) == (0, True)


def test_the_preview_shows_only_the_channels_that_its_row_has(world):
    # Too long for the subject of an email, which this row does not get.
    content = table(f"+12025550101,{'N' * 1000}", header="phone,name")
    upload = checked(world, content, template="security-alert")
    assert upload.counts["rows"] == {"ready": 1}
    page = world.browser("approver").get(f"/mailings/files/{upload.id}/").text
    assert "Text message" in page and "Subject:" not in page
