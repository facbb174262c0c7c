from uuid import uuid4

import pytest
from django.db import IntegrityError

from notifications.core import clock
from notifications.core.errors import Refused
from notifications.suppression import rules
from notifications.suppression.models import Rules, RulesDecision, Suppression

WITH_FULL = [*rules.FIRST.reasons, "mailbox_full"]


def adopt(world, reasons):
    proposal = rules.propose(reasons, note="Why", by=world.person("operator"))
    rules.decide(proposal.version, approve=True, note="Agreed", by=world.person("approver"))


def fail(world, story):
    world.post(f"{story}@example.com")
    world.work(2, seconds=5)
    return list(Suppression.objects.values_list("reason", "rules_version"))


def test_a_new_reason_suppresses_only_once_it_is_approved(world):
    rules.propose(WITH_FULL, note="Why", by=world.person("operator"))
    assert fail(world, "mailbox-full") == []
    rules.decide(2, approve=True, note="Agreed", by=world.person("approver"))
    assert fail(world, "mailbox-full") == [("mailbox_full", 2)]


def test_a_reason_that_was_taken_out_no_longer_suppresses(world, imported):
    adopt(world, ["opt_out", "complaint"])
    assert fail(world, "hard-bounce") == []
    assert imported("email,reason\na@example.com,hard bounce") == {"a@example.com": None}


def test_nobody_approves_their_own_proposal_even_by_sql(world):
    operator = world.person("operator")
    proposal = rules.propose(WITH_FULL, note="Why", by=operator)
    with pytest.raises(Refused, match="someone else"):
        rules.decide(2, approve=True, note="Mine", by=operator)
    with pytest.raises(IntegrityError, match="second person"):
        RulesDecision.objects.create(
            rules=proposal, approved=True, person=operator, at=clock.now(), event_id=uuid4()
        )
    with pytest.raises(IntegrityError, match="cannot be changed"):
        Rules.objects.update(reasons=["opt_out"])
    assert rules.in_force() == rules.FIRST


@pytest.mark.parametrize("reasons", [["complaint"], ["opt_out", "sender_fault"]])
def test_some_sets_cannot_be_proposed_even_by_sql(world, reasons):
    operator = world.person("operator")
    with pytest.raises(Refused):
        rules.propose(reasons, note="Why", by=operator)
    with pytest.raises(IntegrityError):
        Rules.objects.create(
            version=2, reasons=reasons, proposed_by=operator, proposed_at=clock.now(), event_id=uuid4()
        )


def test_the_console_takes_one_proposal_at_a_time_and_each_is_decided_once(world):
    operator, approver = world.browser("operator"), world.browser("approver")
    proposal, why = {"reasons": WITH_FULL, "note": "Why"}, {"reason": "Because"}
    operator.post("/suppression-rules/propose/", proposal)
    assert b"waiting for a decision" in operator.post("/suppression-rules/propose/", proposal).content
    assert operator.post("/suppression-rules/2/approve/", why).status_code == 403
    operator.post("/suppression-rules/2/withdraw/", why)
    assert b"already been decided" in approver.post("/suppression-rules/2/approve/", why).content
    operator.post("/suppression-rules/propose/", proposal)
    approver.post("/suppression-rules/3/approve/", why)
    page = approver.get("/suppression-rules/").content.decode()
    assert "In force: version 3" in page
    assert "Withdrawn by" in page
