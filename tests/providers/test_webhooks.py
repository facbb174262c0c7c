import json
import time
from dataclasses import replace

import pytest

from notifications.core.enums import Reason, State
from notifications.providers.base import Preference, Unverifiable, Webhook
from notifications.sandbox.ses import envelope
from tests.providers.support import PUBLIC_URL, SECRET, TABLES, as_webhook, http_reply, verdict


@pytest.fixture(params=TABLES)
def hooked(request, connect):
    return connect(request.param, public_url=PUBLIC_URL)


def webhooks(box, driver, key):
    return [as_webhook(post) for post in box.webhooks(key, driver.provider.hook_url, SECRET)]


def parsed(driver, hooks):
    assert hooks and all(driver.authentic(hook) for hook in hooks)
    return [event for hook in hooks for event in driver.provider.parse_webhook(hook)]


def test_events_name_the_attempt_and_repeat_with_the_same_key(hooked, box):
    box.inject("took-and-dropped")
    box.inject("late-bounce", seconds=0)
    message = hooked.message()
    hooked.send(message)
    events = parsed(hooked, webhooks(box, hooked, message.to) + webhooks(box, hooked, message.to))
    assert (len(events), len({event.key for event in events})) == (4, 2)
    assert {(event.reference, event.report.external_id) for event in events} == {
        (message.reference, box.received()[0].id)
    }
    assert events[0].report.state is State.DELIVERED
    assert verdict([event.report for event in events]) == (State.PERMANENT_FAILURE, Reason.INVALID_RECIPIENT)


def test_a_forged_or_altered_webhook_is_refused(hooked, box):
    hooked.send()
    (genuine,) = webhooks(box, hooked, hooked.to)
    forgeries = [Webhook(b"{}"), Webhook(b"\xff", dict.fromkeys(genuine.headers, "é,\ud800"))]
    if hooked.kind in ("postmark", "mailgun", "resend", "twilio"):
        forgeries += map(as_webhook, box.webhooks(hooked.to, hooked.provider.hook_url, "whsec_b3RoZXI="))
    if hooked.kind not in ("postmark", "mailgun"):  # Their secrets do not cover the body.
        message_id = box.received()[0].id.encode()
        forgeries.append(replace(genuine, body=genuine.body.replace(message_id, b"x" + message_id[1:])))
    assert hooked.authentic(genuine)
    assert [hooked.authentic(forgery) for forgery in forgeries] == [False] * len(forgeries)


def test_without_a_secret_every_webhook_is_refused(hooked, connect, box):
    hooked.send()
    bare = connect(hooked.kind)
    unset = {key: None for key in TABLES[hooked.kind] if key.startswith(("webhook_", "topic_"))}
    bare.provider.settings = bare.provider.settings.model_copy(update=unset)
    for secret in ("", SECRET) if hooked.kind != "resend" else (SECRET,):
        assert not bare.authentic(as_webhook(box.webhooks(hooked.to, PUBLIC_URL, secret)[0]))


@pytest.mark.parametrize("hooked", ["mailgun", "telnyx"], indirect=True)
def test_an_old_signature_is_refused(hooked, box, monkeypatch):
    hooked.send()
    (hook,) = webhooks(box, hooked, hooked.to)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert not hooked.authentic(hook)


@pytest.mark.parametrize("hooked", ["postmark", "ses", "sendgrid", "mailgun", "resend"], indirect=True)
def test_a_complaint_carries_the_address(hooked, box):
    hooked.send(hooked.message(to="complaint@example.com"))
    _, event = parsed(hooked, webhooks(box, hooked, "complaint@example.com"))
    assert (event.preference, event.address, event.report.state) == (
        Preference.COMPLAINT,
        "complaint@example.com",
        None,
    )


@pytest.mark.parametrize("hooked", ["twilio", "telnyx"], indirect=True)
def test_an_inbound_text_has_its_sender_and_its_words(hooked, box):
    (event,) = parsed(hooked, webhooks(box, hooked, box.reply(hooked.to, "Don't stop", protocol=hooked.kind)))
    assert (event.preference, event.address, event.text, event.understood) == (
        None,
        hooked.to,
        "Don't stop",
        True,
    )


