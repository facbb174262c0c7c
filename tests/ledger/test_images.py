import hashlib

from django.conf import settings

from notifications.content import attachment_storage, image_storage
from notifications.content.images import image_file
from notifications.core.audit.services import SYSTEM
from notifications.core.encryption import keyring
from notifications.core.encryption.models import Ciphertext
from notifications.evidence import retention
from notifications.evidence.packs import report
from notifications.evidence.packs.checker import check_pack
from notifications.ledger import actions, provider_registry
from notifications.ledger.attachments import memory_budget
from notifications.ledger.revisions.alerts import altered_templates
from notifications.ledger.sending import dispatch
from tests.evidence.conftest import assert_intact, command, own_keys, tamper  # noqa: F401
from tests.evidence.support import pack_of, zipped
from tests.evidence.test_packs import signed_again
from tests.images import LOGO, LOGO_URL, REMOTE, release, shown
from tests.reconcile.inbox.support import Line
from tests.world import PHONE

SHA256 = hashlib.sha256(LOGO).hexdigest()


def email_provider():
    return next(each for each in provider_registry.providers().values() if each.channel == "email")


def test_a_retry_a_copy_and_a_correction_carry_the_logo(world):
    release(world)
    notice = Line(world, "smtp").send("throttled")
    world.work(1, seconds=10)
    actions.send_copies({notice: "email"}, note="They asked", by=world.person("operator").actor)
    world.send()
    assert shown(world) == [[LOGO]] * 2
    assert world.get(notice)["attachments"] == 0
    page = world.browser("operator").post(f"/notices/{notice}/reveal/").text
    assert LOGO_URL in page and "not part of the record" in page and "Attachments" not in page


def test_an_sms_in_place_of_a_legal_email_with_a_logo_counts_in_full(world):
    release(world, policy={"category": "legal"})
    notice = world.post("hard-bounce@example.com", PHONE)
    world.work(4, seconds=5)
    assert shown(world) == [[LOGO], []]
    assert world.get(notice)["told"] == "delivered"
    assert "without the attachments" not in world.browser("support").get(f"/notices/{notice}/").text


def test_notices_share_one_reading_and_one_encoding(world, monkeypatch):
    release(world)
    world.post()
    [first] = dispatch.claim(email_provider(), 10)
    monkeypatch.setattr(attachment_storage, "read", None)
    world.post()
    [second] = dispatch.claim(email_provider(), 10)
    assert first.message.images[0].as_base64 is second.message.images[0].as_base64


def test_only_large_images_wait_for_memory(world):
    release(world)
    world.post()
    assert dispatch.claim(email_provider(), 10, room=memory_budget.MemoryAllowance(0))
    release(world, LOGO + bytes(memory_budget.SMALL_IMAGES_BYTES))
    world.post()
    world.post()
    assert len(dispatch.claim(email_provider(), 10, room=memory_budget.MemoryAllowance(1))) == 1


def test_changed_bytes_stop_the_template_until_they_are_uploaded_again(world, tamper, command, assert_intact):  # noqa: F811
    before = list(Ciphertext.objects.values_list("id", flat=True))
    logo = LOGO + b"Only this template has it"
    release(world, logo)
    stored = Ciphertext.objects.exclude(id__in=before).get()
    waiting = world.post()
    tamper("UPDATE vault_ciphertext SET body = body || 'x' WHERE id = %s", stored.id)
    assert "damaged or gone" in world.call("notices", world.request()).json()["detail"]
    world.send()
    assert world.states(waiting) == ["queued"] and "logo.png" in next(iter(altered_templates()))[1]
    assert (
        "damaged or gone, so it is not shown"
        in world.browser("operator").post(f"/notices/{waiting}/reveal/").text
    )
    status, said = command("audit", "verify")
    assert status == 1 and "one of its images is damaged or gone" in said
    file = image_file("logo.png", logo)
    image_storage.store([file], {file.sha256: logo})
    world.send()
    assert shown(world) == [[logo]]
    assert_intact()


def test_a_pack_shows_and_proves_it_also_after_a_purge(world, tmp_path, monkeypatch):
    def problems(files):
        return check_pack(zipped(signed_again(dict(files), settings.KEYS.signing), tmp_path)).problems

    release(world)
    notice = world.post()
    world.work(1, seconds=5)
    files, name = pack_of(world, notice), f"images/{SHA256}.png"
    page = files["report.html"].decode()
    assert (files[name], problems(files)) == (LOGO, [])
    assert LOGO_URL in page and f"not part of the record</th><td><p><code>{REMOTE}" in page
    assert problems(files | {name: b"other"}) == [f"{name}: it is not the image that was sealed"]
    assert problems({k: v for k, v in files.items() if k != name}) == [f"{name}: this image is missing"]
    monkeypatch.setattr(report, "_MOST_IMAGE_BYTES", 1)
    page = pack_of(world, notice)["report.html"].decode()
    assert LOGO_URL not in page and "holds only as files" in page
    retention.set_period(None, 1, None, by=SYSTEM)
    world.wait(days=2)
    retention.purge()
    files = pack_of(world, notice)
    assert (files[name], problems(files)) == (LOGO, []) and f"notices/{notice}/email.json" not in files


def test_it_is_still_sent_after_the_master_key_is_rotated(world, own_keys, command):  # noqa: F811
    release(world)
    world.post()
    assert command("keys", "rotate", "master")[0] == 0
    keyring._known.clear()
    world.send()
    assert shown(world) == [[LOGO]]
