"""What a program needs beyond posting: finding, following, cases, pauses and checking its key."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from notifications.accounts.api_keys import issue_key
from notifications.core.audit.services import COMMAND_LINE
from notifications.ledger.routing import pauses

DEPLOY = {"reason": "Deploying."}


def get(world, path, **query):
    response = world.api.get(f"/api/v1/{path}", query)
    assert response.status_code == 200, response.content
    return response.json()


def program(*scopes, **more):
    key = issue_key(name="Billing", scopes=scopes, by=COMMAND_LINE, **more)
    return Client(headers={"Authorization": f"Bearer {key}"})


def walk(world, path, **query):
    page = get(world, path, limit=2, **query)
    yield from page["items"]
    while page["next"]:
        page = get(world, path, limit=2, cursor=page["next"], **query)
        yield from page["items"]


def open_cases(world, count):
    notices = [world.post(f"{n}+dropped-first@example.com") for n in range(count)]
    world.work(5, seconds=11)
    return notices


def test_any_key_can_check_itself(world):
    key = program("notices:send", lifetime=timedelta(days=9)).get("/api/v1/key").json()
    assert (key["name"], key["scopes"], key["test_instance"]) == ("Billing", ["notices:send"], True)
    assert key["expires_at"] > key["created_at"]


def test_many_notices_are_found_by_their_keys(world):
    ids = [str(world.post(idempotency_key=key)) for key in "abc"]
    found = world.call("notices/search", {"idempotency_keys": ["a", "c", "never posted"]}).json()
    assert [item["id"] for item in found["items"]] == [ids[2], ids[0]]
    assert world.call("notices/search", {"idempotency_keys": []}).status_code == 422


@pytest.mark.parametrize(
    "path", ["notices", "cases", "suppressions", "templates", "pauses", "events", "mailings"]
)
def test_an_unknown_filter_is_refused_rather_than_ignored(world, path):
    refusal = world.api.get(f"/api/v1/{path}?address=reader@example.com")
    assert (refusal.status_code, refusal.json()["errors"][0]["field"]) == (422, "address")


def test_a_wrong_method_is_a_problem_like_any_other(world):
    refusal = world.api.delete("/api/v1/key")
    assert (refusal.status_code, refusal["Allow"]) == (405, "GET")
    assert refusal.json()["detail"] == "This address takes GET."


def test_many_notices_are_cancelled_at_once(world):
    sent = world.post()
    world.send()
    waiting, unknown = world.post(), uuid4()
    reply = world.call("notices/cancel", {"ids": [waiting, unknown, sent]}).json()
    assert [(each["notice"]["id"], each["in_time"]) for each in reply["cancelled"]] == [
        (str(waiting), True),
        (str(sent), False),
    ]
    assert (reply["not_found"], world.status(waiting)) == ([str(unknown)], "cancelled")


def test_a_timeline_gives_the_history_and_names_no_recipient(world):
    notice = world.post("took-and-dropped@example.com")
    world.send()
    assert get(world, f"notices/{notice}/timeline")["outlook"].startswith("The next check is due at 2")
    world.work(1, seconds=3)
    timeline = get(world, f"notices/{notice}/timeline")
    assert [entry["state"] for entry in timeline["entries"] if entry["state"]] == [
        "submission_unknown",
        "accepted",
        "delivered",
    ]
    assert (timeline["status"], timeline["next_at"]) == ("delivered", None)
    assert "example.com" not in str(timeline)


def test_a_timeline_leaves_out_what_people_wrote(world):
    pauses.pause("mail", reason="A private remark", by=world.person("operator").actor)
    timeline = str(get(world, f"notices/{world.post()}/timeline"))
    assert "paused" in timeline
    assert "private remark" not in timeline


def test_cases_are_listed_and_read(world):
    notices = open_cases(world, 3)
    cases = list(walk(world, "cases"))
    assert sorted(case["notice_id"] for case in cases) == sorted(map(str, notices))
    [case] = get(world, "cases", notice_id=notices[0])["items"]
    assert get(world, f"cases/{case['id']}") == case
    assert (case["cause"], case["provider"], case["resolution"]) == ("submission_unknown", "mail", None)
    assert world.browser("operator").get(case["url"]).status_code == 200
    assert (
        get(world, "cases", cause="overdue")["items"] == get(world, "cases", state="resolved")["items"] == []
    )


def test_a_case_that_evidence_answers_is_listed_as_resolved(world):
    world.release("watched", poll_after=["2 s"], watch_after=["1 h"], on_unknown="review")
    world.sandbox.inject("empty", on="search")
    world.post("took-and-dropped@example.com", template="watched")
    world.work(1, seconds=3)
    assert len(get(world, "cases")["items"]) == 1
    world.work(1, hours=2)
    assert get(world, "cases")["items"] == []
    assert [each["resolution"] for each in walk(world, "cases", state="resolved")] == ["answered_by_evidence"]


def test_a_page_of_cases_costs_the_same_queries_at_any_length(world):
    open_cases(world, 6)
    counts = []
    for limit in (1, 6):
        with CaptureQueriesContext(connection) as queries:
            assert len(get(world, "cases", limit=limit)["items"]) == limit
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_templates_page_by_key_and_their_samples_can_be_posted(world):
    templates = list(walk(world, "templates"))
    assert templates == get(world, "templates")["items"]
    assert len(templates) > 2
    for template in templates:
        data = next(iter(template["samples"].values()))
        world.post(phone="+12025550100", template=template["key"], data=data)


@pytest.mark.parametrize("subject", ["providers/mail", "templates/security-alert"])
def test_a_script_pauses_and_resumes_and_may_repeat_either(world, subject):
    assert [world.call(f"{subject}/pause", DEPLOY).json()["changed"] for _ in range(2)] == [True, False]
    [pause] = get(world, "pauses")["items"]
    assert (pause["by"], pause["reason"]) == ("Demo program", "Deploying.")
    notice = world.post()
    world.send()
    assert world.states(notice) == ["queued"]
    assert [world.call(f"{subject}/resume", DEPLOY).json()["changed"] for _ in range(2)] == [True, False]
    world.send()
    assert world.states(notice) == ["accepted"]
    assert get(world, "pauses")["items"] == []
    assert [each["ended_by"] for each in walk(world, "pauses", state="ended")] == ["Demo program"]


def test_a_script_never_ends_a_pause_by_a_person_or_another_key(world):
    pauses.pause("mail", reason="An incident", by=world.person("operator").actor)
    program("sending:pause").post("/api/v1/providers/text/pause", DEPLOY, content_type="application/json")
    for name, holder in (("mail", "Demo operator"), ("text", "Billing")):
        assert world.call(f"providers/{name}/pause", DEPLOY).json()["pauses"][0]["by"] == holder
        refusal = world.call(f"providers/{name}/resume", DEPLOY)
        assert (refusal.status_code, holder in refusal.json()["detail"]) == (409, True)
    assert [each["paused"] for each in get(world, "providers")["items"]] == [True, True]


def test_a_script_resumes_a_provider_whose_credentials_it_has_mended(world):
    world.sandbox.inject("bad-credentials")
    world.post()
    world.send()
    assert [each["cause"] for each in get(world, "pauses")["items"]] == ["account_refused"]
    assert world.call("providers/mail/resume", DEPLOY | {"pace": 5}).json() == {"changed": True, "pauses": []}
    mail = get(world, "providers")["items"][0]
    assert (mail["name"], mail["paused"], round(mail["pace"])) == ("mail", False, 5)


@pytest.mark.parametrize(("pace", "status"), [(5.0, 200), (True, 422), ("5", 422), (0, 422)])
def test_a_number_in_a_body_is_read_as_json_means_it(world, pace, status):
    assert world.call("providers/mail/resume", DEPLOY | {"pace": pace}).status_code == status
