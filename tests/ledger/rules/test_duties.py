"""A notice with its copies, corrections and reissues is one duty to tell one person."""

import html
from functools import partial
from importlib import import_module

import pytest
from django.db import transaction
from django.urls import reverse

from notifications.core import sql
from notifications.core.addresses import recipient_key
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Reason, State
from notifications.core.errors import Refused
from notifications.evidence import removal
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.seals.kinds import OF_A_NOTICE
from notifications.ledger import actions
from notifications.ledger.models import Case, Notice
from notifications.ledger.revisions import reissue as revisions_reissue
from notifications.ledger.revisions import withdrawal
from notifications.ledger.rules import cases
from tests import attaching
from tests.ledger.support import SHORT, report_on
from tests.recipients.test_missed import lift, suppress
from tests.reconcile.review.support import SEND, act, stuck, today
from tests.threads import in_parallel
from tests.world import EMAIL, PHONE

OTHER = "mended@example.com"


def cancel(world, notice):
    return world.call(f"notices/{notice}/cancel").json()["in_time"]


def told(world, *notices):
    [answer] = {world.get(notice)["told"] for notice in notices}
    return answer


def copy(world, notice, channel="email"):
    [made] = actions.send_copies({notice: channel}, note="Asked", by=world.person("support").actor)
    return made.id


def page(world, name, *args, role="operator"):
    response = world.browser(role).get(reverse(name, args=args))
    assert response.status_code == 200
    return html.unescape(response.text)


def offered(world, address=EMAIL):
    rows = (
        world.browser("operator").get(reverse("send-missed", args=[recipient_key(address)])).context["rows"]
    )
    return [entry.notice.id for entry, _ in rows if not entry.obstacle]


def missed(world, **request):
    """A notice that a suppression stopped, which has been lifted since."""
    blocks = suppress(world, EMAIL)
    notice = world.post(**request)
    lift(world, blocks)
    return notice


def withdraw(world, revision):
    withdrawal.withdraw_revision(revision, reason="Wrong", by=world.person("approver"))


def reissue(world, revision):
    return revisions_reissue.reissue_notices(revision, by=world.person("approver")).issued


def held_back(world, **policy):
    wrong = world.release("terms", **policy)
    notice = world.post(template="terms", send_at=world.later(hours=1))
    withdraw(world, wrong)
    world.release("terms", body="Corrected for {{ name }}", **policy)
    return wrong, notice


@pytest.mark.parametrize("category", ["transactional", "legal"])
@pytest.mark.parametrize("when", ["before the reissue", "after it", "the reissue itself"])
def test_a_cancellation_in_time_stops_a_reissue(world, when, category):
    wrong, notice = held_back(world, category=category)
    if when != "before the reissue":
        assert reissue(world, wrong) == 1
    assert cancel(
        world, Notice.objects.get(replaces_id=notice).id if when == "the reissue itself" else notice
    )
    assert reissue(world, wrong) == 0
    world.work(1, hours=2)
    assert (world.sandbox.received(), world.status(notice)) == ([], "cancelled")


def test_a_cancellation_after_the_reissue_has_gone_is_not_in_time(world):
    wrong, notice = held_back(world)
    reissue(world, wrong)
    world.work(2, hours=2)
    assert (cancel(world, notice), told(world, notice)) == (False, "delivered")


def test_a_cancellation_that_races_a_reissue_and_a_copy_is_kept(world):
    wrong = world.release("terms")
    held = [world.post(f"r{n}@example.com", template="terms") for n in range(4)]
    withdraw(world, wrong)
    world.release("terms")
    notice, approver = missed(world), world.person("approver")

    def try_copy():
        try:
            copy(world, notice)
        except Refused as refusal:
            assert "cancelled" in refusal.message

    cancels = [partial(actions.cancel, [each], by=SYSTEM) for each in (*held, notice)]
    in_parallel(partial(revisions_reissue.reissue_notices, wrong, by=approver), try_copy, *cancels)
    world.send()
    assert world.sandbox.received() == []


def test_a_callers_replacement_outlives_the_cancellation_of_what_it_replaced(world):
    old = missed(world)
    duplicate = copy(world, old)
    new = world.post(replaces=str(duplicate))
    assert cancel(world, old)
    assert world.call("notices", world.request(replaces=str(old))).json()["replaced_by"] == str(new)
    world.send()
    assert (len(world.sandbox.received()), world.status(duplicate), offered(world)) == (1, "cancelled", [])


