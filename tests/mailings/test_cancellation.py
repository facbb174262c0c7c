"""A cancellation ends each row's whole duty."""

import pytest

from notifications.core.enums import Reason, State
from notifications.core.errors import Refused
from notifications.ledger.models import Notice
from notifications.ledger.revisions import reissue, withdrawal
from notifications.mailings import services
from tests.ledger.rules.test_duties import copy, offered
from tests.ledger.support import report_on
from tests.mailings.support import HEADER, confirmed, feed, recipients, seller, send_all, table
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
