import base64
import io
import zipfile

import orjson
import pytest

from notifications.accounts.models import Instance
from notifications.content.models import Template
from notifications.core.addresses import recipient_key
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.models import Ciphertext, EncryptedRecord
from notifications.core.encryption.records import decrypt_records, read_ciphertexts
from notifications.core.enums import State
from notifications.evidence import retention, tasks
from notifications.evidence.models import Hold
from notifications.evidence.packs.checker import check_pack
from notifications.evidence.seals.chain import seal_waiting
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger import actions, unsubscribe_links
from notifications.ledger.models import Notice
from notifications.recipients import holds, mentions
from notifications.recipients.data_subjects import DataSubject
from notifications.recipients.erasure import erase_now
from notifications.suppression.models import Suppression
from reconcile.inbox import mail
from reconcile.inbox.models import InboundEvent
from tests.evidence.support import files_of, finish_jobs, pack_of, zipped
from tests.ledger.support import report_on
from tests.world import EMAIL, PHONE

BY = audit.COMMAND_LINE


def everything_readable():
    """All that the instance's keys can still decrypt."""
    plaintexts = decrypt_records(
        list(EncryptedRecord.objects.values_list("id", flat=True)), contents=True
    ).values()
    texts = read_ciphertexts(Ciphertext.objects.values_list("id", flat=True)).values()
    return (
        b" ".join([*(orjson.dumps([each.metadata, each.contents]) for each in plaintexts), *texts])
        .decode()
        .lower()
    )


def with_content():
    found = decrypt_records(list(Notice.objects.values_list("id", flat=True)), contents=True)
    return {key for key, plaintext in found.items() if plaintext.contents}


def count(action):
    return AuditEvent.objects.filter(action=action).count()


def test_nothing_is_purged_until_a_period_is_set(sealed):
    sealed.wait(days=5000)
    tasks.purge()
    assert len(with_content()) == 3


def test_content_goes_first_then_the_record_and_the_seals_still_verify(sealed, assert_intact, tmp_path):
    form = {"content_days": 10, "record_days": 100, "understood": "on"}
    assert sealed.browser("admin").post("/privacy/retention/", form).status_code == 302
    sealed.wait(days=9)
    tasks.purge()
    assert len(with_content()) == 3
    sealed.wait(days=2)
    tasks.purge()
    assert with_content() == {sealed.in_review}
    files = pack_of(sealed, sealed.delivered)
    assert b"purged at the end" in files["report.html"] and not any("/raw/" in name for name in files)
    assert check_pack(zipped(files, tmp_path)).problems == []
    assert "was purged" in sealed.browser("auditor").post(f"/notices/{sealed.delivered}/reveal/").text
    assert_intact()
    sealed.wait(days=90)
    tasks.purge()
    assert list(Notice.objects.values_list("id", flat=True)) == [sealed.in_review]
    assert EMAIL not in everything_readable()
    assert (count("retention.purged_content"), count("retention.purged_records")) == (1, 1)
    assert_intact()
    assert check_pack(zipped(pack_of(sealed, sealed.in_review), tmp_path)).problems == []
    assert sealed.status(sealed.post("hard-bounce@example.com")) == "suppressed"


def test_a_raw_reply_that_comes_after_the_purge_is_not_kept(sealed, assert_intact):
    retention.set_period(None, 1, None, by=BY)
    sealed.wait(days=2)
    tasks.purge()
    for notice_id, raw in ((sealed.delivered, b"too late"), (sealed.in_review, b"still wanted")):
        report_on(notice_id, state=State.PERMANENT_FAILURE, raw=raw)
    assert sealed.status(sealed.delivered) == "failed"
    assert "too late" not in everything_readable() and "still wanted" in everything_readable()
    assert_intact()


def test_a_templates_own_periods_override_the_instances(sealed):
    admin, url = sealed.browser("admin"), "/privacy/retention/security-alert/"
    retention.set_period(None, 1, None, by=BY)
    assert (
        "cannot be kept longer"
        in admin.post(url, {"own": 1, "content_days": 9, "record_days": 2, "understood": 1}).text
    )
    assert "Tick this for the periods" in admin.post(url, {"content_days": 9, "understood": 1}).text
    assert "Tick this to confirm" in admin.post(url, {"own": 1}).text
    admin.post(url, {"own": 1, "understood": 1})
    sealed.wait(days=2)
    tasks.purge()
    assert len(with_content()) == 3
    sealed.browser("admin").post(url, {"understood": 1})
    tasks.purge()
    assert with_content() == {sealed.in_review}


def test_a_purged_key_can_be_used_again(world, assert_intact):
    request = world.request()
    retention.set_period(Template.objects.get(key="security-alert"), None, 1, by=BY)
    for _ in range(2):
        assert world.call("notices", request).status_code == 201
        world.work(1, seconds=5)
        world.wait(days=2)
        tasks.purge()
        assert not Notice.objects.exists()
    assert_intact()


