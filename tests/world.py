"""A test's handle on an instance: post notices, run the jobs, move the clock, look at the result."""

import itertools
import shutil
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.test import Client

from notifications.accounts.models import Person
from notifications.content.document import Document
from notifications.content.models import Meaning, Template
from notifications.content.services import approvals, drafts, releases
from notifications.content.services import templates as content
from notifications.core import clock
from notifications.jobs import steps
from notifications.ledger import models, provider_registry
from notifications.ledger.sending.sender import Sender
from notifications.mailings.tasks import feed_mailings
from notifications.sandbox.server import providers_toml
from notifications.webhooks.tasks import deliver_webhooks
from reconcile.inbox.models import FeedCursor
from reconcile.tasks import reconcile
from tests.seed import KEPT_TABLES, seed

_keys = itertools.count()
EMAIL = "reader@example.com"
PHONE = "+12025550100"
# Read now, since a test may point the settings elsewhere.
_RESTORE_FILES = Path(settings.SEALS_FILE), Path(settings.LAST_SEND_FILE)
_SENT_FOLDER = Path(settings.SENT_FOLDER)


def empty_instance():
    """Remove every row, and the files that would then show the database to have gone back."""
    connection.close()
    tables = set(connection.introspection.table_names()) - KEPT_TABLES
    with connection.cursor() as cursor:
        # Replica mode switches off the triggers that protect the record.
        cursor.execute(
            "SET session_replication_role = replica;" + "".join(f"DELETE FROM {t};" for t in tables)
        )
    steps.load_failures()
    connection.close()
    for path in _RESTORE_FILES:
        path.unlink(missing_ok=True)
    shutil.rmtree(_SENT_FOLDER, ignore_errors=True)
    (settings.PROOFS_FOLDER / "failed-verification").unlink(missing_ok=True)


def assert_no_step_raised():
    """A step keeps its error from the caller, and a test must not pass because of that."""
    raised = [(failure.step, failure.cause) for failure in steps.known_failures() if failure.retry_at]
    assert not raised, raised


def run_job(job_class, steps_may_fail=False):
    """Run a job until it has nothing left to do now."""
    steps.load_failures()
    with closing(job_class()) as job, steps.LockTimeout(job.lock_seconds) as lock_timeout:
        idle_turns = 0
        while idle_turns < 2:
            lock_timeout.apply()
            job.turn(take_work=True)
            if not steps_may_fail:
                assert_no_step_raised()
            if job.busy:
                (job.calls.network if hasattr(job, "calls") else job).wait(0.05)
            idle_turns = 0 if job.busy else idle_turns + 1


class World:
    def __init__(self, sandbox, stack):
        self.sandbox = sandbox
        self._stack = stack
        self.steps_may_fail = False
        self.credentials = seed()
        self.api = Client(headers={"Authorization": f"Bearer {self.credentials['api_key']}"})
        self.use_providers(providers_toml(sandbox.url))
        stack.callback(self.use_providers, "")

    def use_providers(self, toml):
        settings.PROVIDERS_FILE.write_text(toml)
        provider_registry.start()

    def provider_options(self, options):
        """Add lines such as `timeout = 0.2` to both of the sandbox's tables."""
        self.use_providers(
            providers_toml(self.sandbox.url).replace("sandbox = true", f"sandbox = true\n{options}")
        )

    def postpone_feeds(self):
        """Leave every provider's feeds unread, for a test of what is done without them."""
        for provider in provider_registry.providers().values():
            for feed in provider.abilities.feeds:
                due = {"due_at": clock.now() + timedelta(days=3650), "early_at": None}
                FeedCursor.objects.update_or_create(provider=provider.name, feed=feed, defaults=due)

    def person(self, role):
        return Person.objects.get(username=self.credentials["users"][role]["username"])

    def browser(self, role):
        client = Client()
        client.force_login(self.person(role))
        return client

    def release(self, key, *, subject="Hello {{ name }}", body="Dear {{ name }}", **policy):
        """Release a new revision with email and SMS wording and this policy."""
        author, approver = self.person("author"), self.person("approver")
        template = Template.objects.filter(key=key).first() or content.create_template(
            key=key, name=key, by=author
        )
        document = Document.parse(
            {
                "wording": {"en": {"email": {"subject": subject, "body": body}, "sms": {"body": body}}},
                "sender": {"address": "notices@example.com"},
                "contract": {
                    "type": "object",
                    "properties": {"name": {"type": "string"}},
                    "required": ["name"],
                },
                "samples": {"Typical": {"name": "https://example.com"}},
                "policy": policy,
            }
        )
        draft = drafts.save_draft(template, document, version=0, by=author)
        revision = drafts.submit_draft(template, version=draft.version, summary="", by=author)
        approvals.sign(revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=approver)
        releases.release(revision, by=approver)
        return revision

    def request(self, email=EMAIL, phone=None, template="security-alert", **more):
        to = {name: value for name, value in (("email", email), ("phone", phone)) if value}
        return {
            "idempotency_key": f"key-{next(_keys)}",
            "template": template,
            "to": to,
            "data": {"name": "Reader"},
            **more,
        }

    def call(self, path, body=None):
        return self.api.post(f"/api/v1/{path}", body, content_type="application/json")

    def post(self, *args, **kwargs):
        """Post a notice and return its id."""
        response = self.call("notices", self.request(*args, **kwargs))
        assert response.status_code == 201, response.content
        return UUID(response.json()["id"])

    def get(self, notice_id):
        return self.api.get(f"/api/v1/notices/{notice_id}").json()

    def status(self, notice_id):
        return self.get(notice_id)["status"]

    def states(self, notice_id):
        return [attempt["evidence_state"] for attempt in self.get(notice_id)["attempts"]]

    def open_cases(self, notice_id):
        return list(models.Case.objects.filter(notice_id=notice_id, resolved_at=None).order_by("id"))

    def causes(self, notice_id):
        return [case.cause for case in self.open_cases(notice_id)]

    def send(self):
        run_job(Sender, self.steps_may_fail)

    def poll(self):
        """Run the jobs other than sending."""
        for task in (feed_mailings, reconcile, deliver_webhooks):
            if task.has_work():
                run_job(task.function, self.steps_may_fail)

    def later(self, **duration):
        return (clock.now() + timedelta(**duration)).isoformat()

    def wait(self, **duration):
        """Move the ledger's clock on."""
        self._stack.enter_context(clock.shifted(timedelta(**duration)))

    def work(self, rounds=1, **duration):
        """Send and poll, then for each round let this much time pass and do both again."""
        self.send()
        for _ in range(rounds if duration else 0):
            self.wait(**duration)
            self.poll()
            self.send()
