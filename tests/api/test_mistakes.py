"""The slips of a first integration each get an error that says what to change."""

import gzip
import json

import pytest
from django.test import Client

FORM, JSON = "application/x-www-form-urlencoded", "application/json"


def told(response):
    assert response["Content-Type"] == "application/problem+json"
    return f"{response.status_code} {response.json()['detail']}"


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("", "401 Send an API key in a header"),
        ("nl_abc", "401 Send an API key in a header"),
        ("Bearer undefined", "401 What follows Bearer is not an API key"),
        ("Bearer nl_abc", "401 This key is unknown"),
    ],
)
def test_a_refused_key(db, header, words):
    assert told(Client().get("/api/v1/key", headers={"Authorization": header})).startswith(words)


def test_a_wrong_url(world):
    for url, words in {
        "/api/v1/notices/": "no slash at the end: /api/v1/notices",
        "/api/templates": "no slash at the end: /api/v1/templates",
        "/api/v1/": "404 There is no such call. /api-docs/",
        "/api/v1/notice": "404 There is no such call. /api-docs/",
        "/api/v1/notices/order-1001": "404 There is no notice with this id. POST /api/v1/notices/search",
        "/api/v1/templates/none": "404 There is no template",
        "/api/v1/events?type=notice.*": "422 type: ",
        "/api/v1/notices?status=failed&status=expired": "422 status: This filter takes one value",
        "/api/v1/notices?created_after=2027-01-01T00:00:00+01:00": "write + as %2B",
    }.items():
        assert words in told(world.api.get(url))


def test_a_wrong_body(world):
    notice = world.request()
    keyless = {name: value for name, value in notice.items() if name != "idempotency_key"}
    for path, body, kind, headers, words in [
        ("notices", "template=security-alert", FORM, {}, "400 The body is a form"),
        ("notices", '{"to": 1,}', FORM, {}, "400 The body is not JSON in UTF-8: trailing comma"),
        ("notices", gzip.compress(b"{}"), JSON, {"Content-Encoding": "gzip"}, "uncompressed"),
        ("notices", "", JSON, {}, "422 The request has no body"),
        ("notices", json.dumps(notice | {"data": {"name": "\ud83d"}}), JSON, {}, "half of a character"),
        ("notices", [notice], JSON, {}, "/notices/batch"),
        ("notices", {"notices": [notice]}, JSON, {}, "/notices/batch"),
        ("notices", keyless, JSON, {"Idempotency-Key": "a"}, "422 idempotency_key: Put it in the body"),
        ("notices", notice | {"replaces": "order-1001"}, JSON, {}, "422 replaces: This is not an id"),
        ("notices/batch", [notice], JSON, {}, "422 The body must be a JSON object"),
        ("notices/batch", {"notices": [{}] * 1001}, JSON, {}, "422 notices: This takes at most 1,000 items."),
    ]:
        assert words in told(world.api.post(f"/api/v1/{path}", body, content_type=kind, headers=headers))


def test_a_malformed_suppression_holds_up_no_other(world):
    good = {"address": "former@example.com", "reason": "opt_out", "note": "Asked."}
    batch = {"suppressions": [good | {"address": None}, good, "text", good]}
    results = world.call("suppressions/batch", batch).json()["results"]
    assert [each["code"] for each in results] == [422, 201, 422, 200]
    assert results[0]["error"]["errors"][0]["field"] == "address"
