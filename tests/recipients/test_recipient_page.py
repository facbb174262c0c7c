from functools import partial

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from notifications.evidence.packs.checker import check_pack
from notifications.ledger import actions, models
from notifications.ledger.recipients import find
from notifications.recipients import holds, overview, selectors
from tests.mailings.support import checked, confirmed, seller, table
from tests.reconcile.review.support import act, as_of, at_once, stuck
from tests.world import EMAIL, PHONE


@pytest.fixture
def support(world):
    return world.browser("support")


def look_up(client, text):
    return client.post(reverse("search"), {"sought": text}, follow=True)


def copy(client, notice, **fields):
    return client.post(reverse("send-copy", args=[notice]), {"reason": "Lost it", **fields}, follow=True)


@pytest.mark.parametrize("typed", [" READER@example.com ", "+1 (202) 555-0100", "c-42"])
def test_a_recipient_is_found_and_stays_out_of_the_url_and_the_page(world, support, typed):
    mine = world.post(EMAIL, PHONE, recipient_id="C-42")
    world.post("other@example.com", recipient_id="C-43")
    page = look_up(support, typed)
    assert [entry.notice.id for entry in page.context["entries"]] == [mine]
    for private in ("reader@", "5550100", "c-42"):
        assert private not in (page.text + page.redirect_chain[0][0]).lower()


def test_searches_that_find_nobody_or_two_people(world, support):
    assert "no notice for that address" in look_up(support, "nobody@example.com").text
    assert "not an email address" in look_up(support, "nobody@").text
    assert "Nothing found" in look_up(support, "C-1").text
    world.post(None, PHONE)
    world.post(EMAIL, recipient_id=PHONE)
    assert len(look_up(support, PHONE).context["hits"]) == 2


@pytest.mark.parametrize(
    ("tag", "said"),
    [
        ("delivered", "was reported as delivered on"),
        ("no-receipt", "no confirmation that it reached you"),
        ("dropped-first", "cannot confirm whether it went out"),
        ("hard-bounce", "did not reach you: we were told that the address"),
    ],
)
def test_the_sentence_says_what_the_evidence_shows(world, support, tag, said):
    world.post(f"{tag}@example.com")
    assert "We are due to send" in look_up(support, f"{tag}@example.com").text
    world.work(4, minutes=1)
    assert said in look_up(support, f"{tag}@example.com").text


def test_an_attestation_is_read_out_as_a_colleagues_word(world, support):
    [case] = stuck(world)
    assert "in the review queue" in copy(support, case.notice_id).text
    act(world.browser("operator"), case, "delivered", reason="They replied.")
    [entry] = look_up(support, EMAIL).context["entries"]
    assert "A colleague recorded that it reached you" in entry.sentence
    assert "reported as delivered" not in entry.sentence


def test_a_suppression_is_shown_and_stops_a_copy(world, support):
    notice = world.post("hard-bounce@example.com", recipient_id="C-1")
    world.work(1, minutes=1)
    world.post("hard-bounce@example.com", recipient_id="C-1")
    page = look_up(support, "C-1").text
    assert "A suppression is in force" in page
    assert "We did not send" in page
    assert "is suppressed" in copy(support, notice).text
    assert not models.Notice.objects.filter(follows_id=notice)


def test_a_copy_is_the_stored_content_and_needs_a_reason(world, support):
    world.release("terms", body="First wording for {{ name }}")
    notice = world.post(EMAIL, PHONE, template="terms")
    world.work(1, minutes=1)
    world.release("terms", body="Second wording for {{ name }}")
    assert copy(world.browser("auditor"), notice).status_code == 403
    assert "Give a reason" in copy(support, notice, reason=" ").text
    opened = as_of(support.get(reverse("send-copy", args=[notice])))
    assert "A copy is queued" in copy(support, notice, as_of=opened).text
    assert "A copy is on its way" in copy(support, notice, as_of=opened).text
    world.work(1, minutes=6)
    assert "after you opened this page" in copy(support, notice, as_of=opened).text
    copy(support, notice, channel="sms")
    world.send()
    first, second, text = world.sandbox.received()
    assert (second.to, second.subject, second.html) == (first.to, first.subject, first.html)
    assert (text.to, text.text) == (PHONE, "First wording for Reader")
    assert (
        models.Notice.objects.filter(email_hash=models.Notice.objects.get(pk=notice).email_hash).count() == 2
    )
    assert "Lost it" in support.get(reverse("notice", args=[notice])).text


def test_agents_at_once_send_one_copy(world):
    notice = world.post()
    world.work(1, minutes=1)
    send = partial(actions.send_copies, {notice: "email"}, note="Lost it", by=world.person("support").actor)
    assert at_once(send, send, send) == 1
    world.send()
    assert len(world.sandbox.received()) == 2


@pytest.mark.parametrize("how", ["replaced", "cancelled"])
def test_an_unsent_copy_goes_with_its_original(world, support, how):
    notice = world.post()
    world.work(1, minutes=1)
    copy(support, notice)
    if how == "replaced":
        world.post(replaces=str(notice))
    else:
        world.call(f"notices/{notice}/cancel")
    follower = models.Notice.objects.get(follows_id=notice)
    assert follower.status == "cancelled"
    assert f"{how} this notice" in support.get(reverse("notice", args=[follower.id])).text


