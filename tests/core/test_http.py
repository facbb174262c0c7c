"""The HTTP client, against this file's own servers on loopback."""

import asyncio
import gc
import gzip
import logging
import socket
import threading
import traceback
import weakref
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
import uvloop

from notifications.core import http
from tests import proxy as proxies
from tests.loopback import in_a_thread
from tests.tls import self_signed, speak_only_tls, trust

NAME = "provider.test"
PATH = "/to/reader?key=secret"
HANG_UP, SILENCE = b"", None


def reply(status=200, body=b"", headers=""):
    return f"HTTP/1.1 {status} X\r\nContent-Length: {len(body)}\r\n{headers}\r\n".encode() + body


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only names that can be looked up."""
    known, real = {NAME: ["127.0.0.1"], "127.0.0.1": ["127.0.0.1"]}, socket.getaddrinfo

    def look_up(host, *rest, **options):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, host)
        return [found for address in known[host] for found in real(address, *rest, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    for name in proxies.PROXY_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return known


@pytest.fixture
def server():
    """Answers with each of `replies` in turn, then with 200. `seen` has each request's client port and headers."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.seen.append((self.client_address[1], self.headers))
            answer = server.replies.pop(0) if server.replies else reply()
            self.wfile.write(answer or b"")
            if answer is SILENCE or server.stalls:
                over.wait()
            self.close_connection = not answer or server.closes

        do_GET = do_POST = answer

    with in_a_thread(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        server.replies, server.seen, server.closes, server.stalls = [], [], False, False
        server.url = f"http://{NAME}:{server.server_port}{PATH}"
        yield server
        over.set()


@pytest.fixture
def tls_server(server, tmp_path, monkeypatch):
    speak_only_tls(server, self_signed(pem := tmp_path / "server.pem", NAME))
    trust(pem, http, monkeypatch)
    server.url = server.url.replace("http:", "https:")
    return server


@pytest.fixture
def proxy(monkeypatch):
    with proxies.running(monkeypatch) as proxy:
        yield proxy


@pytest.fixture
def mute_port():
    """Connections to it are made, and nothing is ever said on them."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def send(url, *methods, timeout=30, **options):
    """The last of these requests' replies, all through one client."""

    async def send_all():
        async with http.new_client(timeout, **options) as client:
            for method in methods or ["POST"]:
                response = await client.request(method, url, content=b"{}" if method == "POST" else None)
            return response

    return uvloop.run(send_all())


def failure(url, *methods, **options):
    with pytest.raises(httpx.TransportError) as caught:
        send(url, *methods, **options)
    printed = "".join(traceback.format_exception(caught.value))
    assert [word for word in (NAME, "reader", "secret") if word in printed] == []
    return caught.value


def never_connected(url, **options):
    error = failure(url, **options)
    assert isinstance(error, httpx.ConnectError)
    return str(error)


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("earlier", [0, 1], ids=["new connection", "kept connection"])
def test_a_request_that_is_hung_up_on_is_not_repeated_and_may_have_arrived(server, method, earlier):
    server.replies = [reply()] * earlier + [HANG_UP]
    assert isinstance(failure(server.url, *[method] * (earlier + 1)), httpx.ReadError)
    ports = [port for port, _ in server.seen]
    assert ports == ports[:1] * (earlier + 1)


def test_a_kept_connection_that_the_server_has_closed_is_not_written_to(server):
    async def post_twice():
        async with http.new_client(30) as client:
            await client.post(server.url)
            await asyncio.to_thread(closed.wait)
            await asyncio.sleep(0.05)
            return await client.post(server.url)

    closed, close = threading.Event(), server.shutdown_request
    server.closes, server.shutdown_request = True, lambda request: (close(request), closed.set())
    assert uvloop.run(post_twice()).status_code == 200
    assert len({port for port, _ in server.seen}) == len(server.seen) == 2


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308, 401, 429, 503])
@pytest.mark.parametrize("location", ["/elsewhere", "http://:bad:"])
def test_no_status_makes_a_second_request(server, status, location):
    server.replies = [reply(status, headers=f"Location: {location}\r\nRetry-After: 0\r\n")]
    assert (send(server.url).status_code, len(server.seen)) == (status, 1)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (b"not HTTP\r\n\r\n", httpx.RemoteProtocolError),
        (reply(body=b"cut short")[:-1], httpx.ReadError),
        (reply(body=b"x" * 21), httpx.RemoteProtocolError),
    ],
)
def test_an_unusable_reply_may_have_arrived(server, monkeypatch, answer, kind):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 20)
    server.replies, server.closes = [answer], True
    assert (type(failure(server.url)), len(server.seen)) == (kind, 1)


def test_a_timeout_after_writing_may_have_arrived(mute_port):
    assert isinstance(failure(f"http://{NAME}:{mute_port}", timeout=0.5), httpx.ReadTimeout)


def test_a_late_reply_can_be_waited_for(server):
    async def wait_past_the_timeout():
        async with http.new_client(0.5, late_replies=True) as client:
            await asyncio.wait_for(client.post(server.url), 0.7)

    server.replies = [SILENCE]
    with pytest.raises(TimeoutError):
        uvloop.run(wait_past_the_timeout())


def test_a_timeout_in_the_handshake_never_connected(mute_port):
    assert never_connected(f"https://{NAME}:{mute_port}", timeout=0.5) == "It could not be reached."


