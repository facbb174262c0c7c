"""Backup and restore as an operator runs them, in real processes."""

import json
import shutil
import subprocess
import zipfile

import pytest

from noticeledger.database.private import NAME
from noticeledger.database.programs import find_programs
from notifications.core.encryption.keys import create_keys
from notifications.sandbox.server import providers_toml, running
from tests.instance import new_instance
from tests.waiting import eventually

NOTICES = [
    {"idempotency_key": name, "template": "security-alert", "to": to, "data": {"name": name}}
    for name, to in {"a": {"email": "a@example.com"}, "b": {"phone": "+12025550100"}}.items()
]
RETIRE = """
from notifications.accounts.models import Person
from notifications.content import models
from notifications.content.services import releases
releases.retire(models.Template.objects.get(key="security-alert"), reason="A test", by=Person.objects.first())
"""
RESUME = """
from notifications.accounts.models import Person
from reconcile.recovery import detection, services
services.resume(detection.latest(), watch_hours=1, reason="A test", by=Person.objects.first().actor)
"""

pytestmark = pytest.mark.long


def succeeds(instance, *arguments):
    result = instance.run(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """Two notices are queued, a running instance is backed up, and then they are sent."""
    backup = tmp_path_factory.mktemp("backups") / "first.backup"
    with running() as sandbox, new_instance() as instance:
        instance.seed(5)
        (instance.folder / "providers.toml").write_text(providers_toml(sandbox.url))
        instance.serve("web")
        instance.api("notices/batch", {"notices": NOTICES})
        assert "no folder" in instance.run("backup", f"{backup}/").stderr
        succeeds(instance, "backup", backup, "--with-keys")
        assert "in use" in instance.run("restore", backup, "--replace").stderr
        instance.start("worker")
        eventually(lambda: len(sandbox.received()) == 2, 90)
        succeeds(instance, "audit", "seal")
        instance.stop()
        yield instance, sandbox, backup


def test_back_up_send_restore_and_nothing_is_sent_twice(story):
    instance, sandbox, backup = story
    assert "has a database" in instance.run("restore", backup).stderr
    succeeds(instance, "shell", "-c", RETIRE)
    said = succeeds(instance, "restore", backup, "--replace")
    assert all(words in said for words in ("Idempotency keys", "Opt-outs", "Erasures", "Sending is paused"))
    instance.serve()
    eventually(
        lambda: instance.sql("SELECT count(*) FROM ledger_decision WHERE act = 'recovered'") == [(2,)], 90
    )
    # The template was retired after the backup, and the restored release counts at once.
    assert instance.api("templates/security-alert")["revision"] == "security-alert@1"
    succeeds(instance, "shell", "-c", RESUME)
    instance.api("notices", NOTICES[0] | {"idempotency_key": "new", "to": {"email": "new@example.com"}})
    eventually(lambda: sandbox.received("new@example.com"), 90)
    assert len(sandbox.received()) == 3
    assert "went back to seal" in succeeds(instance, "audit", "verify")
    instance.stop()


@pytest.mark.parametrize(("outside", "duplicates"), [(["seals.jsonl"], 0), ([], 2)])
def test_pg_restore_by_hand_sends_twice_only_if_nothing_was_kept_outside(story, outside, duplicates):
    source, sandbox, backup = story
    before = len(sandbox.received())
    with new_instance() as instance:
        instance.folder.mkdir()
        for name in ("keys.json", "providers.toml", *outside):
            shutil.copy(source.folder / name, instance.folder)
        with instance.postgres.in_use():
            place = ["-h", instance.postgres.socket_folder, "-p", "5432", "-U", NAME, "-d", NAME]
            dump = zipfile.ZipFile(backup).read("database.dump")
            subprocess.run([find_programs() / "pg_restore", *place], input=dump, check=True)
            instance.start("worker")
            unsettled = "SELECT count(*) FROM ledger_attempt WHERE state IN ('queued', 'sending')"
            eventually(lambda: instance.sql(unsettled) == [(0,)], 90)
    assert len(sandbox.received()) - before == duplicates


def test_an_outside_database_is_restored_only_when_empty_and_backed_up_without_keys(story, tmp_path):
    host, _, backup = story
    with host.postgres.in_use(), new_instance() as other, new_instance() as keyless:
        place = ["-h", host.postgres.socket_folder, "-p", "5432", "-U", NAME]
        subprocess.run([find_programs() / "createdb", *place, "outside"], check=True)
        other.environment["DATABASE_URL"] = f"postgresql://{NAME}@/outside?host={host.postgres.socket_folder}"
        assert "Sending is paused" in succeeds(other, "restore", backup)
        assert "not empty" in other.run("restore", backup, "--replace").stderr
        second = tmp_path / "second"
        succeeds(other, "backup", second)
        assert "keys.json" not in zipfile.ZipFile(second).namelist()
        assert "does not hold its keys" in keyless.run("restore", second).stderr
        create_keys(tmp_path)
        assert (
            "not the backup's keys" in keyless.run("restore", second, "--keys", tmp_path / "keys.json").stderr
        )
        assert "is whole" in succeeds(
            keyless, "restore", second, "--check", "--keys", other.folder / "keys.json"
        )
        assert not keyless.folder.exists()


def test_a_restore_that_cannot_write_its_files_leaves_the_database_in_place(story, tmp_path, monkeypatch):
    instance, _, backup = story
    monkeypatch.setitem(
        instance.environment, "NOTICELEDGER_PROVIDERS", str(tmp_path / "absent/providers.toml")
    )
    assert "cannot be written" in instance.run("restore", backup, "--replace").stderr
    assert (instance.folder / "postgres").exists()


def with_manifest(**changes):
    def change(source, target):
        with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
            for name in old.namelist():
                data = old.read(name)
                new.writestr(
                    name, json.dumps(json.loads(data) | changes) if name == "manifest.json" else data
                )

    return change


@pytest.mark.parametrize(
    ("spoil", "refusal"),
    [
        (lambda old, new: new.write_bytes(old.read_bytes()[:-500]), "cut short"),
        (lambda old, new: new.write_bytes(old.read_bytes().replace(b"PGDMP", b"PGDMQ")), "is damaged"),
        (with_manifest(format=2), "newer version"),
        (with_manifest(migrations=[["ledger", "9999_later"]]), "newer version"),
        (with_manifest(made_at="2030-01-01T00:00:00Z"), "has been changed"),
    ],
)
def test_a_bad_backup_is_refused_before_anything_changes(story, tmp_path, spoil, refusal):
    spoil(story[2], tmp_path / "bad")
    with new_instance() as instance:
        result = instance.run("restore", tmp_path / "bad")
        assert result.returncode == 1 and refusal in result.stderr
        assert not instance.folder.exists()