@pytest.mark.parametrize("how", ["cancelled", "replaced"])
def test_a_notice_that_a_person_closed_can_still_be_called_off(world, how):
    world.release("terms", category="legal")
    notice = missed(world, template="terms")
    act(world.browser("operator"), world.open_cases(notice)[0], "close", reason="Later")
    assert cancel(world, notice) if how == "cancelled" else world.post(OTHER, replaces=str(notice))
    with pytest.raises(Refused, match="cancelled or replaced"):
        copy(world, notice)


def test_a_cancellation_is_late_after_a_letter_and_still_stops_a_fallback(world):
    world.release("terms", category="legal")
    by_letter = missed(world, template="terms")
    [case] = world.open_cases(by_letter)
    actions.record_contact([case.id], note="Posted", by=SYSTEM, means="letter", on=today())
    assert (cancel(world, by_letter), told(world, by_letter)) == (False, "attested")
    assert world.status(by_letter) == "closed"

    delivered = world.post(OTHER, PHONE)
    world.work(1, minutes=1)
    assert not cancel(world, delivered)
    report_on(delivered, state=State.PERMANENT_FAILURE, reason=Reason.INVALID_RECIPIENT)
    world.send()
    assert world.sandbox.received(PHONE) == []


def test_a_refused_copy_leaves_it_missed_and_a_delivered_one_ends_that(world):
    notice = missed(world)
    world.sandbox.inject("blocked")
    refused = copy(world, notice)
    assert offered(world) == []
    world.work(1, minutes=1)
    assert (offered(world), told(world, notice, refused)) == ([notice], "no")
    assert "sent afresh" not in page(world, "recipient", recipient_key(EMAIL))
    second = copy(world, notice)
    world.work(1, minutes=1)
    assert (offered(world), told(world, notice, refused, second)) == ([], "delivered")
    assert "may end up with two" in page(world, "send-copy", refused)
    assert world.browser("operator").get(reverse("send-suppressed")).context["preview"].total == 0
    with pytest.raises(Refused, match="may have arrived after all"):
        world.wait(minutes=6)
        actions.send_copies({refused: "email"}, note="Old page", by=SYSTEM, missed=True)


def test_an_operator_cancels_a_copy_alone_and_a_caller_the_whole_duty(world):
    notice, operator = missed(world), world.browser("operator")
    url = reverse("cancel-notice", args=[copy(world, notice)])
    assert "The copy is cancelled" in operator.post(url, {"reason": "Wrong one"}, follow=True).text
    assert offered(world) == [notice]
    assert "sent afresh" not in page(world, "recipient", recipient_key(EMAIL))
    assert operator.get(reverse("send-suppressed")).context["preview"].possible == 1
    assert cancel(world, copy(world, notice))
    listed = page(world, "send-missed", recipient_key(EMAIL))
    assert ("cancelled or replaced" in listed, "Nothing was missed" in listed) == (True, False)
    world.send()
    assert (offered(world), world.sandbox.received()) == ([], [])


def test_a_cancelled_correction_is_listed_as_missed(world):
    world.release("terms", category="legal")
    [case] = world.open_cases(missed(world, template="terms"))
    act(world.browser("operator"), case, "correct", address=OTHER, **SEND)
    assert cancel(world, case.notice_id)
    assert "cancelled or replaced" in page(world, "send-missed", recipient_key(OTHER))
    assert "1 notice did not reach them" in page(world, "recipient", recipient_key(OTHER))


def test_what_is_missed_only_on_a_persons_word_is_not_sent_without_a_warning(world):
    [case] = stuck(world, "took-and-dropped")
    act(world.browser("operator"), case, "not-delivered", reason="They say so")
    world.sandbox.inject("blocked")
    copy(world, case.notice_id)
    world.work(1, minutes=1)
    assert (told(world, case.notice_id), offered(world)) == ("no", [])
    assert "may have arrived after all" in page(world, "send-missed", recipient_key(EMAIL))
    assert "may end up with both" in page(world, "send-copy", case.notice_id)


