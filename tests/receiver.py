"""Stands in for whatever takes alert webhooks."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.loopback import in_a_thread


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, dict(self.headers), body))
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *_):
        pass


class Receiver(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/pager?token=hush"
        self.status = 204
        self.requests = []

    @property
    def news(self):
        payloads = [json.loads(body) for _, _, body in self.requests]
        return [(payload["type"], payload["data"]["kind"]) for payload in payloads]


def receiving():
    return in_a_thread(Receiver())
