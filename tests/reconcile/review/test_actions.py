import pytest
from django.urls import reverse

from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.ledger import actions, models
from reconcile.review.choices import CHOICES
from tests.forms.support import PageForm
from tests.reconcile.review.support import SEND, act, colleague, stuck, today
from tests.world import EMAIL, PHONE


@pytest.fixture
def operator(world):
    return world.browser("operator")


def test_a_case_shows_what_to_look_for_each_risk_and_each_obstacle(world, operator):
    [case] = stuck(world)
    page = operator.get(reverse("case", args=[case.id])).text
    assert case.attempt_id.hex in page
    assert "metadata field" in page
    assert "the recipient gets it twice" in page
    assert "no further channel" in page
    assert EMAIL not in page
    for name in CHOICES:
        assert operator.get(reverse("settle-case", args=[case.id, name])).status_code == 200
        assert act(world.browser("auditor"), case, name, **SEND).status_code == 403


def test_take_assign_and_note(world, operator):
    [case] = stuck(world)
    second, their_client = colleague()
    assert "took the case" in act(operator, case, "take").text
    assert "A colleague has taken" in act(their_client, case, "take").text
    assert "may be working on it" in their_client.get(reverse("settle-case", args=[case.id, "close"])).text
    assert "valid choice" in act(operator, case, "assign", owner=world.person("auditor").pk).text
    act(operator, case, "assign", owner=second.pk)
    assert world.open_cases(case.notice_id)[0].owner == second
    assert "&lt;b&gt;{who}" in act(operator, case, "note", reason="<b>{who}").text
    act(operator, case, "assign")
    assert world.open_cases(case.notice_id)[0].owner is None


def test_check_again_lets_evidence_close_the_case(world, operator):
    [case] = stuck(world, "took-and-dropped")
    act(operator, case, "check")
    world.poll()
    assert (world.status(case.notice_id), len(world.sandbox.received())) == ("delivered", 1)


@pytest.mark.parametrize(
    ("name", "fields", "said"),
    [
        ("delivered", {}, "attested that it was delivered"),
        ("not-delivered", {}, "attested that it was not delivered"),
        (
            "contact",
            {"means": "letter"},
            "a letter was sent to the recipient on {on}",
        ),
        ("contact", {"means": "call"}, "told in a call"),
        ("close", {}, "closed the case"),
    ],
)
def test_a_persons_word_is_theirs_and_never_evidence(world, operator, name, fields, said):
    [case] = stuck(world)
    observations = models.Observation.objects.count()
    page = act(operator, case, name, reason="Spoke to them.", on=today(), **fields).text
    assert said.format(on=today()) in page
    assert "Spoke to them." in page
    case.refresh_from_db()
    assert case.resolved_by == world.person("operator").name
    world.work(2, days=2)
    assert (world.status(case.notice_id), world.states(case.notice_id)) == ("closed", ["submission_unknown"])
    assert models.Observation.objects.count() == observations
    assert AuditEvent.objects.filter(object_id=case.notice_id, action__startswith="case.", has_note=True)
    assert "Spoke to them." in world.browser("auditor").get("/audit/").text
    assert not world.sandbox.received()


def test_a_letter_is_dated_between_the_notice_and_today(world, operator):
    [case] = stuck(world)
    letter = {"means": "letter", "reason": "Posted"}
    assert "in the future" in act(operator, case, "contact", **letter, on="2999-01-01").text
    assert "before the notice" in act(operator, case, "contact", **letter, on="1999-01-01").text
    left_alone = actions.record_contact.where_possible(
        [case.id],
        note="Posted",
        by=world.person("operator").actor,
        as_of=clock.now(),
        means="letter",
        on="1999-01-01",
    )
    assert "before the notice" in left_alone[case.id]
    assert world.causes(case.notice_id)


