"""The outbox recipe, as the manual gives it: nothing lost and nothing twice, wherever the relay dies."""

import json
import subprocess
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import psycopg
import pytest
from django.db import connection
from psycopg.conninfo import make_conninfo

from notifications.ledger.models import Notice
from tests.api import manual
from tests.loopback import in_a_thread
from tests.waiting import eventually

RECIPE = manual.code_in("docs/api-examples.md")
ROWS = 350


@pytest.fixture
def own_database(db):
    """The caller's database, which is not the ledger's."""
    ledger = connection.settings_dict
    address = make_conninfo(host=ledger["HOST"], port=ledger["PORT"], user=ledger["USER"], dbname="caller")
    with connection.cursor() as cursor:
        cursor.execute("CREATE DATABASE caller")
    with psycopg.connect(address, autocommit=True) as database:
        database.execute("CREATE TABLE payouts (id int, held bool); INSERT INTO payouts VALUES (1001, false)")
        database.execute(RECIPE["The table"][1])
        yield database
    with connection.cursor() as cursor:
        cursor.execute("DROP DATABASE caller WITH (FORCE)")


class Link(ThreadingHTTPServer):
    """Stands between the relay and the ledger, and plays one mishap on each of the first requests."""

    def __init__(self, ledger_url, mishaps):
        super().__init__(("127.0.0.1", 0), _Forwarder)
        self.ledger_url, self.mishaps, self.relay = ledger_url, mishaps, None


class _Forwarder(BaseHTTPRequestHandler):
    def do_POST(self):
        link, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        mishap = link.mishaps.pop(0) if link.mishaps else None
        if mishap == "killed before it arrives":
            return link.relay.kill()
        headers = {name: self.headers[name] for name in ("Authorization", "Content-Type")}
        reply = httpx.post(
            link.ledger_url + self.path, content=body, headers=headers, trust_env=False, timeout=60
        )
        if mishap == "killed before the reply":
            return link.relay.kill()
        self.send_response(503 if mishap == "503" else reply.status_code)
        self.send_header("Content-Length", len(reply.content))
        self.end_headers()
        return self.wfile.write(reply.content[:50] if mishap == "reply cut short" else reply.content)


def test_a_relay_that_is_killed_loses_nothing_and_sends_nothing_twice(world, live_server, own_database):
    transaction = RECIPE["Your transaction"][1]
    own_database.execute(transaction.replace("1001", "999").replace("COMMIT", "ROLLBACK"))
    own_database.execute(transaction)
    requests = [world.request(f"reader-{n}@example.com") for n in range(ROWS)]
    requests.insert(ROWS - 1, world.request("not an address"))
    own_database.cursor().executemany(
        "INSERT INTO notice_outbox (request) VALUES (%s)", [[json.dumps(each)] for each in requests]
    )

    def rows(condition):
        return own_database.execute(
            f"SELECT notice_id, refusal FROM notice_outbox WHERE {condition}"
        ).fetchall()

    mishaps = ["killed before it arrives", None, "killed before the reply", "503", None, "reply cut short"]
    with ExitStack() as stack:
        link = stack.enter_context(in_a_thread(Link(live_server.url, mishaps)))
        environment = manual.environment(
            OUTBOX_DATABASE_URL=own_database.info.dsn,
            LEDGER_URL=f"http://127.0.0.1:{link.server_port}",
            API_KEY=world.credentials["api_key"],
        )

        def start_relay():
            link.relay = stack.enter_context(
                subprocess.Popen(manual.command(*RECIPE["The relay"]), env=environment)
            )
            stack.callback(link.relay.kill)
            return link.relay

        start_relay().wait(60)
        assert Notice.objects.count() == 0
        start_relay().wait(60)
        assert (Notice.objects.count(), len(rows("notice_id IS NOT NULL"))) == (200, 100)
        start_relay()
        eventually(lambda: not rows("notice_id IS NULL AND refusal IS NULL"), 60)

    assert link.mishaps == []
    [(_, refusal)] = rows("refusal IS NOT NULL")
    assert refusal.startswith("to.email")
    assert {row[0] for row in rows("refusal IS NULL")} == set(Notice.objects.values_list("id", flat=True))
    world.send()
    assert sorted(message.to for message in world.sandbox.received()) == sorted(
        ["seller-1001@example.com", *(f"reader-{n}@example.com" for n in range(ROWS))]
    )
