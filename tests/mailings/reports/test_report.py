import io
import zipfile
from datetime import timedelta

import orjson
import pytest

from notifications.core import clock
from notifications.core.encryption import keyring
from notifications.evidence.packs import layout
from notifications.evidence.packs.archive import Archive
from notifications.ledger.models import Case
from notifications.mailings.reports import report
from tests import attaching
from tests.mailings.support import (
    confirmed,
    follow_up,
    lines,
    outcomes,
    pack,
    recipients,
    seller,
    send_all,
    suppress,
    table,
)

FIRST = ["delivered", "accepted", "not reached", "not reached", "rejected", "not reached"]


@pytest.fixture
def mailing(world):
    suppress(world, "seller-7@example.com")
    content = table(
        seller(1),
        seller(2, "no-receipt@example.com"),
        seller(3, "hard-bounce+3@example.com"),
        seller(4, "hard-bounce+4@example.com"),
        seller(5, "=1+1"),
        seller(1),
        seller(7),
    )
    mailing = confirmed(world, content)
    send_all(world)
    world.work(1, minutes=1)
    return mailing


def test_follow_ups_settle_cases_and_an_earlier_date_shows_none_of_them(world, mailing, assert_intact):
    then = clock.now().date()
    assert outcomes(world, mailing) == FIRST
    world.wait(days=2)
    letter = {"letter_date": then.isoformat()}
    changes = {"S3": {"corrected_address": "new@example.com"}, "S4": letter, "S5": letter, "S7": letter}
    assert follow_up(world, mailing, changes) == []
    assert not Case.objects.filter(resolved_at=None).exists()
    world.work(1, minutes=1)
    after = lines(world, mailing)
    other = "reached another way"
    assert [line["outcome"] for line in after] == ["delivered", "accepted", *[other] * 4]
    assert "the address does not exist" in after[2]["what_was_done"]
    assert "Demo operator sent the same content to a corrected address" in after[2]["what_was_done"]
    assert after[3]["by_whom"] == "Demo author; Demo approver; Demo operator"
    assert after[4]["email"] == "'=1+1"
    assert outcomes(world, mailing, then) == FIRST
    assert_intact()


def test_a_follow_up_says_why_a_row_was_not_done(world, mailing):
    changes = {
        "S3": {"letter_date": "01/02/2020"},
        "S4": {"letter_date": (clock.now() + timedelta(days=3)).date().isoformat()},
        "S5": {"corrected_address": "new@example.com"},
        "S7": {"corrected_address": "seller-7@example.com"},
    }
    whys = follow_up(world, mailing, changes)
    for why, words in zip(whys, ("two ways", "future", "second person", "already has"), strict=True):
        assert words in why
    assert outcomes(world, mailing) == FIRST


def test_a_letter_from_before_the_mailing_is_refused_with_or_without_a_notice(world, mailing):
    whys = follow_up(world, mailing, {who: {"letter_date": "1999-03-01"} for who in ("S3", "S5")})
    assert [why.partition(",")[0] for why in whys] == ["The letter's date is before the mailing"] * 2
    assert outcomes(world, mailing) == FIRST


def test_a_notice_that_failed_without_a_case_can_be_followed_up_once(world, assert_intact):
    world.release("news")
    mailing = confirmed(world, table(seller(1, "hard-bounce@example.com")), template="news")
    send_all(world)
    world.work(1, minutes=1)
    assert follow_up(world, mailing, {"S1": {"corrected_address": "new@example.com"}}) == []
    assert follow_up(world, mailing, {"S1": {"corrected_address": "new@example.com"}}) == [
        "It is still waiting to be sent."
    ]
    world.work(1, minutes=1)
    assert (outcomes(world, mailing), recipients(world).count("new@example.com")) == (
        ["reached another way"],
        1,
    )
    assert_intact()


def test_a_late_bounce_changes_the_report_only_from_its_date(world):
    mailing, then = confirmed(world, table(seller(1, "no-receipt@example.com"))), clock.now().date()
    send_all(world)
    world.wait(days=2)
    world.sandbox.set_outcome("no-receipt@example.com", "hard-bounce")
    world.poll()
    assert (outcomes(world, mailing, then), outcomes(world, mailing)) == (["accepted"], ["not reached"])


