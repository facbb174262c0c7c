import dkim
import pytest
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from notifications.core.enums import Answer, EvidenceLevel, Reason, State
from notifications.providers.adapters import smtp_mime
from notifications.providers.base import Level
from notifications.providers.mail import split_mailbox
from notifications.sandbox import keys
from notifications.sandbox.smtp import RCPT_REPLIES


@pytest.fixture
def relay(connect, box):
    return lambda **settings: connect("smtp", **{"port": box.smtp_port} | settings)


def test_a_mail_arrives_unchanged_with_all_three_handles(relay, box):
    driver = relay(return_path="bounces@example.com", username="user", password="pass word")
    message = driver.message(
        text=".\n..dots \nFrom here\n" + "é" * 600,
        subject="=?utf-8?q?literal?= " + "long " * 40 + "end",
        sender="Müller, Söhne <shop@example.com>",
        unsubscribe_url="https://example.com/" + "u" * 150,
    )
    report = driver.send(message)
    (taken,) = box.received()
    assert (report.state, report.external_id, report.dkim) == (
        State.ACCEPTED,
        f"{message.reference}@example.com",
        "",
    )
    assert (taken.id, taken.reference) == (report.external_id, message.reference)
    assert taken.headers["Return-Path"] == f"bounces+{message.reference}@example.com"
    assert (taken.subject, taken.text, taken.html) == (message.subject, message.text, message.html)
    assert split_mailbox(taken.sender) == ("Müller, Söhne", "shop@example.com")
    assert taken.headers["List-Unsubscribe"] == f"<{message.unsubscribe_url}>"


def test_a_connection_is_reused(relay, box):
    driver = relay()
    assert {driver.send().state for _ in range(3)} == {State.ACCEPTED}
    assert box.requests("connect") == 1


@pytest.mark.parametrize(
    ("fault", "state", "reason", "copies"),
    [
        ("dropped-first", State.TRANSIENT_FAILURE, Reason.TEMPORARY, 0),
        ("error-500", State.TRANSIENT_FAILURE, Reason.TEMPORARY, 0),
        ("throttled", State.TRANSIENT_FAILURE, Reason.TEMPORARY, 0),
        ("bad-credentials", State.TRANSIENT_FAILURE, Reason.SENDER_FAULT, 0),
        ("mailbox-full", State.TRANSIENT_FAILURE, Reason.MAILBOX_FULL, 0),
        ("hard-bounce", State.PERMANENT_FAILURE, Reason.INVALID_RECIPIENT, 0),
        ("blocked", State.PERMANENT_FAILURE, Reason.POLICY_BLOCK, 0),
        ("unknown-code", State.PERMANENT_FAILURE, Reason.UNKNOWN, 0),
        ("took-and-dropped", State.SUBMISSION_UNKNOWN, None, 1),
        ("took-and-500", State.SUBMISSION_UNKNOWN, None, 1),
    ],
)
def test_only_silence_after_the_dot_is_unknown(relay, box, fault, state, reason, copies):
    driver = relay()
    box.inject(fault)
    report = driver.send()
    assert (report.state, report.reason, report.external_id, len(box.received())) == (
        state,
        reason,
        "",
        copies,
    )
    assert driver.send().state is State.ACCEPTED


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("530 5.7.0 Authentication required", Answer.ACCOUNT_REFUSED),
        ("535 5.7.8 Authentication credentials invalid", Answer.GIVEN),
    ],
)
def test_a_login_fault_at_one_recipient_is_no_refusal_of_the_account(relay, box, monkeypatch, reply, answer):
    monkeypatch.setitem(RCPT_REPLIES, "bad-credentials", reply)
    box.inject("bad-credentials")
    report = relay().send()
    assert (report.answer, report.state, report.reason) == (
        answer,
        State.TRANSIENT_FAILURE,
        Reason.SENDER_FAULT,
    )


def test_a_late_reply_to_the_dot_is_heard_and_a_stall_can_be_cancelled(relay, box):
    box.inject("late-reply", seconds=0.6)
    box.inject("stalled")
    driver = relay(timeout=0.5)
    assert driver.send().state is State.ACCEPTED
    with pytest.raises(TimeoutError):
        driver.send(timeout=0.3)
    assert len(box.received()) == 2


def test_a_relay_that_is_absent_mute_or_without_tls_gets_nothing(relay, box, closed_port, canned):
    for settings in (
        {"port": closed_port},
        {"port": canned.server_port, "timeout": 0.1},
        {"tls": "starttls"},
    ):
        driver = relay(**settings)
        assert driver.send().answer is Answer.UNREACHABLE
        assert driver.run(driver.provider.check())[0].level is Level.FAULT
    assert box.received() == []


@pytest.mark.parametrize("fields", [{"subject": "a\r\nBcc: x@example.com"}, {"to": "ü@example.com"}])
def test_an_unwritable_header_blames_no_address(relay, box, fields):
    driver = relay()
    assert driver.send(driver.message(**fields)).reason is Reason.SENDER_FAULT
    assert box.requests("connect") == 0


def test_dkim_is_evidence_of_signing_and_not_of_delivery(relay, box):
    pem = keys.sns().private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    public = keys.encode(
        keys.sns().public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    )
    driver = relay(dkim_domain="example.com", dkim_selector="s1", dkim_key=pem.strip())
    message = driver.message(unsubscribe_url="https://example.com/u")
    report = driver.send(message)
    assert (report.state, report.dkim) == (State.ACCEPTED, "s1._domainkey.example.com")
    assert "list-unsubscribe-post" in box.received()[0].headers["DKIM-Signature"]
    signed = driver.provider._sign(smtp_mime.compose(message, report.external_id))
    assert dkim.verify(signed, dnsfunc=lambda name, timeout: f"v=DKIM1; p={public}".encode())


def test_microsoft_gets_no_more_connections_than_it_allows(relay):
    microsoft = {"host": "smtp.office365.com", "tls": "starttls"}
    tables = ({}, microsoft, microsoft | {"concurrency": 1})
    assert [relay(**table).provider.settings.concurrency for table in tables] == [10, 3, 1]


def test_proof_follows_the_set_up(relay):
    assert relay().provider.abilities.proof is EvidenceLevel.NONE
    assert relay(bounces_monitored=True).provider.abilities.proof is EvidenceLevel.BOUNCES
