"""A further file: who is who, what its page says, and who then gets which mail."""

import json
import re

import pytest

from notifications.core.errors import Refused
from notifications.ledger import actions
from notifications.ledger.models import Notice
from notifications.mailings import services as mailings
from notifications.mailings.models import MailingRow
from notifications.mailings.uploads import forecast, services
from notifications.mailings.uploads.choices import Choices
from tests.forms.support import PageForm
from tests.long_jobs import run_long_jobs
from tests.mailings.support import checked, confirmed, feed, fresh, recipients, seller, send_all, table

APRIL = "2027-04-01"
NO_IDS = "email,name,effective_date"


def without_ids(*people):
    return table(*(f"{address},{name},2027-03-01" for address, name in people), header=NO_IDS)


def groups(upload):
    """The counts on its page, each of which must equal its list."""
    counts = forecast.Forecast.of(upload).counts
    assert counts == {group: forecast.in_group(upload, group).count() for group in counts}
    return counts


def confirm(world, upload):
    services.confirm(upload.id, seen_digest=upload.digest, by=world.person("approver"))


def people():
    return (
        MailingRow.objects.filter(upload__confirmation__isnull=False).values("person_key").distinct().count()
    )


def settle(world):
    send_all(world)
    world.work(1, seconds=60)


def test_ids_that_lost_their_zeros_are_look_alikes_and_nobody_is_mailed_twice(world, assert_intact):
    def file(id_format, names):
        return table(
            *(f"{n:{id_format}},d{n}@example.com,{name},en,2027-03-01" for n, name in enumerate(names))
        )

    mailing = confirmed(world, file("05", ["A", "B", ""]))
    send_all(world)
    upload = checked(world, file("", "ABC"), mailing, choices=Choices(send_again="changed"))
    assert groups(upload) == {"same-told": 2, "same-untold": 1}
    confirm(world, upload)
    send_all(world)
    assert (recipients(world), people()) == ([f"d{n}@example.com" for n in range(3)], 3)
    assert_intact()


def test_a_filled_in_id_a_bounce_and_rejected_rows_are_each_one_person(world, assert_intact):
    shared_id = seller(6), "S6,other@example.com,Somebody Else,en,2027-03-01"
    first = seller(2).removeprefix("S2"), seller(3, "hard-bounce@example.com"), seller(4, "broken")
    mailing = confirmed(world, table(seller(1), *first, *shared_id))
    settle(world)
    upload = checked(world, table(*map(seller, (1, 2, 3, 4)), *shared_id), mailing)
    assert groups(upload) == {"unchanged-told": 2, "same-told": 1, "changed-missed": 2, "rejected": 1}
    assert upload.counts["rows"] == {"ready": 2, "repeat": 3, "rejected": 1}
    assert upload.counts["languages"]["en"]["rows"] == 2
    confirm(world, upload)
    send_all(world)
    assert recipients(world) == [
        "hard-bounce@example.com",
        *(f"seller-{n}@example.com" for n in (1, 2, 3, 4, 6)),
    ]
    assert people() == 6
    assert not world.open_cases(mailing.files[0].rows.get(number=4).notice_id)
    assert_intact()


@pytest.mark.parametrize("is_queued", [False, True])
def test_no_replaced_dropped_or_rejected_row_goes_out(world, assert_intact, is_queued):
    mailing, operator = confirmed(world, table(*map(seller, range(5)))), world.person("operator").actor
    if is_queued:
        feed()
    mailings.pause(mailing.id, reason="Wrong date", by=operator)
    rows = seller(0), seller(1, day=APRIL), seller(2, "moved@example.com"), seller(3, day="04/05/2027")
    upload = checked(world, table(*rows), mailing)
    waiting = {"unchanged-waiting": 1, "changed-waiting": 2, "rejected-waiting": 1, "absent-waiting": 1}
    assert (upload.replaces, groups(upload)) == (True, waiting)
    confirm(world, upload)
    mailings.resume(mailing.id, reason="Mended", by=operator)
    send_all(world)
    assert recipients(world) == ["moved@example.com", "seller-0@example.com", "seller-1@example.com"]
    assert "April" in world.sandbox.received("seller-1@example.com")[0].subject
    # The one who was dropped comes back, with the very row that was stopped.
    confirmed(world, table(seller(4)), mailing)
    send_all(world)
    assert (len(recipients(world)), people()) == (4, 5)
    assert_intact()


def test_a_part_of_the_list_adds_and_an_address_corrected_away_gets_nothing(world):
    right = [(f"j{n}@example.com", f"J{n}") for n in range(4)]
    mailing = confirmed(world, without_ids(*right[:2], ("stranger@example.com", "J2"), ("none", "Nobody")))
    upload = checked(world, without_ids(*right[:3], ("none", "Nobody")), mailing)
    assert groups(upload) == {"unchanged-waiting": 2, "same-untold": 1, "rejected": 1}
    confirm(world, upload)
    upload = checked(world, without_ids(right[3], ("found@example.com", "Nobody")), mailing)
    assert (upload.replaces, groups(upload)) == (False, {"new": 1, "same-untold": 1, "absent-waiting": 3})
    confirm(world, upload)
    send_all(world)
    assert (recipients(world), people()) == (["found@example.com", *(address for address, _ in right)], 5)


def test_whoever_is_told_before_the_confirmation_is_not_mailed_again(world):
    mailing = confirmed(world, table(seller(1), seller(2, "hard-bounce@example.com")))
    upload = checked(world, table(seller(1, day=APRIL), seller(2)), mailing)
    assert groups(upload) == {"changed-waiting": 2}
    send_all(world)
    assert groups(upload) == {"changed-told": 2}
    # This check leaves both out, and the bounce comes after it.
    upload = checked(world, table(seller(1, day=APRIL), seller(2)), mailing)
    world.work(1, seconds=60)
    confirm(world, upload)
    send_all(world)
    assert recipients(world) == ["hard-bounce@example.com", "seller-1@example.com", "seller-2@example.com"]


