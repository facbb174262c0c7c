"""A revision's summary and comments are encrypted and masked. What 0.1.0 sealed in clear is masked and listed."""

import orjson
import pytest

from notifications.content import proofs
from notifications.content.models import Comment, Meaning, Signature, Template
from notifications.content.notes import notes_on
from notifications.content.services import approvals, releases, templates
from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.models import Ciphertext
from notifications.core.notes.selectors import clear_notes
from notifications.evidence.packs import checker
from tests.content.documents import document
from tests.evidence.support import pack_of, zipped
from tests.notes import ADDRESS, MASKED, revealed, tables_holding, verification_problems

TEXTS = SUMMARY, SIGNED, COMMENT = [f"{word} {ADDRESS}" for word in ("Asked by", "Read to", "Tell")]


@pytest.fixture
def template(world):
    return Template.objects.get(key="security-alert")


def submit_and_sign(world, template, meaning=Meaning.APPROVED):
    approver = world.person("approver")
    revision = templates.submit(template, document(), summary=SUMMARY, by=world.person("author"))
    approvals.add_comment(revision, COMMENT, by=approver)
    approvals.sign(revision, meaning=meaning, seen_hash=revision.hash, comment=SIGNED, by=approver)
    return revision


def assert_masked_and_revealed(world, revision):
    path = f"/templates/security-alert/{revision.number}/"
    page = world.browser("support").get(path).text
    assert page.count(MASKED) == 3 and ADDRESS not in page and "Reveal" not in page
    assert f"Asked by {MASKED}" in world.browser("support").get("/templates/security-alert/").text
    assert revealed(world, path) == TEXTS
    looks = AuditEvent.objects.filter(action="note.revealed", object_id="security-alert")
    assert [look.actor_name for look in looks] == [world.person("auditor").name] * 3
    note = notes_on([revision])[revision.pk].summary
    assert world.browser("support").post(f"/notes/{note.id}/reveal/").status_code == 403


def test_new_notes_are_encrypted_and_masked(world, template):
    revision = submit_and_sign(world, template, Meaning.CHANGES_REQUESTED)
    assert tables_holding(ADDRESS) == [] and list(clear_notes()) == []
    assert_masked_and_revealed(world, revision)
    assert (
        f"Read to {MASKED}"
        in world.browser("author").get("/templates/security-alert/edit/", follow=True).text
    )


def test_a_pack_holds_the_summary_and_the_signers_comment_or_says_that_one_is_gone(world, template, tmp_path):
    revision = submit_and_sign(world, template)
    releases.release(revision, by=world.person("approver"))
    notice = world.post(data={"name": "Ada"})
    files = pack_of(world, notice)
    assert sorted(orjson.loads(files[f"revisions/{revision}.json"])["notes"].values()) == [SUMMARY, SIGNED]
    assert checker.check_pack(zipped(files, tmp_path)).problems == []
    Ciphertext.objects.filter(pk=notes_on([revision])[revision.pk].summary.id).delete()
    assert len(verification_problems()) == 1
    assert "its note is damaged or gone" in pack_of(world, notice)["report.html"].decode()


def test_what_0_1_0_sealed_is_masked_and_listed(world, template):
    author, approver = world.person("author"), world.person("approver")
    signed = {"name": approver.name, "at": clock.now()}
    revision = templates.add_revision(
        template, document(), editor_ids=[author.pk], summary=SUMMARY, submitted_by=author
    )
    signature = Signature.objects.create(
        revision=revision,
        revision_hash=revision.hash,
        person=approver,
        meaning="rejected",
        comment=SIGNED,
        **signed,
    )
    with proofs.editing(template) as statement:
        statement.add_signature(signature, revision)
    Comment.objects.create(revision=revision, text=COMMENT, **signed)
    assert_masked_and_revealed(world, revision)
    assert [(note.place, note.text) for note in clear_notes()] == [
        (f"The summary of {revision.title}", SUMMARY),
        (f"The comment with {approver.name}’s signature on {revision.title}", SIGNED),
        (f"A comment by {approver.name} on {revision.title}", COMMENT),
    ]
