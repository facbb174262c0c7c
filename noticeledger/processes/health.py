"""/healthz says whether the instance can take notices, and /readyz whether a worker is sending them."""

import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from uuid import UUID

from django.db import Error, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from notifications.core import clock
from notifications.core.middleware import Handler
from notifications.jobs import failures, workers

_NO_STORE = {"Cache-Control": "no-store"}


def _database_fault() -> str:
    """There is none if this returns."""
    clock.now()
    return ""


def _work_fault() -> str:
    if not workers.workers_at_work():
        return "no worker is at work"
    # Anyone may ask, so this names no provider or machine.
    steps = sorted({failure.step for failure in failures.lasting() if not failure.is_outside})
    return f"failing: {', '.join(steps)}" if steps else ""


def _answer(find_fault: Callable[[], str]) -> JsonResponse:
    try:
        fault = find_fault()
    except Error:
        fault = "the database is unavailable"
    return JsonResponse({"status": fault or "ok"}, status=503 if fault else 200, headers=_NO_STORE)


def probes(get_response: Handler) -> Handler:
    """The first middleware, since a probe names the machine by its address, which is not an allowed host."""

    def answer_probes(request: HttpRequest) -> HttpResponse:
        if request.path == "/healthz":
            return _answer(_database_fault)
        if request.path == "/readyz":
            return _answer(_work_fault)
        return get_response(request)

    return answer_probes


def serve_worker_probes(host: str, port: int, worker_id: UUID) -> None:
    """Answer the same two paths for this worker alone, from a thread."""
    checks: dict[str, Callable[[], str]] = {
        "/healthz": _database_fault,
        # A failing step is the instance's. Here it would have every worker restarted, or stop a rolling upgrade.
        "/readyz": lambda: "" if worker_id in workers.workers_at_work() else "this worker is not at work",
    }

    class Probe(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            if not (check := checks.get(self.path.partition("?")[0])):
                self.send_error(404, "Ask for /healthz or /readyz")
                return
            answer = _answer(check)
            connection.close()
            self.send_response(answer.status_code)
            for header in answer.items():
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(answer.content)

        def do_HEAD(self) -> None:
            self.do_GET()

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    threading.Thread(target=Server((host, port), Probe).serve_forever, daemon=True).start()
