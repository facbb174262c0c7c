import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.test import Client

from notifications.accounts.api_keys import issue_key
from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.ledger.demo import write_history
from notifications.suppression import services as suppressions
from notifications.suppression.models import Suppression
from notifications.webhooks import event_types, feed, tasks
from notifications.webhooks.models import Batch
from tests.webhooks.helpers import happen
from tests.world import EMAIL


def page(world, **query):
    response = world.api.get("/api/v1/events", query)
    assert response.status_code == 200, response.content
    return response.json()


def subjects(events):
    return [event.line[1] for event in events]


def test_a_change_of_status_is_an_event_with_nothing_that_the_caller_wrote(world):
    notice = world.post(
        idempotency_key="hush-key", reference="hush-ref", recipient_id="hush-id", triggered_by="hush"
    )
    assert page(world)["items"] == []
    world.work(seconds=5)
    [event] = page(world)["items"]
    assert event["type"] == "notice.delivered"
    assert event["data"] == {
        "notice_id": str(notice),
        "status": "delivered",
        "previous_status": "pending",
        "revision": "security-alert@1",
        "channel": "email",
        "reason": None,
        "is_test": False,
    }
    stored = b"".join(bytes(batch.lines) for batch in Batch.objects.all())
    assert b"hush" not in stored and b"example.com" not in stored


def test_a_bounce_its_suppression_and_the_lift_are_events(world):
    address = "reader+hard-bounce@example.com"
    bounced = world.post(address)
    world.work(seconds=5)
    blocked = world.post(address)
    suppression = Suppression.objects.get()
    suppressions.lift([suppression.id], note="Mended", by=SYSTEM)
    events = {event["type"]: event["data"] for event in page(world)["items"]}
    assert list(events) == ["suppression.added", "notice.failed", "notice.suppressed", "suppression.lifted"]
    assert events["notice.failed"]["reason"] == "invalid_recipient"
    assert events["notice.suppressed"]["notice_id"] == str(blocked)
    assert events["notice.suppressed"]["previous_status"] is None
    assert (
        events["suppression.added"]
        == events["suppression.lifted"]
        == {
            "suppression_id": str(suppression.id),
            "channel": "email",
            "reason": "invalid_recipient",
            "scope": "all",
            "notice_id": str(bounced),
            "import_id": None,
        }
    )


def test_a_case_is_opened_and_resolved_in_order(world):
    world.release("deadline", deliver_within="1s", poll_after=["60s"])
    notice = world.post(template="deadline")
    world.work(seconds=5)
    [case] = world.open_cases(notice)
    world.work(seconds=90)
    events = page(world)["items"]
    assert [e["type"] for e in events] == [
        "case.opened",
        "notice.review_required",
        "case.resolved",
        "notice.delivered",
    ]
    assert [e["sequence"] for e in events] == sorted({e["sequence"] for e in events})
    assert events[0]["data"]["resolution"] is None
    assert events[2]["data"] == {
        "notice_id": str(notice),
        "case_id": str(case.id),
        "attempt_id": None,
        "cause": "deadline_missed",
        "resolution": "answered_by_evidence",
    }


def test_a_list_is_one_row_and_a_change_that_is_rolled_back_is_none(db):
    grounds = [suppressions.Ground(f"{n}{EMAIL}", "email", "complaint", clock.now()) for n in range(30)]
    with transaction.atomic():
        suppressions.suppress(grounds, by=SYSTEM)
        transaction.set_rollback(True)
    assert not Batch.objects.exists()
    suppressions.suppress(grounds, by=SYSTEM)
    suppressions.suppress(grounds, by=SYSTEM)
    assert Batch.objects.get().size == 30


def test_made_up_history_gives_no_notice_events(world):
    list(write_history(20))
    assert [e for e in page(world)["items"] if e["type"].startswith("notice")] == []


def test_an_earlier_transaction_that_commits_later_is_not_skipped(db):
    written, may_commit = threading.Event(), threading.Event()

    def slow_writer():
        with transaction.atomic():
            made = happen()
            written.set()
            may_commit.wait(20)
        connection.close()
        return made

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(slow_writer)
        written.wait(20)
        quick = happen()
        first = feed.follow(None, 10)
        may_commit.set()
    assert subjects(first.events) == quick
    assert subjects(feed.follow(first.position, 10).events) == slow.result()


def test_readers_beside_many_writers_all_see_every_event_once_in_one_order(db):
    def write():
        made = [each for size in range(1, 25) for each in happen(size)]
        connection.close()
        return made

    def follow():
        seen, cursor = [], None
        while True:
            finished = all(writer.done() for writer in writers)
            found = feed.follow(cursor, 37)
            seen, cursor = seen + subjects(found.events), found.position
            if finished and not found.more:
                connection.close()
                return seen

    with ThreadPoolExecutor(6) as pool:
        writers = [pool.submit(write) for _ in range(3)]
        first, *others = [reader.result() for reader in [pool.submit(follow) for _ in range(3)]]
    assert others == [first, first]
    assert len(first) == 900
    for writer in writers:
        own = set(writer.result())
        assert [each for each in first if each in own] == writer.result()


def test_pages_filters_and_the_present(world):
    added, lifted = happen(5), happen(2, event_types.SUPPRESSION_LIFTED)
    first = page(world, limit=3)
    rest = page(world, cursor=first["next"], limit=4)
    assert (first["more"], rest["more"]) == (True, False)
    assert [e["data"]["suppression_id"] for e in first["items"] + rest["items"]] == added + lifted
    assert len({e["id"] for e in first["items"] + rest["items"]}) == 7
    assert page(world, type="suppression.lifted")["items"] == rest["items"][2:]
    assert page(world, cursor="latest") == {"items": [], "next": rest["next"], "more": False}


def test_a_search_for_a_rare_type_stops_and_can_be_continued(db, monkeypatch):
    monkeypatch.setattr(feed, "_LONGEST_SEARCH", 10)
    happen(12)
    happen(12)
    rare = happen(1, event_types.SUPPRESSION_LIFTED)
    found = [feed.follow(None, 5, [event_types.SUPPRESSION_LIFTED])]
    while found[-1].more:
        found.append(feed.follow(found[-1].position, 5, [event_types.SUPPRESSION_LIFTED]))
    assert found[0].events == []
    assert [each for one in found for each in subjects(one.events)] == rare


@pytest.mark.parametrize(
    "query", [{"cursor": "x"}, {"cursor": "-1"}, {"cursor": "9" * 30}, {"cursor": "²"}, {"type": "x"}]
)
def test_a_bad_query_is_refused(world, query):
    assert world.api.get("/api/v1/events", query).status_code == 422


def test_the_feed_needs_its_scope(world):
    key = issue_key(name="Other", scopes=["notices:read"], by=SYSTEM)
    response = Client().get("/api/v1/events", headers={"Authorization": f"Bearer {key}"})
    assert response.status_code == 403 and "events:read" in response.text


def test_a_cursor_past_retention_is_told_so_and_one_that_missed_nothing_is_not(world):
    happen(2)
    behind, level = page(world, limit=1)["next"], page(world)["next"]
    world.wait(days=29)
    tasks.prune()
    assert len(page(world, cursor=behind)["items"]) == 1
    kept = happen()
    feed.publish()
    world.wait(days=2)
    tasks.prune()
    response = world.api.get("/api/v1/events", {"cursor": behind})
    assert response.status_code == 410 and "30 days" in response.json()["detail"]
    assert response.json()["resume"] == level
    assert [e["data"]["suppression_id"] for e in page(world, cursor=level)["items"]] == kept
