"""Progress, the report and the export count each person once, and everyone can be settled."""

import io
from datetime import date

import openpyxl
import pytest
from bs4 import BeautifulSoup

from notifications.core import clock
from notifications.core.audit.services import COMMAND_LINE
from notifications.evidence import retention, tasks
from notifications.ledger import actions
from notifications.ledger.models import Case, Notice
from notifications.mailings import services
from notifications.mailings.models import MailingRow
from notifications.mailings.uploads.choices import Choices
from tests.mailings.support import (
    as_csv,
    confirmed,
    feed,
    follow_up,
    lines,
    outcomes,
    people,
    recipients,
    seller,
    send_all,
    suppress,
    table,
    unreached,
)

ALL_REACHED = "Every recipient was reached"
ANOTHER_WAY = "reached another way"


def deliver(world):
    send_all(world)
    world.work(1, minutes=1)


def page(world, url, role="operator"):
    return BeautifulSoup(world.browser(role).get(url).text, "html.parser").main


def report_text(world, mailing):
    return " ".join(page(world, f"/mailings/{mailing.id}/report/").get_text(" ").split())


def letter():
    return {"letter_date": clock.now().date().isoformat()}


def settle(world, row, way, **fields):
    url = f"/mailings/rows/{row.id}/settle/"
    return world.browser("operator").post(url, {"way": way, "reason": "Agreed", **fields}, follow=True).text


def test_a_letter_counts_for_the_person_in_every_file(world, assert_intact):
    no_address = "S3,,Three,en,2027-03-01"
    mailing = confirmed(world, table(seller(1), seller(2, "two at example.com"), no_address))
    deliver(world)
    confirmed(world, table(seller(1), seller(2), no_address), mailing)
    deliver(world)
    assert people(world, mailing) == {"total": 3, "delivered": 2, "rejected": 1}
    assert "1 of 3 people was rejected or not reached" in report_text(world, mailing)
    assert follow_up(world, mailing, {"S3": letter()}) == []
    assert [(line["outcome"], line["all_rows"]) for line in lines(world, mailing)] == [
        (outcome, f"file 1, row {row}; file 2, row {row}")
        for row, outcome in enumerate(["delivered", "delivered", ANOTHER_WAY], 2)
    ]
    assert "File 2, row 3 became a notice" in lines(world, mailing)[1]["what_was_done"]
    assert ALL_REACHED in report_text(world, mailing)
    assert unreached(world, mailing) == []
    assert_intact()


def test_only_an_identical_row_is_a_repeat(world):
    rows = seller(1), seller(1), seller(1, "other@example.com"), seller(1, day="2027-04-01")
    mailing = confirmed(world, table(*rows))
    deliver(world)
    assert outcomes(world, mailing) == ["delivered", "rejected", "rejected"]
    assert [row["email"] for row in unreached(world, mailing)] == [
        "other@example.com",
        "seller-1@example.com",
    ]
    assert "2 of 3 people were" in report_text(world, mailing)


def test_each_figure_is_the_length_of_its_list(world):
    suppress(world, "seller-4@example.com")
    odd = seller(2, "no-receipt@example.com"), seller(3, "hard-bounce@example.com"), seller(5, "nobody")
    mailing = confirmed(world, table(seller(1), seller(4), seller(6), *odd))
    deliver(world)
    shown = {}
    for link in page(world, f"/mailings/{mailing.id}/").select(".tally a"):
        listed = page(world, link["href"]).select("tbody tr")
        shown[link.text] = len(listed)
        assert int(link.parent.find_next("dd").text) == len(listed)
    assert shown == {
        "Delivered": 2,
        "Accepted": 1,
        "Not reached": 2,
        "In the review queue": 2,
        "Rejected": 1,
        "People in all": 6,
    }


