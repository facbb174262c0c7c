"""Nothing of a notice leaves before its `send_at`."""

import pytest
from django.urls import reverse

from notifications.core import clock
from notifications.core.addresses import recipient_key
from notifications.ledger.models import Attempt
from tests.ledger.rules.test_duties import OTHER, copy, missed, page, reissue, withdraw
from tests.ledger.support import notice_page
from tests.long_jobs import run_long_jobs
from tests.recipients.test_missed import suppress
from tests.reconcile.review.support import SEND, act
from tests.world import EMAIL, PHONE


def assert_leaves_in_two_days(world, to):
    world.work(2, hours=23)
    assert world.sandbox.received() == []
    world.work(2, hours=2)
    assert [message.to for message in world.sandbox.received()] == [to]


def test_the_fallback_for_a_suppressed_address_waits(world):
    suppress(world, EMAIL)
    notice = world.post(EMAIL, PHONE, send_at=world.later(days=2))
    assert_leaves_in_two_days(world, PHONE)
    assert world.causes(notice) == []


@pytest.mark.parametrize(("choice", "to"), [("send", EMAIL), ("correct", OTHER)])
def test_what_an_operator_sends_from_its_case_waits(world, choice, to):
    world.release("terms", category="legal")
    [case] = world.open_cases(missed(world, template="terms", send_at=world.later(days=2)))
    act(world.browser("operator"), case, choice, address=OTHER, **SEND)
    assert_leaves_in_two_days(world, to)


def test_a_copy_waits_and_its_pages_say_so(world):
    notice = missed(world, send_at=world.later(days=2))
    assert "the copy waits until" in page(world, "send-copy", notice)
    assert "when it is due" in page(world, "send-missed", recipient_key(EMAIL))
    world.browser("operator").post(reverse("send-suppressed"), {"reason": "Lifted", "as_of": world.later()})
    run_long_jobs()
    assert_leaves_in_two_days(world, EMAIL)


def test_the_reissue_of_a_copy_waits(world):
    wrong = world.release("terms")
    copy(world, missed(world, template="terms", send_at=world.later(days=2)))
    withdraw(world, wrong)
    world.release("terms")
    assert reissue(world, wrong) == 1
    assert_leaves_in_two_days(world, EMAIL)


def test_a_stored_attempt_that_is_due_too_early_is_put_off(world):
    notice = world.post(send_at=world.later(days=2))
    Attempt.objects.update(due_at=clock.now())
    assert_leaves_in_two_days(world, EMAIL)
    assert "the time that was asked for" in notice_page(world, notice)
