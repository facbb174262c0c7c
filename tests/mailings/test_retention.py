import io
from dataclasses import replace

import pytest
from django.db import connection

from notifications.core import sql
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.evidence import retention, tasks
from notifications.jobs.models import FilePart
from notifications.mailings.models import MailingRow, Upload
from notifications.mailings.uploads import services
from notifications.recipients import erasure, holds
from notifications.recipients.coverage import Coverage
from notifications.recipients.stores import STORES
from tests.long_jobs import run_long_jobs
from tests.mailings.support import checked, confirmed, lines, pack, recipients, seller, send_all, table


def readable():
    return decrypt_records(list(MailingRow.objects.values_list("id", flat=True)), contents=True)


def erase(address):
    return erasure.erase_now(Coverage.of([address]), reason="Asked", by=COMMAND_LINE)


def test_no_cell_is_in_the_database_in_clear_and_the_file_goes_when_it_is_confirmed(world):
    content = table(
        seller(1, "marked@example.com"), seller(2, "marked@@marked.example"), seller(3, day="marked")
    )
    confirmed(world, content)
    assert not FilePart.objects.exists()
    for name in connection.introspection.table_names():
        assert not sql.fetch(f"SELECT FROM {name} item WHERE item::text ~* 'marked|6d61726b6564'"), name


def test_erasure_reaches_waiting_and_rejected_rows_and_the_totals_stay(world):
    content = table(seller(1), seller(2), seller(1), seller(3, "seller-1@example.com; b@example.com"))
    mailing = confirmed(world, content)
    erase("seller-1@example.com")
    assert [plaintext.metadata["recipient_id"] for plaintext in readable().values()] == ["S2"]
    send_all(world)
    assert recipients(world) == ["seller-2@example.com"]
    report = lines(world, mailing)
    assert [line["email"] for line in report] == ["", "seller-2@example.com", ""]
    assert "erased" in report[0]["what_was_done"]


def test_erasure_reaches_a_file_that_is_not_confirmed(world):
    checked(world, table(seller(1)))
    erase("seller-1@example.com")
    assert (readable(), FilePart.objects.count()) == ({}, 0)


def test_a_hold_on_the_template_covers_a_row_that_is_no_notice(world):
    mailing = confirmed(world, table(seller(1, day="never"), seller(2)))
    holds.place("template", mailing.template.key, reason="Dispute", by=COMMAND_LINE)
    with pytest.raises(Refused, match="legal hold"):
        erase("seller-1@example.com")


def test_a_held_row_that_only_mentions_the_person_stays_and_is_counted(world):
    mailing = confirmed(world, table(seller(1, "a@example.com; b@example.com"), seller(2)))
    hold = holds.place("template", mailing.template.key, reason="Dispute", by=COMMAND_LINE)
    assert ["legal hold" in label for label in erase("a@example.com")] == [True]
    assert len(readable()) == 2
    holds.release(hold.id, reason="Over", by=COMMAND_LINE)
    assert erase("a@example.com") == {"Rows of mailings erased": 1}


def test_erasure_reaches_a_row_that_was_stored_while_it_ran(world, monkeypatch):
    checked(world, table(seller(1)))
    monkeypatch.setitem(STORES, "mailings", replace(STORES["mailings"], erase_first=lambda subject: []))
    erase("seller-1@example.com")
    assert readable() == {}


def test_a_file_whose_reading_failed_is_not_kept(world):
    mailing, author = confirmed(world, table(seller(1))), world.person("author")
    broken_late = table(*map(seller, range(2, 300)), '"never closed')
    services.add_file(mailing, io.BytesIO(broken_late), "sellers.csv", by=author)
    run_long_jobs()
    assert "does not close it" in world.browser("author").get(f"/mailings/files/{mailing.draft.id}/").text
    assert not FilePart.objects.exists()


def test_rows_are_sent_after_the_master_key_is_rotated(world, own_keys, command):
    confirmed(world, table(seller(1)))
    assert command("keys", "rotate", "master")[0] == 0
    send_all(world)
    assert recipients(world) == ["seller-1@example.com"]


def test_retention_removes_rows_unless_they_are_held(world, assert_intact):
    mailing = confirmed(world, table(seller(1), seller(2, "broken"), seller(3, day="never")))
    send_all(world)
    checked(world, table(seller(4)))
    retention.set_period(None, 10, 40, by=COMMAND_LINE)
    hold = holds.place("recipient", "seller-3@example.com", reason="Dispute", by=COMMAND_LINE)
    world.wait(days=31)
    tasks.purge()
    assert (Upload.objects.count(), len(lines(world, mailing))) == (1, 3)
    world.wait(days=10)
    tasks.purge()
    assert [plaintext.metadata["recipient_id"] for plaintext in readable().values()] == ["S3"]
    with pytest.raises(Refused, match="Retention"):
        pack(world, mailing)
    export = world.browser("operator").post(f"/mailings/{mailing.id}/not-reached/", follow=True)
    assert export.redirect_chain and "Retention has removed" in export.text
    holds.release(hold.id, reason="Over", by=COMMAND_LINE)
    tasks.purge()
    assert not MailingRow.objects.exists()
    assert_intact()
