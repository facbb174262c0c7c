"""A day's flows with marked addresses and data. None of the marks may be anywhere in clear afterwards."""

import base64
import pickle
import subprocess

import structlog
from django.conf import settings as django_settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django_q.models import OrmQ

from noticeledger.database.private import NAME, PrivatePostgres
from noticeledger.database.programs import find_programs
from notifications.evidence import tasks
from notifications.evidence.models import Hold
from notifications.ledger import actions
from notifications.sandbox.faults import NUMBERS
from notifications.suppression.models import Suppression
from reconcile.inbox import mail
from tests.evidence.support import finish_jobs, pack_of
from tests.providers.support import PUBLIC_URL
from tests.reconcile.inbox.support import Line

MARK = "okapimarked"
MARKS = (MARK, NUMBERS["delivered"][2:])
FATES = ("plain", "took-and-dropped", "dropped-first", "throttled", "hard-bounce", "complaint", "no-receipt")


def spellings(text):
    """In clear, in hex, and in base64 at each alignment, which is how django-q2 stores its payloads."""
    encoded = (base64.b64encode(b"x" * shift + text.encode()).decode()[4:-4] for shift in range(3))
    return {text.lower(), text.encode().hex(), *(each.lower() for each in encoded)}


def found_in(text):
    return [mark for mark in MARKS for spelling in spellings(mark) if spelling in text.lower()]


def dump():
    socket = PrivatePostgres(django_settings.DATA_FOLDER).socket_folder
    line = [find_programs() / "pg_dump", "-h", socket, "-p", "5432", "-U", NAME, NAME]
    return subprocess.run(line, capture_output=True, text=True, check=True).stdout


def test_the_search_would_find_a_mark():
    for padding in ("", "x", "xx"):
        assert found_in(base64.b64encode(pickle.dumps([padding, MARK])).decode())


def test_no_mark_is_in_the_dump_the_logs_the_metrics_the_tasks_or_a_url(
    world, settings, command, caplog, monkeypatch
):
    logged, urls, queued = [], [], []
    monkeypatch.setattr(structlog.WriteLogger, "msg", lambda _, line: logged.append(line))
    for level in ("info", "warning", "error", "exception"):
        monkeypatch.setattr(structlog.WriteLogger, level, structlog.WriteLogger.msg)
    monkeypatch.setattr("notifications.ledger.locked_notices.log", structlog.get_logger())
    settings.PUBLIC_URL = PUBLIC_URL

    def submit(role, path, form=None):
        response = world.browser(role).post(path, form or {})
        assert response.status_code in (200, 302), path
        urls.append(response.get("Location", ""))
        queued.extend(OrmQ.objects.values_list("payload", flat=True))
        finish_jobs()
        return response

    def post(email, phone=None):
        free_texts = dict.fromkeys(("reference", "recipient_id", "triggered_by"), MARK)
        return world.post(email, phone, data={"name": MARK}, idempotency_key=f"{MARK}{email}", **free_texts)

    notices = {fate: post(f"{MARK}+{fate}@example.com") for fate in FATES}
    post(None, NUMBERS["delivered"])
    assert world.call("notices", world.request(f"{MARK}@@", data={MARK: MARK})).status_code == 422
    world.work(5, seconds=10)

    operator = world.person("operator").actor
    unknown, quiet = (
        [case.id for case in world.open_cases(notices[fate])] for fate in ("dropped-first", "no-receipt")
    )
    actions.send_to_corrected_address(unknown, note=MARK, by=operator, address=f"{MARK}+new@example.com")
    actions.attest_delivered(quiet, note=MARK, by=operator)
    submit("support", "/search/", {"sought": f"{MARK}+plain@example.com"})
    submit("operator", f"/notices/{notices['plain']}/reveal/")
    submit("operator", f"/suppressions/{Suppression.objects.first().pk}/lift/", {"reason": MARK})
    upload = SimpleUploadedFile(f"{MARK}.csv", f"email,reason\n{MARK}+listed@example.com,bounce\n".encode())
    assert submit("operator", "/suppressions/import/", {"file": upload}).status_code == 302
    assert (
        command("suppressions", "add", f"{MARK}+added@example.com", "--reason", "opt_out", "--note", MARK)[0]
        == 0
    )
    mail.ingest([f"From: {MARK}@example.com\nSubject: {MARK}\n\n{MARK}".encode()])
    world.work(2, hours=12)

    line = Line(world, "postmark")
    post(f"{MARK}+hooked+complaint@example.com")
    world.send()
    assert max(line.deliver(line.webhooks(f"{MARK}+hooked+complaint@example.com"))) < 300
    line.reconcile(hours=1)

    assert MARK.encode() in pack_of(world, notices["plain"])["report.html"]
    assert command("privacy", "hold", f"{MARK}@example.com", "--reason", MARK)[0] == 0
    assert Hold.objects.active().exists()
    submit(
        "admin",
        submit("admin", "/privacy/", {"who": NUMBERS["delivered"]})["Location"] + "erase/",
        {"reason": MARK},
    )
    world.api.post("/accounts/login/", {"login": f"{MARK}@example.com", "password": MARK})
    tasks.seal()
    assert command("audit", "verify")[0] == 0

    places = {
        "dump": dump(),
        "logs": "\n".join(logged) + caplog.text,
        "metrics": world.api.get("/api/v1/metrics").text,
        "tasks": "\n".join(queued),
        "urls": "\n".join(urls),
    }
    assert str(notices["plain"]) in places["dump"] and "attempt_changed" in places["logs"]
    assert "# TYPE" in places["metrics"] and places["tasks"]
    assert {name: found_in(text) for name, text in places.items()} == {name: [] for name in places}