@pytest.mark.parametrize(
    ("filled", "outcome"), [("call_date", ANOTHER_WAY), ("not_needed", "dropped")], ids=["call", "dropped"]
)
def test_whatever_kept_it_from_them_they_can_be_settled(world, filled, outcome, command, assert_intact):
    suppress(world, "seller-2@example.com")
    rows = [seller(1, "hard-bounce@example.com"), seller(2), seller(3, "nobody"), *map(seller, (4, 5, 6))]
    mailing = confirmed(world, table(*rows))
    assert command("privacy", "erase", "seller-4@example.com", "--reason", "Asked")[0] == 0
    feed()
    actions.cancel([mailing.files[0].rows.get(number=6).notice_id], by=COMMAND_LINE)
    assert command("privacy", "erase", "seller-6@example.com", "--reason", "Asked")[0] == 0
    deliver(world)
    confirmed(world, table(seller(7)), mailing, choices=Choices(earlier_files="add"))
    services.cancel(mailing.id, reason="By post instead", by=COMMAND_LINE)
    feed()
    assert "corrected" not in report_text(world, mailing).partition("Reach the rest")[2].partition("Deliv")[0]
    answer = {filled: "yes" if filled == "not_needed" else clock.now().date().isoformat()}
    assert follow_up(world, mailing, {"not reached": answer, "rejected": answer}, by="outcome") == []
    assert outcomes(world, mailing) == [outcome] * 7
    assert people(world, mailing) == {"total": 7, outcome.replace(" ", "_"): 7}
    assert (ALL_REACHED in report_text(world, mailing)) == (outcome == ANOTHER_WAY)
    assert not Case.objects.filter(resolved_at=None).exists()
    assert_intact()


def test_someone_dropped_is_neither_reached_nor_a_failure_until_a_file_asks_for_them(world):
    mailing = confirmed(world, table(seller(1), seller(2, "nobody")))
    waiting, rejected = MailingRow.objects.order_by("id")
    assert "still waiting" in follow_up(world, mailing, {"S1": {"not_needed": "yes"}})[0]
    deliver(world)
    assert "That is on the record" in settle(world, rejected, "not_needed")
    text = report_text(world, mailing)
    assert "Everyone still on the list was reached" in text and ALL_REACHED not in text
    assert unreached(world, mailing) == []
    assert "now counts as “delivered”" in settle(world, waiting, "not_needed")
    confirmed(world, table(seller(1), seller(2, "hard-bounce@example.com")), mailing)
    deliver(world)
    assert outcomes(world, mailing) == ["delivered", "not reached"]
    assert "Give the corrected address" in settle(world, rejected, "correct")
    assert "queued for the corrected address" in settle(world, rejected, "correct", address="two@example.com")
    deliver(world)
    assert people(world, mailing) == {"total": 2, "delivered": 1, "reached_another_way": 1}


def test_a_replacing_file_drops_people_from_its_date_and_a_letter_still_counts(world):
    mailing, then = confirmed(world, table(seller(1), seller(2), seller(3, "nobody"))), clock.now().date()
    services.pause(mailing.id, reason="Wrong list", by=COMMAND_LINE)
    world.wait(days=2)
    confirmed(world, table(seller(1)), mailing, choices=Choices(earlier_files="replace"))
    services.resume(mailing.id, reason="Mended", by=COMMAND_LINE)
    deliver(world)
    assert outcomes(world, mailing, then) == ["not reached", "not reached", "rejected"]
    settle(world, MailingRow.objects.get(number=3), "letter", on=clock.now().date())
    assert outcomes(world, mailing) == ["delivered", ANOTHER_WAY, "dropped"]
    assert "File 2 replaced the list" in lines(world, mailing)[2]["what_was_done"]


def test_a_notice_to_an_address_that_a_later_file_changed_tells_nobody(world, assert_intact):
    mailing = confirmed(world, table(seller(1, "stranger@example.com"), seller(2), seller(3)))
    deliver(world)
    later = table(seller(1), seller(2, day="2027-04-01"), seller(3, "also-theirs@example.com"))
    confirmed(world, table(*later.decode().splitlines()[1:], seller(4)), mailing)
    deliver(world)
    assert outcomes(world, mailing) == ["not reached", "delivered", "not reached", "delivered"]
    assert people(world, mailing) == {"total": 4, "delivered": 2, "not_reached": 2}
    assert "the values of file 1" in lines(world, mailing)[1]["what_was_done"]
    assert follow_up(world, mailing, {"S1": letter()}) == []
    settle(world, MailingRow.objects.filter(number=4).first(), "attested")
    assert outcomes(world, mailing) == [ANOTHER_WAY, "delivered", ANOTHER_WAY, "delivered"]
    assert_intact()


