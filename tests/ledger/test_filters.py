from notifications.core import clock
from notifications.ledger.filters import NoticeFilter
from notifications.ledger.stats.backlog import STUCK_AFTER


def listed(**query):
    return {str(notice.id) for notice in NoticeFilter(query).qs}


def test_the_queues_count_of_unknowns_is_the_list_that_it_opens(world):
    unknown, _ = world.post("dropped-first@example.com"), world.post()
    world.send()
    operator = world.browser("operator")
    assert operator.get("/review/").context["checking"] == 1
    page = operator.get("/notices/?unknown=checking")
    assert [str(row.notice.id) for row in page.context["rows"]] == [str(unknown)]
    assert "Unknown submission: Still being checked" in page.text


def test_notices_are_found_by_the_provider_at_which_they_stuck_or_failed(world):
    began = clock.now().isoformat()
    stuck, failed = (str(world.post(f"{fault}@example.com")) for fault in ("dropped-first", "hard-bounce"))
    world.work(1, minutes=1)
    assert listed(stuck="mail") == set()
    world.wait(seconds=STUCK_AFTER.total_seconds())
    assert (listed(stuck="mail"), listed(stuck="text")) == ({stuck}, set())
    assert listed(failed_with="mail") == listed(failed_with="mail", failed_since=began) == {failed}
    assert listed(failed_with="mail", failed_since=clock.now().isoformat()) == set()
    assert listed(failed_since=began) == listed(status="misspelt") == set()
