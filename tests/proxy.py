"""An HTTP proxy on loopback. Whatever host it is asked for, it connects to that port of 127.0.0.1."""

import select
import socket
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from tests.loopback import in_a_thread

PROXY_VARIABLES = [
    name for each in ("http", "https", "no") for name in (f"{each}_proxy", f"{each.upper()}_PROXY")
]


class _Handler(StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        head = b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n"))
        method, target, _ = head.decode().split(maxsplit=2)
        self.server.asked.append(f"{method} {target}")
        self.server.head = head.decode()
        if self.server.refusal is not None:
            self.wfile.write(self.server.refusal)
            return
        port = urlsplit(f"//{target}" if method == "CONNECT" else target).port
        with socket.create_connection(("127.0.0.1", port)) as server, suppress(OSError):
            if method == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server.sendall(head + b"\r\n")
            other = {server: self.connection, self.connection: server}
            while data := (end := select.select(other, [], [])[0][0]).recv(65536):
                other[end].sendall(data)


@contextmanager
def running(monkeypatch):
    """Sets the proxy variables. `asked` lists its requests, and bytes in `refusal` are its answer to each."""
    server = ThreadingTCPServer(("127.0.0.1", 0), _Handler)
    server.daemon_threads, server.asked, server.refusal = True, [], None
    server.url = f"http://127.0.0.1:{server.server_address[1]}"
    for name in PROXY_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTPS_PROXY", server.url)
    monkeypatch.setenv("HTTP_PROXY", server.url)
    with in_a_thread(server):
        yield server
