"""The figure in an alert is the length of the list that it links to, whatever else the ledger holds."""

import pytest
from bs4 import BeautifulSoup

from notifications.ledger import provider_registry
from notifications.ledger.sending import dispatch
from reconcile.alerts.models import Alert
from reconcile.alerts.tasks import review_alerts
from tests.world import PHONE


def post(world, count, fault, **more):
    notices = [world.request(f"n{n}+{fault}@example.com", **more) for n in range(count)]
    world.call("notices/batch", {"notices": notices})


@pytest.fixture
def figure_and_list(world):
    """As the alert's own page gives them."""
    browser = world.browser("operator")

    def read(kind):
        page = browser.get(f"/alerts/{Alert.objects.get(kind=kind, cleared_at=None).id}/").text
        card = BeautifulSoup(page, "html.parser").select_one("main .card")
        return int(card.dd.text.split()[0]), len(browser.get(card.a["href"]).context["rows"])

    return read


def test_checks_that_ran_out_leave_out_the_providers_other_cases(world, figure_and_list):
    world.release("timely", deliver_within="5 min")
    post(world, 2, "dropped-first")
    post(world, 3, "no-receipt", template="timely")
    world.work(5, seconds=11)
    world.work(1, minutes=6)
    review_alerts()
    assert figure_and_list("budgets_exhausted") == (2, 2)
    assert figure_and_list("deadline_missed") == (3, 3)


def test_stuck_leaves_out_younger_attempts_and_is_counted_again_for_the_page(world, figure_and_list):
    mail = provider_registry.providers()["mail"]
    for count, minutes in ((3, 6), (2, 5)):
        post(world, count, "reader")
        dispatch.claim(mail, count)
        world.wait(minutes=minutes)
    review_alerts()
    assert figure_and_list("stuck") == (3, 3)
    world.wait(minutes=6)
    assert figure_and_list("stuck") == (5, 5)


def test_a_rise_leaves_out_earlier_failures_and_keeps_those_whose_fallback_arrived(world, figure_and_list):
    post(world, 2, "old+hard-bounce")
    world.work(1, seconds=3)
    world.wait(hours=1)
    post(world, 11, "hard-bounce")
    world.post("hard-bounce@example.com", PHONE)
    world.work(2, seconds=3)
    review_alerts()
    assert figure_and_list("permanent_failures_rose") == (12, 12)
