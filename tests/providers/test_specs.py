"""Our requests and the sandbox's replies, against the providers' own API descriptions."""

import json
import re
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx
import jsonschema_rs
import pytest
from botocore.session import Session
from botocore.validate import ParamValidator

from notifications.providers import payloads
from notifications.providers.base import Attachment, InlineImage
from notifications.providers.client import HttpReply
from tests.providers.support import PUBLIC_URL

SPECS = Path(__file__).parents[3] / "shared" / "providers" / "specs"
FILES = {
    "twilio": ["twilio"],
    "sendgrid": ["sendgrid", "sendgrid-logs"],
    "mailgun": ["mailgun"],
    "resend": ["resend"],
}


@pytest.fixture
def exchanges(driver, box, monkeypatch):
    seen, real = [], httpx.AsyncClient.send

    async def recorded(self, request):
        response = await real(self, request)
        reply = HttpReply(response.status_code, data=payloads.parse(response.content))
        seen.append((request.method.lower(), urlsplit(str(request.url)), request.content, reply))
        return response

    monkeypatch.setattr(httpx.AsyncClient, "send", recorded)
    driver.provider.public_url = PUBLIC_URL
    for outcome in ("late-bounce", "deferred"):
        box.inject(outcome, seconds=0)
        message = driver.message(reply_to="help@example.com", unsubscribe_url="https://example.com/u")
        if driver.is_email:
            message.attachments = [Attachment("条款.pdf", "application/pdf", b"%PDF-1.7")]
            message.images = [InlineImage("logo.png", "image/png", "a1@inline.png", b"PNG")]
        driver.lookup(message, driver.send(message).external_id)
        if driver.provider.abilities.search:
            driver.search(message)
    for feed in driver.provider.abilities.feeds:
        driver.sweep(feed)
    return seen


def modernised(node):
    """OpenAPI 3.0's `nullable`, as JSON Schema spells it."""
    if isinstance(node, list):
        return [modernised(each) for each in node]
    if not isinstance(node, dict):
        return node
    plain = {key: modernised(value) for key, value in node.items()}
    return {"anyOf": [plain, {"type": "null"}]} if node.get("nullable") is True else plain


def resolved(spec, node):
    if "$ref" not in node:
        return node
    _, _, section, name = node["$ref"].split("/")
    return spec["components"][section][name]


def errors(spec, schema, data):
    validator = jsonschema_rs.Draft202012Validator(modernised({**schema, "components": spec["components"]}))
    return [error.message[:300] for error in validator.iter_errors(data)]


@pytest.mark.skipif(not SPECS.is_dir(), reason="the API descriptions are not beside the repository")
@pytest.mark.parametrize("driver", FILES, indirect=True)
def test_exchanges_fit_the_description(driver, exchanges):
    specs = [json.loads((SPECS / f"{name}.json").read_text()) for name in FILES[driver.kind]]
    for method, url, body, reply in exchanges:
        if url.path.startswith("/suppressions"):  # Not among the operations described.
            continue
        spec, operation = next(
            (spec, operations[method])
            for spec in specs
            for template, operations in spec["paths"].items()
            if method in operations and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), url.path)
        )
        parameters = {resolved(spec, each)["name"] for each in operation.get("parameters", ())}
        assert set(dict(parse_qsl(url.query))) <= parameters
        for kind, content in operation.get("requestBody", {}).get("content", {}).items():
            schema = resolved(spec, content["schema"])
            if kind == "application/json":
                assert errors(spec, schema, json.loads(body)) == []
                continue
            names = set(re.findall(r' name="(.*?)"', body.decode()) or dict(parse_qsl(body.decode())))
            assert set(schema["required"]) <= names
            assert {name for name in names if name[:2] not in ("h:", "v:")} <= set(schema["properties"])
        for content in resolved(spec, operation["responses"][str(reply.status)]).get("content", {}).values():
            assert errors(spec, content["schema"], reply.data) == []


@pytest.mark.parametrize("driver", ["ses"], indirect=True)
def test_ses_exchanges_fit_the_service_model(exchanges):
    model = Session().get_service_model("sesv2")
    (_, _, body, _), (_, _, _, insights) = exchanges[:2]
    for data, shape in (
        (json.loads(body), model.operation_model("SendEmail").input_shape),
        (insights.data, model.operation_model("GetMessageInsights").output_shape),
    ):
        assert ParamValidator().validate(data, shape).generate_report() == ""
