"""A cancellation ends each row's whole duty."""

import re

import pytest
from django.utils.html import strip_tags

from notifications.core.enums import Reason, State
from notifications.core.errors import Refused
from notifications.ledger.models import Notice
from notifications.ledger.revisions import reissue, withdrawal
from notifications.ledger.routing.models import CancelledMailing
from notifications.mailings import services
from tests.ledger.rules.test_duties import copy, offered
from tests.ledger.support import report_on
from tests.mailings.support import HEADER, confirmed, feed, fresh, recipients, seller, send_all, table
from tests.recipients.test_missed import lift, suppress
from tests.world import EMAIL, PHONE


@pytest.mark.parametrize("reissued_first", [True, False])
def test_no_reissue_of_a_cancelled_mailing_leaves(world, assert_intact, reissued_first):
    approver, old = world.person("approver"), world.release("news", subject="Old")
    mailing = confirmed(world, table(seller(1), seller(2)), template="news")
    feed()
    withdrawal.withdraw_revision(old, reason="Wrong", by=approver)
    world.release("news", subject="New")
    old.refresh_from_db()
    if reissued_first:
        assert reissue.reissue_notices(old, by=approver).issued == 2
    services.cancel(mailing.id, reason="Not needed", by=world.person("operator").actor)
    feed()
    assert reissue.reissue_notices(old, by=approver).issued == 0
    send_all(world)
    assert recipients(world) == []
    assert_intact()


def cancel(world, mailing):
    services.cancel(mailing.id, reason="Not needed", by=world.person("operator").actor)
    feed()


def test_what_a_suppression_stopped_is_not_sent_after_the_cancellation(world):
    world.release("news")
    mailing = confirmed(world, table(seller(1, EMAIL), seller(2)), template="news")
    blocks = suppress(world, EMAIL)
    feed()
    cancel(world, mailing)
    lift(world, blocks)
    assert offered(world) == []
    with pytest.raises(Refused, match="cancelled"):
        copy(world, Notice.objects.get(status="suppressed").id)


def test_a_bounce_after_a_delivery_report_starts_no_fallback(world, assert_intact):
    world.release("news")
    rows = table(f"{seller(1)},{PHONE}", f"{seller(2)},", header=f"{HEADER},phone")
    mailing = confirmed(world, rows, template="news", pace=1)
    send_all(world)
    notice = Notice.objects.get(sms_hash__isnull=False).id
    report_on(notice, state=State.DELIVERED)
    cancel(world, mailing)
    report_on(notice, state=State.PERMANENT_FAILURE, reason=Reason.INVALID_RECIPIENT)
    world.send()
    assert world.sandbox.received(PHONE) == []
    assert_intact()


def bounced(world):
    """A finished mailing whose one email has bounced, with its fallback queued."""
    world.release("news")
    rows = table(f"{seller(1)},{PHONE}", header=f"{HEADER},phone")
    mailing = confirmed(world, rows, template="news")
    send_all(world)
    report_on(Notice.objects.get().id, state=State.PERMANENT_FAILURE, reason=Reason.INVALID_RECIPIENT)
    assert fresh(mailing).state == "finished"
    return mailing


def page(world, mailing):
    return " ".join(strip_tags(world.browser("operator").get(f"/mailings/{mailing.id}/").text).split())


def control(world, mailing, verb):
    return world.call(f"mailings/{mailing.id}/{verb}", {"reason": "Not needed"})


@pytest.mark.parametrize("through", ["console", "api", "command"])
def test_a_finished_mailing_is_cancelled_and_its_fallback_stays(world, command, assert_intact, through):
    mailing = bounced(world)
    assert "Cancel the mailing" in page(world, mailing) and "still wait: 1." in page(world, mailing)
    if through == "console":
        world.browser("operator").post(f"/mailings/{mailing.id}/cancel/", {"reason": "Not needed"})
    elif through == "api":
        assert [control(world, mailing, "cancel").json()["state"] for _ in range(2)] == ["cancelling"] * 2
    else:
        assert command("mailings", "cancel", str(mailing.id), "--reason", "Not needed")[0] == 0
    world.send()
    send_all(world)
    assert world.sandbox.received(PHONE) == []
    shown = page(world, mailing)
    assert re.search(r"were queued ?0 .*and copies ?1 .*to a provider ?1", shown)
    assert "Not needed" in shown and "corrected file" not in shown
    assert_intact()


def test_a_finished_mailing_is_paused_and_a_key_ends_only_its_own_pause(world):
    mailing = bounced(world)
    services.pause(mailing.id, reason="Wait", by=world.person("operator").actor)
    send_all(world)
    assert (control(world, mailing, "resume").status_code, world.sandbox.received(PHONE)) == (409, [])
    services.resume(mailing.id, reason="Go on", by=world.person("operator").actor)
    assert [control(world, mailing, verb).json()["state"] for verb in ("pause", "resume")] == [
        "paused",
        "sending",
    ]
    send_all(world)
    assert (fresh(mailing).state, len(world.sandbox.received(PHONE))) == ("finished", 1)


def test_only_a_copy_keeps_a_delivered_mailing_open_and_none_follows_the_cancellation(world, assert_intact):
    mailing = confirmed(world, table(seller(1), seller(2)))
    send_all(world)
    world.work(1, minutes=1)
    assert "Cancel the mailing" not in page(world, mailing)
    assert control(world, mailing, "cancel").status_code == 409
    first, second = Notice.objects.values_list("id", flat=True)
    copy(world, first)
    cancel(world, mailing)
    with pytest.raises(Refused, match="mailing was cancelled"):
        copy(world, second)
    send_all(world)
    assert len(recipients(world)) == 2
    assert_intact()


def test_the_sender_refuses_a_notice_that_the_cancellation_did_not_reach(world):
    mailing = bounced(world)
    CancelledMailing.objects.create(mailing_id=mailing.id)
    world.send()
    assert world.states(Notice.objects.get().id) == ["permanent_failure", "cancelled"]
