"""What every email adapter promises about attachments, checked against the sandbox."""

import httpx
import pytest

from notifications.core.enums import Reason, State
from notifications.providers.adapters import postmark
from notifications.providers.base import Attachment
from notifications.providers.mail import TOO_LARGE
from notifications.sandbox import smtp
from tests.providers.support import EMAIL_KINDS, http_reply

FILES = [
    Attachment(
        "利用規約 – Условия; شروط.pdf", "application/pdf", b"%PDF-\r\n.\r\n--" + bytes(range(256)) * 40
    ),
    Attachment("規" * 78 + ".txt", "text/plain", "Grüße\nmixed\r\nline ends\r".encode("cp1252")),
    Attachment("it's 100% (final).csv", "text/csv", b"a,b\n"),
]
REFUSED = (State.PERMANENT_FAILURE, Reason.SENDER_FAULT, TOO_LARGE)


@pytest.fixture(params=[*EMAIL_KINDS, "smtp"])
def mailer(request, connect, box):
    return connect(request.param, **({"port": box.smtp_port} if request.param == "smtp" else {}))


def arrived(message):
    return [Attachment(file.name, file.type, file.content) for file in message.attachments]


def of_size(size):
    return [Attachment("large.pdf", "application/pdf", bytes(size))]


def test_names_types_and_bytes_arrive_unchanged(mailer, box):
    message = mailer.message(attachments=FILES)
    assert mailer.send(message).state == State.ACCEPTED
    (taken,) = box.received()
    assert arrived(taken) == FILES
    assert (taken.text.strip(), taken.html.strip()) == (message.text, message.html)


def test_a_mail_without_attachments_arrives_with_none(mailer, box):
    mailer.send()
    assert arrived(box.received()[0]) == []


def test_a_mail_that_is_too_large_fails_without_being_offered(mailer, box, monkeypatch):
    monkeypatch.setitem(smtp.REPLIES, "EHLO", "250-sandbox\r\n250 SIZE 100000")
    size = 80_000 if mailer.kind == "smtp" else int(mailer.provider.largest_mail * 0.75)
    report = mailer.send(mailer.message(attachments=of_size(size)))
    assert (report.state, report.reason, report.code) == REFUSED
    assert box.requests("send") == 0
    assert mailer.send().state == State.ACCEPTED


@pytest.mark.parametrize("kind", EMAIL_KINDS)
def test_a_413_names_its_cause(kind, connect, canned):
    canned.reply = http_reply(413, b"<html>Request Entity Too Large</html>")
    driver = connect(kind, canned.url)
    report = driver.send(driver.message(attachments=FILES))
    assert (report.state, report.reason, report.code) == REFUSED


def test_a_postmark_batch_is_split_by_size_and_keeps_its_order(connect, box, monkeypatch):
    monkeypatch.setattr(postmark, "LARGEST_BATCH_BYTES", 60_000)
    driver = connect("postmark", batch=10)
    messages = [driver.message(attachments=each) for each in (FILES, of_size(8_000_000), (), FILES, FILES)]
    reports = driver.run(driver.provider.send(messages))
    assert (reports[1].state, reports[1].reason, reports[1].code) == REFUSED
    del messages[1], reports[1]
    taken = {each.id: each for each in box.received()}
    assert [(taken[r.external_id].reference, arrived(taken[r.external_id])) for r in reports] == [
        (message.reference, list(message.attachments)) for message in messages
    ]
    assert box.requests("send") == 2


def test_a_postmark_batch_of_long_mails_is_split_too(connect, box, monkeypatch):
    monkeypatch.setattr(postmark, "LARGEST_BATCH_BYTES", 100_000)
    driver = connect("postmark", batch=4)
    reports = driver.run(driver.provider.send([driver.message(html="x" * 30_000) for _ in range(4)]))
    assert ([report.state for report in reports], box.requests("send")) == ([State.ACCEPTED] * 4, 2)


def test_the_sandbox_lists_what_arrived_and_hands_it_out(connect, box):
    driver = connect("postmark")
    driver.send(driver.message(attachments=FILES))
    with httpx.Client(base_url=box.url, trust_env=False) as client:
        listed = client.get("/messages.json").json()["messages"][0]["attachments"]
        assert FILES[0].name in client.get("/").text
        assert [client.get(file["url"]).content for file in listed] == [file.content for file in FILES]
        assert client.get("/attachments/1/3").status_code == 404


def test_a_relay_that_hangs_up_during_a_large_mail_leaves_no_unknown(connect, box, monkeypatch):
    async def take_a_little(talk):
        talk._say("354 Go ahead")
        await talk.reader.readexactly(1000)
        talk.writer.transport.abort()

    monkeypatch.setattr(smtp._Talk, "_data", take_a_little)
    driver = connect("smtp", port=box.smtp_port)
    report = driver.send(driver.message(attachments=of_size(15_000_000)), timeout=30)
    assert (report.state, report.status) == (State.TRANSIENT_FAILURE, "data")
