"""What each provider's habits come to in the ledger."""

import asyncio
import json
import re
from datetime import timedelta

import pytest
from django.urls import reverse

from notifications.core import clock
from notifications.core.enums import Source
from notifications.ledger import provider_registry
from notifications.ledger.models import Observation
from notifications.ledger.sending import upload_timeouts
from notifications.providers.base import Attachment, Message, Webhook
from notifications.sandbox import smtp
from reconcile.inbox import services, storage
from tests.attaching import given, release
from tests.providers.support import TABLES
from tests.reconcile.inbox.support import attempt_of, fates, suppressed
from tests.world import EMAIL


def bounce_by_address(reason, email=EMAIL):
    event = {"event": "bounce", "email": email, "reason": reason, "timestamp": int(clock.now().timestamp())}
    body = json.dumps([event]).encode()
    storage.store("main", Source.WEBHOOK, provider_registry.providers()["main"].parse_webhook(Webhook(body)))
    services.apply_due()


def test_a_delayed_bounce_finds_its_mail_by_smtp_id(world, public, line):
    main = line("sendgrid")
    first, second = main.send(), main.send()
    world.sandbox.set_outcome(attempt_of(first).external_id, "hard-bounce")
    main.deliver(main.webhooks())
    assert world.states(first) + world.states(second) == ["permanent_failure", "delivered"]


@pytest.mark.parametrize("reason", ["550 5.1.1 User unknown", "550 5.7.1 Rejected as spam"])
def test_a_bounce_that_names_only_the_address_goes_to_a_person(world, line, reason):
    main = line("sendgrid")
    first, second = main.send(), main.send()
    main.reconcile(seconds=3)
    bounce_by_address(reason, "stranger@example.com")
    assert "applied" not in fates()
    bounce_by_address(reason, EMAIL.upper())
    main.reconcile(seconds=3)
    assert world.states(first) + world.states(second) == ["delivered", "delivered"]
    assert (world.causes(first), world.causes(second), suppressed()) == ([], ["possible_bounce"], [])
    assert "or of another mail" in world.browser("operator").get(f"/notices/{second}/").text


def test_the_providers_records_settle_a_bounce_that_names_only_the_address(world, line):
    main = line("sendgrid")
    world.postpone_feeds()
    notice = main.send()
    main.reconcile(seconds=3)
    world.sandbox.set_outcome(main.to, "hard-bounce", seconds=0)
    bounce_by_address("550 5.1.1 User unknown")
    main.reconcile(seconds=1)
    assert (world.states(notice), world.causes(notice)) == (["permanent_failure"], [])
    assert suppressed() == [("email", "invalid_recipient", "all")]


def test_a_pause_for_a_footer_names_the_footer(world, line):
    notice = line("postmark", stream="broadcast").send()
    for path in (f"/notices/{notice}/", reverse("sending"), reverse("providers")):
        page = world.browser("admin").get(path).text
        assert "would add a footer" in page
        assert not re.search(r"” refuses our account|[Rr]efused our account|Refuses our account", page)


@pytest.mark.parametrize("by_webhook", [True, False])
@pytest.mark.parametrize("kind", ["resend", "ses", "postmark"])
def test_an_out_of_office_reply_overturns_no_delivery(world, public, line, kind, by_webhook):
    main = line(kind, **({} if by_webhook or kind == "ses" else {"webhook_secret": None}))
    notice = main.send()
    main.reconcile(seconds=3)
    assert world.status(notice) == "delivered"
    world.sandbox.set_outcome(main.to, "out-of-office", seconds=0)
    if by_webhook:
        main.deliver(main.webhooks())
    main.reconcile(seconds=61)
    world.send()
    assert (world.status(notice), world.states(notice)) == ("delivered", ["delivered"])


def test_a_bounce_without_a_cause_fails_a_mail_that_was_not_delivered(world, line):
    main = line("resend")
    notice = main.send("blocked")
    main.reconcile(seconds=3)
    assert world.states(notice) == ["permanent_failure"]
    assert "may be an out-of-office reply" in world.browser("operator").get(f"/notices/{notice}/").text


@pytest.mark.parametrize("kind", ["ses", "mailgun", "resend", "smtp"])
def test_another_provider_takes_over_from_a_used_up_quota(world, line, settings, kind):
    main = line(kind)
    spare = f'\n[spare]\nkind = "postmark"\nbase_url = "{world.sandbox.url}"\ntoken = "{TABLES["postmark"]["token"]}"'
    world.use_providers(settings.PROVIDERS_FILE.read_text() + spare)
    main.send("quota-used-up")
    world.work(seconds=3)
    assert [each.protocol for each in world.sandbox.received()] == ["postmark"]


def test_with_no_source_of_bounces_a_mail_settles_at_once(world, line):
    notice = line("smtp").send()
    assert world.status(notice) == "accepted"
    events = world.api.get("/api/v1/events").json()["items"]
    assert [each["data"]["status"] for each in events if each["type"].startswith("notice")] == ["accepted"]


@pytest.mark.parametrize("kind", ["postmark", "smtp"])
def test_a_large_request_has_longer_before_it_is_unknown(world, line, monkeypatch, kind):
    async def slowly(talk):
        await asyncio.sleep(1)
        return await take(talk)

    take = smtp._Talk._data
    monkeypatch.setattr(smtp._Talk, "_data", slowly)
    release(world)
    main = line(kind, timeout=0.8)
    world.sandbox.inject("late-reply", seconds=1)
    notice = main.send(attachments=given(("large.txt", b"a" * 1_500_000)))
    attempt = attempt_of(notice)
    assert attempt.lease_until - attempt.sent_at == timedelta(seconds=0.8 + 16 + 30)
    assert Observation.objects.get(notice_id=notice).state == "accepted"


def test_requests_share_the_line_and_a_small_one_keeps_its_timeout():
    def message(size=0):
        return Message("", "", "", attachments=[Attachment("a.pdf", "", bytes(size))] if size else ())

    messages = [message(750_000), message(750_000), message()]
    upload_timeouts.allow_time(messages, files_in_flight=1_500_000)
    assert [each.upload_seconds for each in messages] == [32, 32, 0]
    upload_timeouts.allow_time(messages, batch_size=3, files_in_flight=10**9)
    assert [each.upload_seconds for each in messages] == [480] * 3
