"""A mailing's name and its values for every row are encrypted, masked, and still covered by the confirmation."""

import io
import zipfile

import orjson
import pgtrigger
import pytest
from django.core.management import call_command

from notifications.content.document import digest
from notifications.content.models import Template
from notifications.core.audit.services import SYSTEM
from notifications.core.encryption.models import Ciphertext
from notifications.core.errors import Refused
from notifications.core.notes.selectors import clear_notes
from notifications.evidence.packs import checker
from notifications.mailings import notes, retention
from notifications.mailings.models import Mailing, Upload
from notifications.mailings.uploads import services, validation
from tests.evidence.support import everything_readable
from tests.mailings.support import checked, fresh, pack, send_all, table
from tests.notes import ADDRESS, MASKED, revealed, tables_holding, verification_problems

NAME, VALUE = f"Terms, for {ADDRESS}", f"Customer of {ADDRESS}"


@pytest.fixture
def upload(world):
    mailing = services.create_mailing(NAME, Template.objects.get(key="terms-change"), pace=None, by=SYSTEM)
    rows = table("S1,seller-1@example.com,2027-03-01", header="recipient_id,email,effective_date")
    return checked(world, rows, mailing, fixed={"data.name": VALUE})


def confirm(world, upload):
    services.confirm(upload.id, seen_digest=upload.digest, by=world.person("approver"))
    send_all(world)


def as_0_1_0_stored_it(upload):
    notes.delete_values(upload)
    upload.stored_matching["fixed"] = {"data.name": VALUE}
    upload.digest = digest(validation.statement(upload))
    with pgtrigger.ignore("mailings.Upload:checked_file_stays"):
        upload.save()


def report_of(world, upload):
    content = pack(world, upload.mailing)
    facts = orjson.loads(zipfile.ZipFile(io.BytesIO(content)).read("mailing.json"))
    assert not checker.check_upload(io.BytesIO(content), 1 << 20).problems
    return facts


def test_they_are_encrypted_masked_and_proven(world, upload):
    mailing, file = f"/mailings/{upload.mailing_id}/", f"/mailings/files/{upload.id}/"
    assert VALUE in world.browser("approver").get(file).text
    confirm(world, upload)
    assert VALUE in world.sandbox.received()[0].text
    assert tables_holding(ADDRESS) == tables_holding("Terms, for") == []
    for path in ("/mailings/", "/mailings/?name=TERMS", mailing, file):
        page = world.browser("support").get(path).text
        assert MASKED in page and ADDRESS not in page and "Reveal" not in page
    assert "No mailing matches" in world.browser("support").get("/mailings/?name=ada.l").text
    assert world.browser("support").post("/search/", {"sought": "terms, FOR"})["Location"] == mailing
    assert revealed(world, mailing) == [NAME] and revealed(world, file) == [VALUE]
    assert world.api.get(f"/api/v1/mailings/{upload.mailing_id}").json()["name"] == NAME
    facts = report_of(world, upload)
    assert (facts["name"], facts["files"][0]["values"]["data.name"]["value"]) == (NAME, VALUE)
    [sealed] = [each["row"] for each in facts["rows"] if each["kind"] == "mailing"]
    assert ADDRESS not in sealed + orjson.dumps(facts["files"][0]["statement"]).decode()


def test_a_pack_with_another_value_is_refused(world, upload, monkeypatch):
    confirm(world, upload)
    forged = {"data.name": notes.proven_values(upload)["data.name"] | {"value": "Another"}}
    monkeypatch.setattr(notes, "proven_values", lambda file: forged)
    [problem] = checker.check_upload(io.BytesIO(pack(world, upload.mailing)), 1 << 20).problems
    assert "not the one that was confirmed" in problem


def test_a_blanked_value_leaves_the_record_sound_and_a_swapped_one_does_not(world, upload):
    services.confirm(upload.id, seen_digest=upload.digest, by=world.person("approver"))
    value_id, name_id = upload.value_note_ids["data.name"], fresh(upload.mailing).name_note.id
    call_command("privacy", "erase", ADDRESS, "--reason", "Asked")
    assert fresh(upload.mailing).name == "Terms, for [erased]"
    given = report_of(world, upload)["files"][0]["values"]["data.name"]
    assert given == {"value": "Customer of [erased]", "is_whole": False, "salt": None}
    assert verification_problems() == []
    name = Ciphertext.objects.get(pk=name_id)
    Ciphertext.objects.filter(pk=value_id).update(record_id=name.record_id, body=name.body)
    assert len(verification_problems()) == 1
    assert checker.check_upload(io.BytesIO(pack(world, upload.mailing)), 1 << 20).problems


def test_a_file_whose_value_was_blanked_is_not_confirmed(world, upload):
    call_command("privacy", "erase", ADDRESS, "--reason", "Asked")
    with pytest.raises(Refused, match="blanked by an erasure"):
        confirm(world, upload)


def test_a_discarded_files_values_are_deleted(world, upload):
    services.discard(upload.id, by=SYSTEM)
    retention.clear_discarded()
    assert VALUE.lower() not in everything_readable() and verification_problems() == []


def test_the_upgrade_encrypts_the_values_of_a_file_that_awaits_confirmation(world, upload):
    as_0_1_0_stored_it(upload)
    assert tables_holding(ADDRESS) == ["mailings_upload"]
    notes.encrypt_unconfirmed_values()
    upload = Upload.objects.get(pk=upload.pk)
    assert tables_holding(ADDRESS) == [] and upload.matching["fixed"] == {"data.name": VALUE}
    confirm(world, upload)
    assert verification_problems() == []


def test_what_0_1_0_sealed_stays_and_is_masked_and_listed(world, upload):
    as_0_1_0_stored_it(upload)
    Mailing.objects.update(clear_name=f"Old, for {ADDRESS}")
    confirm(world, upload)
    notes.encrypt_unconfirmed_values()
    file = f"/mailings/files/{upload.id}/"
    assert ADDRESS not in world.browser("support").get(file).text
    assert revealed(world, file) == [VALUE]
    assert [(note.place, note.text) for note in clear_notes()] == [
        (f"The name of the mailing “Old, for {MASKED}”", f"Old, for {ADDRESS}"),
        (f"The value of name for every row of file 1 of the mailing “Old, for {MASKED}”", VALUE),
    ]
    assert report_of(world, upload)["files"][0]["values"]["data.name"]["value"] == VALUE
