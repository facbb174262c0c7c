import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from notifications.audit.services import SYSTEM
from notifications.events import endpoints, kinds, recording
from notifications.events.delivering import Deliverer
from notifications.foundation import clock
from tests.loopback import in_a_thread


def happen(count=1, kind=kinds.SUPPRESSION_ADDED):
    """Record this many events as one change, and return their subjects."""
    made = [str(uuid4()) for _ in range(count)]
    recording.record([(kind, key, "email", "complaint", "all", None, None) for key in made], clock.now())
    return made


def add(url, name="Billing", types=tuple(kinds.TYPES)):
    return endpoints.add(name=name, url=url, types=types, by=SYSTEM)


def turn(deliverer):
    deliverer._next_look = 0
    deliverer.turn(take_work=True)


def deliver():
    """Deliver until nothing is due."""
    deliverer = Deliverer()
    try:
        turn(deliverer)
        while deliverer.busy:
            time.sleep(0.005)
            turn(deliverer)
    finally:
        deliverer.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((body, dict(self.headers)))
        status = self.server.answer(json.loads(body))
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": "0", **self.server.headers}.items():
                self.send_header(name, value)
            self.end_headers()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64
    block_on_close = False

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/events?token=hush"
        self.answer = lambda event: 204
        self.headers = {}
        self.requests = []
        self.connections = 0

    def verify_request(self, *_):
        self.connections += 1
        return True

    @property
    def events(self):
        return [json.loads(body) for body, _ in self.requests]

    @property
    def subjects(self):
        return sorted(event["data"]["suppression_id"] for event in self.events)


def serving():
    return in_a_thread(Server())