def test_a_delivered_copy_answers_the_originals_case_and_spares_its_fallback(world):
    world.release("terms", category="legal", **SHORT)
    world.sandbox.inject("no-receipt", times=2)
    notice = world.post(EMAIL, PHONE, template="terms")
    world.send()
    duplicate = copy(world, notice)
    world.work(1, seconds=2)
    assert world.causes(notice) == ["unconfirmed"]
    report_on(duplicate, state=State.DELIVERED)
    assert world.causes(notice) == []
    report_on(notice, state=State.PERMANENT_FAILURE, reason=Reason.POLICY_BLOCK)
    world.send()
    assert (world.causes(notice), world.sandbox.received(PHONE)) == ([], [])


def test_delivery_to_an_address_that_was_corrected_proves_nothing(world):
    [case] = stuck(world)
    act(world.browser("operator"), case, "correct", address=OTHER, **SEND)
    correction = Notice.objects.get(follows_id=case.notice_id).id
    report_on(case.notice_id, state=State.DELIVERED)
    assert told(world, case.notice_id, correction) == "unknown"
    world.work(1, minutes=1)
    assert (len(world.sandbox.received(OTHER)), told(world, case.notice_id)) == (1, "delivered")


def test_a_held_back_legal_notice_is_listed_and_has_a_case_until_it_is_reissued(world):
    wrong, notice = held_back(world, category="legal")
    assert world.causes(notice) == ["held_back"]
    assert reverse("notice", args=[notice]) in page(world, "withdrawal", "terms", 1)
    assert "Legal notice held back" in page(world, "case", world.open_cases(notice)[0].id)
    assert reissue(world, wrong) == 1
    assert world.causes(notice) == []
    world.work(2, hours=2)
    assert [message.text.strip() for message in world.sandbox.received()] == ["Corrected for Reader"]


def test_a_held_back_notice_that_a_person_settled_is_not_reissued(world):
    wrong, notice = held_back(world, category="legal")
    act(world.browser("operator"), world.open_cases(notice)[0], "close", reason="No longer owed")
    assert (reissue(world, wrong), world.causes(notice)) == (0, [])


@pytest.mark.parametrize("fault", ["soft-bounce", "hard-bounce"])
def test_the_withdrawals_page_names_what_may_yet_be_held_back(world, fault):
    wrong = world.release("terms", category="legal")
    notice = world.post(f"{fault}@example.com", template="terms")
    world.work(int(fault == "soft-bounce"), minutes=1)
    withdraw(world, wrong)
    text = page(world, "withdrawal", "terms", 1)
    assert ("1 notice has no final outcome" in text, "No notice waits" in text) == (True, False)
    world.work(1, minutes=16)
    assert "1 notice was cancelled" in page(world, "withdrawal", "terms", 1)
    assert (world.causes(notice), list(withdrawal.undecided(wrong))) == (["held_back"], [])


def test_a_text_with_conflicting_reports_is_among_those_that_may_have_arrived(world):
    wrong = world.release("terms")
    notice = world.post(None, PHONE, template="terms")
    world.send()
    withdraw(world, wrong)
    report_on(notice, state=State.DELIVERED)
    report_on(notice, state=State.PERMANENT_FAILURE, reason=Reason.POLICY_BLOCK)
    assert (withdrawal.reached(wrong).count(), withdrawal.held_back(wrong).count()) == (1, 0)


def test_a_held_back_copy_of_a_delivered_notice_is_not_reissued(world):
    wrong = world.release("terms", category="legal")
    notice = world.post(template="terms")
    world.work(1, minutes=1)
    duplicate = copy(world, notice)
    withdraw(world, wrong)
    world.release("terms")
    assert (reissue(world, wrong), world.causes(duplicate)) == (0, [])


@pytest.mark.parametrize("remove", [removal.remove_content, removal.remove_personal_data])
def test_nothing_breaks_once_the_content_is_gone(world, remove):
    notice, operator = missed(world), world.browser("operator")
    [case] = stuck(world, email=OTHER)
    remove([notice, case.notice_id])
    form = {"notices": [notice], "address": "new@example.com", "provider_id": "p-1", **SEND}
    for url in (
        reverse("send-copy", args=[notice]),
        reverse("send-missed", args=[recipient_key(EMAIL)]),
        *(reverse("settle-case", args=[case.id, name]) for name in ("send", "correct", "attach")),
    ):
        text = operator.post(url, form, follow=True).text
        assert "was purged" in text or "were erased" in text, url
    assert Notice.objects.count() == 2


