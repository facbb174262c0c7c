import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.loopback import in_a_thread
from tests.providers.support import TABLES, Driver


@pytest.fixture
def connect(box):
    drivers = []

    def connect(kind, url=None, **settings):
        drivers.append(Driver(kind, url or box.url, **settings))
        return drivers[-1]

    yield connect
    for driver in drivers:
        driver.close()


@pytest.fixture(params=TABLES)
def driver(request, connect):
    return connect(request.param)


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def canned():
    """Answers every request with the bytes in `reply`, then hangs up. `body` and `last` are the last request."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            server.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.last = self
            server.hits += 1
            self.wfile.write(server.reply)

        do_GET = do_POST = answer

    with in_a_thread(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as server:
        server.url, server.hits = f"http://127.0.0.1:{server.server_port}", 0
        yield server
