import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from notifications.core.concurrency import GroupCommit
from tests.waiting import eventually


class Gate:
    """Work that holds the item "first" until it is let go."""

    def __init__(self):
        self.lists, self.go = [], threading.Event()

    def __call__(self, kind, items):
        self.lists.append((kind, sorted(items)))
        if items == ["first"]:
            self.go.wait(30)
        if "bad" in items:
            raise ValueError
        return [f"{kind} {item}" for item in items]


def behind_the_first(calls):
    gate = Gate()
    combine = GroupCommit(gate, patience=30)
    with ThreadPoolExecutor(len(calls) + 1) as threads:
        threads.submit(combine, "a", "first")
        eventually(lambda: gate.lists)
        results = [threads.submit(combine, *call) for call in calls]
        eventually(lambda: sum(len(items) for items, _ in list(combine._gathering.values())) == len(calls))
        gate.go.set()
    return gate.lists[1:], results


def test_items_of_one_kind_that_wait_go_as_one_list_and_each_gets_its_own_result():
    lists, results = behind_the_first([("a", "x"), ("b", "y"), ("a", "z")])
    assert sorted(lists) == [("a", ["x", "z"]), ("b", ["y"])]
    assert [result.result() for result in results] == ["a x", "b y", "a z"]


def test_a_bad_item_fails_alone():
    _, (bad, good) = behind_the_first([("a", "bad"), ("a", "good")])
    assert good.result() == "a good"
    with pytest.raises(ValueError):
        bad.result()


def test_a_stuck_list_holds_up_no_other():
    gate = Gate()
    combine = GroupCommit(gate)
    with ThreadPoolExecutor() as threads:
        first = threads.submit(combine, "a", "first")
        eventually(lambda: gate.lists)
        assert combine("a", "second") == "a second"
        assert not first.done()
        gate.go.set()
