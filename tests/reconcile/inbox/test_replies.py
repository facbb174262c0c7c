"""A request to stop suppresses, or it reaches a person."""

from datetime import timedelta

import pytest
from django.db import transaction

from notifications.accounts.models import Instance
from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Source
from notifications.evidence.verification import contents
from notifications.providers.base import Webhook
from notifications.providers.events import inbound_event
from notifications.recipients.coverage import Coverage
from notifications.recipients.erasure import erase_now
from notifications.suppression import selectors
from reconcile.inbox import mail, opt_outs, replies, services, storage, webhooks
from reconcile.inbox.models import InboundEvent
from tests.reconcile.inbox.support import attempt_of, fates, suppressed
from tests.world import EMAIL, PHONE

STOPPED = [("sms", "opt_out", "all")]
UNSUBSCRIBED = [("email", "opt_out", "optional")]


@transaction.atomic
def receive(sender, words, read_as=""):
    event = inbound_event(
        "", sender, words, None, f"{sender} {words} {clock.now()}".encode(), read_as=read_as
    )
    services.apply_now(new := storage.store("main", Source.WEBHOOK, [event]))
    return next(iter(new))


def is_blocked(world, number):
    return world.status(world.post(None, number)) == "suppressed"


@pytest.mark.parametrize(("kind", "path"), [("twilio", "webhook"), ("twilio", "feed"), ("telnyx", "webhook")])
def test_every_inbound_path_suppresses_refers_or_ignores(world, public, line, kind, path):
    main = line(kind)
    notice = main.send()
    for number, words in enumerate(["Stop. Thank you", "Can I stop by tomorrow?", "Thanks"], 1):
        reply = world.sandbox.reply(f"+1202555010{number}" if number != 2 else PHONE, words, protocol=kind)
        if path == "webhook":
            main.deliver(main.webhooks(reply))
    status = world.status(notice)
    if path == "feed":
        main.reconcile(minutes=2)
        status = "delivered"
    assert {"honoured", "review", "ignored"} <= set(fates())
    assert (suppressed(), replies.waiting().count(), world.status(notice)) == (STOPPED, 1, status)
    assert not is_blocked(world, PHONE)


@pytest.mark.parametrize(
    ("sender", "numbers"),
    [
        ("+5215555550133", ["+525555550133", "+5215555550133", "+52 1 55 5555 0133"]),
        ("5215555550133", ["+525555550133"]),
        ("+5491155550133", ["+5491155550133", "+541155550133"]),
        ("+541155550133", ["+5491155550133"]),
        ("+551185550133", ["+5511985550133", "+551185550133"]),
        ("+5511985550133", ["+551185550133"]),
        ("+22997550133", ["+2290197550133"]),
        ("whatsapp:+12025550101", ["+12025550101"]),
        ("12025550101", ["+12025550101"]),
        ("0012025550101", ["+12025550101"]),
        ("2025550101", ["+12025550101"]),
        ("+19995550101", ["+19995550101"]),
    ],
)
def test_stop_and_start_reach_the_number_in_every_form(world, sender, numbers):
    Instance.objects.update(default_country="US", allowed_recipients=["*"])
    receive(sender, "STOP")
    assert all(is_blocked(world, number) for number in numbers)
    assert not is_blocked(world, "+525555550134")
    receive(numbers[0], "START")
    assert (fates(), suppressed()) == (["honoured", "honoured"], [])


def test_the_providers_own_reading_counts_but_never_against_a_stop(world):
    receive(PHONE, "A keyword of the account's own", read_as="STOP")
    receive(PHONE, "Stop", read_as="START")
    assert (fates(), suppressed()) == (["honoured", "honoured"], STOPPED)


def test_a_request_that_names_both_channels_stops_its_own_and_reaches_a_person(world, line):
    reference = attempt_of(line("smtp").send()).id.hex
    words = "Stop texting and emailing me"
    receive(PHONE, words)
    mail.ingest(
        [f"From: {EMAIL}\nSubject: Re: Hello\nIn-Reply-To: <{reference}@example.com>\n\n{words}".encode()]
    )
    assert sorted(suppressed()) == UNSUBSCRIBED + STOPPED
    assert [each.review_reason for each in replies.waiting()] == ["channel", "channel"]


