import json
from datetime import UTC, datetime

import pytest
from aiohttp import encode_basic_auth
from django.test import Client
from standardwebhooks import Webhook

from notifications.core.audit.services import SYSTEM
from notifications.core.encryption.records import decrypt_records, read_ciphertexts
from notifications.evidence import retention
from notifications.ledger import provider_registry
from notifications.ledger.models import Observation
from notifications.ledger.sending import dispatch
from notifications.providers.base import MAX_WEBHOOK_BYTES, Unverifiable
from reconcile.inbox import services, storage
from reconcile.inbox.models import InboundEvent
from tests.providers.support import SECRET
from tests.reconcile.inbox.support import attempt_of, fates, post_hook, sources, suppressed
from tests.threads import in_parallel
from tests.world import EMAIL

pytestmark = pytest.mark.usefixtures("public")
SIGNED = {"Authorization": encode_basic_auth("any", SECRET)}


def delivery(message_id, **more):
    return json.dumps({"RecordType": "Delivery", "MessageID": message_id, "Recipient": EMAIL, **more})


def test_a_wrong_password_or_a_table_with_no_secret_is_refused(line):
    line("postmark")
    assert post_hook(delivery("p-1"), {"Authorization": encode_basic_auth("any", "wrong")}).status_code == 401
    assert post_hook(delivery("p-1"), SIGNED, path="/hooks/other/").status_code == 404
    assert post_hook(b" " * (MAX_WEBHOOK_BYTES + 1), SIGNED).status_code == 413
    assert Client().get("/hooks/main/").status_code == 405
    line("postmark", webhook_secret=None)
    assert post_hook(delivery("p-1"), {"Authorization": encode_basic_auth("any", "")}).status_code == 401
    assert fates() == []


def test_what_cannot_be_checked_now_is_asked_for_again(line, monkeypatch):
    async def away(webhook):
        raise Unverifiable

    line("ses")
    monkeypatch.setattr(provider_registry.providers()["main"], "authenticate", away)
    assert post_hook(b"{}", {}).status_code == 503


@pytest.mark.parametrize("step", [1, -1])
def test_callbacks_in_any_order_and_repeated_never_move_a_message_back(world, line, step):
    main = line("twilio")
    notice = main.send("deferred")
    world.sandbox.set_outcome(main.to, "delivered")
    states = []
    for post in main.webhooks()[:2][::step] * 2:
        main.deliver([post])
        states += world.states(notice)
    assert states == ["accepted" if step == 1 else "delivered", *["delivered"] * 3]
    assert Observation.objects.filter(notice_id=notice, state="delivered").count() == 1


def test_one_event_posted_several_times_at_once_is_stored_once(world, line):
    notice = line("postmark").send()
    body = delivery(attempt_of(notice).external_id)

    def post():
        status = post_hook(body, SIGNED, path="/hooks/main").status_code
        services.apply_due()
        return status

    assert in_parallel(*[post] * 8) == [200] * 8
    assert sources(notice) == ["send_reply", "webhook"]


def test_an_event_before_the_sends_own_reply_is_applied(world, line):
    line("postmark")
    notice = world.post()
    [submission] = dispatch.claim(provider_registry.providers()["main"], 1)
    post_hook(delivery("p-1", Metadata={"reference": submission.message.reference}), SIGNED)
    services.apply_due()
    assert (world.states(notice), attempt_of(notice).external_id) == (["delivered"], "p-1")


def test_an_unmatched_receipt_is_kept_shown_and_applied_once_its_id_is_known(world, line):
    main = line("postmark")
    world.release("slow", poll_after=["10m", "1h"])
    notice = main.send("took-and-dropped", template="slow")
    [message] = world.sandbox.received()
    post_hook(delivery(message.id), SIGNED)
    main.reconcile(minutes=9)
    assert fates() == ["unmatched"]
    assert message.id in world.browser("operator").get("/inbox/?fate=unmatched").text
    # Too soon for its own next try, so it is the search that wakes it.
    main.reconcile(minutes=1)
    assert fates() == ["applied"]
    assert sources(notice).count("webhook") == 1


@pytest.mark.parametrize("step", [1, -1])
def test_a_bounce_after_delivery_counts_in_either_order(world, line, step):
    main = line("postmark")
    notice = main.send()
    world.sandbox.set_outcome(EMAIL, "hard-bounce")
    for post in main.webhooks()[::step]:
        main.deliver([post])
    assert (world.status(notice), sources(notice).count("webhook")) == ("failed", 2)
    assert suppressed() == [("email", "invalid_recipient", "all")]


def test_delivery_after_a_failure_of_one_text_goes_to_review(world, line):
    main = line("twilio")
    notice = main.send("blocked")
    world.sandbox.set_outcome(main.to, "delivered")
    main.deliver(main.webhooks())
    assert world.causes(notice) == ["conflicting_evidence"]


