import hashlib

import pytest
from django.conf import settings

from notifications.content import attachment_storage
from notifications.core.audit.services import SYSTEM
from notifications.core.encryption import keyring
from notifications.core.encryption.models import Ciphertext
from notifications.evidence import retention
from notifications.evidence.packs import builder
from notifications.evidence.packs.checker import check_pack
from notifications.ledger.attachments import storage
from notifications.ledger.models import Notice
from notifications.ledger.revisions.alerts import altered_templates
from tests.attaching import STATEMENT, TERMS, arrived, given, release
from tests.evidence.support import pack_of, zipped
from tests.evidence.test_packs import signed_again
from tests.world import EMAIL


@pytest.fixture
def notice(world):
    release(world, TERMS)
    notice = world.post(attachments=given(STATEMENT))
    world.work(1, seconds=5)
    return notice


def problems(files, folder):
    return check_pack(zipped(files, folder)).problems


def test_a_pack_holds_them_and_not_even_its_signer_can_change_or_drop_one(world, notice, tmp_path):
    files = pack_of(world, notice)
    own = f"notices/{notice}/attachments/{hashlib.sha256(STATEMENT[1]).hexdigest()}.csv"
    shared = f"attachments/{hashlib.sha256(TERMS[1]).hexdigest()}.pdf"
    assert (files[own], files[shared], problems(files, tmp_path)) == (STATEMENT[1], TERMS[1], [])
    assert STATEMENT[0] in files["report.html"].decode()
    for name in (own, shared):
        changed = signed_again(files | {name: b"other"}, settings.KEYS.signing)
        assert problems(changed, tmp_path) == [f"{name}: it is not the attachment that was sealed"]
        dropped = signed_again({k: v for k, v in files.items() if k != name}, settings.KEYS.signing)
        assert problems(dropped, tmp_path) == [f"{name}: this attachment is missing"]


def test_verification_finds_damaged_content_and_attachments(world, notice, tamper, command, assert_intact):
    emptied, damaged = world.post(), world.post()
    assert_intact()
    tamper("UPDATE vault_locker SET contents = '' WHERE id = %s", emptied)
    tamper("UPDATE vault_locker SET contents = contents || 'x' WHERE id = %s", damaged)
    tamper("DELETE FROM vault_ciphertext")
    status, said = command("audit", "verify")
    assert status == 1 and all(str(key) in said for key in (notice, emptied, damaged))
    assert said.count("attachments is damaged or gone") == said.count("content is damaged or gone") == 2


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE vault_ciphertext SET body = body || 'x' WHERE id = %s",
        "DELETE FROM vault_ciphertext WHERE id = %s",
        "DELETE FROM vault_locker WHERE id = (SELECT locker_id FROM vault_ciphertext WHERE id = %s)",
    ],
)
def test_a_damaged_fixed_file_stops_its_template_until_it_is_attached_again(
    world, tamper, assert_intact, damage
):
    before = list(Ciphertext.objects.values_list("id", flat=True))
    revision = release(world, TERMS)
    file = Ciphertext.objects.exclude(id__in=before).get()
    waiting = world.post()
    tamper(damage, file.id)
    refused = world.call("notices", world.request())
    assert refused.status_code == 422 and "damaged or gone" in refused.json()["detail"]
    world.send()
    assert world.states(waiting) == ["queued"]
    [(key, summary)] = altered_templates()
    assert key == "security-alert" and TERMS[0] in summary
    attachment_storage.store(revision.template_id, {hashlib.sha256(TERMS[1]).hexdigest(): TERMS[1]})
    world.send()
    assert arrived(world) == [[TERMS]] and not list(altered_templates())
    assert_intact()


def test_a_pack_of_many_holds_a_revisions_file_once(world, notice, tmp_path):
    world.post()
    (tmp_path / "pack.zip").write_bytes(b"".join(builder.export(Notice.objects.all(), by=SYSTEM)))
    verdict = check_pack(tmp_path / "pack.zip")
    assert (verdict.notices, verdict.problems) == (2, [])


def test_a_pack_says_that_a_stored_file_is_damaged(world, notice, tmp_path):
    Ciphertext.objects.filter(id=storage.ciphertext_id(notice)).update(body=bytes(60))
    files = pack_of(world, notice)
    assert "can no longer be read" in files["report.html"].decode() and problems(files, tmp_path)


@pytest.mark.parametrize("loss", ["erasure", "content", "record"])
def test_a_callers_file_goes_with_its_notice_and_the_revisions_stays(
    world, notice, command, assert_intact, tmp_path, loss
):
    if loss == "erasure":
        command("privacy", "erase", EMAIL, "--reason", "They asked")
    else:
        retention.set_period(None, 1, 1 if loss == "record" else None, by=SYSTEM)
        world.wait(days=2)
        retention.purge()
    assert not Ciphertext.objects.filter(id=storage.ciphertext_id(notice))
    operator = world.browser("operator")
    assert operator.post(f"/notices/{notice}/attachments/2/").status_code == (
        410 if loss == "record" else 404
    )
    if loss != "record":
        files = pack_of(world, notice)
        assert STATEMENT[1] not in files.values() and problems(files, tmp_path) == []
        assert "Download file" not in operator.get(f"/notices/{notice}/").text
    world.post("other@example.com")
    world.send()
    assert arrived(world)[-1] == [TERMS]
    assert_intact()


def test_they_are_still_sent_after_the_master_key_is_rotated(world, own_keys, command):
    release(world, TERMS)
    world.post(attachments=given(STATEMENT))
    assert command("keys", "rotate", "master")[0] == 0
    keyring._known.clear()
    world.send()
    assert arrived(world) == [[TERMS, STATEMENT]]
