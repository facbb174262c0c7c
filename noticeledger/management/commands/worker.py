from typing import Any
from uuid import uuid4

from django.core.management.base import CommandParser

from noticeledger.processes.health import serve_worker_probes
from noticeledger.processes.serve import LOOPBACK, ServingCommand, claim_port, worker_child


class Command(ServingCommand):
    help = "Run the workers alone: sending and reconciliation."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, help="answer /healthz and /readyz for this worker here")
        parser.add_argument("--host", default=LOOPBACK, help="the address for that (default: %(default)s)")

    def handle(self, *, host: str, port: int | None, **_: Any) -> None:
        worker_id = uuid4()
        if port is not None:
            serve_worker_probes(host, claim_port(host, port), worker_id)
        self.run([worker_child(worker_id)], "The workers are running.")