def test_a_purge_leaves_a_tampered_notice_to_be_found(sealed, tamper, command):
    tamper("UPDATE ledger_notice SET locale = 'fr' WHERE id = %s", sealed.delivered)
    retention.set_period(None, None, 1, by=BY)
    sealed.wait(days=2)
    tasks.purge()
    assert f"changed: notice {sealed.delivered}" in command("audit", "verify")[1]


@pytest.mark.parametrize("scope", ["recipient", "notice", "template", "everything"])
def test_a_hold_stops_purge_and_erasure_on_the_record_until_released(sealed, command, scope):
    target = {"recipient": EMAIL.upper(), "notice": sealed.delivered, "template": "security-alert"}.get(
        scope, ""
    )
    sealed.browser("admin").post("/holds/new/", {"scope": scope, "target": target, "reason": "A dispute"})
    retention.set_period(None, 1, 5, by=BY)
    sealed.wait(days=2)
    tasks.purge()
    tasks.purge()
    assert count("retention.refused") == 1
    assert (sealed.bounced in with_content()) == (scope in ("template", "everything"))
    assert "legal hold" in command("privacy", "erase", EMAIL, "--reason", "They asked")[1]
    assert count("erasure.refused") == 1 and sealed.delivered in with_content()
    sealed.browser("admin").post(f"/holds/{Hold.objects.active().get().pk}/release/", {"reason": "Settled"})
    tasks.purge()
    assert with_content() == {sealed.in_review}


def test_a_hold_placed_after_the_request_stops_the_erasure(sealed):
    sealed.browser("admin").post(f"/privacy/held/{recipient_key(EMAIL).hex}/erase/", {"reason": "They asked"})
    holds.place("recipient", EMAIL, reason="A dispute", by=BY)
    assert "legal hold" in finish_jobs().summary
    assert count("erasure.refused") == 1 and sealed.delivered in with_content()


def test_erasure_spares_a_note_on_someone_elses_held_notice(world):
    held, free = world.post(), world.post()
    note = "Their neighbour is named@example.com"
    events = audit.record(BY, [audit.Entry("notice.noted", "notice", key, note=note) for key in (held, free)])
    holds.place("notice", str(held), reason="Dispute", by=BY)
    tally = erase_now(DataSubject.at(["named@example.com"]), reason="Asked", by=BY)
    assert list(read_ciphertexts(events)) == events[:1]
    assert sorted(tally.values()) == [1, 1]


def test_erasure_leaves_nothing_to_read_and_keeps_the_proof_and_the_block(
    sealed, assert_intact, tmp_path, monkeypatch
):
    # A new slice for each step, so that every step is resumed from what the job saved.
    monkeypatch.setattr("notifications.jobs.long_jobs.LONGEST_SLICE_SECONDS", -1)
    address, admin = "hard-bounce+terms@example.com", sealed.browser("admin")
    queued = sealed.post(address, PHONE, data={"name": "Markedname"}, send_at=sealed.later(days=1))
    job = long_jobs.start("check_suppressions", {}, title="An import", by=sealed.person("operator"))
    long_jobs.end(job.id, "finished", "")
    long_jobs.add_parts(job, "file", [b"address\nother@example.com\n", f"{address.upper()}\n".encode()])
    audit.record(BY, [audit.Entry("thing.done", "thing", 1, note=f"Spoke to {address}.")])
    mail.ingest([f"From: {address}\nSubject: Hello\n\nThis is Markedname.".encode()])
    seal_waiting()
    url = admin.post("/privacy/", {"address": address.upper()})["Location"]
    assert "2 notices" in admin.get(url).text
    exported = files_of(admin.post(f"{url}export/"))
    assert (
        address.encode() in exported["suppressions.json"]
        and b"Markedname" in exported[f"notices/{queued}/record.json"]
    )
    assert check_pack(zipped(exported, tmp_path)).problems == []

    admin.post(f"{url}erase/", {"reason": f"A letter from {address}"})
    assert finish_jobs().status == "finished"
    left = everything_readable()
    assert [mark for mark in (address, PHONE, "markedname") if mark in left] == [] and EMAIL in left
    sealed.work(2, days=1)
    assert [sealed.status(key) for key in (queued, sealed.in_review)] == ["closed", "closed"]
    assert_intact()
    assert check_pack(zipped(pack_of(sealed, queued), tmp_path)).problems == []
    auditor = sealed.browser("auditor")
    assert {auditor.get(f"/inbox/{each.id}/").status_code for each in InboundEvent.objects.all()} == {200}
    assert "erased the recipient" in sealed.browser("auditor").post(f"/notices/{queued}/reveal/").text
    assert "Erased" in sealed.browser("admin").get(url).text
    assert sealed.status(sealed.post(address)) == "suppressed"


def test_a_person_with_many_addresses_links_to_their_notices(world):
    notice_id, admin = world.post(), world.browser("admin")
    keys = ".".join(
        recipient_key(address).hex for address in (EMAIL, PHONE, "a@example.com", "b@example.com")
    )
    assert f'"/notices/?match={keys}"' in admin.get(f"/privacy/held/{keys}/").text
    assert str(notice_id) in admin.get(f"/notices/?match={keys}").text


