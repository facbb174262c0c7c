import json
import os
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from notifications.ledger import configured
from notifications.ledger.demo.history import write_history
from notifications.mailings.demo import add_mailing
from notifications.project import seeding
from notifications.project.processes.serving import (
    LOOPBACK,
    PYTHON,
    ServingCommand,
    Web,
    claim_port,
    django_child,
    worker_child,
)
from notifications.project.processes.supervisor import Child
from notifications.sandbox.server import providers_toml
from notifications.vault.keys import write_private


class Command(ServingCommand):
    help = "Run a test instance with the sandbox as its providers and a trickle of made-up notices."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_web_arguments(parser)

    def handle(self, *, host: str, port: int, web_processes: int, **_: Any) -> None:
        web = Web(host, port, web_processes)
        if seeding.seed():
            list(write_history(seeding.DEFAULT_NOTICES))
        add_mailing()
        sandbox_port = claim_port(LOOPBACK, 0)
        sandbox_url = f"http://{LOOPBACK}:{sandbox_port}"
        # A file of its own, so that the demo neither uses nor overwrites providers.toml.
        settings.PROVIDERS_FILE = settings.DATA_FOLDER / "demo-providers.toml"
        write_private(settings.PROVIDERS_FILE, providers_toml(sandbox_url))
        configured.start()
        os.environ.update(
            NOTICELEDGER_PROVIDERS=str(settings.PROVIDERS_FILE), NOTICELEDGER_SANDBOX_URL=sandbox_url
        )
        # The terminal shows the sign-ins, which a line for each notice would scroll away.
        os.environ.setdefault("NOTICELEDGER_LOG_LEVEL", "WARNING")
        if host == LOOPBACK:
            # So that an engineer can try a webhook receiver on the same machine.
            os.environ.setdefault("NOTICELEDGER_WEBHOOK_NETWORKS", "127.0.0.1, ::1")
        children = [
            Child(
                "sandbox",
                [*PYTHON, "notifications.project", "sandbox", f"--port={sandbox_port}", "--quiet"],
                True,
            ),
            web.child(),
            worker_child(),
            django_child("trickle", "notifications.ledger.demo.trickle.run"),
        ]
        self.run(children, _greeting(web, sandbox_url), web.is_up)


def _greeting(web: Web, sandbox_url: str) -> str:
    credentials = json.loads(seeding.credentials_file().read_text())
    users = credentials["users"].items()
    return "\n".join(
        [
            f"\n{web.greeting()}",
            f"The sandbox shows what it really received at {sandbox_url}/\n",
            f"  {'Role':<10}{'Username':<16}Password",
            *(f"  {role:<10}{user['username']:<16}{user['password']}" for role, user in users),
            f"\n  export API_KEY={credentials['api_key']}\n",
            "Press Ctrl-C to stop.",
        ]
    )
