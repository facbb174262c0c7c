import base64
import json
import threading

import pytest
from django.conf import settings
from django.db import connection

from notifications.core import clock, sql
from notifications.core.audit.services import SYSTEM
from notifications.core.encryption import keyring, records
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.ids import new_id
from notifications.evidence import key_rotation
from notifications.evidence.packs.checker import check_pack
from reconcile.inbox import mail
from tests.evidence.support import pack_of, zipped
from tests.providers.support import PUBLIC_URL, SECRET
from tests.reconcile.inbox.support import Line
from tests.waiting import eventually


def forget_the_rotation():
    """Be a process that was started before it."""
    keyring._known.clear()


def test_a_new_master_key_opens_everything_and_running_processes_follow(
    sealed, own_keys, command, assert_intact
):
    queued, late, record_id = sealed.post(), records.EncryptedBatch(), new_id(clock.now())
    late.add_record(record_id, {"written": "meanwhile"})
    before = own_keys.read_text()
    assert command("keys", "rotate", "master")[0] == 0
    assert json.loads(before)["master"] not in own_keys.read_text()
    late.store()
    forget_the_rotation()
    sealed.work(1, seconds=5)
    assert sealed.status(queued) == "delivered"
    rows = list(EncryptedRecord.objects.values_list("id", "wrapped_key"))
    assert records._unwrap(rows, settings.KEYS.master) == ([], rows)
    assert len(records.decrypt_records([row[0] for row in rows])) == len(rows)
    assert_intact()


@pytest.mark.parametrize("write", ["notice", "mail"])
def test_a_writer_that_waits_for_a_rotation_ends_up_under_the_new_key(world, own_keys, write):
    def writer():
        if write == "notice":
            world.post()
        else:
            mail.ingest([b"Subject: Hello\n\nHello"])
        connection.close()

    def meanwhile(_count):
        thread.start()
        eventually(lambda: sql.fetch("SELECT FROM pg_locks WHERE NOT granted"))

    world.post()
    thread, before = threading.Thread(target=writer), EncryptedRecord.objects.count()
    key_rotation.rotate("master", by=SYSTEM, on_progress=meanwhile)
    thread.join()
    assert (
        len(records.decrypt_records(list(EncryptedRecord.objects.values_list("id", flat=True)))) == before + 1
    )


def test_a_crash_before_the_key_file_is_tidied_loses_nothing(sealed, own_keys, command, monkeypatch):
    change = key_rotation.keys.change_key_file

    def crash_on_tidying(folder, changes):
        if None in changes.values():
            raise OSError
        change(folder, changes)

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr(key_rotation.keys, "change_key_file", crash_on_tidying)
        command("keys", "rotate", "master")
    forget_the_rotation()
    keyring.check_keys()
    assert command("keys", "rotate", "master")[0] == 0
    assert records.decrypt_records([sealed.delivered])


def test_a_key_from_the_environment_needs_its_successor_there(sealed, own_keys, command, monkeypatch):
    monkeypatch.setenv("NOTICELEDGER_MASTER_KEY", base64.b64encode(settings.KEYS.master).decode())
    assert "NOTICELEDGER_NEXT_MASTER_KEY" in command("keys", "rotate", "master")[1]
    monkeypatch.setenv("NOTICELEDGER_NEXT_MASTER_KEY", base64.b64encode(b"n" * 32).decode())
    assert command("keys", "rotate", "master")[0] == 0
    assert keyring.in_force("master") == b"n" * 32 and records.decrypt_records([sealed.delivered])


def test_old_seals_and_packs_outlive_the_signing_key(sealed, own_keys, command, assert_intact, tmp_path):
    old_pack = pack_of(sealed, sealed.delivered)
    old = command("keys", "show")[1].split()[-1]
    command("keys", "rotate", "signing")
    new = command("keys", "rotate", "signing")[1].split()[-1]
    assert_intact()
    assert check_pack(zipped(old_pack, tmp_path), old).problems == []
    path = zipped(pack_of(sealed, sealed.delivered), tmp_path)
    assert check_pack(path, new).problems == [] != check_pack(path, old).problems


@pytest.mark.parametrize(
    ("kind", "key"),
    [
        ("postmark", "webhook_secret"),
        ("mailgun", "webhook_secret"),
        ("resend", "webhook_secret"),
        ("twilio", "auth_token"),
    ],
)
def test_a_providers_previous_webhook_key_is_accepted_until_it_is_taken_out(world, settings, kind, key):
    settings.PUBLIC_URL = PUBLIC_URL
    line = Line(world, kind)
    line.send()
    [signed_with_the_old], rotated = line.webhooks(), {key: "whsec_bmV3ZXI="}
    assert Line(world, kind, **rotated).deliver([signed_with_the_old]) == [401]
    [signed_with_the_new] = world.sandbox.webhooks(line.to, f"{PUBLIC_URL}/hooks/main/", rotated[key])
    overlapping = Line(world, kind, **rotated, **{f"previous_{key}": SECRET})
    assert max(overlapping.deliver([signed_with_the_old, signed_with_the_new])) < 300
