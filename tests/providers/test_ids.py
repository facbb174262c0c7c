"""Providers' ids: their whole alphabet, and the events that lack one."""

import json

import pytest

from notifications.core.enums import State
from notifications.providers.base import Webhook
from notifications.providers.payloads import identifier
from notifications.sandbox.sendgrid import SendGrid
from tests.providers.support import verdict

ID, REFERENCE = "_fjPjuJfRW-IPs5SuvYotg", "a" * 32


@pytest.mark.parametrize("first", "_-0Zz")
def test_any_base64url_id_is_taken_and_found(connect, monkeypatch, first):
    monkeypatch.setattr(SendGrid, "new_id", lambda _: first + ID[1:])
    driver = connect("sendgrid")
    message = driver.message()
    assert driver.send(message).external_id == driver.search(message)[0].external_id == first + ID[1:]
    assert verdict(driver.lookup(message, first + ID[1:]))[0] is State.DELIVERED
    assert driver.provider.own_id(f"{first}{ID[1:]}.recvd-1.0") == first + ID[1:]


@pytest.mark.parametrize("text", ["", "..", "a/b", "a b", "a?b", "a" * 201])
def test_what_could_change_a_url_is_no_id(text):
    assert identifier(text) == ""


@pytest.mark.parametrize(
    ("fields", "external_id", "reference", "address"),
    [
        ({"smtp-id": f"<{ID}@geopod-ismtpd-1>"}, ID, "", ""),
        ({"sg_message_id": "filter0093p1las1.9128.5717FB8127.0", "reference": REFERENCE}, "", REFERENCE, ""),
        ({}, "", "", "reader@example.com"),
    ],
)
def test_a_bounce_without_its_id_is_tied_by_what_it_has(connect, fields, external_id, reference, address):
    bounce = {"event": "bounce", "email": "reader@example.com", "reason": "550 5.1.1 User unknown"} | fields
    [event] = connect("sendgrid").provider.parse_webhook(Webhook(json.dumps([bounce]).encode()))
    assert (event.report.external_id, event.reference, event.address) == (external_id, reference, address)
    assert (event.understood, event.report.state) == (True, State.PERMANENT_FAILURE)


@pytest.mark.parametrize("is_delayed", [True, False])
def test_only_a_delayed_bounce_is_inferred_from_its_address(connect, is_delayed):
    failure = {"event": "failed", "severity": "permanent", "recipient": "reader@example.com"}
    body = json.dumps({"event-data": failure | {"flags": {"is-delayed-bounce": is_delayed}}}).encode()
    [event] = connect("mailgun").provider.parse_webhook(Webhook(body))
    assert event.understood == event.report.inferred == is_delayed
