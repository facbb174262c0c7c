"""The OpenAPI document says everything, and the pages made from it hold together."""

import re
from collections import Counter
from urllib.parse import urldefrag, urljoin

from django.test import Client
from ninja.openapi.schema import OpenAPISchema

from noticeledger.api.root import api
from notifications.webhooks.event_types import FIELDS


def document():
    return Client().get("/api/v1/openapi.json").json()


def calls():
    return [call for verbs in document()["paths"].values() for call in verbs.values()]


def test_every_call_parameter_and_field_is_described():
    described = {call["operationId"]: call for call in calls()}
    assert len(described) == len(calls())
    described |= {
        f"{call['operationId']}?{each['name']}": each for call in calls() for each in call["parameters"]
    }
    for name, shape in document()["components"]["schemas"].items():
        described |= {f"{name}.{field}": each for field, each in shape.get("properties", {}).items()}
    assert [name for name, each in described.items() if not each.get("description")] == []


def test_every_error_is_a_problem_with_its_cause_in_a_sentence():
    for call in calls():
        errors = {status: reply for status, reply in call["responses"].items() if int(status) >= 400}
        assert errors.keys() >= {"401", "503"}
        for reply in errors.values():
            assert list(reply["content"]) == ["application/problem+json"]
            assert reply["description"].endswith("."), call["operationId"]


def test_no_two_shapes_share_a_name():
    """django-ninja would let the later one describe both."""
    seen = set()

    class Watching(OpenAPISchema):
        def add_schema_definitions(self, definitions):
            seen.update(
                (name, *each.get("properties", each.get("enum", ()))) for name, each in definitions.items()
            )

    Watching(api, "/api/v1/")
    assert [name for name, count in Counter(shape[0] for shape in seen).items() if count > 1] == []


def test_the_pages_need_no_account_load_nothing_foreign_and_have_no_dead_link(db):
    pages, links = {}, [("", "/api-docs/")]
    for source, link in links:
        path, anchor = urldefrag(link)
        if path not in pages:
            response = Client().get(path)
            assert response.status_code == 200, (source, link)
            page = pages[path] = response.text
            assert not re.search(r'<[^>]* (style=|src="(?!/static/))|<link [^>]*href="(?!/static/)', page), (
                path
            )
            targets = [urljoin(path, target) for target in re.findall(r'<a href="([^"]+)"', page)]
            links += [(path, target) for target in targets if target.startswith("/api-docs/")]
        assert not anchor or f'id="{anchor}"' in pages[path], (source, link)
    assert "hard-bounce@example.com" in pages["/api-docs/sandbox/"]
    assert Client().get("/api-docs/no-such-page/").status_code == 404


def test_the_console_links_to_the_docs(world):
    assert 'href="/api-docs/"' in world.browser("support").get("/notices/").text


def test_a_generator_finds_one_plain_named_shape_for_each_body():
    shapes = document()["components"]["schemas"]
    for call in (call for call in calls() if "requestBody" in call):
        name = call["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        assert "anyOf" not in shapes[name]
    assert shapes["Batch"]["properties"]["notices"]["items"] == {"$ref": "#/components/schemas/NoticeRequest"}
    assert "NoticeQuery" not in shapes


def test_each_kind_of_event_has_its_fields_described():
    shapes = document()["components"]["schemas"]
    assert {kind: tuple(shapes[f"{kind.title()}EventData"]["properties"]) for kind in FIELDS} == FIELDS
