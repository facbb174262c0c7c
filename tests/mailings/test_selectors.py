"""A mailing's progress counts each row by its whole duty, as its report does."""

from django.urls import reverse

from notifications.core.enums import State
from notifications.ledger.models import Notice
from notifications.mailings import selectors
from tests.ledger.rules.test_duties import OTHER, copy, reissue, withdraw
from tests.ledger.support import report_on
from tests.mailings.support import confirmed, feed, outcomes, seller, table
from tests.reconcile.review.support import SEND, act


def test_reissued_rows_count_as_their_reissues(world):
    wrong = world.release("news")
    mailing = confirmed(world, table(seller(1), seller(2)), template="news")
    feed()
    withdraw(world, wrong)
    assert selectors.row_counts(mailing) == {"cancelled": 2}
    world.release("news")
    reissue(world, wrong)
    assert selectors.row_counts(mailing) == {"pending": 2}
    feed()
    world.work(1, minutes=1)
    assert (selectors.row_counts(mailing), outcomes(world, mailing)) == ({"delivered": 2}, ["delivered"] * 2)


def test_a_cancelled_copy_changes_nothing_and_a_delivered_one_counts(world):
    world.release("news")
    mailing = confirmed(world, table(seller(1)), template="news")
    feed()
    world.sandbox.inject("blocked")
    world.work(1, minutes=1)
    notice = Notice.objects.get().id
    world.browser("operator").post(reverse("cancel-notice", args=[copy(world, notice)]), {"reason": "No"})
    assert selectors.row_counts(mailing) == {"failed": 1}
    copy(world, notice)
    world.work(1, minutes=1)
    assert selectors.row_counts(mailing) == {"delivered": 1}


def test_delivery_to_an_address_that_was_corrected_does_not_count(world):
    world.release("news", category="legal")
    mailing = confirmed(world, table(seller(1)), template="news")
    feed()
    world.sandbox.inject("dropped-first")
    world.work(4, minutes=31)
    notice = Notice.objects.get().id
    act(world.browser("operator"), world.open_cases(notice)[0], "correct", address=OTHER, **SEND)
    report_on(notice, state=State.DELIVERED)
    assert selectors.row_counts(mailing) == {"pending": 1}
