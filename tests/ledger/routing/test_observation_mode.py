import csv
import io
import re

import pytest

from notifications.core.audit.models import AuditEvent
from notifications.core.enums import Reason, State
from notifications.ledger.models import Decision
from notifications.sandbox.faults import NUMBERS
from notifications.suppression.models import Suppression
from tests.ledger.support import SHORT, act, notice_page, report_on
from tests.long_jobs import run_long_jobs
from tests.world import PHONE


def shown():
    return sorted(Decision.objects.filter(act="only_shown").values_list("cause", flat=True))


@pytest.mark.parametrize(
    ("fault", "policy", "kinds", "causes"),
    [
        ("hard-bounce", {}, ["fallback", "suppression"], []),
        ("hard-bounce", {"category": "legal"}, ["fallback", "suppression"], ["undeliverable"]),
        ("throttled", {}, ["retry"], ["never_taken"]),
        ("soft-bounce", {}, ["retry_after_provider_gave_up"], []),
        ("dropped-first", {"on_unknown": "resend"}, ["resend"], ["submission_unknown"]),
        ("no-receipt", {"on_unconfirmed": "fallback"}, ["fallback"], ["unconfirmed"]),
    ],
)
def test_what_would_follow_is_only_shown_and_never_sent_later(world, fault, policy, kinds, causes):
    world.release("terms", **policy, **SHORT)
    act(world, "admin", "provider/mail/observe")
    notice = world.post(f"{fault}@example.com", PHONE, "terms")
    world.work(2, minutes=20)
    assert (shown(), world.causes(notice)) == (kinds, causes)
    assert "is in observation mode" in notice_page(world, notice)
    act(world, "admin", "provider/mail/enforce")
    world.work(hours=1)
    assert (world.sandbox.requests("send"), Suppression.objects.count()) == (1, 0)


def test_opt_outs_and_complaints_still_apply_and_other_providers_are_enforced(world):
    act(world, "admin", "provider/text/observe")
    world.post(None, NUMBERS["opted-out"])
    complaining, by_mail = world.post(None, PHONE), world.post("hard-bounce@example.com", "+12025550101")
    world.work(seconds=2)
    report_on(complaining, reason=Reason.COMPLAINT)
    reasons = set(Suppression.objects.values_list("reason", flat=True))
    assert (reasons, len(world.states(by_mail))) == ({"opt_out", "complaint", "invalid_recipient"}, 2)


def test_after_the_switch_only_new_attempts_get_a_fallback(world):
    act(world, "admin", "provider/mail/observe")
    earlier = world.post("no-receipt@example.com", PHONE)
    world.send()
    act(world, "admin", "provider/mail/enforce")
    later = world.post("hard-bounce@example.com", PHONE)
    report_on(earlier, state=State.PERMANENT_FAILURE, reason=Reason.INVALID_RECIPIENT)
    world.work(seconds=2)
    assert (len(world.states(earlier)), len(world.states(later)), Suppression.objects.count()) == (1, 2, 2)
    assert "was sent before “mail” left observation mode" in notice_page(world, earlier)


def test_the_preview_counts_each_once_and_adds_only_the_suppressions_that_it_showed(world):
    act(world, "admin", "provider/mail/observe")
    notice = world.post("hard-bounce@example.com", PHONE)
    world.work(seconds=2)
    report_on(notice, state=State.PERMANENT_FAILURE, reason=Reason.INVALID_RECIPIENT)
    page = world.browser("admin").get("/sending/provider/mail/enforce/").text
    counts = dict(re.findall(r">(\w+)</a></th><td [^>]*>(\d+)", page))
    assert counts == {"Retry": "0", "Resend": "0", "Fallback": "1", "Suppression": "1"}
    world.post("hard-bounce+later@example.com")
    world.work(seconds=2)
    newest = re.search(r'name="newest" value="([^"]+)"', page)[1]
    act(world, "admin", "provider/mail/enforce", suppress="on", newest=newest)
    run_long_jobs()
    world.send()
    assert ([each.notice_id for each in Suppression.objects.all()], world.sandbox.requests("send")) == (
        [notice],
        2,
    )
    assert "not in observation mode" in act(world, "admin", "provider/mail/enforce")


def test_the_export_is_safe_in_a_spreadsheet_and_masked_for_those_who_may_not_reveal(world):
    act(world, "admin", "provider/mail/observe")
    world.post("=1+hard-bounce@example.com", PHONE)
    world.work(seconds=2)

    def export(role):
        response = world.browser(role).post("/sending/provider/mail/shown/export/?kind=suppression")
        return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))

    [row], [masked] = export("operator"), export("admin")
    assert (row["recipient"], row["provider_id"]) == (
        "'=1+hard-bounce@example.com",
        world.sandbox.received()[0].id,
    )
    assert (row["would_have_been"], row["reason"]) == ("suppression", "invalid_recipient")
    assert "hard-bounce" not in masked["recipient"]
    assert "hard-bounce@" not in world.browser("operator").get("/sending/provider/mail/shown/").text
    assert AuditEvent.objects.filter(action="provider.shown_exported").count() == 2
