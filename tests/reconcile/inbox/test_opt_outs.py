import base64
import hmac
import itertools
import re
from datetime import timedelta
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

import pytest
from django.db import transaction
from django.test import Client

from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.core.encryption.records import decrypt_records
from notifications.ledger import unsubscribe_links
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.recipients import find
from notifications.providers.base import Preference
from notifications.providers.events import inbound_event
from notifications.recipients.coverage import Coverage
from notifications.recipients.erasure import erase_now
from notifications.suppression.services import Ground, suppress
from reconcile.inbox import opt_outs, storage
from reconcile.inbox.models import InboundEvent
from tests.providers.support import PUBLIC_URL, SECRET
from tests.reconcile.inbox.support import attempt_of, fates, post_hook, sources, suppressed
from tests.world import EMAIL, PHONE

STOPPED = [("sms", "opt_out", "all")]


@transaction.atomic
def honour(preference, number, at):
    return opt_outs.honour(inbound_event(str(uuid4()), number, preference, at, b""), uuid4(), at).fate


@pytest.mark.parametrize("kind", ["twilio", "telnyx"])
def test_stop_blocks_a_queued_text_as_soon_as_it_is_acknowledged(world, public, line, kind):
    main = line(kind)
    queued = main.post()
    for word, after in ((" Stop. ", STOPPED), ("thanks", STOPPED), ("start", [])):
        [post] = main.webhooks(world.sandbox.reply(PHONE, word, protocol=kind))
        post_hook(post.body, post.headers)
        assert suppressed() == after
        world.send()
    assert (world.status(queued), world.sandbox.received()) == ("suppressed", [])


@pytest.mark.parametrize("kind", ["twilio", "telnyx"])
def test_stop_is_found_with_no_public_address(world, line, kind):
    main = line(kind)
    world.sandbox.reply(PHONE, "STOP", protocol=kind)
    for _ in range(2):
        main.reconcile(minutes=2)
    assert (suppressed(), fates()) == (STOPPED, ["honoured"])


@pytest.mark.parametrize("kind", ["twilio", "telnyx"])
def test_erasure_deletes_the_text_that_said_stop_and_the_number_stays_blocked(world, public, line, kind):
    main = line(kind)
    main.deliver(main.webhooks(world.sandbox.reply(PHONE, "STOP", protocol=kind)))
    stop = [InboundEvent.objects.get().id]
    assert storage.read(stop)
    erase_now(Coverage.of([PHONE]), reason="Their letter", by=SYSTEM)
    assert (storage.read(stop), suppressed()) == ({}, STOPPED)


def test_a_bounce_that_is_stored_but_not_applied_outlives_an_erasure(world, public, line):
    main = line("postmark")
    world.post("hard-bounce@example.com")
    world.send()
    for post in main.webhooks("hard-bounce@example.com"):
        post_hook(post.body, post.headers)
    assert set(fates()) == {"waiting"}
    erase_now(Coverage.of(["hard-bounce@example.com"]), reason="Their letter", by=SYSTEM)
    assert suppressed() == [("email", "invalid_recipient", "all")]
    assert storage.read(InboundEvent.objects.values_list("id", flat=True)) == {}
    assert find("hard-bounce@example.com").addresses() == {}


def test_the_latest_keyword_holds_in_whatever_order_they_come(db):
    start = clock.now() - timedelta(hours=1)
    numbers = (f"+120255501{n:02}" for n in itertools.count())
    for history in (
        [Preference.STOP, Preference.START],
        [Preference.STOP, Preference.START, Preference.STOP],
    ):
        for order in itertools.permutations(enumerate(history)):
            number, before = next(numbers), len(suppressed())
            for minute, preference in order:
                honour(preference, number, start + timedelta(minutes=minute))
            assert len(suppressed()) - before == (history[-1] is Preference.STOP)


def test_start_lifts_neither_another_reason_nor_a_later_opt_out(db):
    now = clock.now()
    suppress([Ground(PHONE, "sms", reason, now) for reason in ("opt_out", "invalid_recipient")], by=SYSTEM)
    honour(Preference.START, PHONE, now - timedelta(minutes=1))
    assert len(suppressed()) == 2
    honour(Preference.START, PHONE, clock.now())
    assert suppressed() == [("sms", "invalid_recipient", "all")]


