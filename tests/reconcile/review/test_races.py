"""Two operators, a double click or evidence in mid-decision never give two sends."""

from functools import partial

from django.urls import reverse

from notifications.core import clock
from notifications.core.enums import Source, State
from notifications.ledger import actions, models
from notifications.ledger.findings import record_findings
from notifications.ledger.rules.provider_reports import Finding
from notifications.providers.base import Report
from tests.reconcile.review.support import SEND, act, as_of, at_once, colleague, stuck
from tests.world import PHONE


def report(case, state):
    assert not record_findings(
        [Finding(case.notice_id, case.attempt_id, Source.WEBHOOK, [Report(state=state)])]
    )


def test_of_many_decisions_at_once_only_one_sends(world):
    cases = stuck(world, count=8, phone=PHONE)
    first, second = world.person("operator").actor, colleague()[0].actor
    for case in cases:
        decide = {"case_ids": [case.id], "note": "Go"}
        assert (
            at_once(
                partial(actions.send_again, **decide, by=first),
                partial(actions.send_again, **decide, by=first),
                partial(actions.send_fallback, **decide, by=second),
                partial(actions.send_to_corrected_address, **decide, by=second, address="new@example.com"),
            )
            == 1
        )
    world.send()
    assert len(world.sandbox.received()) == len(cases)


def test_two_bulk_decisions_at_once_send_each_notice_once(world):
    ids = [case.id for case in stuck(world, count=20)]
    send = partial(
        actions.send_again.where_possible, note="Go", by=world.person("operator").actor, as_of=clock.now()
    )
    at_once(partial(send, ids), partial(send, ids[::-1]))
    world.send()
    assert len(world.sandbox.received()) == 20


def test_evidence_at_the_same_moment_stops_the_send_whichever_commits_first(world):
    cases = stuck(world, "took-and-dropped", count=10)
    by = world.person("operator").actor
    for case, state in zip(cases, [State.DELIVERED, State.ACCEPTED] * 5, strict=True):
        at_once(partial(actions.send_again, [case.id], note="Go", by=by), partial(report, case, state))
    world.send()
    assert len(world.sandbox.received()) == 10


def test_evidence_after_the_decision_cancels_what_it_queued(world):
    [case] = stuck(world, "took-and-dropped", phone=PHONE)
    act(world.browser("operator"), case, "fallback", **SEND)
    report(case, State.ACCEPTED)
    world.send()
    assert world.states(case.notice_id) == ["accepted", "cancelled"]


def test_evidence_that_leaves_the_case_open_still_stops_a_decision_made_before_it(world):
    world.release("timed", deliver_within="1 min")
    [first] = stuck(world, template="timed")
    unknown = models.Case.objects.get(cause="submission_unknown")
    operator, form = world.browser("operator"), reverse("settle-case", args=[first.id, "send"])
    assert first.cause == "deadline_missed"
    opened = as_of(operator.get(form))
    report(unknown, State.ACCEPTED)
    refused = act(operator, first, "send", as_of=opened, **SEND).text
    assert "New evidence came" in refused
    assert SEND["reason"] in refused
    opened = as_of(operator.get(form))
    report(unknown, State.ACCEPTED)
    act(operator, first, "send", as_of=opened, **SEND)
    world.send()
    assert len(world.sandbox.received()) == 1