def test_a_person_reads_and_decides_once_on_the_record(world):
    operator = world.browser("operator")
    first, second = receive(PHONE, "I'd <b>rather</b> not"), receive("+12025550101", "Who is this?")
    page = operator.get("/replies/").text
    assert "2 replies may ask" in page and "rather" not in page and PHONE not in page
    assert "2 replies</a>" in operator.get("/inbox/").text
    assert "&lt;b&gt;rather" in operator.post("/replies/reveal/").text
    assert world.browser("auditor").post("/replies/dismiss/", {"id": first}).status_code == 403
    operator.post("/replies/suppress/", {"id": first})
    assert "Already decided" in operator.post("/replies/dismiss/", {"id": [first, second]}, follow=True).text
    assert "so not suppressed: 1" in operator.post("/replies/suppress/", {"id": second}, follow=True).text
    assert (fates(), suppressed(), is_blocked(world, PHONE)) == (["honoured", "dismissed"], STOPPED, True)
    actions = AuditEvent.objects.filter(object_id=str(first)).order_by("id").values_list("action", flat=True)
    assert list(actions) == ["arrival.revealed", "reply.suppressed"]
    assert "rather" not in world.browser("support").get(f"/suppressions/{selectors.active().get().id}/").text


def test_a_reply_outlasts_age_and_erasure_while_it_waits(world):
    waiting, _ = receive(PHONE, "Enough of this"), receive(PHONE, "Thanks")
    erase_now(Coverage.of([PHONE]), reason="Their letter", by=SYSTEM)
    with clock.shifted(timedelta(days=400)):
        storage.delete_expired()
    assert (fates(), storage.read([waiting])) == (["review"], {})
    operator = world.browser("operator")
    assert "Erased" in operator.post("/replies/reveal/").text
    operator.post("/replies/suppress/", {"id": waiting})
    assert contents.address_problems([selectors.active().get().id]) == []
    assert is_blocked(world, PHONE)


@pytest.mark.parametrize("sender", ["55501", "SOMEBANK", "", "+1202555"])
def test_a_stop_that_cannot_be_applied_reaches_a_person(world, sender):
    operator, stop = world.browser("operator"), receive(sender, "STOP")
    assert "Waits for a person" in operator.get(f"/inbox/{stop}/").text
    for typed, error in (("", "needs the address"), ("12", "not a whole phone number")):
        page = operator.post("/replies/suppress/", {"id": stop, "address": typed}).text
        assert error in page and f'name="address" type="text" value="{typed}"' in page
    operator.post("/replies/suppress/", {"id": stop, "address": PHONE})
    assert is_blocked(world, PHONE)


def test_a_stop_that_keeps_failing_reaches_a_person(world, monkeypatch):
    monkeypatch.setattr(opt_outs, "honour", lambda *_, **__: 1 / 0)
    receive(PHONE, "STOP")
    assert fates() == ["waiting"]
    world.wait(minutes=6)
    services.apply_due()
    assert replies.waiting().get().review_reason == "fault"


def test_a_webhook_of_an_sms_provider_that_cannot_be_read_reaches_a_person(world, line, monkeypatch):
    line("telnyx")
    provider = webhooks.provider_registry.providers()["main"]

    async def genuine(webhook):
        return True

    monkeypatch.setattr(provider, "authenticate", genuine)
    webhooks.receive(provider, Webhook(b"STOP, in a shape that is new"))
    assert replies.waiting().get().review_reason == "unreadable"


QUOTED = "\n\nOn 4 Jan 2027, Notices <notices@example.com> wrote:\n> Dear Reader\n> Unsubscribe: https://example.com\n"


@pytest.mark.parametrize(
    ("sender", "subject", "words", "answers", "fate"),
    [
        (EMAIL, "Re: Hello", "Hello,\nplease stop emailing me.\n\nRegards\nA Reader", True, "honoured"),
        (EMAIL, "Unsubscribe", "", True, "honoured"),
        (EMAIL, "Re: Hello", "Stop texting me", True, "review"),
        (EMAIL, "Automatic reply: Hello", "I have left. Please remove me from your list.", True, "review"),
        (EMAIL, "Automatic reply: Hello", "I am away until Monday.", True, "applied"),
        (EMAIL, "Re: Hello", "Thank you!", True, "applied"),
        (EMAIL, "Re: Hello", "Why do I get these?", True, "review"),
        ("other@example.com", "Re: Hello", "Unsubscribe", True, "review"),
        (EMAIL, "Unsubscribe", "", False, "review"),
        (EMAIL, "An offer", "Buy our things", False, "unmatched"),
    ],
)
def test_a_reply_by_mail(world, line, sender, subject, words, answers, fate):
    notice = line("smtp").send()
    reference = f"In-Reply-To: <{attempt_of(notice).id.hex}@example.com>\n" * answers
    status = world.status(notice)
    mail.ingest([f"From: Reader <{sender}>\nSubject: {subject}\n{reference}\n{words}{QUOTED}".encode()])
    assert (fates(), suppressed()) == ([fate], UNSUBSCRIBED * (fate == "honoured"))
    assert world.status(notice) == status
    if fate == "review":
        world.browser("operator").post("/replies/suppress/", {"id": InboundEvent.objects.get().id})
        assert [address for _, address in selectors.with_addresses(selectors.active())] == [EMAIL]