@pytest.mark.parametrize("purged", ["the original", "the delivered copy"])
def test_a_purged_record_never_makes_a_duty_missed(world, purged):
    notice = missed(world)
    world.sandbox.inject("blocked")
    refused = copy(world, notice)
    world.work(1, minutes=1)
    delivered = copy(world, notice)
    world.work(1, minutes=6)
    seal_waiting(60, OF_A_NOTICE)
    with transaction.atomic():
        gone = [notice, delivered] if purged == "the original" else [delivered]
        assert set(removal.remove_records(gone)) == set(gone)
    assert (offered(world), told(world, refused)) == ([], "unknown")
    assert not cancel(world, refused)


def test_a_text_without_the_attachments_does_not_tell_of_a_legal_notice(world):
    attaching.release(world, policy={"category": "legal"})
    world.sandbox.inject("blocked", to=EMAIL, times=2)
    notice = world.post(EMAIL, PHONE, attachments=attaching.given(attaching.STATEMENT))
    without_files = world.post(None, "+12025550101")
    world.work(2, minutes=1)
    assert (told(world, notice), world.causes(notice)) == ("incomplete", ["without_attachments"])
    assert (told(world, without_files), world.causes(without_files)) == ("delivered", [])
    assert "cannot carry the attached documents" in page(world, "recipient", recipient_key(EMAIL))
    assert "without the attachments" in page(world, "notice", notice)
    operator = world.browser("operator")
    assert (
        "lacks the attachments" in act(operator, world.open_cases(notice)[0], "delivered", reason="Seen").text
    )
    for expected in (["undeliverable"], []):
        act(operator, world.open_cases(notice)[0], "send", **SEND)
        world.work(2, minutes=1)
        assert world.causes(notice) == expected
    assert (told(world, notice), world.status(notice)) == ("delivered", "delivered")
    assert len(world.sandbox.received(PHONE)) == 1


@pytest.mark.parametrize(("category", "status"), [("legal", "closed"), ("transactional", "delivered")])
def test_only_a_legal_notice_needs_the_revisions_own_files(world, category, status):
    attaching.release(world, attaching.TERMS, policy={"category": category})
    notice = world.post(None, PHONE)
    world.work(1, minutes=1)
    for case in world.open_cases(notice):
        act(world.browser("operator"), case, "close", reason="They have no email")
    assert world.status(notice) == status


def test_the_migration_joins_stored_notices_as_the_ledger_does(world):
    wrong, notice = held_back(world)
    reissue(world, wrong)
    world.work(2, hours=2)
    copy(world, Notice.objects.get(replaces_id=notice).id)
    world.post(replaces=str(world.post(OTHER)))
    joined = dict(Notice.objects.values_list("id", "duty_id"))
    assert sorted(joined.values(), key=bool) == [None, None, notice, notice, notice]
    Notice.objects.update(duty_id=None)
    sql.execute(import_module("notifications.ledger.migrations.0003_duties").JOIN)
    assert dict(Notice.objects.values_list("id", "duty_id")) == joined


def test_the_migration_opens_a_case_for_each_legal_notice_that_is_still_held_back(world, monkeypatch):
    legal, other = world.release("terms", category="legal"), world.release("news")
    with monkeypatch.context() as stored:
        stored.setattr(cases, "_is_held_back", lambda notice: False)
        bounced = world.post("soft-bounce@example.com", template="terms")
        world.post(OTHER, template="terms")
        world.work(1, minutes=1)
        waiting, cancelled, replaced = (world.post(template="terms") for _ in range(3))
        world.post(template="news")
        withdraw(world, legal)
        withdraw(world, other)
        cancel(world, cancelled)
        world.post(replaces=str(replaced))
        world.work(1, minutes=16)
    assert not Case.objects.exists()
    sql.execute(import_module("notifications.ledger.migrations.0003_duties").LOOK_AGAIN)
    world.poll()
    assert set(Case.objects.values_list("notice_id", "cause")) == {
        (n, "held_back") for n in (bounced, waiting)
    }
    world.release("terms", category="legal")
    assert (reissue(world, legal), Case.objects.filter(resolved_at=None).count()) == (2, 0)
