"""`serve` behind PgBouncer with its default settings, and behind a proxy that hangs every open connection."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

from notifications.sandbox.server import providers_toml, running
from tests.instance import new_instance
from tests.relay import pgbouncer, relaying, url_at
from tests.waiting import eventually


@pytest.mark.long
def test_sending_resumes_and_nothing_is_sent_twice(tmp_path):
    with running() as sandbox, new_instance() as host, new_instance() as instance:
        host.folder.mkdir()
        with (
            host.postgres.in_use(),
            pgbouncer(tmp_path, host.postgres.socket_folder) as pooler,
            relaying(pooler) as relay,
        ):
            instance.environment["DATABASE_URL"] = url_at(relay.port)
            assert instance.run("seed", "--notices", 0).returncode == 0
            (instance.folder / "providers.toml").write_text(providers_toml(sandbox.url))

            def post(name):
                request = {"template": "security-alert", "to": {"email": name}, "data": {"name": "A"}}
                request["idempotency_key"] = name
                # One that meets the hang halfway is answered 503, and repeated.
                with suppress(httpx.HTTPStatusError):
                    instance.api("notices", request)
                return instance.api("notices", request)["id"]

            def are_delivered(ids):
                return all(instance.api(f"notices/{each}")["status"] == "delivered" for each in ids)

            names = ["in-flight@example.com", *(f"after{number}@example.com" for number in range(4))]
            try:
                instance.serve()
                sandbox.inject("late-reply", to=names[0], seconds=2)
                ids = [post(names[0])]
                eventually(sandbox.received, 60)
                relay.hang()
                with ThreadPoolExecutor() as callers:
                    ids += callers.map(post, names[1:])
                eventually(lambda: are_delivered(ids), 120)
            finally:
                instance.stop()
        assert Counter(message.to for message in sandbox.received()) == Counter(names)
        log = instance.log.read_text()
        assert "database_connection_hung" in log
        assert "child_" not in log
