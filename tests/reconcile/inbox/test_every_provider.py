import pytest

from tests.providers.support import TABLES
from tests.reconcile.inbox.support import fates, sources, suppressed


@pytest.mark.parametrize("kind", [*TABLES, "smtp"])
def test_a_notice_goes_out_once_and_settles(world, line, kind):
    main = line(kind)
    notice = main.send()
    world.work(4, seconds=11)
    assert world.status(notice) == ("accepted" if kind == "smtp" else "delivered")
    assert len(world.sandbox.received()) == 1


@pytest.mark.parametrize("kind", TABLES)
def test_a_lost_reply_is_settled_with_no_public_address_and_no_second_copy(world, line, kind):
    queue = {"queue_url": f"{world.sandbox.url}/0/events"} if kind == "ses" else {}
    main = line(kind, **queue)
    notice = main.send("took-and-dropped")
    assert world.states(notice) == ["submission_unknown"]
    for _ in range(2):
        main.reconcile(seconds=3)
    world.send()
    assert world.states(notice) == ["delivered"]
    assert [message.callback_url for message in world.sandbox.received()] == [""]


@pytest.mark.parametrize("kind", TABLES)
def test_a_webhook_settles_a_lost_reply_and_its_repeat_adds_nothing(world, public, line, kind):
    main = line(kind)
    notice = main.send("took-and-dropped")
    posts = main.webhooks()
    assert set(main.deliver(posts * 2)) == {200}
    assert world.states(notice) == ["delivered"]
    assert sources(notice).count("webhook") == len(posts)
    assert fates() == ["applied"] * len(posts)


@pytest.mark.parametrize("kind", ["postmark", "sendgrid", "mailgun", "resend", "ses"])
def test_a_feed_brings_a_bounce_after_the_notice_has_settled(world, line, kind):
    queue = {"queue_url": f"{world.sandbox.url}/0/events"} if kind == "ses" else {}
    main = line(kind, **queue)
    notice = main.send()
    main.reconcile(seconds=3)
    assert world.status(notice) == "delivered"
    world.sandbox.set_outcome(main.to, "hard-bounce")
    main.reconcile(seconds=61)
    assert world.states(notice) == ["permanent_failure"]
    # Resend's list does not say whether the address was at fault, so one bounce is too little.
    assert suppressed() == ([] if kind == "resend" else [("email", "invalid_recipient", "all")])
    seen = sources(notice)
    main.reconcile(seconds=61)
    assert sources(notice) == seen