def card(page, heading):
    soup = BeautifulSoup(page.text, "html.parser")
    found = soup.find("h2", string=heading)
    return " ".join(found.parent.get_text().split()) if found else None


def test_the_page_of_an_id_has_every_address_and_an_addresses_page_joins_nothing(world, support):
    [case] = stuck(world, recipient_id="Customer-17")
    mine = world.post("hard-bounce@example.com", PHONE, recipient_id="Customer-17")
    without_id = world.post("hard-bounce@example.com")
    theirs = world.post("other@example.com", PHONE, recipient_id="Customer-18")
    world.work(1, minutes=1)
    page = look_up(support, "customer-17")
    assert [entry.notice.id for entry in page.context["entries"]] == [without_id, mine, case.notice_id]
    assert card(page, "Addresses") == (
        "Addresses h•••@example.com r•••@example.com +1•••100 Shared with another id"
    )
    assert "Id •••-18 shares an address" in card(page, "Linked")
    assert "h•••@example.com" in card(page, "Suppressions")
    assert card(page, "Cases") is card(page, "Who has looked") is None
    url = page.redirect_chain[0][0]
    assert url in support.get(reverse("notice", args=[without_id])).text

    holds.place("recipient", EMAIL, reason="A dispute.", by=world.person("admin").actor)
    page = world.browser("auditor").get(url)
    assert "On r•••@example.com In force" in card(page, "Legal holds")
    assert "Not confirmed Open" in card(page, "Cases")
    assert world.person("support").name in card(page, "Who has looked")

    page = look_up(support, PHONE)
    assert [entry.notice.id for entry in page.context["entries"]] == [theirs, mine]
    assert all(each in card(page, "Linked") for each in ("•••-17", "•••-18", "o•••@example.com"))
    assert card(page, "Suppressions") == "Suppressions None."


def test_a_long_history_is_paged_and_its_closed_cases_come_apart(world, monkeypatch):
    monkeypatch.setattr(overview, "_MANY_NOTICES", 10)
    [case] = stuck(world, recipient_id="C-1")
    act(world.browser("operator"), case, "delivered", reason="They replied.")
    ids = [case.notice_id, *(world.post(recipient_id="C-1" if n % 2 else None) for n in range(22))]
    auditor = world.browser("auditor")
    first = look_up(auditor, "C-1")
    url = first.redirect_chain[0][0]
    second = auditor.get(url, {"after": first.context["page"].after})
    assert [e.notice.id for page in (first, second) for e in page.context["entries"]] == ids[::-1]
    assert "None is open" in card(first, "Cases")
    assert "Not confirmed Closed" in card(auditor.get(f"{url}?full"), "Cases")


def test_the_search_asks_even_if_nothing_was_sent_to_the_number(world, support):
    world.post(recipient_id=PHONE)
    assert [hit.kind for hit in look_up(support, PHONE).context["hits"]] == ["Recipient", "Phone number"]


def test_the_list_and_the_pack_of_an_id_are_its_page(world, command, tmp_path):
    mine = [world.post(recipient_id=PHONE), world.post("new@example.com", recipient_id=PHONE), world.post()]
    world.post("other@example.com", PHONE)
    page = world.browser("support").get(reverse("notices"), {"recipient": find(PHONE, "id").key.hex})
    assert [row.notice.id for row in page.context["rows"]] == mine[::-1]
    export = partial(command, "evidence", "export", tmp_path / "pack.zip", "--recipient", PHONE)
    assert "Add --as id or --as address" in export()[1]
    assert export("--as", "id")[0] == 0
    assert check_pack(tmp_path / "pack.zip").notices == 3


def test_a_row_of_a_mailing_counts_before_it_is_a_notice_but_only_once_confirmed(world, support):
    without_id = world.post("seller-1@example.com")
    checked(world, table(seller(7, "seller-1@example.com")))
    page = look_up(support, "S7")
    assert "has not been confirmed" in card(page, "In mailings, with no notice")
    assert page.context["entries"] == []

    confirmed(world, table(seller(1), seller(2, day="soon")))
    page = look_up(support, "s1")
    assert [entry.notice.id for entry in page.context["entries"]] == [without_id]
    assert card(page, "Addresses") == "Addresses s•••@example.com"
    assert "Row 2: waiting." in card(page, "In mailings, with no notice")
    assert "Row 3: rejected." in card(look_up(support, "S2"), "In mailings, with no notice")


def test_missed_notices_are_those_of_the_id_at_any_of_its_addresses(world):
    world.call("suppressions", {"address": EMAIL, "reason": "complaint", "note": "Asked"})
    missed = [world.post(recipient_id="C-1"), world.post()]
    world.post("other@example.com", recipient_id="C-1")
    assert selectors.missed_by(find("C-1"), 10) == missed[::-1]
    world.post(recipient_id="C-2")
    assert selectors.missed_by(find("C-1"), 10) == missed[:1]
