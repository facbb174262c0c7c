"""A pack's report, as an outsider reads it."""

from datetime import UTC, date, datetime

from bs4 import BeautifulSoup
from django.utils.formats import date_format

from notifications.core.enums import State
from notifications.evidence.packs.checker import check_pack
from notifications.ledger import actions
from notifications.ledger.models import Notice
from notifications.ledger.revisions import withdrawal
from tests.evidence.support import files_of, pack_of, zipped
from tests.ledger.support import report_on
from tests.reconcile.review.support import today
from tests.world import EMAIL, PHONE


def words(node):
    return " ".join(node.get_text(" ").split()).replace(" ,", ",").replace(" .", ".").replace(" :", ":")


def read(files, name="report.html"):
    """The opening table by its headings, the headings in order, and all the text."""
    page = BeautifulSoup(files[name], "html.parser")
    summary = {words(row.th): words(row.td) for row in page.select("#summary tr")}
    return summary, [words(each) for each in page.select("h2, h3")], words(page.main)


def test_it_opens_with_the_channel_that_was_used_and_ends_with_what_was_not_sent(world, tmp_path):
    revision = world.release("terms", channels=["sms", "email"])
    notice = world.post(EMAIL, PHONE, template="terms", recipient_id="C-1")
    world.send()
    report_on(notice, state=State.DELIVERED, provider_time=datetime(2026, 5, 4, 3, 2, 1, tzinfo=UTC))
    assert read(pack_of(world, notice))[0]["Wording withdrawn"].startswith("No, up to")
    approver = world.person("approver")
    withdrawal.withdraw_revision(revision, reason="A wrong date.", by=approver)
    files = pack_of(world, notice)
    summary, headings, _ = read(files)
    assert list(summary)[:3] == ["Recipient's id", "SMS", "Email"]
    assert (
        f"{PHONE} Delivered." in summary["SMS"] and "4 May 2026, 03:02:01 UTC, by its own" in summary["SMS"]
    )
    assert summary["Email"] == f"To {EMAIL} Never sent."
    assert summary["Approved by"].startswith(approver.name)
    assert summary["Wording withdrawn"].startswith(f"Yes, by {approver.name}")
    assert summary["Wording withdrawn"].endswith("after this notice was sent.")
    assert headings[:2] == ["What was sent", f"The SMS to {PHONE}: delivered"]
    assert headings[-2:] == ["Content that was not sent", f"The email for {EMAIL}: never sent"]
    assert check_pack(zipped(files, tmp_path)).problems == []


def test_a_fallback_comes_before_the_failure_and_an_erasure_keeps_both_outcomes(world, command):
    notice = world.post(
        "hard-bounce@example.com",
        PHONE,
        template=world.release("terms", channels=["email", "sms"]).template.key,
    )
    assert "Not sent so far" in read(pack_of(world, notice))[0]["Email"]
    world.work(3, minutes=1)
    summary, headings, _ = read(pack_of(world, notice))
    assert "Delivered." in summary["SMS"] and "Not delivered." in summary["Email"]
    assert headings[1:3] == [
        f"The SMS to {PHONE}: delivered",
        "The email to hard-bounce@example.com: not delivered",
    ]
    assert command("privacy", "erase", PHONE, "--reason", "They asked.")[0] == 0
    summary, _, text = read(pack_of(world, notice))
    assert summary["SMS"].startswith("To an address that was erased Delivered.")
    assert "data was erased on" in text and PHONE not in text


def test_letters_and_linked_notices_claim_no_more_than_the_pack_holds(world):
    world.release("terms", category="legal", poll_after=["2s"])
    corrected, by_letter = (world.post(f"hard-bounce+{n}@example.com", template="terms") for n in range(2))
    world.work(3, seconds=10)
    operator = world.person("operator").actor
    actions.send_to_corrected_address(
        [world.open_cases(corrected)[0].id], address=EMAIL, note="Rang.", by=operator
    )
    actions.record_contact(
        [world.open_cases(by_letter)[0].id], means="letter", on=today(), note="Posted.", by=operator
    )
    world.work(2, seconds=10)

    summary, _, text = read(pack_of(world, by_letter))
    assert "A person attests that the recipient was told" in text
    assert summary["A person's word"].endswith(
        f"told by letter on {date_format(date.fromisoformat(today()), 'j M Y')}."
    )

    summary, _, text = read(pack_of(world, corrected))
    assert "This notice has not reached the recipient. See also" in text and EMAIL not in text
    assert "later corrected" in summary["Email"] and "not in this pack" in summary["Linked notices"]

    files = files_of(world.browser("auditor").post("/notices/evidence/?template=terms"))
    follower = Notice.objects.get(follows_id=corrected).id
    summary, *_ = read(files, f"notices/{follower}/report.html")
    assert f"{corrected}, which is in this pack" in summary["Linked notices"]
    index = read(files)[2]
    assert f"Email to {EMAIL}: Delivered." in index and "hard-bounce+0@example.com: Not delivered." in index