def test_the_pack_verifies_in_parts_and_a_dropped_line_fails_even_when_signed_again(
    world, mailing, command, tmp_path, monkeypatch
):
    monkeypatch.setattr(report, "LINES_IN_A_PART", 3)
    path = tmp_path / "report.zip"
    assert command("evidence", "mailing", mailing.id, path)[0] == 0
    status, said = command("evidence", "verify", path)
    assert (status, "each person: 6. Uploaded rows: 7" in said) == (0, True), said
    original, forged = zipfile.ZipFile(io.BytesIO(pack(world, mailing))), Archive(clock.now())
    for name in set(original.namelist()) - {layout.MANIFEST, layout.SIGNATURE}:
        content = original.read(name)
        forged.add(name, content.splitlines(True)[0] if name.endswith("part-2.csv") else content)
    path.write_bytes(forged.finish(keyring.in_force("signing"), mailing=mailing.id))
    status, said = command("evidence", "verify", path)
    assert (status, "one line for each of its 7 rows" in said) == (1, True)
    original.extractall(tmp_path / "unpacked")
    (tmp_path / "unpacked/lines/file-1-part-1.csv").write_text("x" * 200_000)
    assert "part-1.csv: it was changed" in command("evidence", "verify", tmp_path / "unpacked")[1]


def test_the_pack_holds_the_revisions_attachments(world, command, tmp_path):
    attaching.release(world, attaching.TERMS)
    mailing = confirmed(world, table(seller(1)), template="security-alert")
    send_all(world)
    assert attaching.arrived(world) == [[attaching.TERMS]]
    (tmp_path / "report.zip").write_bytes(pack(world, mailing))
    assert command("evidence", "verify", tmp_path / "report.zip")[0] == 0


def test_half_a_date_is_not_taken_for_now(world, mailing):
    browser, report_url = world.browser("operator"), f"/mailings/{mailing.id}/report/"
    for page in (
        browser.get(f"{report_url}?as_of=2027-01"),
        browser.post(f"{report_url}pack/?as_of=2027-01", follow=True),
    ):
        assert "Give a whole date" in page.text and "Download the signed report" not in page.text


def test_who_gets_the_report(world, mailing):
    reply = world.api.get(f"/api/v1/mailings/{mailing.id}/report")
    [file] = orjson.loads(zipfile.ZipFile(io.BytesIO(reply.getvalue())).read("mailing.json"))["files"]
    assert list(file["totals"].values()) == [1, 1, 0, 3, 1, 0]
    for day in ("2001-01-01", "2999-01-01", "soon"):
        assert world.api.get(f"/api/v1/mailings/{mailing.id}/report?as_of={day}").status_code == 422
    assert world.api.get("/api/v1/mailings/nothing/report").status_code == 404
    for path in ("report/pack", "not-reached", "follow-up"):
        assert world.browser("support").post(f"/mailings/{mailing.id}/{path}/").status_code == 403


def test_the_readable_report_says_who_was_not_reached_and_the_page_names_no_address(
    world, mailing, monkeypatch
):
    monkeypatch.setattr(report, "MOST_LISTED", 2)
    signed = zipfile.ZipFile(io.BytesIO(pack(world, mailing))).read("report.html").decode()
    page = world.browser("author").get(f"/mailings/{mailing.id}/report/").text
    for text in (signed, page):
        assert "4 of 6 people were rejected or not reached" in text
        assert "They have 7 rows in 1 file" in text
        assert "the address does not exist" in text
        assert " 1 more." in text
    assert "hard-bounce+3@example.com" in signed
    assert "h•••@example.com" in page and "bounce+3" not in page


def test_a_repeated_row_is_nobody_left_out_and_a_value_for_every_row_is_shown(world):
    content = table(*["a@example.com,A"] * 2, header="email,name")
    mailing = confirmed(world, content, fixed={"data.effective_date": "2027-03-09"})
    send_all(world)
    world.work(1, minutes=1)
    signed = zipfile.ZipFile(io.BytesIO(pack(world, mailing))).read("report.html").decode()
    assert "Every recipient was reached" in signed
    assert "2027-03-09" in signed
