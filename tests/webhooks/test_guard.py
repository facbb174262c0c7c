"""Connections are made only to this file's own servers on loopback. Other ranges are classified, not contacted."""

import select
import socket
import threading
from ipaddress import ip_network

import pytest

from notifications.core import http
from notifications.core.errors import Refused, SetupError
from notifications.webhooks import client
from notifications.webhooks.client import Target, post_once
from notifications.webhooks.credentials import new_secret
from notifications.webhooks.guard import LOOPBACK, check_url, parse_networks, refusal
from notifications.webhooks.models import Delivery
from tests import proxy as proxies
from tests.receiver import receiving
from tests.tls import self_signed, speak_only_tls, trust
from tests.webhooks.helpers import add, deliver, happen

PRIVATE = """
    0.0.0.0 10.0.0.1 100.64.0.1 127.0.0.1 127.8.8.8 169.254.169.254 172.16.0.1 192.0.0.192 192.168.1.1 198.18.0.1
    224.0.0.1 240.0.0.1 255.255.255.255 168.63.129.16 :: ::1 ::ffff:127.0.0.1 ::ffff:10.0.0.1 ::10.0.0.1 fc00::1
    fd00:ec2::254 fe80::1 fe80::1%eth0 fec0::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001::1 2001:db8::1
"""
NAME = "receiver.test"
FORBIDDEN = "127.0.0.2"
ONLY_THE_RECEIVER = [ip_network("127.0.0.1")]


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    """The only names that can be looked up. Each gives its answers in turn, and then repeats the last."""
    known, real = dict.fromkeys((NAME, "localhost", "127.0.0.1"), ("127.0.0.1",)), socket.getaddrinfo
    known[FORBIDDEN] = [FORBIDDEN]

    def look_up(host, *rest, **options):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, host)
        answer, *later = known[host]
        known[host] = later or [answer]
        return real(answer, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    for name in proxies.PROXY_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return known


@pytest.fixture
def proxy(monkeypatch):
    with proxies.running(monkeypatch) as proxy:
        yield proxy


@pytest.fixture
def named_url(receiver, tmp_path, monkeypatch):
    speak_only_tls(receiver, self_signed(pem := tmp_path / "receiver.pem", NAME))
    trust(pem, http, monkeypatch)
    return f"https://{NAME}:{receiver.server_port}/"


@pytest.fixture
def forbidden(receiver):
    """Listens on the receiver's port of a second loopback address."""
    with socket.create_server((FORBIDDEN, receiver.server_port)) as listener:
        yield listener


def was_connected_to(listener):
    return bool(select.select([listener], [], [], 0)[0])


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


@pytest.mark.parametrize("proxied", [False, True], ids=["direct", "through a proxy"])
def test_a_name_that_changes_its_answer_leads_only_to_the_address_that_was_checked(
    named_url, receiver, forbidden, lookups, proxy, monkeypatch, proxied
):
    monkeypatch.setenv("NO_PROXY", "" if proxied else NAME)
    lookups[NAME] = ["127.0.0.1", FORBIDDEN]
    assert post(named_url, ONLY_THE_RECEIVER).ok
    assert receiver.requests[0][1]["Host"] == f"{NAME}:{receiver.server_port}"
    assert "private" in post(named_url, ONLY_THE_RECEIVER).fault
    assert proxy.asked == [f"CONNECT 127.0.0.1:{receiver.server_port}"] * proxied
    assert receiver.connections == 1 and not was_connected_to(forbidden)


def test_an_allowed_proxy_does_not_open_the_way_to_a_private_address(named_url, forbidden, lookups, proxy):
    lookups[NAME] = [FORBIDDEN]
    for url in (named_url, named_url.replace(NAME, FORBIDDEN), named_url.replace("https:", "http:")):
        assert "private" in post(url, ONLY_THE_RECEIVER).fault
    assert proxy.asked == [] and not was_connected_to(forbidden)


def test_the_proxy_itself_may_be_on_a_private_address(named_url, receiver, forbidden, lookups, proxy):
    lookups[NAME] = [FORBIDDEN]
    assert post(named_url, [ip_network(FORBIDDEN)]).ok
    assert proxy.asked == [f"CONNECT {FORBIDDEN}:{receiver.server_port}"]


def test_a_name_that_cannot_be_checked_is_not_left_to_the_proxy(named_url, lookups, proxy):
    del lookups[NAME]
    assert (post(named_url).fault, proxy.asked) == ("Its name could not be looked up.", [])


def test_an_allowance_that_is_withdrawn_stops_deliveries(db, receiver, settings):
    add(receiver.url)
    settings.WEBHOOK_NETWORKS = []
    happen()
    deliver()
    assert "private" in Delivery.objects.get().tries[0][1] and receiver.connections == 0


def test_a_redirect_is_not_followed(receiver):
    with receiving() as elsewhere:
        receiver.answer, receiver.headers = lambda _: 307, {"Location": elsewhere.url}
        assert post(receiver.url).remark == "It answered 307. Redirects are not followed."
        assert elsewhere.connections == 0


def test_https_needs_a_certificate_that_is_trusted(receiver, tmp_path, monkeypatch):
    speak_only_tls(receiver, self_signed(pem := tmp_path / "receiver.pem"))
    url = receiver.url.replace("http:", "https:")
    assert "certificate is not trusted" in post(url).fault
    trust(pem, http, monkeypatch)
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