def test_whoever_is_told_after_the_confirmation_is_not_mailed_again(world, assert_intact):
    mailing = confirmed(world, table(seller(1, "hard-bounce@example.com")))
    settle(world)
    confirmed(world, table(seller(1)), mailing)
    [case] = world.open_cases(Notice.objects.get().id)
    by = world.person("operator").actor
    actions.send_to_corrected_address([case.id], note="They rang", by=by, address="seller-1@example.com")
    world.send()
    send_all(world)
    assert recipients(world) == ["hard-bounce@example.com", "seller-1@example.com"]
    assert_intact()


@pytest.mark.parametrize(("send_again", "second"), [("nobody", 0), ("new-address", 1), ("changed", 2)])
def test_a_second_notice_goes_only_by_choice_and_only_once(world, send_again, second):
    mailing = confirmed(world, table(*map(seller, range(3))))
    send_all(world)
    changed = table(seller(0), seller(1, day=APRIL), seller(2, "moved@example.com"))
    confirmed(world, changed, mailing, choices=Choices(send_again=send_again))
    send_all(world)
    assert (len(recipients(world)), "moved@example.com" in recipients(world)) == (3 + second, bool(second))
    with pytest.raises(Refused, match="changes nothing"):
        confirmed(world, changed, mailing, choices=Choices(send_again=send_again))


def test_only_an_identical_row_is_a_repeat_and_the_others_go_by_choice(world, assert_intact):
    header = "email,name,amount,currency,release_date"
    small, large = (f"w@example.com,W,{amount},EUR,2027-03-01" for amount in (100, 900))
    mailing = confirmed(world, table(small, large, small, large, header=header), template="payout-hold")
    send_all(world)
    assert (len(recipients(world)), people()) == (1, 2)
    assert checked(world, table(large, small, header=header), mailing).to_send == 0
    confirmed(world, table(large, small, header=header), mailing, choices=Choices(several_rows="each"))
    send_all(world)
    amounts = [re.search(r"[19]00", message.text)[0] for message in world.sandbox.received()]
    assert (amounts, people()) == (["100", "900"], 2)
    assert_intact()


def test_an_address_that_two_ids_share_joins_nobody_until_the_preparer_says(world):
    mailing = confirmed(world, table(seller(1), seller(2), seller(3)))
    send_all(world)
    rows = (seller(n + 3, f"seller-{n}@example.com") for n in (1, 2))
    first = checked(world, table(*rows), mailing)
    with pytest.raises(Refused, match="2 rows look like"):
        confirm(world, first)
    author, page = world.browser("author"), f"/mailings/files/{first.id}"
    listed = author.get(f"{page}/compared/?group=undecided").text
    assert "File 1, row 3" in listed and "id, name" in listed and "seller-2@" not in listed
    form, answers = (
        PageForm.open(author, f"{page}/choices/", "Check the rows again"),
        {"look_alikes": "different"},
    )
    assert "Row 9 is not one of" in form.submit(answers | {"except_rows": "3, 9"}).text
    form.submit(answers | {"except_rows": "3", "earlier_files": "add"})
    run_long_jobs()
    upload = mailing.draft
    assert (upload.digest != first.digest, groups(upload)) == (
        True,
        {"other-person": 1, "same-told": 1, "absent-told": 2},
    )
    assert (
        "goes to 1 of the 2 rows"
        in world.browser("approver").get(f"/mailings/files/{upload.id}/confirm/").text
    )
    confirm(world, upload)
    send_all(world)
    assert (recipients(world).count("seller-1@example.com"), len(recipients(world)), people()) == (2, 4, 4)
    assert "File 1, row 4" in author.get(f"/mailings/files/{upload.id}/compared/?group=absent").text


def test_a_second_id_for_the_same_words_and_address_is_asked_about(world, assert_intact):
    mailing = confirmed(world, table(seller(1)))
    content = table(seller(1), "S9" + seller(1).removeprefix("S1"))
    assert groups(checked(world, content, mailing)) == {"unchanged-waiting": 1, "undecided": 1}
    confirmed(world, content, mailing, choices=Choices(look_alikes="same"))
    send_all(world)
    assert (len(recipients(world)), people()) == (1, 1)
    assert_intact()


def test_a_row_of_the_exported_list_is_its_person_whatever_was_mended(world):
    mailing = confirmed(world, without_ids(("a@example.com", "A"), ("none", "")))
    row = mailing.files[0].rows.get(number=3)
    confirmed(world, table(f"{row.id},b@example.com,B,2027-03-01", header=f"row_id,{NO_IDS}"), mailing)
    assert (people(), fresh(mailing).files.last().replaces) == (2, False)


def test_the_command_compares_and_takes_the_choices(world, command, tmp_path):
    mailing, path = confirmed(world, table(*map(seller, range(3)))), tmp_path / "again.csv"
    path.write_bytes(table(seller(0), seller(1, day=APRIL)))
    said = command("mailings", "check", path, "--mailing", mailing.id)[1]
    assert "Not in this file, and not sent yet: 1. Dropped." in said and "--add keeps" in said
    said = command("mailings", "prepare", path, "--mailing", mailing.id, "--add", "--json")[1]
    assert json.loads(said.splitlines()[1])["compared"] == "changed-waiting"
    assert not mailing.draft.replaces
