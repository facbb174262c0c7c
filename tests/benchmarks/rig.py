"""An instance to measure, with a stand-in provider 100 ms away."""

import os
import subprocess
import threading
import time
from contextlib import contextmanager

import django
import httpx

from notifications.sandbox.server import providers_toml
from tests.benchmarks import load
from tests.instance import free_port, new_instance

LATENCY = 0.1
# The payout-hold example in the plain layout, with other ladders: no lookup during a run, and one after a second.
UNPOLLED, POLLED = "bench-unpolled", "bench-polled"
# The first of them in the example's own layout, with its logo and footer.
BRANDED = "bench-branded"
IN_FLIGHT = 500
ONE_A_REQUEST = f"concurrency = {IN_FLIGHT}"
IN_BATCHES = "batch = 100\nconcurrency = 20"


class Rig:
    def __init__(self, instance):
        self.instance = instance
        self.provider_url = f"http://127.0.0.1:{free_port()}"
        self.key = {"Authorization": f"Bearer {instance.credentials['api_key']}"}
        self.sandbox = None

    @property
    def postmaster(self):
        return int((self.instance.folder / "postgres" / "postmaster.pid").read_text().split()[0])

    def fresh_provider(self):
        """A stand-in that holds nothing from earlier rounds, so that each round pays the same for it."""
        if self.sandbox:
            self.sandbox.terminate()
            self.sandbox.wait()
        port = self.provider_url.rpartition(":")[2]
        self.sandbox = self.instance.start("sandbox", "--port", port, "--latency", LATENCY, "--quiet")
        until(lambda: answers(self.provider_url))

    @contextmanager
    def serving(self, settings):
        """`serve`, warmed up, with these settings for its mail provider. With None it has no provider."""
        toml = providers_toml(self.provider_url).replace("[mail]", f"[mail]\n{settings}")
        (self.instance.folder / "providers.toml").write_text(toml if settings else "")
        server = self.instance.start("serve", "--port", self.instance.port)
        try:
            until(self.instance.is_up)
            self.post(2 * load.BATCH)
            if settings:
                self.wait_until_sent()
            self.settle_down()
            yield server
        finally:
            server.terminate()
            server.wait()

    def post(self, count):
        self.post_bodies(load.batches(UNPOLLED, count))

    def post_bodies(self, bodies):
        load.post_all(f"{self.instance.url}/api/v1/notices/batch", self.key, bodies, at_once=2)

    def wait_until_sent(self):
        self._wait_until_none("state IN ('queued', 'sending') ORDER BY notice_id DESC")

    def wait_until_polled(self):
        self._wait_until_none("provider = 'mail' AND due_at < now() + '1 hour' ORDER BY due_at DESC")

    def _wait_until_none(self, condition):
        """The order keeps the query on a small index, whatever the planner believes."""
        from notifications.core import sql

        until(lambda: not sql.fetch(f"SELECT FROM ledger_attempt WHERE {condition} LIMIT 1"))

    def grow_to(self, count):
        [(present,)] = self.instance.sql("SELECT count(*) FROM ledger_notice")
        seeders = [self.instance.start("seed", "--notices", max(count - present, 0) // 2) for _ in range(2)]
        assert [seeder.wait() for seeder in seeders] == [0, 0]

    @contextmanager
    def twin(self):
        """A copy of the instance as it is now. Call while nothing is being served."""
        from django.db import connection

        connection.close()
        self.instance.postgres.stop()
        with new_instance() as copy:
            # Some of it belongs to PostgreSQL's own user.
            subprocess.run(["cp", "-a", self.instance.folder, copy.folder], check=True)
            self.instance.postgres.ensure_running()
            yield Rig(copy)

    def settle_down(self):
        """Do now what would otherwise be owed to the next measurement."""
        from notifications.core import sql
        from notifications.evidence.seals.chain import seal_waiting

        seal_waiting()
        sql.execute("VACUUM ANALYZE")
        sql.execute("CHECKPOINT")

    @contextmanager
    def timed_and_sealed(self, count, into):
        """Append the rate to `into`. The workers seal once a minute, which a short round could slip
        between, so this process seals as well, and the clock runs until every row is sealed."""
        from django.db import connection

        from notifications.evidence.seals.chain import seal_waiting

        ended = threading.Event()

        def keep_sealing():
            while not ended.wait(1):
                seal_waiting()
            seal_waiting()
            connection.close()

        seal_waiting()
        sealer = threading.Thread(target=keep_sealing)
        began = time.monotonic()
        sealer.start()
        try:
            yield
        finally:
            ended.set()
            sealer.join()
        into.append(count / (time.monotonic() - began))

    @contextmanager
    def browser(self, role):
        user = self.instance.credentials["users"][role]
        with httpx.Client(base_url=self.instance.url, trust_env=False, timeout=120) as browser:
            submit(browser, "/accounts/login/", login=user["username"], password=user["password"])
            yield browser


def submit(browser, path, **fields):
    browser.get(path)
    reply = browser.post(path, data={**fields, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
    assert reply.status_code == 302, reply.text
    return reply.elapsed.total_seconds()


def until(condition, seconds=1800):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The benchmark is stuck."
        time.sleep(0.05)


def answers(url):
    try:
        return bool(httpx.get(url, trust_env=False))
    except httpx.TransportError:
        return False


def _release_templates():
    from notifications.accounts.models import Person
    from notifications.content.document import Document
    from notifications.content.models import Meaning, Template
    from notifications.content.services import approvals, drafts, releases, templates

    author, approver = (Person.objects.get(roles=[role]) for role in ("author", "approver"))
    example = Template.objects.get(key="payout-hold").released.document.model_dump(mode="json")
    for key, first_step, layout in ((UNPOLLED, "20 h", ""), (POLLED, "1 s", ""), (BRANDED, "20 h", "brand")):
        policy = {**example["policy"], "poll_after": [first_step]}
        document = Document.parse({**example, "shared_layout": layout, "policy": policy})
        template = templates.create_template(key=key, name=key, by=author)
        draft = drafts.save_draft(template, document, version=0, by=author)
        revision = drafts.submit_draft(template, version=draft.version, summary="First.", by=author)
        approvals.sign(revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=approver)
        releases.release(revision, by=approver)


@contextmanager
def new_rig():
    """This process joins the instance too, so there can be one rig in a process."""
    with new_instance() as instance:
        assert instance.run("seed", "--notices", 0).returncode == 0
        os.environ.update(
            NOTICELEDGER_DATA=str(instance.folder), DJANGO_SETTINGS_MODULE="noticeledger.settings"
        )
        django.setup()
        with instance.postgres.in_use():
            _release_templates()
            rig = Rig(instance)
            rig.fresh_provider()
            yield rig
