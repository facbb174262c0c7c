import html
import re
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from notifications.accounts.models import Instance
from notifications.evidence.models import RetentionPeriod
from notifications.ledger.demo import write_history
from reconcile.dashboard.periods import PERIODS
from tests.world import PHONE


def busy_day(world):
    for name in ("reader", "took-and-dropped", "dropped-first", "no-receipt", "throttled"):
        world.post(f"{name}@example.com")
    world.post("hard-bounce@example.com", PHONE)
    world.work(5, seconds=11)
    world.post()


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


@pytest.mark.parametrize(
    ("period", "zone"), [("2h", "UTC"), ("24h", "Asia/Kathmandu"), ("7d", "Asia/Kolkata")]
)
def test_every_figure_is_the_length_of_the_list_that_it_links_to(world, period, zone):
    Instance.objects.update(time_zone=zone)
    list(write_history(25))
    busy_day(world)
    browser = world.browser("operator")
    page = browser.get("/dashboard/", {"period": period}).text
    links = re.findall(r'<a href="(/notices/\?[^"]+)"[^>]*>(?:<title>[^<]*: |[^<\d]*<strong>)?(\d+)<', page)
    assert {name for url, _ in links for name in re.findall(r"(\w+)=", url)} == {
        *("start", "end", "status", "template", "channel", "outcome", "unknown", "delivery_time")
    }
    for url, figure in set(links):
        assert len(browser.get(html.unescape(url)).context["rows"]) == int(figure), url


def test_it_shows_how_things_stand_and_never_says_just_sent(world):
    busy_day(world)
    world.wait(minutes=5)
    response = world.browser("operator").get("/dashboard/")
    text, tiles = words_of(response.text), {tile.label: tile for tile in response.context["tiles"]}
    assert [tile.value for tile in tiles.values()] == ["2", "5 minutes", "1", "Stalled"]
    assert world.browser("operator").get(tiles["Oldest unsettled attempt"].url).context["notice"].open_cases
    for label in ("Open cases", "Queued"):
        assert len(world.browser("operator").get(tiles[label].url).context["rows"]) == int(tiles[label].value)
    assert "Settled by a search 50% 1" in text
    assert "Waiting for a person 50% 1" in text
    assert "No worker has reported for a minute" in text
    assert "sent" not in re.findall(r"\w+", text[text.index("Dashboard As of") :].lower())


def test_a_period_that_retention_reaches_into_says_that_its_lists_can_be_shorter(world):
    world.post()
    RetentionPeriod.objects.create(record_days=10)
    browser = world.browser("operator")
    pages = [browser.get("/dashboard/", {"period": period}).text for period in ("7d", "30d")]
    assert ["a list can be shorter" in page for page in pages] == [False, True]


def test_a_template_narrows_every_chart(world):
    world.release("other")
    world.post(template="other")
    busy_day(world)
    context = world.browser("auditor").get("/dashboard/", {"template": "other"}).context
    assert [(figure.key, figure.count) for figure in context["statuses"].legend] == [("delivered", 1)]
    assert [row.label for row in context["history"].templates()] == ["other"]
    assert context["history"].unknowns() == []


def test_of_the_ledger_it_reads_only_the_open_work(world):
    busy_day(world)
    browser = world.browser("operator")
    with CaptureQueriesContext(connection) as queries:
        browser.get("/dashboard/")
    statements = [query["sql"] for query in queries]
    assert any("tallies_tally" in each for each in statements)
    of_the_ledger = [each for each in statements if re.search(r"ledger_(notice|attempt|observation)\b", each)]
    assert [each for each in of_the_ledger if not re.search("due_at IS NOT NULL|tallies_mark", each)] == []


def test_it_is_the_first_page_for_those_who_may_see_it(world):
    assert world.browser("operator").get("/")["Location"] == "/dashboard/"
    assert world.browser("support").get("/")["Location"] == "/notices/"
    assert "No notices in this period" in world.browser("admin").get("/dashboard/").text


@pytest.mark.parametrize(
    "url",
    [
        "/dashboard/?period=ever",
        "/dashboard/?template=none",
        "/dashboard/?template=%00",
        "/notices/?outcome=sent",
        "/notices/?start=yesterday",
        "/notices/?delivery_time=7",
    ],
)
def test_a_filter_that_cannot_be_read_is_named(world, url):
    response = world.browser("operator").get(url)
    assert response.status_code == 200
    assert "error-summary" in response.text


def test_the_ends_of_the_calendar_are_times_like_any_other(world):
    Instance.objects.update(time_zone="Pacific/Auckland")
    world.post()
    response = world.browser("support").get("/notices/?start=0001-01-01T00:00Z&end=9999-12-31T23:59Z")
    assert len(response.context["rows"]) == 1


@pytest.mark.parametrize(
    ("zone", "now", "hours"),
    [
        ("Europe/Berlin", datetime(2027, 3, 29, 12, tzinfo=UTC), {23, 24}),
        ("America/New_York", datetime(2027, 11, 8, 2, tzinfo=UTC), {24, 25}),
        ("Asia/Kolkata", datetime(2027, 1, 1, 18, 10, tzinfo=UTC), {24}),
    ],
)
def test_days_are_the_readers_and_the_last_holds_the_present(zone, now, hours):
    with timezone.override(ZoneInfo(zone)):
        edges = PERIODS["7d"].edges(now)
    assert len(edges) == 8
    assert edges[-2] <= now < edges[-1]
    assert {(end - start) / timedelta(hours=1) for start, end in pairwise(edges)} == hours


def test_a_channel_beside_a_template_or_status_lists_exactly_its_notices(world):
    world.release("other")
    world.post(template="other")
    world.post("hard-bounce@example.com", PHONE)
    world.work(5, seconds=11)
    browser = world.browser("operator")

    def count(**filters):
        return len(browser.get("/notices/", filters).context["rows"])

    assert [count(template="other", channel=channel) for channel in ("email", "sms")] == [1, 0]
    assert [count(status=status, channel="sms") for status in ("delivered", "failed")] == [1, 0]
