from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from notifications.core.errors import Refused
from notifications.ledger import models
from notifications.providers.base import Enquiry, MessageRecord, Report
from reconcile.review import provider_records
from tests.providers.support import TABLES
from tests.reconcile.inbox.support import Line
from tests.reconcile.review.support import act, stuck
from tests.world import EMAIL, PHONE

SENT = datetime(2027, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize("kind", TABLES)
def test_a_verified_id_brings_the_providers_evidence(world, kind):
    line = Line(world, kind)
    world.postpone_feeds()
    # The deadline opens a case before any search can find the message.
    world.release("timed", deliver_within="1 s")
    world.sandbox.inject("took-and-dropped")
    notice = line.post(template="timed")
    world.work(1, seconds=2)
    [case], [message] = world.open_cases(notice), world.sandbox.received()
    page = act(world.browser("operator"), case, "attach", provider_id=f" <{message.id}> ")
    assert "a lookup verified it" in page.text, page.context["form"].errors
    assert (world.status(notice), world.get(notice)["attempts"][0]["external_id"]) == (
        "delivered",
        message.id,
    )


def test_an_id_that_is_not_this_messages_is_refused(world):
    world.post("other.reader@example.com")
    world.send()
    world.post(EMAIL)
    world.send()
    world.wait(hours=1)
    [case] = stuck(world)
    someone_elses, another_notices = (message.id for message in world.sandbox.received())
    operator = world.browser("operator")
    for typed, refusal in [
        ("two words", "not a provider&#x27;s id"),
        ("00000000-0000-0000-0000-000000000000", "shows no such message"),
        (someone_elses, "neither our reference nor this recipient"),
    ]:
        assert refusal in act(operator, case, "attach", provider_id=typed).text
    assert "older than the attempt" in act(operator, case, "attach", provider_id=another_notices).text
    world.sandbox.inject("error-500", on="lookup")
    assert "could not be verified" in act(operator, case, "attach", provider_id=another_notices).text
    assert models.Attempt.objects.get(pk=case.attempt_id).external_id is None
    assert world.causes(case.notice_id) == ["submission_unknown"]


def test_an_id_that_another_attempt_has_is_refused(world):
    world.post(EMAIL)
    world.send()
    [case] = stuck(world)
    [message] = world.sandbox.received()
    page = act(world.browser("operator"), case, "attach", provider_id=message.id)
    assert "belongs to another attempt" in page.text
    assert world.causes(case.notice_id) == ["submission_unknown"]


@pytest.mark.parametrize(
    ("shown", "refusal"),
    [
        ({"text": "Another notice"}, "has another text"),
        ({"subject": "Another subject"}, "has another text"),
        ({"reference": "0" * 32}, "another reference"),
        ({"text": ""}, "neither our reference nor the text"),
        ({"created": None}, "neither our reference nor the text"),
        ({"created": SENT + timedelta(hours=1)}, "newer than the attempt"),
    ],
)
def test_without_our_reference_only_the_very_message_counts(shown, refusal):
    enquiry = Enquiry("a" * 32, SENT, SENT + timedelta(seconds=40), "p-1", EMAIL, "Your code\nis 1234")
    record = MessageRecord(EMAIL.upper(), "Code", "Your code\r\nis 1234\r\n", created=SENT)
    assert provider_records._tied_to(enquiry, "Code", [Report(record=record)])[0].inferred
    with pytest.raises(Refused, match=refusal):
        provider_records._tied_to(enquiry, "Code", [Report(record=replace(record, **shown))])


def test_another_text_to_the_same_number_is_refused(world):
    [case] = stuck(world, email=None, phone=PHONE)
    attempt = models.Attempt.objects.get(pk=case.attempt_id)
    world.post(None, PHONE, data={"name": "Someone else"})
    world.send()
    [other] = world.sandbox.received()
    page = act(world.browser("operator"), case, "attach", provider_id=other.id)
    assert "another one to the same recipient" in page.text
    assert world.get(attempt.notice_id)["told"] == "unknown"