def test_twilio_agrees_with_its_own_sdk(connect):
    """The signature is from `twilio.request_validator`, for this URL with `:443`."""
    driver = connect("twilio", public_url=PUBLIC_URL)
    body = b"MessageSid=SM1&Body=a%2Fb+%C3%A9&Empty=&Twice=2&Twice=1"
    assert driver.authentic(
        Webhook(body, {"x-twilio-signature": "DFQ9H6FbGoROzP6S3k1mp3aIRwM="}, "reference=1")
    )


def test_a_policy_bounce_and_a_null_suppress_nobody(connect):
    bounce = {"RecordType": "Bounce", "Type": "HardBounce", "MessageID": "m", "Details": "550 5.7.1 Refused"}
    failed = {
        "event": "failed",
        "severity": "permanent",
        "delivery-status": None,
        "message": {"headers": {"message-id": "m"}},
    }
    for kind, data, reason in (
        ("postmark", bounce, Reason.POLICY_BLOCK),
        ("mailgun", {"event-data": failed}, Reason.UNKNOWN),
    ):
        (event,) = connect(kind).provider.parse_webhook(Webhook(json.dumps(data).encode()))
        assert (event.report.state, event.report.reason) == (State.PERMANENT_FAILURE, reason)


@pytest.mark.parametrize(("status", "state"), [(None, None), ("4.4.7", State.TRANSIENT_FAILURE)])
def test_an_out_of_office_reply_through_ses_is_no_failure(connect, canned, status, state):
    driver = connect("ses", canned.url)
    bounce = {
        "bounceType": "Transient",
        "bounceSubType": "General",
        "bouncedRecipients": [{"status": status}],
    }
    published = {"eventType": "Bounce", "bounce": bounce, "mail": {"messageId": "m"}}
    (event,) = driver.provider.parse_webhook(Webhook(json.dumps(published).encode()))
    details = {"Bounce": {"BounceType": "TRANSIENT", "BounceSubType": "General", "DiagnosticCode": status}}
    insights = [{"Events": [{"Type": "BOUNCE", "Details": details}]}]
    canned.reply = http_reply(200, {"MessageId": "m", "Insights": insights})
    (found,) = driver.lookup(driver.message(), "m")
    assert (event.report.state, found.state) == (state, state)


def test_a_sendgrid_array_is_split_among_its_messages(connect):
    body = json.dumps(
        [{"event": "delivered", "sg_message_id": f"{name}.1"} for name in ("one", "two")] + [None]
    )
    one, two, odd = connect("sendgrid").provider.parse_webhook(Webhook(body.encode()))
    assert (one.report.external_id, two.report.external_id, odd.understood) == ("one", "two", False)
    assert b"two" not in one.report.raw


def test_sns_trusts_one_topic_and_one_host(connect, box, canned):
    driver = connect("ses")

    def hook(origin, **fields):
        return Webhook(
            json.dumps(envelope(origin, {"Type": "Notification", "Message": "{}"} | fields)).encode()
        )

    assert driver.authentic(
        hook(box.url, Type="SubscriptionConfirmation", Token="t", SubscribeURL=canned.url)
    )
    assert not driver.authentic(hook(box.url, TopicArn="arn:aws:sns:eu-west-1:111111111111:other"))
    assert not driver.authentic(hook(canned.url))
    assert canned.hits == 0
    canned.reply = http_reply(503, {})
    with pytest.raises(Unverifiable):
        connect("ses", canned.url).authentic(hook(canned.url))


def test_the_sandbox_posts_webhooks_repeatedly(connect, box, canned):
    connect("postmark").send()
    canned.reply = http_reply(200, {})
    assert box.post_webhooks("reader@example.com", canned.url, SECRET, repeat=2, reverse=True) == [200, 200]


def test_two_wishes_of_one_moment_that_name_no_message_are_two_events(connect):
    change = {
        "RecordType": "SubscriptionChange",
        "MessageID": None,
        "ChangedAt": "2027-03-01T09:00:00Z",
        "Origin": "Recipient",
        "SuppressSending": True,
        "SuppressionReason": "ManualSuppression",
    }
    provider = connect("postmark").provider
    first, second, repeat = (
        provider.parse_webhook(Webhook(json.dumps(change | {"Recipient": f"{name}@example.com"}).encode()))[0]
        for name in ("one", "two", "one")
    )
    assert first.preference is second.preference is Preference.UNSUBSCRIBE
    assert second.key != first.key == repeat.key
