"""What `serve`, `web`, `worker` and `demo` share: the children that each runs, and what it prints."""

import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import UUID, uuid4

import httpx
import structlog
from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection
from django.urls import reverse

from noticeledger.database.config import private_postgres
from noticeledger.processes import machines
from noticeledger.processes.supervisor import Child, supervise
from notifications.accounts.services import invite_first_admin
from notifications.core import commands
from notifications.core.encryption.keys import KEY_FILE
from notifications.core.errors import SetupError
from notifications.jobs import workers
from notifications.jobs.watchdog import Watchdog
from notifications.ledger import provider_registry

log = structlog.get_logger()

LOOPBACK = "127.0.0.1"
# -P keeps a folder such as `notifications` in the working directory from shadowing ours.
PYTHON = [sys.executable, "-P", "-m"]
# granian is given full paths for the same reason: it would search the working directory first.
_PACKAGE = Path(__file__).resolve().parents[1]
_PORT_PATIENCE_SECONDS = 3


def claim_port(host: str, port: int) -> int:
    """Check that the port is free, since the web server would otherwise share it silently. 0 picks one."""
    deadline = time.monotonic() + _PORT_PATIENCE_SECONDS
    while True:
        try:
            with socket.create_server(
                (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
            ) as probe:
                return int(probe.getsockname()[1])
        except (OSError, OverflowError) as error:
            if time.monotonic() > deadline:
                raise SetupError(
                    f"Cannot listen on {host}:{port} ({error}). Choose another --port."
                ) from None
            time.sleep(0.2)


def django_child(name: str, function: str, watchdog: Watchdog | None = None) -> Child:
    return Child(name, [*PYTHON, "noticeledger.processes.child", function], watchdog=watchdog)


def worker_child(worker_id: UUID | None = None) -> Child:
    os.environ[workers.ID_VARIABLE] = str(worker_id or uuid4())
    return django_child("worker", "noticeledger.processes.worker.run", Watchdog())


class Web:
    def __init__(self, host: str, port: int, processes: int) -> None:
        self.host, self.port, self._processes = host, claim_port(host, port), processes
        address = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
        name = f"[{address}]" if ":" in address else address
        os.environ["NOTICELEDGER_HOST"] = name
        self._local_url = f"http://{name}:{self.port}"
        self.url = settings.PUBLIC_URL or self._local_url
        # A full disk must not stop the server over this.
        with suppress(OSError):
            settings.LOCAL_URL_FILE.write_text(self._local_url)

    def child(self) -> Child:
        options = {
            "interface": "rsgi",
            "loop": "uvloop",
            "host": self.host,
            "port": self.port,
            "workers": self._processes,
            "backpressure": 1024,
            "workers-kill-timeout": 5,
            "log-level": "error",
            "working-dir": _PACKAGE.parent,
        }
        flags = [f"--{name}={value}" for name, value in options.items()]
        flags += ["--no-ws", "--respawn-failed-workers", f"{_PACKAGE}/web/rsgi.py:application"]
        return Child("web", [*PYTHON, "granian", *flags])

    def is_up(self) -> bool:
        # Plain HTTP to our own port, so no certificates need loading.
        with suppress(httpx.TransportError):
            return httpx.get(
                f"{self._local_url}/healthz", timeout=1, trust_env=False, verify=False
            ).is_success
        return False

    def greeting(self) -> str:
        lines = [f"Notice Ledger is at {self.url}/"]
        if token := invite_first_admin():
            lines.append(
                f"Create the first admin with this one-time link: {self.url}{reverse('join', args=[token])}"
            )
            lines.append(f"The data folder is {settings.DATA_FOLDER}")
            if (settings.DATA_FOLDER / KEY_FILE).exists():
                lines.append(f"Back up its {KEY_FILE}: the database cannot be read without it.")
        if not provider_registry.providers():
            lines.append(
                f"No provider is set up yet. The Providers page shows what to put in {settings.PROVIDERS_FILE}"
            )
        return "\n".join(lines)


class ServingCommand(commands.Command):
    requires_system_checks = ["work"]

    def run(self, children: list[Child], greeting: str, is_up: Callable[[], bool] = lambda: True) -> None:
        # A faulty file stops start-up here, rather than each child in turn.
        provider_registry.start()
        connection.close()
        # The children import this very copy of the code, installed or not.
        os.environ["PYTHONPATH"] = os.pathsep.join(path for path in sys.path if path)
        private = private_postgres(settings.DATA_FOLDER)
        if not private:
            threading.Thread(target=machines.keep_copying_seals, daemon=True).start()
        greetings = [greeting]

        def each_round() -> None:
            try:
                if private:
                    private.ensure_running()
            except SetupError as error:
                log.error("database_not_restarted", problem=str(error))
            if greetings and is_up():
                self.say(greetings.pop())

        supervise(children, each_round)


class WebCommand(ServingCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--host", default=LOOPBACK, help="the address to listen on (default: %(default)s)"
        )
        parser.add_argument("--web-processes", type=int, choices=range(1, 65), metavar="N", default=2)
