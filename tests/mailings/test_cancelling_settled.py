"""A cancellation also covers the rows whose notices had already settled."""

import pytest

from notifications.core.enums import Reason, State
from notifications.core.errors import Refused
from notifications.ledger.models import Notice
from notifications.mailings import services
from tests.ledger.support import report_on
from tests.ledger.test_duties import copy, offered
from tests.mailings.support import HEADER, confirmed, feed, seller, send_all, table
from tests.recipients.test_missed import lift, suppress
from tests.world import EMAIL, PHONE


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
