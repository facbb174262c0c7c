"""What the console tells someone who has just been woken."""

from django.urls import reverse

from notifications.ledger.routing import pauses
from reconcile.alerts import services
from reconcile.alerts.models import Alert


def test_a_page_does_not_wait_for_the_workers_to_notice_a_pause_or_its_end(world):
    operator, by = world.browser("operator"), world.person("operator").actor
    pauses.pause("mail", reason="Outage", by=by)
    assert "Alert: “mail” is paused" in operator.get(reverse("dashboard")).text
    assert not Alert.objects.exists()
    assert "See the pause" in operator.get(reverse("notices")).text
    for_support = world.browser("support").get(reverse("notices")).text
    assert "It sends nothing until it resumes" in for_support
    assert "See the pause" not in for_support
    services.review()
    pauses.resume("mail", reason="Over", by=by)
    assert "Clearing: “mail” is paused" in operator.get(reverse("alerts")).text
    assert Alert.objects.get().calm_since is None


def test_an_empty_queue_tells_of_unknowns_that_have_no_case_yet(world):
    world.post("dropped-first@example.com")
    world.send()
    operator = world.browser("operator")
    assert "1 notice is not confirmed and still being checked" in operator.get(reverse("review")).text
    assert "no case yet: 1" in operator.get(reverse("dashboard")).text


def test_a_waiting_notice_is_cancelled_with_a_reason_and_a_sent_one_is_not(world):
    waiting, sent = world.post(send_at=world.later(hours=1)), world.post()
    world.send()
    operator = world.browser("operator")

    def cancel(notice, reason):
        return operator.post(reverse("cancel-notice", args=[notice]), {"reason": reason}, follow=True).text

    assert "Give a reason" in cancel(waiting, "")
    page = cancel(waiting, "Posted by mistake")
    assert "Nothing reached the recipient" in page
    assert "Posted by mistake" in page
    assert "Nothing of this notice is waiting" in cancel(sent, "Too late")
    assert (world.status(waiting), world.status(sent)) == ("cancelled", "pending")
