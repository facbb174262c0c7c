import base64
import stat
from uuid import uuid4

import pytest

from notifications.core import sql
from notifications.core.encryption import keyring, keys, records
from notifications.core.encryption.models import Ciphertext
from notifications.core.errors import SetupError


def record_with(*texts):
    record_id, by_id, encrypted = uuid4(), {uuid4(): text for text in texts}, records.EncryptedBatch()
    encrypted.add_record(record_id, {"name": "label"})
    for text_id, text in by_id.items():
        encrypted.add_ciphertext(text_id, record_id, text)
    encrypted.store()
    return record_id, list(by_id)


def test_ciphertext_that_is_damaged_or_moved_holds_up_no_other(db):
    _, (sound, cut, moved) = record_with(b"sound", b"cut", b"moved")
    Ciphertext.objects.filter(id=cut).update(body=b"x")
    Ciphertext.objects.filter(id=moved).update(body=Ciphertext.objects.get(id=sound).body)
    assert records.read_ciphertexts([sound, cut, moved]) == {sound: b"sound"}


def test_a_record_opens_though_another_thread_learns_of_a_rotation_while_it_is_read(db, monkeypatch):
    (record_id, _), fetch = record_with(), sql.fetch

    def fetch_then_rotate(*query):
        rows = fetch(*query)
        for name in ("last_known", "in_force"):
            monkeypatch.setattr(keyring, name, lambda _: b"n" * 32)
        return rows

    monkeypatch.setattr(sql, "fetch", fetch_then_rotate)
    assert list(records.decrypt_records([record_id])) == [record_id]


def test_a_key_in_the_environment_outranks_the_file_and_may_end_in_a_line_break(tmp_path, monkeypatch):
    keys.create_keys(tmp_path)
    assert stat.S_IMODE((tmp_path / keys.KEY_FILE).stat().st_mode) == 0o600
    monkeypatch.setenv("NOTICELEDGER_MASTER_KEY", base64.encodebytes(b"m" * 32).decode())
    assert keys.load_keys(tmp_path).master == b"m" * 32


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "cannot be read"),
        ("[1]", "cannot be read"),
        ("{}", "is missing"),
        ('{"master": "bQ=="}', "damaged"),
    ],
)
def test_a_damaged_key_file_is_never_taken_for_a_first_run(tmp_path, text, complaint):
    (tmp_path / keys.KEY_FILE).write_text(text)
    with pytest.raises(SetupError, match=complaint):
        keys.load_keys(tmp_path)