def test_the_export_keeps_the_uploaded_columns_and_can_be_mended_and_added(world):
    header = "Email,Name,Effective date,Street,Notice"
    rows = [
        "one@example.com,One,2027-03-01,1 High St,a",
        "two at example.com,Two,2027-03-01,=2+2,b",
        "hard-bounce@example.com,Three,2027-03-01,+3 Low St,c",
    ]
    mailing = confirmed(world, table(*rows, header=header))
    deliver(world)
    listed = unreached(world, mailing)
    assert [list(row.items())[-4:] for row in listed] == [
        [("Name", name), ("Effective date", "2027-03-01"), ("Street", street), ("Notice (uploaded)", notice)]
        for name, street, notice in (("Two", "'=2+2", "b"), ("Three", "'+3 Low St", "c"))
    ]
    mended = [listed[0] | {"email": "two@example.com"}, listed[1] | {"email": "hard-bounce+3@example.com"}]
    confirmed(world, as_csv(mended), mailing, choices=Choices(earlier_files="add"))
    deliver(world)
    assert (len(recipients(world)), Notice.objects.count()) == (4, 4)
    assert outcomes(world, mailing) == ["delivered", "delivered", "not reached"]
    [again] = unreached(world, mailing)
    assert (list(again), again["Street"]) == (list(listed[1]), "'+3 Low St")


def test_the_uploaded_columns_are_erased_and_purged_with_the_rest(world, command):
    rows = seller(1, "hard-bounce+1@example.com"), seller(2, "hard-bounce+2@example.com"), seller(3, "nobody")
    mailing = confirmed(world, table(*rows))
    deliver(world)
    assert command("privacy", "erase", "S1", "--reason", "Asked")[0] == 0
    assert [row["name"] for row in unreached(world, mailing)] == ["", "Seller 2", "Seller 3"]
    retention.set_period(None, 1, 10, by=COMMAND_LINE)
    world.wait(days=2)
    tasks.purge()
    assert [row["name"] for row in unreached(world, mailing)] == [""] * 3
    world.wait(days=10)
    tasks.purge()
    assert "can no longer be counted" in page(world, f"/mailings/{mailing.id}/").text


def test_an_id_that_was_filled_in_later_names_the_line(world):
    mailing = confirmed(world, table(seller(1), seller(2).removeprefix("S2")))
    deliver(world)
    confirmed(world, table(seller(1), seller(2)), mailing)
    assert [(line["recipient_id"], line["outcome"]) for line in lines(world, mailing)] == [
        ("S1", "delivered"),
        ("S2", "delivered"),
    ]


def test_a_changed_observation_is_a_warning_on_the_report(world, tamper):
    mailing = confirmed(world, table(seller(1), seller(2)))
    deliver(world)
    assert ALL_REACHED in report_text(world, mailing)
    tamper("UPDATE ledger_observation SET code = 'x' WHERE id = (SELECT id FROM ledger_observation LIMIT 1)")
    assert report_text(world, mailing).count("does not match a seal") == 1


def test_the_export_has_a_workbook_as_it_showed(world):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append(["Email", "Name", "Amount", "Currency", "Release date", "Postcode"])
    sheet.append(["nobody", "One", 1250.456, "EUR", date(2027, 3, 1), 1067])
    sheet["C2"].number_format, sheet["F2"].number_format = '#,##0.00 "€"', "00000"
    sheet.append(["two@example.com", "Two", 1, "EUR", date(2027, 3, 1)])
    book.save(file := io.BytesIO())
    row = unreached(world, confirmed(world, file.getvalue(), template="payout-hold", decimal_mark="comma"))[0]
    assert (row["Amount"], row["Release date"][:10], row["Postcode"]) == ("1250,46", "2027-03-01", "01067")
