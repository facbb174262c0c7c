from functools import partial

import pytest
from django.db import connection
from django.test import Client

from notifications.accounts.models import ApiKey, Instance
from notifications.content.services import templates as content
from notifications.core.audit.services import SYSTEM
from notifications.ledger.intake import services
from notifications.ledger.models import Notice
from tests.threads import in_parallel
from tests.world import EMAIL, PHONE


def test_a_notice_is_accepted_for_the_released_revision_not_the_latest(world):
    data = {"name": "Reader", "amount": 12.5, "currency": "EUR", "release_date": "2027-03-01"}
    notice = world.get(world.post(template="payout-hold", data=data, reference="order-7"))
    assert (notice["revision"], notice["status"], notice["reference"]) == (
        "payout-hold@3",
        "pending",
        "order-7",
    )
    world.send()
    [mail] = world.sandbox.received()
    assert "€12.50" in mail.subject
    assert "March 1, 2027" in mail.text
    assert "mediator" not in mail.text


def test_a_repeat_gets_its_notice_even_after_the_contract_has_changed(world):
    request = world.request()
    first = world.call("notices", request)
    with connection.cursor() as cursor:
        cursor.execute("UPDATE content_template SET released_id = NULL")
    again = world.call("notices", dict(reversed(request.items())))
    assert (first.status_code, again.status_code) == (201, 200)
    assert again.json() == first.json()
    assert world.call("notices", {**request, "data": {"name": "Other"}}).status_code == 409


def test_simultaneous_requests_with_one_key_give_one_notice(world):
    requests = [world.request() for _ in range(20)]
    calls = [partial(services.accept, ordered, by=SYSTEM) for ordered in (requests, requests[::-1])]
    answers = [{result.notice.id for result in results} for results in in_parallel(*calls * 2)]
    assert all(answer == answers[0] for answer in answers)
    assert Notice.objects.count() == 20


def nested(depth):
    return {"name": "x"} if not depth else {"name": "x", "a": nested(depth - 1)}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"idempotency_key": None}, "idempotency_key"),
        ({"idempotency_key": 7}, "idempotency_key"),
        ({"idempotency_key": "k" * 256}, "idempotency_key"),
        ({"template": "no-such"}, "template"),
        ({"template": "a\0b"}, "template"),
        ({"to": "reader@example.com"}, "to"),
        ({"to": {}}, "to"),
        ({"to": {"mail": EMAIL}}, "to.mail"),
        ({"to": {"email": "reader"}}, "to.email"),
        ({"to": {"email": "a@example.com, b@example.com"}}, "to.email"),
        ({"to": {"email": "a@example.com\r\nBcc: b@example.com"}}, "to.email"),
        ({"to": {"phone": "202 555 0100"}}, "to.phone"),
        ({"to": {"phone": 12025550100}}, "to.phone"),
        ({"data": {}}, "data.name"),
        ({"data": []}, "data"),
        ({"data": {"name": 5}}, "data.name"),
        ({"data": {"name": "A\r\nBcc: b@example.com"}}, "data.name"),
        ({"data": {"name": "A\u2028B"}}, "data.name"),
        ({"data": {"name": "A\0"}}, "data.name"),
        ({"data": {"name": "x" * 2000}}, "data.name"),
        ({"data": {"name": "x", "more": "y" * 300_000}}, "data"),
        ({"data": {"name": "x", "n": 10**30}}, "data"),
        ({"data": nested(20)}, "data" + ".a" * 16),
        ({"locale": "../x"}, "locale"),
        ({"time_zone": "../../etc"}, "time_zone"),
        ({"send_at": "2027-03-01T09:00:00"}, "send_at"),
        ({"send_at": 1800000000}, "send_at"),
        ({"send_at": "9999-12-31T23:59:59-23:00"}, "send_at"),
        ({"send_at": "2027-03-02T09:00:00Z", "expires_at": "2027-03-01T09:00:00Z"}, "expires_at"),
        ({"replaces": "00000000-0000-0000-0000-000000000000"}, "replaces"),
        ({"reference": "r" * 300}, "reference"),
        ({"surprise": 1}, "surprise"),
    ],
)
def test_bad_input_is_refused_naming_the_field(world, change, field):
    response = world.call("notices", {**world.request(), **change})
    assert (response.status_code, response["Content-Type"]) == (422, "application/problem+json")
    assert [error["field"] for error in response.json()["errors"]] == [field]
    assert not Notice.objects.exists()


