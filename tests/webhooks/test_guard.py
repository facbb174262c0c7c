"""Connections are made only to this file's own servers on loopback. Other ranges are classified, not contacted."""

import socket
import threading
from ipaddress import ip_network

import pytest

from notifications.core.errors import Refused, SetupError
from notifications.webhooks import client
from notifications.webhooks.client import Target, post_once
from notifications.webhooks.credentials import new_secret
from notifications.webhooks.guard import LOOPBACK, check_url, parse_networks, refusal
from notifications.webhooks.models import Delivery
from tests.receiver import receiving
from tests.tls import self_signed, speak_only_tls, trust
from tests.webhooks.helpers import add, deliver, happen

PRIVATE = """
    0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 127.8.8.8 169.254.169.254 172.16.0.1 192.0.0.192 192.168.1.1 198.18.0.1
    224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 fc00::1
    fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1
"""


def post(url, allowed=LOOPBACK):
    return post_once(Target(url, [new_secret()], allowed), "id", b"{}")


@pytest.mark.parametrize("address", PRIVATE.split())
def test_special_ranges_are_private(address):
    assert "private" in refusal(address, tls=True, allowed=[])


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_a_public_address_needs_https_whatever_is_allowed(address):
    assert refusal(address, tls=True, allowed=[]) == ""
    assert "https" in refusal(address, tls=False, allowed=parse_networks("0.0.0.0/0 ::/0"))


def test_only_the_listed_networks_are_allowed():
    allowed = parse_networks("10.1.0.0/16, fd00::/8")
    assert [refusal(a, tls=False, allowed=allowed) for a in ("10.1.2.3", "::ffff:10.1.2.3", "fd00::1")] == [
        ""
    ] * 3
    assert refusal("10.2.0.1", tls=True, allowed=allowed)
    with pytest.raises(SetupError, match="NOTICELEDGER_WEBHOOK_NETWORKS"):
        parse_networks("yes")


@pytest.mark.parametrize(
    "url",
    [
        *("https://10.0.0.1/", "https://[::1]/", "https://LOCALHOST/", "http://example.com/", "example.com"),
        *(
            "ftp://example.com/",
            "https://a:b@example.com/",
            "https://example.com/a b",
            "https://example.com/#a",
        ),
        *("https://", "https://[/", "https://example.com:99999/", "https://example.com/?a=\n"),
    ],
)
def test_an_address_that_cannot_work_is_refused_as_text(url):
    with pytest.raises(Refused):
        check_url(url, [])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
def test_no_connection_is_made_to_a_private_address(receiver, host):
    result = post(f"http://{host}:{receiver.server_port}/", [ip_network("10.0.0.0/8")])
    assert "private" in result.fault and receiver.connections == 0


def test_a_name_is_judged_by_where_it_leads_at_each_connection(receiver, monkeypatch):
    real = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: real("127.0.0.1", *rest))
    url = f"://receiver.test:{receiver.server_port}/"
    assert "private" in post(f"https{url}", []).fault and receiver.connections == 0
    assert post(f"http{url}").ok


def test_an_allowance_that_is_withdrawn_stops_deliveries(db, receiver, settings):
    add(receiver.url)
    settings.WEBHOOK_NETWORKS = []
    happen()
    deliver()
    assert "private" in Delivery.objects.get().tries[0][1] and receiver.connections == 0


def test_neither_a_redirect_nor_a_proxy_is_followed(receiver, monkeypatch):
    with receiving() as elsewhere:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{elsewhere.server_port}")
        monkeypatch.setenv("no_proxy", "")
        receiver.answer, receiver.headers = lambda _: 307, {"Location": elsewhere.url}
        assert post(receiver.url).remark == "It answered 307. Redirects are not followed."
        assert elsewhere.connections == 0


def test_https_needs_a_certificate_that_is_trusted(receiver, tmp_path, monkeypatch):
    speak_only_tls(receiver, self_signed(pem := tmp_path / "receiver.pem"))
    url = receiver.url.replace("http:", "https:")
    assert "certificate is not trusted" in post(url).fault
    trust(pem, client, monkeypatch)
    assert post(url).ok


def test_faults_are_named(receiver, monkeypatch):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert post(f"http://127.0.0.1:{unheard.getsockname()[1]}/").fault == "It could not be reached."
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.2)
    released = threading.Event()
    receiver.answer = lambda _: released.wait(20) and 204
    assert "did not answer" in post(receiver.url).fault
    released.set()