def test_htmx_gets_only_the_dialog_and_an_event_when_it_is_decided(world, operator):
    [case] = stuck(world)
    headers, url = {"HX-Request": "true", "HX-Target": "decision"}, f"/review/{case.id}/close/"
    choices = operator.get(f"/review/{case.id}/", headers=headers)
    assert url in choices.text and "<main" not in choices.text
    form = PageForm(operator, operator.get(url, headers=headers), "Close")
    refused = form.submit(headers=headers)
    assert "Give a reason" in refused.text and "<main" not in refused.text
    for _ in range(2):
        done = form.submit({"reason": "They rang."}, headers=headers)
        assert (done.status_code, done["HX-Trigger"]) == (204, '{"decided": {}}')
    # The page's own refresh leaves the message for the reload that the event causes.
    operator.get(f"/review/{case.id}/?version=old", headers={"HX-Request": "true"})
    assert operator.get("/review/").text.count("The case is closed.") == 1


def test_a_decision_is_refused_once_if_a_colleague_took_the_case_meanwhile(world, operator):
    [case] = stuck(world)
    form = PageForm.open(operator, f"/review/{case.id}/close/", "Close")
    act(colleague()[1], case, "take")
    refused = form.submit({"reason": "They rang."})
    assert "may be working on it" in refused.text and world.causes(case.notice_id)
    PageForm(operator, refused, "Close").submit()
    assert not world.causes(case.notice_id)


def test_a_legal_notice_attested_as_undelivered_stays_in_front_of_a_person(world, operator):
    world.release("terms", category="legal")
    [case] = stuck(world, template="terms")
    act(operator, case, "not-delivered", reason="The provider's report says so.")
    [next_case] = world.open_cases(case.notice_id)
    assert next_case.cause == "undeliverable"
    assert "already been attested" in act(operator, next_case, "not-delivered", reason="Again").text
    act(operator, next_case, "send", **SEND)
    world.work(1, minutes=1)
    assert world.status(case.notice_id) == "delivered"


@pytest.mark.parametrize(
    ("name", "to"), [("send", EMAIL), ("not-delivered-send", EMAIL), ("fallback", PHONE)]
)
def test_sending_needs_the_risk_accepted_and_sends_once(world, operator, name, to):
    [case] = stuck(world, phone=PHONE)
    assert "Tick this" in act(operator, case, name, reason="Why").text
    assert "There is a problem" in act(operator, case, name, accept_risk="on").text
    assert "was queued with" in act(operator, case, name, **SEND).text
    assert "already been resolved" in act(operator, case, name, **SEND).text
    world.work(1, minutes=1)
    assert [message.to for message in world.sandbox.received()] == [to]
    assert world.status(case.notice_id) == "delivered"


def test_an_expired_or_cancelled_notice_is_not_sent_again(world, operator):
    [expired] = stuck(world, expires_at=world.later(minutes=5))
    [cancelled] = stuck(world)
    world.call(f"notices/{cancelled.notice_id}/cancel")
    assert "has expired" in act(operator, expired, "send", **SEND).text
    assert (
        "cancelled or replaced" in act(operator, cancelled, "correct", address="b@example.com", **SEND).text
    )
    act(operator, cancelled, "close", reason="Done")
    assert world.status(cancelled.notice_id) == "closed"


def test_a_corrected_address_gets_the_pinned_content_as_a_linked_notice(world, operator):
    world.release("terms", category="legal", body="First wording for {{ name }}")
    original = world.post("hard-bounce@example.com", template="terms", recipient_id="C-1")
    world.work(1, minutes=1)
    world.release("terms", category="legal", body="Second wording for {{ name }}")
    [case] = world.open_cases(original)
    for address, refusal in [
        ("nonsense@", "not an email address"),
        ("HARD-BOUNCE@example.com", "already has"),
        (PHONE, "no stored content"),
        ("someone@elsewhere.org", "allow-list"),
    ]:
        assert refusal in act(operator, case, "correct", address=address, **SEND).text
    assert models.Notice.objects.count() == 1
    act(operator, case, "correct", address=" Right@Example.com ", **SEND)
    world.work(1, minutes=1)
    follower = models.Notice.objects.get(follows_id=original)
    [mail] = world.sandbox.received("Right@example.com")
    assert "First wording" in mail.text
    assert (world.get(follower.id)["revision"], follower.status) == ("terms@1", "delivered")
    assert (world.status(original), world.get(follower.id)["follows"]) == ("closed", str(original))
    assert "to a corrected address" in operator.get(reverse("notice", args=[follower.id])).text