def test_a_refusal_names_every_fault_and_its_detail_the_first(world):
    data = {"name": "Reader", "amount": "many"}
    faulty = world.request("nobody", template="payout-hold", data=data, time_zone="Mars", locale=5)
    faulty["surprise"] = 1
    del faulty["idempotency_key"]
    problem = world.call("notices", faulty).json()
    fields = [error["field"] for error in problem["errors"]]
    assert problem["detail"] == f"idempotency_key: {problem['errors'][0]['message']}"
    assert sorted(fields) == [
        *("data.amount", "data.currency", "data.release_date", "idempotency_key"),
        *("locale", "surprise", "time_zone", "to.email"),
    ]
    many = world.request() | {f"extra-{n}": n for n in range(500)}
    results = world.call("notices/batch", {"notices": [many, world.request(), faulty]}).json()["results"]
    assert len(results[0]["error"]["errors"]) == 100
    assert results[2]["error"] == problem
    preview = world.call("templates/payout-hold/preview", {"data": data}).json()
    assert len(preview["errors"]) == 3


def test_bodies_that_are_no_request_are_refused(world):
    bodies = [
        b"",
        b"{",
        b"[]",
        b"null",
        b"7",
        b'"x"',
        b"\xff\xfe",
        b'{"a": NaN}',
        b'{"a": "\\ud800"}',
        b"[" * 100_000,
    ]
    for path in ("notices", "notices/batch", "notices/search"):
        for body in bodies:
            response = world.api.post(f"/api/v1/{path}", body, content_type="application/json")
            assert response.status_code in (400, 422), (path, body[:20])
            assert response.json()["detail"]


def test_a_body_past_the_limit_is_refused(world, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 50
    assert world.call("notices", world.request()).status_code == 413


@pytest.mark.parametrize("item", [b"{},", b"1,2,3,4,"])
def test_a_body_of_millions_of_values_is_refused_before_it_fills_the_memory(world, item):
    response = world.call("notices/batch", b'{"notices": [' + item * 1_000_000 + b"{}]}")
    assert (response.status_code, "500,000 objects" in response.json()["detail"]) == (413, True)


def test_one_bad_item_leaves_the_rest_of_a_batch_accepted(world):
    first = world.request()
    items = [
        first,
        world.request("nobody"),
        None,
        first,
        {**first, "data": {"name": "Other"}},
        world.request(),
    ]
    results = world.call("notices/batch", {"notices": items}).json()["results"]
    assert [result["code"] for result in results] == [201, 422, 422, 200, 409, 201]
    assert results[3]["notice"]["id"] == results[0]["notice"]["id"]
    assert Notice.objects.count() == 2
    too_many = world.call("notices/batch", {"notices": [first] * 1001})
    assert (too_many.status_code, too_many.json()["errors"][0]["field"]) == (422, "notices")


def test_a_template_with_nothing_released_takes_no_notice(world):
    content.create_template(key="new", name="New", by=world.person("author"))
    assert "no released revision" in world.call("notices", world.request(template="new")).json()["detail"]


def test_the_api_needs_a_key_that_is_not_revoked(world):
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        assert Client(headers=headers).get("/api/v1/notices").status_code == 401
    assert world.credentials["api_key"] not in str(list(ApiKey.objects.values()))
    world.browser("admin").post(f"/api-keys/{ApiKey.objects.get().pk}/revoke/")
    assert world.api.get("/api/v1/notices").status_code == 401


def test_lists_page_by_cursor_and_filter(world):
    ids = [str(world.post()) for _ in range(5)]
    code = str(world.post(None, PHONE, "login-code", data={"code": "123456"}))
    seen, cursor = [], ""
    while cursor is not None:
        page = world.api.get(
            "/api/v1/notices", {"limit": 2, "cursor": cursor, "template": "security-alert"}
        ).json()
        seen, cursor = seen + [item["id"] for item in page["items"]], page["next"]
    assert seen == ids[::-1]
    assert world.api.get("/api/v1/notices", {"status": "delivered"}).json() == {"items": [], "next": None}
    assert [
        n["id"] for n in world.call("notices/search", {"address": "+1 (202) 555-0100"}).json()["items"]
    ] == [code]
    for field, value in (
        ("limit", 1001),
        ("cursor", "x"),
        ("status", "sent"),
        ("template", "\0"),
        ("created_after", "x"),
    ):
        response = world.api.get("/api/v1/notices", {field: value})
        assert (response.status_code, response.json()["errors"][0]["field"]) == (422, field)
    assert world.api.get("/api/v1/notices/nothing").status_code == 404


def test_a_number_may_leave_out_the_default_country(world):
    Instance.objects.update(default_country="US")
    world.post(None, "(202) 555-0100")
    world.send()
    assert len(world.sandbox.received(PHONE)) == 1


def test_a_test_instance_writes_only_to_its_allow_list(world):
    notice = world.post("reader@example.com.mx")
    world.send()
    assert (world.status(notice), world.get(notice)["attempts"][0]["reason"]) == ("suppressed", "not_allowed")
    assert world.sandbox.requests("send") == 0
