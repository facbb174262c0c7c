import httpx
from django.urls import reverse

from notifications.core.addresses import recipient_key
from notifications.ledger import models
from notifications.suppression import manual, services
from tests.long_jobs import run_long_jobs
from tests.reconcile.review.support import act, as_of
from tests.world import EMAIL


def suppress(world, *addresses, reason="invalid_recipient"):
    manual.add_all(addresses, reason=reason, scope="all", note="A list", by=world.person("operator").actor)
    return manual.active_ids(addresses)


def lift(world, ids):
    services.lift(ids, note="Wrong list", by=world.person("operator").actor)


def sandbox_page(world):
    return httpx.get(world.sandbox.url, trust_env=False).text


def test_missed_notices_are_sent_once_and_only_those_ticked(world):
    world.release("terms", category="legal")
    [block] = suppress(world, EMAIL)
    wanted, stale, legal = world.post(), world.post(), world.post(template="terms")
    operator, url = world.browser("operator"), reverse("send-missed", args=[recipient_key(EMAIL)])
    assert reverse("suppression", args=[block]) in operator.get(reverse("notice", args=[wanted])).text
    assert "Lift the suppression first" in operator.get(url).text
    lift(world, [block])
    assert url in operator.get(reverse("suppression", args=[block])).text

    page, [case] = operator.get(url), world.open_cases(legal)
    assert {entry.notice.id for entry, ticked in page.context["rows"] if ticked} == {wanted, stale}
    assert reverse("case", args=[case.id]) in page.text
    assert "Tick at least one" in operator.post(url, {"reason": "Asked"}).text
    form = {"notices": [wanted], "reason": "Asked", "as_of": as_of(page)}
    assert "1 copy is queued" in operator.post(url, form, follow=True).text
    assert "Nothing was done" in operator.post(url, form).text
    # It never left, so nobody is asked to accept a duplicate.
    assert "A new attempt is queued" in act(operator, case, "send", reason="Asked").text
    world.send()
    assert len(world.sandbox.received(EMAIL)) == 2
    assert [entry.notice.id for entry, _ in operator.get(url).context["rows"]] == [stale]
    operator.post(url, {"notices": [stale], "reason": "Asked for that too"})
    world.send()
    assert "more than once: <strong>1</strong>" in sandbox_page(world)


def test_in_bulk_each_lifted_notice_goes_once_and_no_opt_out_is_overruled(world):
    wrong, dead, stopped = ["a@example.com", "b@example.com"], "dead@example.com", "stop@example.com"
    lifted = suppress(world, *wrong) + suppress(world, stopped, reason="opt_out")
    suppress(world, dead)
    for address in (*wrong, dead, stopped):
        world.post(address)
    lift(world, lifted)
    operator, url = world.browser("operator"), reverse("send-suppressed")
    page = operator.get(url)
    assert (page.context["preview"].possible, page.context["preview"].total) == (2, 4)
    for _ in range(2):
        operator.post(url, {"reason": "Wrong list", "as_of": as_of(page)})
    run_long_jobs()
    world.send()
    assert sorted(message.to for message in world.sandbox.received()) == wrong
    assert "No recipient has had the same text twice" in sandbox_page(world)
    assert models.Notice.objects.exclude(follows_id=None).count() == 2
    assert world.browser("support").get(url).status_code == 403
