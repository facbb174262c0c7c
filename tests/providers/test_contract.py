"""What every HTTP adapter promises, checked against the sandbox."""

from datetime import timedelta

import httpx
import pytest

from notifications.core.enums import Answer, Reason, State
from notifications.providers.base import Level
from notifications.providers.mail import split_mailbox
from tests.providers.support import EMAIL_KINDS, TABLES, TEXT_KINDS, http_reply, verdict

SEARCHING = [kind for kind in TABLES if kind != "ses"]


def only(kinds):
    return pytest.mark.parametrize("driver", kinds, indirect=True)


def test_a_message_arrives_once_and_unchanged(driver, box):
    message = driver.message()
    report = driver.send(message)
    (taken,) = box.received()
    assert (report.state, report.external_id) == (State.ACCEPTED, taken.id)
    assert (taken.to, taken.subject, taken.text, taken.html) == (
        message.to,
        message.subject,
        message.text,
        message.html,
    )
    assert taken.callback_url == ""


@only(EMAIL_KINDS)
@pytest.mark.parametrize(
    "sender", ["Müller, Söhne & Co. <a@example.com>", '"Müller, Söhne & Co." <a@example.com>']
)
def test_a_sender_name_and_unsubscribe_headers_survive(driver, box, sender):
    driver.send(driver.message(sender=sender, unsubscribe_url="https://example.com/u/1"))
    (taken,) = box.received()
    assert taken.sender.startswith('"')
    assert split_mailbox(taken.sender) == ("Müller, Söhne & Co.", "a@example.com")
    assert taken.headers["List-Unsubscribe"] == "<https://example.com/u/1>"
    assert taken.headers["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"


@pytest.mark.parametrize(
    ("fault", "state", "answer", "copies"),
    [
        ("took-and-dropped", State.SUBMISSION_UNKNOWN, Answer.DROPPED, 1),
        ("dropped-first", State.SUBMISSION_UNKNOWN, Answer.DROPPED, 0),
        ("took-and-500", State.SUBMISSION_UNKNOWN, Answer.ERROR, 1),
        ("error-500", State.SUBMISSION_UNKNOWN, Answer.ERROR, 0),
        ("throttled", State.TRANSIENT_FAILURE, Answer.THROTTLED, 0),
        ("bad-credentials", State.TRANSIENT_FAILURE, Answer.ACCOUNT_REFUSED, 0),
        ("quota-used-up", State.TRANSIENT_FAILURE, Answer.ACCOUNT_REFUSED, 0),
        ("invalid-recipient", State.PERMANENT_FAILURE, Answer.GIVEN, 0),
    ],
)
def test_a_failed_send_is_reported_and_never_repeated(driver, box, fault, state, answer, copies):
    driver.send()  # A reused connection is where clients are tempted to retry.
    box.reset()
    box.inject(fault, seconds=7)
    report = driver.send()
    assert (report.state, report.answer, report.external_id) == (state, answer, "")
    assert (len(box.received()), box.requests("send")) == (copies, 1)
    assert report.retry_after == (pytest.approx(7, abs=2) if fault == "throttled" else None)


def test_no_connection_is_safe_to_retry(driver, connect, closed_port):
    report = connect(driver.kind, f"http://127.0.0.1:{closed_port}").send()
    assert (report.state, report.answer) == (State.TRANSIENT_FAILURE, Answer.UNREACHABLE)


def test_a_reply_after_the_timeout_is_still_heard(driver, connect, box):
    box.inject("late-reply", seconds=0.3)
    assert connect(driver.kind, timeout=0.25).send().state is State.ACCEPTED


def test_a_stalled_send_can_be_cancelled(driver, box):
    box.inject("stalled", to=driver.to)
    with pytest.raises(TimeoutError):
        driver.send(timeout=0.2)
    assert driver.send().state is State.ACCEPTED
    assert len(box.received()) == 2


@pytest.mark.parametrize(
    ("outcome", "state", "reason"),
    [
        ("delivered", State.DELIVERED, None),
        ("no-receipt", State.ACCEPTED, None),
        ("hard-bounce", State.PERMANENT_FAILURE, Reason.INVALID_RECIPIENT),
        ("late-bounce", State.PERMANENT_FAILURE, Reason.INVALID_RECIPIENT),
        ("soft-bounce", State.TRANSIENT_FAILURE, Reason.TEMPORARY),
        ("blocked", State.PERMANENT_FAILURE, Reason.POLICY_BLOCK),
        ("unknown-code", State.PERMANENT_FAILURE, Reason.UNKNOWN),
    ],
)
def test_a_lookup_tells_the_outcome(driver, box, outcome, state, reason):
    if driver.kind == "resend" and outcome in ("hard-bounce", "late-bounce", "soft-bounce", "blocked"):
        # Resend's lookup gives no bounce type; only its own list shows that an address is dead.
        state, reason = (
            State.PERMANENT_FAILURE,
            reason if "hard" in outcome or "late" in outcome else Reason.UNKNOWN,
        )
    box.inject(outcome, seconds=0)
    message = driver.message()
    external_id = driver.send(message).external_id
    reports = driver.lookup(message, external_id)
    assert verdict(reports) == (state, reason)
    assert {report.external_id for report in reports} == {external_id}


def test_a_lookup_shows_what_the_message_was(driver):
    message = driver.message()
    [record] = {report.record for report in driver.lookup(message, driver.send(message).external_id)}
    assert (record.to, record.subject) == (message.to, message.subject)
    assert record.reference == (message.reference if driver.is_email else "")
    assert record.text == ("" if driver.kind in ("ses", "sendgrid", "mailgun") else message.text)
    assert driver.enquiry(message).spans(record.created)


@pytest.mark.parametrize("outcome", ["deferred", "unknown-status"])
def test_an_open_outcome_settles_nothing_until_it_changes(driver, box, outcome):
    box.inject(outcome)
    message = driver.message()
    external_id = driver.send(message).external_id
    assert verdict(driver.lookup(message, external_id))[0] in (State.ACCEPTED, None)
    box.set_outcome(external_id, "delivered")
    assert verdict(driver.lookup(message, external_id))[0] is State.DELIVERED


@only(EMAIL_KINDS)
def test_a_complaint_has_a_reason_and_no_state(driver):
    message = driver.message(to="complaint@example.com")
    reports = driver.lookup(message, driver.send(message).external_id)
    assert [report.state for report in reports if report.reason is Reason.COMPLAINT] == [None]
    assert verdict(reports)[0] is State.DELIVERED


READ_FAULTS = pytest.mark.parametrize(
    ("fault", "answer"),
    [
        ("empty", Answer.EMPTY),
        ("throttled", Answer.THROTTLED),
        ("error-500", Answer.ERROR),
        ("bad-credentials", Answer.ACCOUNT_REFUSED),
        ("dropped-first", Answer.DROPPED),
    ],
)


@READ_FAULTS
def test_a_failed_read_says_nothing_about_the_message(driver, box, fault, answer):
    message = driver.message()
    external_id = driver.send(message).external_id
    box.inject(fault, on="lookup", times=None)
    box.inject(fault, on="search", times=None)
    reports = driver.lookup(message, external_id)
    reports += driver.search(message) if driver.provider.abilities.search else reports
    assert [(report.answer, report.state, report.reason) for report in reports] == [(answer, None, None)] * 2


@only(SEARCHING)
def test_a_search_finds_the_dropped_message_and_no_other(driver, box):
    driver.send(driver.message(text="Something else"))
    box.inject("took-and-dropped")
    box.inject("late-index")
    message = driver.message()
    driver.send(message)
    assert [report.answer for report in driver.search(message)] == [Answer.EMPTY]
    (found,) = driver.search(message)
    assert (found.external_id, found.inferred) == (box.received()[1].id, not driver.is_email)
    assert b"Something else" not in found.raw


@only(TEXT_KINDS)
def test_a_text_is_inferred_only_within_the_lease(driver):
    message = driver.message()
    ids = {driver.send(message).external_id for _ in range(2)}
    assert {report.external_id for report in driver.search(message)} == ids
    for shift in (timedelta(minutes=5), timedelta(minutes=-5)):
        assert [report.answer for report in driver.search(message, shift=shift)] == [Answer.EMPTY]


def test_a_check_tries_the_credentials_and_names_the_gaps(driver, connect, box, canned, closed_port):
    levels = [finding.level for finding in driver.run(driver.provider.check())]
    assert levels[0] is Level.OK and Level.GAP in levels and Level.FAULT not in levels
    cut_off = connect(driver.kind, f"http://127.0.0.1:{closed_port}")
    assert cut_off.run(cut_off.provider.check())[0].level is Level.FAULT
    canned.reply = http_reply(401, {})
    refused = connect(driver.kind, canned.url)
    first, *_ = refused.run(refused.provider.check())
    assert (first.level, refused.provider.credential_keys in first.message) == (Level.FAULT, True)
    assert box.received() == []


def test_a_postmark_batch_gives_each_item_its_own_result(connect, box):
    driver = connect("postmark", batch=3)
    messages = [driver.message(to=f"{name}@example.com") for name in ("a", "invalid-recipient", "opted-out")]
    reports = driver.run(driver.provider.send(messages))
    assert [report.reason for report in reports] == [
        None,
        Reason.INVALID_RECIPIENT,
        Reason.PROVIDER_SUPPRESSED,
    ]
    assert (box.requests("send"), len(box.received())) == (1, 1)


def test_the_sandbox_does_not_count_replies_as_duplicates(box):
    for sender in ("+12025550101", "+12025550102"):
        box.reply(sender, "STOP")
    assert "No recipient has had the same text twice" in httpx.get(box.url, trust_env=False).text