def test_a_null_and_an_unknown_event_are_stored_and_change_no_state(world, line):
    main = line("mailgun")
    notice = main.send()
    post = main.webhooks()[0]
    for change in ({"delivery-status": None, "event": "accepted"}, {"event": "novel"}):
        body = json.loads(post.body)
        body["event-data"] |= change
        assert post_hook(json.dumps(body), post.headers).status_code == 200
    services.apply_due()
    assert (fates(), world.states(notice)) == (["applied"] * 2, ["accepted"])


def test_a_signature_covers_the_bytes_as_they_came(line):
    line("resend")
    body, now = (
        '{"type":"email.sent","data":{"email_id":"e-1","url":"https:\\/\\/example.com\\/é"}}',
        datetime.now(UTC),
    )
    signature = Webhook(SECRET).sign("m-1", now, body)
    headers = {"svix-id": "m-1", "svix-timestamp": str(int(now.timestamp())), "svix-signature": signature}
    assert post_hook(body.encode(), headers).status_code == 200
    assert post_hook(body.replace("e-1", "e-2").encode(), headers).status_code == 401


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("fault", ["error-500", "empty"])
def test_an_unsigned_bounce_of_a_delivered_mail_is_looked_up_again(world, line, order, fault):
    main = line("mailgun")
    world.postpone_feeds()
    notice = main.send()
    world.sandbox.set_outcome(EMAIL, "hard-bounce")
    for post in main.webhooks()[::order]:
        world.sandbox.inject(fault, on="lookup")
        main.deliver([post])
        world.poll()
    assert world.status(notice) == "delivered"
    world.work(rounds=3, seconds=30)
    assert (world.status(notice), suppressed()) == ("failed", [("email", "invalid_recipient", "all")])


def test_an_unsigned_body_suppresses_only_once_a_lookup_agrees(world, line):
    main = line("mailgun")
    notice = main.send()
    post = main.webhooks()[0]
    forged = json.loads(post.body)
    forged["event-data"] |= {"event": "complained"}
    post_hook(json.dumps(forged), post.headers)
    services.apply_due()
    world.poll()
    assert (world.status(notice), suppressed()) == ("delivered", [])
    world.sandbox.set_outcome(EMAIL, "hard-bounce")
    main.deliver(main.webhooks()[-1:])
    assert suppressed() == []
    world.poll()
    assert suppressed() == [("email", "invalid_recipient", "all")]


def test_an_unreadable_body_is_kept_encrypted_for_thirty_days(world, line):
    line("postmark")
    body = b"\xff\x00 reader@example.com <b>"
    assert post_hook(body, SIGNED).status_code == 200
    item = InboundEvent.objects.get()
    assert (item.fate, storage.read([item.id])[item.id][0].report.raw) == ("unreadable", body)
    assert EMAIL not in world.browser("admin").get(f"/inbox/{item.id}/").text
    assert world.browser("admin").post(f"/inbox/{item.id}/reveal/").status_code == 403
    assert f"{EMAIL} &lt;b&gt;" in world.browser("operator").post(f"/inbox/{item.id}/reveal/").text
    for days, left in ((29, 1), (2, 0)):
        world.wait(days=days)
        storage.delete_expired()
        assert InboundEvent.objects.count() == len(decrypt_records([item.id])) == left


def test_an_applied_body_lies_only_with_its_notice(world, line):
    main = line("postmark")
    notice = main.send()
    [post] = main.webhooks()
    main.deliver([post])
    assert decrypt_records([InboundEvent.objects.get().id]) == {}
    observation = Observation.objects.get(notice_id=notice, source="webhook")
    assert read_ciphertexts([observation.id]) == {observation.id: post.body}


def test_one_event_that_cannot_be_applied_holds_up_no_other(world, line, monkeypatch):
    main = line("postmark")
    bad, good = main.send(), main.send()
    real = services.apply_findings

    def fussy(book, findings):
        if bad in book.notices:
            raise RuntimeError
        real(book, findings)

    monkeypatch.setattr(services, "apply_findings", fussy)
    main.deliver(main.webhooks())
    assert (world.states(bad), world.states(good)) == (["accepted"], ["delivered"])
    monkeypatch.undo()
    world.wait(minutes=1)
    services.apply_due()
    assert world.states(bad) == ["delivered"]


def test_the_inbox_still_lists_an_event_whose_notice_has_been_purged(world, line):
    main = line("postmark")
    notice = main.send("no-receipt")
    post_hook(delivery(attempt_of(notice).external_id), SIGNED)
    services.apply_due()
    retention.set_period(None, 1, 1, by=SYSTEM)
    world.wait(days=2)
    retention.purge()
    assert world.api.get(f"/api/v1/notices/{notice}").status_code == 404
    assert f"/inbox/{InboundEvent.objects.get().pk}/" in world.browser("operator").get("/inbox/").text