def test_a_refused_connection_never_connected(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"{NAME}:{closed.getsockname()[1]}"
        assert never_connected(f"http://{address}{PATH}") == "It could not be reached."
        monkeypatch.setenv("HTTPS_PROXY", f"me:secret@{address}")
        assert never_connected(f"https://{address}{PATH}") == "The proxy could not be reached."


def test_an_unknown_name_never_connected(server, names):
    del names[NAME]
    assert never_connected(server.url) == "Its name could not be looked up."


def test_a_failed_handshake_never_connected(server):
    assert "No TLS connection" in never_connected(server.url.replace("http:", "https:"))
    assert server.seen == []


@pytest.mark.parametrize("no_proxy", ["", "*"])
def test_a_certificate_for_another_name_never_connected(tls_server, proxy, monkeypatch, no_proxy):
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert "certificate" in never_connected(tls_server.url.replace(NAME, "127.0.0.1"))
    assert tls_server.seen == []


def test_no_cookie_is_kept_no_body_unpacked_and_no_url_logged(server, caplog):
    caplog.set_level(logging.DEBUG)
    packed = gzip.compress(b"x" * 1000)
    server.replies = [reply(200, packed, "Set-Cookie: a=b\r\nContent-Encoding: gzip\r\n")] * 2
    assert send(server.url, "POST", "POST").content == packed
    assert "Cookie" not in server.seen[1][1] and "reader" not in caplog.text


def test_a_request_is_freed_without_the_garbage_collector(server):
    gc.disable()
    try:
        request = weakref.ref(send(server.url).request)
        assert request() is None
    finally:
        gc.enable()


def test_credentials_in_a_url_become_a_header(server):
    send(server.url.replace("//", "//me:secret@"))
    assert server.seen[0][1]["Authorization"] == f"Basic {b64encode(b'me:secret').decode()}"


@pytest.mark.parametrize(("size", "stalls"), [(10, False), (10, True), (1_000_000, True)])
def test_a_status_can_be_had_whatever_becomes_of_the_body(server, size, stalls):
    server.replies, server.closes, server.stalls = [reply(202, b"x" * size)[:-1]], True, stalls
    response = send(server.url, status_only=True, timeout=1 if size == 10 else 3600)
    assert (response.status_code, response.content) == (202, b"")


def test_https_is_tunnelled_and_only_the_proxy_gets_its_password(tls_server, proxy, names, monkeypatch):
    del names[NAME]
    monkeypatch.setenv("HTTPS_PROXY", proxy.url.replace("//", "//me:secret@"))
    assert send(tls_server.url, "POST", "GET").status_code == 200
    assert proxy.asked == [f"CONNECT {NAME}:{tls_server.server_port}"]
    assert b64encode(b"me:secret").decode() in proxy.head
    assert [headers["Proxy-Authorization"] for _, headers in tls_server.seen] == [None, None]


@pytest.mark.parametrize(
    ("no_proxy", "is_used"),
    [("other.test", True), ("der.test", True), (NAME, False), ("a.test, .test", False), ("*", False)],
)
def test_no_proxy_lists_the_hosts_that_are_reached_directly(server, proxy, monkeypatch, no_proxy, is_used):
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert send(server.url).status_code == 200
    assert proxy.asked == [f"POST {server.url}"] * is_used


def test_plain_http_to_loopback_is_never_handed_to_a_proxy(server, proxy):
    send(server.url.replace(NAME, "127.0.0.1"))
    send(server.url, guard=lambda address: "")
    assert (len(server.seen), proxy.asked) == (2, [])


@pytest.mark.parametrize("refusal", [reply(403), reply(407), reply(502), HANG_UP, b"not HTTP\r\n\r\n"])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_a_tunnel_that_the_proxy_does_not_open_never_connected(tls_server, proxy, refusal, method):
    proxy.refusal = refusal
    assert isinstance(failure(tls_server.url, method), httpx.ConnectError)
    assert (len(proxy.asked), tls_server.seen) == (1, [])


def test_a_silent_proxy_never_connected(tls_server, mute_port, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{mute_port}")
    never_connected(tls_server.url, timeout=0.5)


def test_a_hang_up_inside_a_tunnel_may_have_arrived(tls_server, proxy):
    tls_server.replies = [HANG_UP]
    assert isinstance(failure(tls_server.url), httpx.ReadError)
    assert (len(proxy.asked), len(tls_server.seen)) == (1, 1)


@pytest.mark.parametrize("value", ["socks5://127.0.0.1:1", "http://me:secret@127.0.0.1:port"])
def test_an_unusable_proxy_setting_sends_nothing(tls_server, monkeypatch, value):
    monkeypatch.setenv("HTTPS_PROXY", value)
    assert "HTTPS_PROXY" in never_connected(tls_server.url)
    assert tls_server.seen == []


@pytest.mark.parametrize("no_proxy", ["", NAME])
def test_the_guard_sees_the_servers_address_and_not_the_proxys(
    tls_server, proxy, names, monkeypatch, no_proxy
):
    monkeypatch.setenv("NO_PROXY", no_proxy)
    names[NAME] = ["127.0.0.2"]
    assert never_connected(tls_server.url, guard=lambda address: f"Not {address}.") == "Not 127.0.0.2."
    assert (proxy.asked, tls_server.seen) == ([], [])


def test_the_proxy_is_given_the_checked_address_and_the_server_its_name(tls_server, proxy, names):
    names[NAME] = ["127.0.0.2", "127.0.0.3"]
    send(tls_server.url, guard=lambda address: "" if address == "127.0.0.3" else "No.")
    assert proxy.asked == [f"CONNECT 127.0.0.3:{tls_server.server_port}"]
    assert tls_server.seen[0][1]["Host"] == f"{NAME}:{tls_server.server_port}"
