"""Downloads and uploads, however many and however slow, leave the real web server free for intake."""

import io
import json
import random
import socket
import zipfile
from base64 import b64encode
from contextlib import ExitStack
from http.client import HTTPResponse, IncompleteRead

import httpx
import pytest

from noticeledger.web import downloads
from notifications.sandbox.server import providers_toml
from tests.instance import new_instance
from tests.waiting import eventually


@pytest.fixture(scope="module")
def instance():
    with new_instance() as instance:
        instance.seed()
        # No worker runs, so nothing is sent there.
        (instance.folder / "providers.toml").write_text(providers_toml(instance.url))
        instance.serve("web")
        yield instance


def notice(key, **more):
    data = {"name": "A", "amount": 1, "currency": "EUR", "release_date": "2027-03-01"}
    to = {"email": "reader@example.com"}
    return {"idempotency_key": key, "template": "payout-hold", "to": to, "data": data, **more}


def head(instance, line, *headers):
    key = instance.credentials["api_key"]
    return "\r\n".join(
        [f"{line} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {key}", *headers, "", ""]
    )


def opened(instance, sent):
    client = socket.socket()
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(60)
    client.connect(("127.0.0.1", instance.port))
    client.sendall(sent.encode())
    return client


def get(instance, path):
    headers = {"Authorization": f"Bearer {instance.credentials['api_key']}"}
    return httpx.get(instance.url + path, headers=headers, trust_env=False, timeout=60)


def reply_to(client):
    reply = HTTPResponse(client)
    reply.begin()
    return reply


@pytest.fixture(scope="module")
def large_pack(instance):
    """The path of a pack that is larger than the kernel's buffers."""
    file = {
        "name": "statement.pdf",
        "content": b64encode(b"%PDF-" + random.Random(1).randbytes(6 << 20)).decode(),
    }
    return f"/api/v1/notices/{instance.api('notices', notice('large', attachments=[file]))['id']}/evidence"


def test_stalled_readers_leave_intake_free_and_one_too_many_is_refused_off_the_record(instance, large_pack):
    def exports():
        return instance.sql("SELECT count(*) FROM audit_auditevent WHERE action = 'evidence.exported'")[0][0]

    before = exports()
    with ExitStack() as stack:
        asking = head(instance, f"GET {large_pack}")
        readers = [stack.enter_context(opened(instance, asking)) for _ in range(downloads.MOST_AT_ONCE)]
        replies = [stack.enter_context(reply_to(reader)) for reader in readers]
        assert {reply.status for reply in replies} == {200}

        assert instance.api("notices", notice("beside-downloads"))["id"]
        assert [get(instance, path).status_code for path in ("/healthz", "/static/live.js")] == [200, 200]
        for path in (large_pack, "/audit/export/"):
            refusal = get(instance, path)
            assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "10")
            assert "downloads are under way" in refusal.text
        assert exports() == before + downloads.MOST_AT_ONCE
        assert zipfile.ZipFile(io.BytesIO(replies[0].read())).testzip() is None
    eventually(lambda: get(instance, large_pack).status_code == 200)


def test_a_download_that_fails_halfway_does_not_end_as_if_whole(instance, large_pack):
    with opened(instance, head(instance, f"GET {large_pack}")) as reader, reply_to(reader) as reply:
        reply.read(1)
        instance.sql("ALTER TABLE content_revision RENAME TO away")
        try:
            with pytest.raises((IncompleteRead, ConnectionError)):
                reply.read()
        finally:
            instance.sql("ALTER TABLE away RENAME TO content_revision")


def test_stalled_senders_leave_intake_free_and_are_served_when_they_finish(instance):
    with ExitStack() as stack:
        waiting = []
        for number in range(12):
            body = json.dumps(notice(f"slow-{number}")) + " " * (number % 3 == 0) * 2_000_000
            length = f"Content-Length: {len(body)}"
            if number % 2:
                length, body = "Transfer-Encoding: chunked", f"{len(body):x}\r\n{body}\r\n0\r\n\r\n"
            start = (
                head(instance, "POST /api/v1/notices", "Content-Type: application/json", length) + body[:20]
            )
            waiting.append((stack.enter_context(opened(instance, start)), body[20:]))
        accepted = instance.api("notices", notice("beside-uploads"))
        for sender, rest in waiting:
            sender.sendall(rest.encode())
            with reply_to(sender) as reply:
                assert json.load(reply)["status"] == accepted["status"]


def test_a_file_past_every_limit_is_refused_unread(instance):
    headers = ("Content-Type: multipart/form-data; boundary=x", f"Content-Length: {1 << 30}")
    with (
        opened(instance, head(instance, "POST /check-a-pack/", *headers)) as sender,
        reply_to(sender) as reply,
    ):
        assert (reply.status, b"larger than any" in reply.read()) == (413, True)


@pytest.mark.parametrize("path", ["/api/v1/notices", "/hooks/postmark/", "/accounts/login/"])
def test_a_request_that_says_it_is_too_large_is_refused_before_it_is_sent(instance, path):
    asking = head(instance, f"POST {path}", f"Content-Length: {33 << 20}", "Expect: 100-continue")
    with opened(instance, asking) as sender:
        assert sender.recv(12) == b"HTTP/1.1 413"


def test_a_body_with_a_broken_chunk_is_refused_and_makes_no_notice(instance):
    before, body = instance.sql("SELECT count(*) FROM ledger_notice"), json.dumps(notice("broken"))
    start = head(instance, "POST /api/v1/notices", "Transfer-Encoding: chunked")
    with opened(instance, f"{start}{len(body):x}\r\n{body}\r\nzz\r\n") as sender, reply_to(sender) as reply:
        assert reply.status == 400
    assert instance.sql("SELECT count(*) FROM ledger_notice") == before
