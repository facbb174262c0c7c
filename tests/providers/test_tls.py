"""Real TLS, to this file's own servers on loopback."""

import asyncio

import pytest

from notifications.core import http
from notifications.core.enums import Answer, State
from notifications.providers.adapters import smtp_mailbox
from tests.providers.support import http_reply
from tests.reconcile.inbox import imap
from tests.tls import self_signed, speak_only_tls, trust

# The address that the certificate names, whether it is trusted, and whether anything may then be sent.
certificates = pytest.mark.parametrize(
    ("address", "trusted", "usable"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("127.0.0.2", True, False)],
    ids=["trusted", "not trusted", "for another host"],
)


@certificates
def test_https_sends_only_to_a_server_that_proves_itself(
    connect, canned, tmp_path, monkeypatch, address, trusted, usable
):
    speak_only_tls(canned, self_signed(pem := tmp_path / "server.pem", address))
    if trusted:
        trust(pem, http, monkeypatch)
    canned.reply = http_reply(200, {"ErrorCode": 0, "MessageID": "over-tls"})
    report = connect("postmark", canned.url.replace("http:", "https:")).send(timeout=30)
    if usable:
        assert (report.state, report.external_id, canned.hits) == (State.ACCEPTED, "over-tls", 1)
    else:
        # Never sent, so it is tried again and is no unknown.
        assert (report.state, report.answer, canned.hits) == (State.TRANSIENT_FAILURE, Answer.UNREACHABLE, 0)


@certificates
@pytest.mark.parametrize("mode", ["tls", "starttls"])
def test_a_mailbox_gives_its_password_only_to_a_server_that_proves_itself(
    tmp_path, monkeypatch, mode, address, trusted, usable
):
    context = self_signed(pem := tmp_path / "server.pem", address)
    if trusted:
        trust(pem, smtp_mailbox, monkeypatch)
    with imap.running() as server:
        server.mails.append(b"Subject: Returned\r\n\r\nHello")
        if mode == "tls":
            speak_only_tls(server, context)
        else:
            server.starttls = context
        box = smtp_mailbox.Mailbox(*server.server_address, mode, "bounces", "secret", "INBOX", timeout=30)
        page = asyncio.run(box.read(""))
    if usable:
        assert (page.answer, [event.report.raw for event in page.events]) == (Answer.GIVEN, server.mails)
        assert ("STARTTLS" in server.commands[: server.commands.index("LOGIN")]) == (mode == "starttls")
    else:
        assert (page.answer, page.events, "LOGIN" in server.commands) == (Answer.UNREACHABLE, [], False)


@pytest.mark.parametrize("kind", ["postmark", "smtp"])
def test_a_missing_file_of_authorities_makes_no_unknown(connect, box, tmp_path, monkeypatch, kind):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "moved.pem"))
    http.tls_context.cache_clear()
    report = connect(kind, **({"port": box.smtp_port} if kind == "smtp" else {})).send()
    assert (report.state, report.answer, box.received()) == (State.TRANSIENT_FAILURE, Answer.UNREACHABLE, [])