@pytest.mark.parametrize("by_callback", [False, True])
def test_the_providers_opted_out_code_blocks_the_next_text_and_no_email(world, public, line, by_callback):
    main = line("twilio")
    first = main.send(None if by_callback else "opted-out")
    queued = main.post()
    if by_callback:
        form = {"ErrorCode": "21610", "MessageSid": attempt_of(first).external_id, "MessageStatus": "failed"}
        signed = f"{PUBLIC_URL}/hooks/main/" + "".join(itertools.chain(*form.items()))
        signature = base64.b64encode(hmac.digest(SECRET.encode(), signed.encode(), "sha1")).decode()
        post_hook(urlencode(form), {"X-Twilio-Signature": signature})
    world.send()
    assert (suppressed(), world.status(queued), world.sandbox.requests("send")) == (STOPPED, "suppressed", 1)
    assert world.status(world.post(EMAIL, PHONE)) == "pending"


@pytest.mark.parametrize("kind", ["postmark", "ses", "sendgrid", "resend"])
def test_a_complaint_suppresses_and_changes_no_state(world, public, line, kind):
    main = line(kind)
    notice = main.send()
    world.sandbox.set_outcome(EMAIL, "complaint", 0)
    main.deliver(main.webhooks())
    assert (world.status(notice), suppressed()) == ("delivered", [("email", "complaint", "all")])


def test_one_click_unsubscribes_from_optional_mail_alone(world, public, line):
    main = line("postmark")
    world.release("news", category="optional")
    notice = main.send(template="news")
    url = world.sandbox.received()[0].headers["List-Unsubscribe"].strip("<>")
    path, visitor = urlsplit(url).path, Client(enforce_csrf_checks=True)
    assert url.startswith(PUBLIC_URL)
    assert "reader" not in url
    assert "Unsubscribe from" in visitor.get(path).text
    assert visitor.post(f"/unsubscribe/{attempt_of(notice).id.hex}{'0' * 32}/").status_code == 404
    assert suppressed() == []
    for _ in range(2):
        assert "You are unsubscribed" in visitor.post(path, {"List-Unsubscribe": "One-Click"}).text
    assert (suppressed(), sources(notice).count("unsubscribe")) == ([("email", "opt_out", "optional")], 1)
    assert "used the unsubscribe link" in world.browser("support").get(f"/notices/{notice}/").text
    assert world.status(main.send(template="news")) == "suppressed"
    main.send()
    assert "List-Unsubscribe" not in world.sandbox.received()[1].headers


def test_an_unsubscribe_outlasts_a_suppression_for_another_reason(world, public, line):
    world.release("news", category="optional")
    line("postmark").send(template="news")
    with transaction.atomic():
        suppress([Ground(EMAIL, "email", "invalid_recipient", clock.now())], by=SYSTEM)
    url = world.sandbox.received()[0].headers["List-Unsubscribe"].strip("<>")
    assert "You are unsubscribed" in Client().post(urlsplit(url).path).text
    assert ("email", "opt_out", "optional") in suppressed()


def test_the_link_in_the_body_unsubscribes_whoever_got_that_mail(world, public):
    world.release("news", category="optional", channels=["sms", "email"])
    world.sandbox.inject("hard-bounce", times=1)
    notice = world.post(phone=PHONE, template="news")
    world.work(2, minutes=1)
    mail = decrypt_records([notice], contents=True)[notice].contents["email"]
    [url] = re.findall(r"Unsubscribe: (\S+)", world.sandbox.received()[-1].text)
    assert f'<a href="{url}">Unsubscribe</a></p></body>' in mail["html"]
    assert url not in str(unsubscribe_links.relink(mail, read_notices([notice])[notice], notice))
    assert "You are unsubscribed" in Client().post(urlsplit(url).path).text
    assert ("email", "opt_out", "optional") in suppressed()


def test_optional_mail_is_refused_with_no_public_address(world):
    world.release("news", category="optional")
    refusal = world.call("notices", world.request(template="news"))
    assert (refusal.status_code, "NOTICELEDGER_URL" in refusal.text) == (422, True)
    assert world.status(world.post(None, PHONE, template="news")) == "pending"
