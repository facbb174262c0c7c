"""The tallies agree with the ledger, whatever happens to either."""

from collections import Counter
from datetime import timedelta

import pytest
from django.db import transaction
from django.test import Client

from notifications.core import clock, sql
from notifications.core.audit.services import SYSTEM
from notifications.ledger import actions, models
from notifications.ledger.demo import write_history
from notifications.ledger.intake import services
from notifications.ledger.stats import tallies
from notifications.ledger.stats.enums import Measure, Span
from notifications.ledger.stats.models import Delta, Mark, Tally
from tests.threads import in_parallel
from tests.world import PHONE


def counted(measure, *by, span=Span.ALL_TIME):
    tallies.fold()
    # A dict, so that a count below zero is not overlooked.
    return {key: n for key, n in tallies.summed(tallies.rows(measure, span), *by or ["key"]).items() if n}


def assert_exact():
    statuses = Counter(models.Notice.objects.values_list("template_id", "status"))
    last = {(a.notice_id, a.channel): a.state for a in models.Attempt.objects.order_by("number")}
    for span in Span:
        assert counted(Measure.STATUS, "template_id", "key", span=span) == statuses
        assert counted(Measure.OUTCOME, "channel", "key", span=span) == Counter(
            (channel, state) for (_, channel), state in last.items()
        )
        for measure in (Measure.UNKNOWN, Measure.DELIVERY_TIME):
            marks = Mark.objects.filter(measure=measure).values_list("key", flat=True)
            assert counted(measure, span=span) == Counter(marks)
    cases = models.Case.objects.filter(resolved_at=None).values_list("provider", "cause")
    assert counted(Measure.OPEN_CASE, "provider", "key") == Counter(cases)


def test_they_follow_notices_through_every_turn(world):
    for name in ("reader", "took-and-dropped", "dropped-first", "no-receipt", "throttled"):
        world.post(f"{name}@example.com")
    world.post("hard-bounce@example.com", PHONE)
    actions.cancel([world.post()], by=SYSTEM)
    assert_exact()
    world.work()
    assert counted(Measure.UNKNOWN) == {"checking": 2}
    for _ in range(6):
        world.work(1, seconds=11)
        assert_exact()
    assert counted(Measure.UNKNOWN) == {"search": 1, "in_review": 1}
    assert counted(Measure.EXHAUSTED) == {"unknown": 1, "unconfirmed": 1}
    assert sum(counted(Measure.DELIVERY_TIME).values()) == 4
    moves = counted(Measure.TRANSITION, "channel", "key")
    assert (moves["email", "queued"], moves["email", "sending"], moves["email", "cancelled"]) == (8, 7, 1)
    assert (moves["email", "submission_unknown"], moves["sms", "delivered"]) == (2, 1)


def test_an_unknown_that_the_policy_decides_is_not_called_evidence(world):
    world.release("alert", on_unknown="give_up", poll_after=["2 s"])
    world.post("dropped-first@example.com", template="alert")
    world.work(2, seconds=5)
    assert counted(Measure.UNKNOWN) == {"policy": 1}


def test_a_transaction_or_a_fold_that_is_rolled_back_leaves_no_trace(world):
    world.post()
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        services.accept([world.request()], by=SYSTEM)
        tallies.fold()
        raise ZeroDivisionError
    assert counted(Measure.STATUS) == {"pending": 1}


def test_writers_and_folds_at_once_lose_nothing(world):
    def write_and_fold():
        for _ in range(15):
            [accepted] = services.accept([world.request()], by=SYSTEM)
            tallies.fold()
            actions.cancel([accepted.notice.id], by=SYSTEM)

    in_parallel(*[write_and_fold] * 4)
    assert counted(Measure.STATUS) == {"cancelled": 60}
    assert_exact()


def test_a_writer_does_not_wait_for_an_open_transaction_that_has_folded(world):
    def write():
        sql.execute("SET lock_timeout = '2s'")
        services.accept([world.request()], by=SYSTEM)

    with transaction.atomic():
        services.accept([world.request()], by=SYSTEM)
        tallies.fold()
        in_parallel(write)
    assert counted(Measure.STATUS) == {"pending": 2}


def test_made_up_history_is_dated_in_the_past_and_old_rows_are_pruned(world):
    list(write_history(60))
    assert not Delta.objects.exists()
    assert_exact()
    assert tallies.rows(Measure.STATUS, Span.HOUR).filter(start__lt=clock.now() - timedelta(days=20)).exists()
    world.wait(days=33)
    tallies.prune()
    assert set(Tally.objects.values_list("span", flat=True)) == {Span.ALL_TIME}
    assert sum(counted(Measure.STATUS).values()) == 60


def test_refused_intake_is_counted_unless_the_caller_has_no_key(world):
    request = world.request()
    world.call(
        "notices/batch", {"notices": [request, {**request, "data": {}}, world.request(template="none")]}
    )
    world.call("notices", world.request(email="nobody"))
    world.call("notices", "{")
    Client().post("/api/v1/notices", "{}", content_type="application/json")
    assert counted(Measure.REFUSAL) == {"409": 1, "422": 2, "400": 1}
