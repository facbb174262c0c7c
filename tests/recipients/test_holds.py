import pytest

from notifications.core.addresses import recipient_key
from notifications.core.audit import services as audit
from notifications.core.encryption.records import read_ciphertexts
from notifications.evidence import retention, tasks
from notifications.evidence.models import Hold
from notifications.ledger.recipients import find
from notifications.recipients import holds
from notifications.recipients.coverage import Coverage
from notifications.recipients.erasure import erase_now
from tests.evidence.support import count_events, finish_jobs, with_content
from tests.forms.support import PageForm
from tests.world import EMAIL, PHONE

BY = audit.COMMAND_LINE
PLACE = "Place a legal hold"


def preview(world, scope, target):
    form = PageForm.open(world.browser("admin"), "/holds/new/", PLACE)
    return form.browser, form.submit({"scope": scope, "target": target, "reason": "A dispute"})


def place(world, scope, target, **ticks):
    browser, page = preview(world, scope, target)
    return PageForm(browser, page, PLACE).submit(ticks) if scope == "recipient" else page


def purge_content(world):
    world.work(2, seconds=10)
    retention.set_period(None, 1, None, by=BY)
    world.wait(days=2)
    tasks.purge()


@pytest.mark.parametrize("scope", ["recipient", "notice", "template", "everything"])
def test_a_hold_stops_purge_and_erasure_on_the_record_until_released(sealed, command, scope):
    target = {"recipient": EMAIL.upper(), "notice": sealed.delivered, "template": "security-alert"}.get(
        scope, ""
    )
    place(sealed, scope, target)
    retention.set_period(None, 1, 5, by=BY)
    sealed.wait(days=2)
    tasks.purge()
    tasks.purge()
    assert count_events("retention.refused") == 1
    assert (sealed.bounced in with_content()) == (scope in ("template", "everything"))
    assert "legal hold" in command("privacy", "erase", EMAIL, "--reason", "They asked")[1]
    assert count_events("erasure.refused") == 1 and sealed.delivered in with_content()
    sealed.browser("admin").post(f"/holds/{Hold.objects.active().get().pk}/release/", {"reason": "Settled"})
    tasks.purge()
    assert with_content() == {sealed.in_review}


def test_a_hold_placed_after_the_request_stops_the_erasure(sealed):
    sealed.browser("admin").post(f"/privacy/held/{recipient_key(EMAIL).hex}/erase/", {"reason": "They asked"})
    holds.place("recipient", EMAIL, reason="A dispute", by=BY)
    assert "legal hold" in finish_jobs().summary
    assert count_events("erasure.refused") == 1 and sealed.delivered in with_content()


def test_erasure_spares_a_note_on_someone_elses_held_notice(world):
    held, free = world.post(), world.post()
    note = "Their neighbour is named@example.com"
    events = audit.record(BY, [audit.Entry("notice.noted", "notice", key, note=note) for key in (held, free)])
    holds.place("notice", str(held), reason="Dispute", by=BY)
    tally = erase_now(Coverage.of(["named@example.com"]), reason="Asked", by=BY)
    assert read_ciphertexts(events) == {events[0]: note.encode(), events[1]: b"Their neighbour is [erased]"}
    assert sorted(tally.values()) == [1, 1]


def test_a_hold_on_an_id_covers_what_comes_later_and_no_other_ids_notices(world, command):
    said = command("privacy", "hold", "CUST-1001", "--reason", "A dispute")[1]
    assert "Id •••001 covers nothing now" in said and "in force" not in said
    listed = world.browser("auditor").get("/holds/").text
    assert "Id •••001" in listed and "Covers nothing yet" in listed and "In force" not in listed
    theirs = {world.post(phone=PHONE, recipient_id="cust-1001"), world.post()}
    world.post("partner@example.com", PHONE, recipient_id="CUST-2002")
    world.post("visitor@example.com", PHONE)
    purge_content(world)
    assert with_content() == theirs
    assert "is in force. It covers 2 notices." in command("privacy", "holds")[1]
    for who in ("CUST-1001", EMAIL, PHONE):
        assert "A legal hold covers" in command("privacy", "erase", who, "--reason", "Asked")[1]
    assert holds.on(find(PHONE)) == [hold := Hold.objects.get()] and holds.on(find("CUST-2002")) == []
    assert "Notices erased: 1" in command("privacy", "erase", "CUST-2002", "--reason", "Asked")[1]
    assert command("privacy", "release", hold.id, "--reason", "Settled")[0] == 0
    assert "already been released" in command("privacy", "release", hold.id, "--reason", "Settled")[1]
    tasks.purge()
    assert with_content() == set()


def test_the_console_shows_a_hold_before_it_is_placed_and_takes_the_ticks(world, assert_intact):
    theirs = world.post(recipient_id="CUST-1001")
    browser, page = preview(world, "recipient", "CUST-1001")
    assert "It covers 1 notice." in page.text and not Hold.objects.exists()
    world.post("typo@example.com", recipient_id="CUST-1001")
    page = PageForm(browser, page, PLACE).submit()
    assert "this changed after you opened" in page.text and not Hold.objects.exists()
    page = PageForm(browser, page, PLACE).submit({"leave_out": recipient_key("typo@example.com")})
    assert "The hold on Id •••001 is in force. It covers 1 notice." in page.text
    purge_content(world)
    assert with_content() == {theirs}
    assert erase_now(Coverage.of(["typo@example.com"]), reason="Asked", by=BY) == {"Notices erased": 1}
    assert (
        "The hold on n•••@example.com covers nothing now" in place(world, "recipient", "no@example.com").text
    )
    assert_intact()
