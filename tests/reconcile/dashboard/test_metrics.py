from django.test import Client
from prometheus_client.openmetrics.parser import text_string_to_metric_families as parse_openmetrics
from prometheus_client.parser import text_string_to_metric_families as parse

from tests.world import EMAIL


def scrape(world):
    return {
        (sample.name.removeprefix("noticeledger_"), *sorted(sample.labels.values())): sample.value
        for family in parse(world.api.get("/api/v1/metrics").text)
        for sample in family.samples
    }


def test_it_needs_a_key(world):
    assert Client().get("/api/v1/metrics").status_code == 401
    assert world.browser("admin").get("/api/v1/metrics").status_code == 401


def test_series_start_at_zero(world):
    values = scrape(world)
    assert values["attempt_transitions_total", "permanent_failure", "sms"] == 0
    assert values["provider_latency_seconds_count", "text"] == 0
    assert values["worker_heartbeat_age_seconds", "send"] == float("inf")


def test_it_follows_the_ledger(world):
    for address in (EMAIL, "dropped-first@example.com", "hard-bounce@example.com"):
        world.post(address)
    world.post(send_at=world.later(days=1))
    world.wait(seconds=100)
    values = scrape(world)
    assert values["queue_depth", "email"] == 4
    assert values["queue_wait_seconds", "email"] >= 100
    world.work(5, seconds=11)
    values = scrape(world)
    assert (values["queue_depth", "email"], values["queue_wait_seconds", "email"]) == (1, 0)
    assert values["attempt_transitions_total", "email", "sending"] == 3
    assert values["attempt_transitions_total", "email", "permanent_failure"] == 1
    assert values["poll_budgets_exhausted_total", "mail", "unknown"] == 1
    assert values["open_cases", "submission_unknown"] == 1
    assert values["unsettled_attempts", "mail", "submission_unknown"] == 1
    assert values["oldest_unsettled_age_seconds", "mail", "submission_unknown"] >= 55
    assert values["observations_total", "dropped", "mail", "send_reply"] == 1
    assert values["provider_latency_seconds_bucket", "+Inf", "mail"] == 3
    assert values["provider_latency_seconds_sum", "mail"] > 0
    assert values["delivery_seconds_count", "security-alert"] == 1
    assert "example.com" not in str(values)


def test_it_speaks_openmetrics_when_asked(world):
    world.post()
    world.work(1, seconds=3)
    response = world.api.get(
        "/api/v1/metrics", headers={"Accept": "application/openmetrics-text;version=1.0.0"}
    )
    assert "noticeledger_queue_depth" in {family.name for family in parse_openmetrics(response.text)}
