import base64
import io
import zipfile
from uuid import uuid4

import pytest
from django.core.exceptions import ImproperlyConfigured

from notifications.accounts.models import Instance
from notifications.core import submissions
from notifications.core.addresses import recipient_key
from notifications.core.audit import services as audit
from notifications.core.models import Submission
from notifications.evidence import retention, tasks
from notifications.evidence.packs.checker import check_pack
from notifications.evidence.seals.chain import seal_waiting
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger import actions, unsubscribe_links
from notifications.ledger.models import Notice
from notifications.recipients import erasure
from notifications.recipients.coverage import Coverage
from notifications.recipients.erasure import erase_now
from notifications.recipients.stores import STORES
from notifications.suppression.models import Suppression
from reconcile.inbox import mail
from reconcile.inbox.models import InboundEvent
from tests.evidence.support import (
    count_events,
    everything_readable,
    files_of,
    finish_jobs,
    pack_of,
    with_content,
    zipped,
)
from tests.world import EMAIL, PHONE

BY = audit.COMMAND_LINE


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
    url = admin.post("/privacy/", {"who": address.upper()})["Location"]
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


def test_erasure_of_a_notice_that_is_still_being_checked(world, command, assert_intact):
    notice_id = world.post()
    world.send()
    assert "Notices erased: 1" in command("privacy", "erase", EMAIL, "--reason", "They asked")[1]
    world.work(2, hours=20)
    assert world.status(notice_id) == "closed" and EMAIL not in everything_readable()
    assert_intact()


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


def test_an_erasure_that_an_older_version_began_skips_nothing(world):
    world.post()
    keys = {"keys": [recipient_key(EMAIL).hex]}
    job = long_jobs.start(erasure.JOB, keys, title="Erase a person", by=world.person("admin"))
    LongJob.objects.filter(pk=job.pk).update(position={"phase": 7, "after": "f" * 32})
    assert finish_jobs().status == "finished" and EMAIL not in everything_readable()


def test_erasure_drops_what_forms_remember(world):
    submissions.begin(pk := uuid4(), uuid4())
    submissions.finish(pk, {"body": EMAIL})
    erase_now(Coverage.of([EMAIL]), reason="Asked", by=BY)
    assert Submission.objects.get().content is None


@pytest.mark.parametrize("name", ["mailings", "inbox"])
def test_erasure_fails_if_an_app_has_not_registered_its_data(world, monkeypatch, name):
    monkeypatch.delitem(STORES, name)
    with pytest.raises(ImproperlyConfigured, match=name):
        erase_now(Coverage.of([EMAIL]), reason="Asked", by=BY)
    assert count_events("recipient.erased") == 0
