"""A cancellation ends each row's whole duty."""

import pytest

from notifications.ledger.revisions import reissuing, withdrawing
from notifications.mailings import services
from tests.mailings.support import confirmed, feed, recipients, seller, send_all, table


@pytest.mark.parametrize("reissued_first", [True, False])
def test_no_reissue_of_a_cancelled_mailing_leaves(world, assert_intact, reissued_first):
    approver, old = world.person("approver"), world.release("news", subject="Old")
    mailing = confirmed(world, table(seller(1), seller(2)), template="news")
    feed()
    withdrawing.withdraw(old, reason="Wrong", by=approver)
    world.release("news", subject="New")
    old.refresh_from_db()
    if reissued_first:
        assert reissuing.reissue(old, by=approver).issued == 2
    services.cancel(mailing.id, reason="Not needed", by=world.person("operator").actor)
    feed()
    assert reissuing.reissue(old, by=approver).issued == 0
    send_all(world)
    assert recipients(world) == []
    assert_intact()