def test_erasure_of_a_notice_that_is_still_being_checked(world, command, assert_intact):
    notice_id = world.post()
    world.send()
    assert "Notices erased: 1" in command("privacy", "erase", EMAIL, "--reason", "They asked")[1]
    world.work(2, hours=20)
    assert world.status(notice_id) == "closed" and EMAIL not in everything_readable()
    assert_intact()


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("To: <Reader@Example.com>.", True),
        ('"To:\\nreader@example.com"', True),
        ("to=reader%40example.com&x=1", True),
        ("From=%2B12025550100", True),
        ("'+1 (202) 555-0100", True),
        ("proofreader@example.com reader@example.com.au +120255501001", False),
    ],
)
def test_an_address_is_found_however_it_is_written(text, found):
    assert mentions.mentions(text.encode(), {recipient_key(EMAIL), recipient_key(PHONE)}) == found


def test_erasure_reads_encoded_mail_split_and_zipped_files_and_national_numbers(world, command):
    Instance.objects.update(default_country="US")
    encoded = base64.encodebytes(f"{'word ' * 10}{EMAIL}".encode()).decode()
    enclosed = base64.encodebytes(f"Content-Transfer-Encoding: base64\n\n{encoded}".encode()).decode()
    bodies = [encoded, enclosed, "To rea=\r\nder=40example.com", "Call (202) 555-0100", "Someone else"]
    mail.ingest([f"Subject: Hello\r\n\r\n{body}".encode() for body in bodies])
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("strings.xml", f"<t>{EMAIL}</t>" * 9)
    for content in (packed.getvalue(), f"addresses,{EMAIL}".encode(), b"address\nother@example.com"):
        job = long_jobs.start("check_suppressions", {}, title="An import", by=world.person("operator"))
        long_jobs.add_parts(job, "file", [content[:15], content[15:]])
    said = command("privacy", "erase", EMAIL, PHONE, "--reason", "They asked")[1]
    assert "mails deleted: 4" in said and LongJob.objects.get() == job


def test_an_unsubscribe_after_erasure_still_suppresses(world, command, settings, assert_intact):
    settings.PUBLIC_URL = "http://testserver"
    world.release("news", category="optional")
    notice = Notice.objects.get(pk=world.post(template="news"))
    world.send()
    command("privacy", "erase", EMAIL, "--reason", "They asked")
    world.api.post(unsubscribe_links.url_for(notice.attempts.get().id))
    assert EMAIL not in everything_readable()
    assert world.browser("operator").get(f"/suppressions/{Suppression.objects.get().id}/").status_code == 200
    assert world.status(world.post(template="news")) == "suppressed"
    assert_intact()


@pytest.mark.parametrize("known_by", ["hard-bounce+terms@example.com", "corrected@example.com"])
def test_erasure_follows_a_notice_to_its_corrected_address(sealed, command, assert_intact, known_by):
    cases = [case.id for case in sealed.open_cases(sealed.in_review)]
    by = sealed.person("operator").actor
    actions.send_to_corrected_address(cases, note="By telephone", by=by, address="corrected@example.com")
    assert "Notices erased: 2" in command("privacy", "erase", known_by, "--reason", "They asked")[1]
    assert [mark for mark in ("+terms@", "corrected@", "telephone") if mark in everything_readable()] == []
    assert_intact()


@pytest.mark.parametrize("loss", ["content", "record", "erasure"])
def test_the_pages_about_a_person_still_open_afterwards(sealed, command, loss):
    address = "hard-bounce+terms@example.com"
    [case] = sealed.open_cases(sealed.in_review)
    actions.close([case.id], note="Given up", by=sealed.person("operator").actor)
    if loss == "erasure":
        assert command("privacy", "erase", address, "--reason", "They asked")[0] == 0
    else:
        retention.set_period(None, 1, 1 if loss == "record" else None, by=BY)
        sealed.wait(days=2)
        tasks.purge()
    assert sealed.in_review not in with_content()
    key, operator = recipient_key(address), sealed.browser("operator")
    suppression = Suppression.objects.get(recipient_key=key)
    for path in (
        "/",
        "/notices/",
        f"/recipients/{key}/",
        "/suppressions/",
        f"/suppressions/{suppression.pk}/",
    ):
        assert operator.get(path, follow=True).status_code == 200, path
    for path in (f"/review/{case.id}/", f"/recipients/copy/{sealed.in_review}/"):
        assert operator.get(path, follow=True).status_code == (404 if loss == "record" else 200), path
    assert sealed.browser("auditor").get("/audit/").status_code == 200


def test_an_erasure_in_the_wrong_data_folder_says_so(db, command):
    status, said = command("privacy", "erase", "reader@example.com", "--reason", "Asked")
    assert (status, "not set up yet" in said) == (1, True)
