"""The demo's processes: an instance, the sandbox as its providers, and a trickle of made-up notices."""

import os

from django.conf import settings

from noticeledger.processes.serve import LOOPBACK, PYTHON, Web, claim_port, django_child, worker_child
from noticeledger.processes.supervisor import Child
from notifications.core.encryption.keys import write_private
from notifications.ledger import provider_registry
from notifications.sandbox.server import providers_toml


def arrange(web: Web) -> tuple[list[Child], str]:
    """Set their environment up. Returns them, and the sandbox's address."""
    sandbox_port = claim_port(LOOPBACK, 0)
    sandbox_url = f"http://{LOOPBACK}:{sandbox_port}"
    # A file of its own, so that the demo neither uses nor overwrites providers.toml.
    settings.PROVIDERS_FILE = settings.DATA_FOLDER / "demo-providers.toml"
    write_private(settings.PROVIDERS_FILE, providers_toml(sandbox_url))
    provider_registry.start()
    os.environ.update(
        NOTICELEDGER_PROVIDERS=str(settings.PROVIDERS_FILE), NOTICELEDGER_SANDBOX_URL=sandbox_url
    )
    # The terminal shows the sign-ins, which a line for each notice would scroll away.
    os.environ.setdefault("NOTICELEDGER_LOG_LEVEL", "WARNING")
    if web.host == LOOPBACK:
        # So that an engineer can try a webhook receiver on the same machine.
        os.environ.setdefault("NOTICELEDGER_WEBHOOK_NETWORKS", "127.0.0.1, ::1")
    children = [
        Child(
            "sandbox",
            [*PYTHON, "noticeledger", "sandbox", f"--port={sandbox_port}", "--quiet"],
            stops_last=True,
        ),
        web.child(),
        worker_child(),
        django_child("trickle", "notifications.ledger.demo.run_trickle"),
    ]
    return children, sandbox_url
