import os
import subprocess
import sys
import tomllib
from io import StringIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from hypothesis import given
from hypothesis import strategies as st

from notifications.accounts.models import Instance
from notifications.accounts.services import create_person, set_access
from notifications.content.models import Meaning, Revision, Template
from notifications.content.services import approvals
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import COMMAND_LINE
from notifications.core.errors import Refused
from templates_admin.files import format as file_format
from templates_admin.files.format import BadFile, TemplateFile
from tests.content.documents import document
from tests.templates_admin.pages import submit

FILE = """key = "welcome"
contract = '{"properties": {"name": {"type": "string"}}}'

[wording.en.sms]
body = '''
Hello,
{{ name }}
'''

[samples.Typical]
name = "Reader"
"""
TEXT = st.text("a '\"\\\n\r\t\x00\x7f#=[é", max_size=12) | st.text(max_size=12)


def run(*arguments):
    output = StringIO()
    call_command("templates", *map(str, arguments), stdout=output)
    return output.getvalue()


@pytest.fixture
def path(tmp_path):
    (tmp_path / "welcome.toml").write_text(FILE)
    return tmp_path / "welcome.toml"


@given(TEXT, TEXT, st.none() | st.floats(allow_nan=False, allow_infinity=False) | TEXT)
def test_any_document_round_trips_to_the_same_hash(text, title, value):
    quiet = {"quiet_hours": {"start": "21:00", "end": "08:00"}, "watch_after": []}
    original = document(
        text, subject=text, html=text, layout=text, samples={title: {"v": value}}, policy=quiet
    )
    written = file_format.write(TemplateFile("k", "K", original))
    assert file_format.parse(tomllib.loads(written)).document.hash == original.hash


def test_the_manuals_example_is_a_good_file(path):
    manual = (Path(__file__).parents[2] / "docs/templates.md").read_text()
    path.write_text(manual.split("```toml")[1].split("```")[0])
    assert file_format.read(path).document.channels == ("email", "sms")


def test_a_file_saved_on_windows_has_the_same_hash(path):
    clean = file_format.read(path)
    path.write_text(FILE, encoding="utf-8-sig", newline="\r\n")
    assert file_format.read(path) == clean


@pytest.mark.parametrize(
    ("old", "new", "report"),
    [
        ("{{ name }}", "{{ nam }}", ":7: wording.en.sms.body: “nam”"),
        ("body =", "text =", ":6: wording.en.sms.text: There is no such field"),
        ('"string"}}}', '"string"}}', ":2: contract: This is not valid JSON"),
        ('"welcome"', '"Welcome Mail"', ":1: key: "),
        ('"Reader"', "Reader", "line 11"),
        ('"Reader"', "7", ":10: samples: "),
        (
            "[samples.Typical]",
            "[policy]\npoll_after = ['soon']\n[samples.Typical]",
            ":11: policy.poll_after.0: ",
        ),
    ],
)
def test_a_problem_names_its_line_in_the_file(path, old, new, report):
    path.write_text(FILE.replace(old, new))
    with pytest.raises(BadFile) as bad:
        file_format.read(path)
    assert report in bad.value.message


def test_check_needs_no_database(path, tmp_path):
    command = [sys.executable, "-m", "noticeledger", "templates", "check", path]
    environment = {**os.environ, "NOTICELEDGER_DATA": str(tmp_path / "data")}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, f"welcome {file_format.read(path).document.hash}\n")
    assert not (tmp_path / "data").exists()


def test_pull_then_push_changes_nothing_and_an_edit_is_only_submitted(world, tmp_path):
    run("pull", tmp_path)
    assert run("push", tmp_path).count("is unchanged") == 7
    path = tmp_path / "login-code.toml"
    path.write_text(path.read_text().replace("five minutes", "5 minutes"))
    with pytest.raises(CommandError, match="never pushed"):
        run("pull", tmp_path, "login-code")
    assert "login-code@2 is submitted" in run("push", tmp_path)
    assert "login-code@2 is unchanged" in run("push", path)
    pushed = Revision.objects.get(template__key="login-code", number=2)
    assert (pushed.verdict, pushed.editor_ids, pushed.template.released.number) == (
        None,
        [world.person("author").pk],
        1,
    )


def test_a_push_leaves_a_colleagues_draft_alone(world, path):
    submit(world.browser("author"), "/templates/login-code/edit/en/", sms_body="{{ code }}")
    path.write_text(FILE.replace("welcome", "login-code"))
    with pytest.raises(CommandError, match="has a draft"):
        run("push", path)


def test_a_test_instance_may_release_directly_and_says_so(world, path):
    run("push", path, "--release")
    assert world.api.get("/api/v1/templates/welcome").json()["reviewed"] is False
    assert "Nobody approved" in world.browser("auditor").get("/templates/welcome/1/").text
    assert world.post(phone="+12025550100", template="welcome")


def test_a_real_instance_never_releases_from_a_file(db, path):
    Instance.objects.create(is_test=False)
    create_person(username="writer", name="Writer", password="x" * 20, roles=["author"])
    with pytest.raises(CommandError, match="--as USERNAME"):
        run("push", path)
    with pytest.raises(CommandError, match="Only a test instance"):
        run("push", path, "--as", "writer", "--release")
    assert not Template.objects.exists()


def test_nobody_approves_a_push_until_the_author_whom_it_names_confirms_it(db, path):
    Instance.objects.create(is_test=False)
    writer, approver = (
        create_person(username=role, name=role.title(), password="x" * 20, roles=[role])
        for role in ("author", "approver")
    )
    assert "once Author confirms it at" in run("push", path, "--as", "author")
    revision = Revision.objects.get()
    assert {event.actor_name for event in AuditEvent.objects.filter(object_id="welcome")} == {
        COMMAND_LINE.name
    }
    with pytest.raises(Refused, match="must first confirm"):
        approvals.sign(revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=approver)
    with pytest.raises(Refused, match="your confirmation"):
        approvals.confirm_push(revision, by=approver)
    approvals.confirm_push(revision, by=writer)
    approvals.sign(revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=approver)


def test_the_page_of_a_push_says_whether_its_author_has_confirmed_it(world, path):
    run("push", path)
    author = world.browser("author")
    assert "have not confirmed" in world.browser("approver").get("/templates/welcome/1/").text
    assert "/templates/welcome/1/confirm/" in author.get("/templates/welcome/1/").text
    assert "which they have confirmed" in author.post("/templates/welcome/1/confirm/", follow=True).text


def test_approvers_of_a_confirmed_push_get_a_link_to_the_public_address(world, path, settings, monkeypatch):
    run("push", path)
    settings.PUBLIC_URL, links = "http://notices.example.com", []
    monkeypatch.setattr("templates_admin.reviewers.notify", lambda _, url: links.append(url))
    world.browser("author").post("/templates/welcome/1/confirm/")
    assert links == ["http://notices.example.com/templates/welcome/1/"]


def test_an_account_that_the_editor_invited_approves_only_where_nobody_else_can(world, path):
    run("push", path)
    revision, inviter = Revision.objects.get(template__key="welcome"), world.person("author")
    for name, role in (("Between", "admin"), ("Guest", "approver")):
        inviter = create_person(username=name, name=name, password="x" * 20, roles=[role], invited_by=inviter)
    with pytest.raises(Refused, match="such as Demo approver"):
        approvals.sign(revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=inviter)
    set_access(world.person("approver"), roles=[], is_active=False, by=COMMAND_LINE)
    approvals.sign(revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=inviter)
    page = world.browser("auditor").get("/templates/welcome/1/").text
    assert "The account of Guest goes back to an invitation by Demo author." in page
