import pytest
from django.core.management.base import CommandError

from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.suppression import selectors
from notifications.suppression.imports import reader
from notifications.suppression.models import Suppression

A, B, PHONE = "a@example.com", "b@example.com", "+12025550101"
BOUNCES = "address,code,error,created_at\n"


@pytest.mark.parametrize("batch", [2, reader.BATCH])
def test_a_dry_run_explains_each_row_and_changes_nothing(command, tmp_path, monkeypatch, batch):
    monkeypatch.setattr(reader, "BATCH", batch)
    path = tmp_path / "list.csv"
    path.write_text(
        f"{BOUNCES}{A},550,,\n{B},552,5.2.2 Over quota,\nc@example.com,554,5.7.1 Rejected as spam,\n"
        "A@Example.com,550,No such user,\nnobody@,550,,\nd@example.com,550,No such user, sorry,2024-03-01\n"
    )
    assert command("import", path, "--dry-run").splitlines() == [
        f"Row 2: {A}: to suppress. The address does not exist. All notices are blocked.",
        f"Row 3: {B}: skipped. The mailbox is full, which is not a reason that suppresses.",
        "Row 4: c@example.com: skipped. A filter or policy blocked it, which is not a reason that suppresses.",
        "Row 5: A@example.com: already suppressed. The address does not exist."
        " That is already on record, or on an earlier row.",
        "Read as Mailgun's bounces. Rows: 6. To suppress: 1. Already suppressed: 1. Skipped: 2."
        " Not understood: 2. Nothing was changed.",
    ]
    assert "Row 6: not understood. This is not an email address" in command.errors.getvalue()
    assert "Row 7: not understood. It has more cells" in command.errors.getvalue()
    assert not Suppression.objects.exists()
    assert not AuditEvent.objects.exists()


def test_an_address_gets_one_line_and_one_suppression_however_often_it_comes(imported, monkeypatch):
    monkeypatch.setattr(reader, "BATCH", 1)
    text = f"{BOUNCES}{A},452,Try later,\n{A},550,,\n{A.upper()},550,,\n{A},552,Mailbox full,\n"
    assert imported(text) == imported(text) == {A: "invalid_recipient"}
    assert selectors.matching().get().import_row == 3


@pytest.mark.parametrize("date", ["2024-03-01", "", "soon", "2150-01-01"])
def test_a_row_that_is_not_newer_than_a_lift_does_not_undo_it(imported, command, date):
    imported(f"{BOUNCES}{A},550,,{date}")
    command("lift", A, "--note", "The mailbox is back")
    assert imported(f"{BOUNCES}{A},550,,{date}") == {A: None}
    assert imported(f"{BOUNCES}{A},550,,{clock.now().isoformat()}") == {A: "invalid_recipient"}


@pytest.mark.parametrize(
    ("stop", "start", "expected"),
    [
        ("2024-03-01", "2024-03-02", None),
        ("2024-03-02", "2024-03-01", "opt_out"),
        ("2024-03-01", "", "opt_out"),
        ("02/03/2024", "03/02/2024", "opt_out"),
    ],
)
def test_only_a_start_that_is_certainly_later_undoes_a_stop(imported, monkeypatch, stop, start, expected):
    monkeypatch.setattr(reader, "BATCH", 1)
    log = (
        "From,To,Body,SentDate,Direction\n"
        f"12025550101,+12025550100,Stop.,{stop},inbound\n{PHONE},+12025550100,start,{start},inbound\n"
    )
    assert imported(log) == {PHONE: expected}


def test_an_unsubscribe_blocks_optional_mail_and_a_staff_block_all(imported, world):
    imported(
        f'[{{"EmailAddress": "{A}", "SuppressionReason": "ManualSuppression", "Origin": "Recipient"}},'
        f' {{"EmailAddress": "{B}", "SuppressionReason": "ManualSuppression", "Origin": "Customer"}}]'
    )
    assert [world.status(world.post(address)) for address in (A, B)] == ["pending", "suppressed"]


def test_a_list_that_gives_no_reason_needs_one(imported):
    for name in ("contacts.csv", "bounces and spam.csv"):
        with pytest.raises(CommandError, match="--reason"):
            imported(f"email,name,town\n{A},x,y", name=name)
    assert imported(f"{A}\n{PHONE}", "--reason", "opt_out") == {A: "opt_out", PHONE: "opt_out"}
    assert imported(f"email\n{B}", name="Spam reports.csv") == {B: "complaint"}


def test_a_file_that_breaks_near_its_end_changes_nothing(imported, monkeypatch):
    monkeypatch.setattr(reader, "BATCH", 1)
    with pytest.raises(CommandError, match="Line 4 opens a quotation"):
        imported(f'{BOUNCES}{A},550,,\n{B},550,,\nc@example.com,550,"cut')
    assert not Suppression.objects.exists()


def test_one_page_of_a_longer_list_is_pointed_out(imported, command):
    imported(f'{{"Items": [{{"EmailAddress": "{A}", "Reason": "BOUNCE"}}], "NextToken": "x"}}')
    assert "only one page" in command.errors.getvalue()


def test_phone_numbers_that_are_passed_over_are_pointed_out(imported, command, tmp_path):
    assert imported(f"email,phone\n{A},{PHONE}", "--reason", "opt_out") == {A: "opt_out"}
    assert "phone number is not read" in command.errors.getvalue()
    assert "Lifted: 1" in command("lift", "--file", tmp_path / "export.csv", "--note", "Asked")
    assert "phone number is not read" in command.errors.getvalue()


def test_an_export_is_audited_safe_in_a_spreadsheet_and_can_be_imported(imported, command, tmp_path):
    command("add", PHONE, "=sum@example.com", B, "--reason", "opt_out", "--note", "By letter")
    command("lift", B, "--note", "A mistake")
    exported = command("export", "--state", "all")
    assert f'"\'{PHONE}"' in exported
    assert '"\'=sum@example.com"' in exported
    assert AuditEvent.objects.get(action="suppressions.exported").detail == {"state": "all"}
    assert imported(exported) == {PHONE: "opt_out", "=sum@example.com": "opt_out", B: None}
    assert selectors.matching().count() == 2
    command("lift", PHONE, "--note", "Asked")
    assert "the row is older than that" in command("import", tmp_path / "export.csv", "--dry-run")


def test_the_command_changes_all_of_a_list_or_none(command, tmp_path):
    with pytest.raises(CommandError, match="Address 2"):
        command("add", A, "oops@", "--reason", "complaint", "--note", "Told us")
    assert not Suppression.objects.exists()
    path = tmp_path / "list.txt"
    path.write_text(f"{A}\n{B}\n")
    assert "Suppressed: 2" in command("add", "--file", path, "--reason", "complaint", "--note", "Told us")
    assert "Lifted: 2. The provider may still block" in command("lift", "--file", path, "--note", "Asked")
    with pytest.raises(CommandError, match="nothing was lifted"):
        command("lift", A, "--note", "Again")
