import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError

from notifications.content import attachment_storage
from notifications.content.checks.problems import find_problems
from notifications.content.models import Draft, Revision, Template
from notifications.content.services import releases
from notifications.core.errors import Refused
from templates_admin import policy_summary
from templates_admin.comparison import documents
from templates_admin.files import format as file_format
from templates_admin.files.format import BadFile
from tests.attaching import NOTE, TERMS, arrived, fixed, release
from tests.content.documents import approve, document, submitted
from tests.templates_admin.pages import form_values, submit
from tests.templates_admin.test_files import run
from tests.templates_admin.test_review import verify
from tests.world import PHONE

EDIT = "/templates/security-alert/edit/attachments/"
FILE = """key = "terms"
caller_attachments = "optional"
sender.address = "notices@example.com"
samples.Typical = "{}"
wording.en.email = { subject = "Terms", body = "Attached." }
wording.es.email = { subject = "Condiciones", body = "Adjuntas." }

[[attachments]]
file = "pdf/en.pdf"
name = "利用規約.pdf"
locale = "en"

[[attachments]]
file = "note.txt"
"""


def attach(client, *files, url=EDIT, **typed):
    values = {name: value for name, value in form_values(client.get(url)).items() if name != "add"}
    uploads = [SimpleUploadedFile(*file) for file in files]
    return client.post(url, {**values, "add": uploads, **typed}, follow=True)


def is_stored(file):
    return attachment_storage.is_stored(Template.objects.get(key="security-alert").pk, fixed(*file)["sha256"])


@pytest.fixture
def path(tmp_path):
    (tmp_path / "source/pdf").mkdir(parents=True)
    (tmp_path / "source/pdf/en.pdf").write_bytes(TERMS[1])
    (tmp_path / "source/note.txt").write_bytes(NOTE[1])
    (tmp_path / "source/terms.toml").write_text(FILE)
    return tmp_path / "source/terms.toml"


def test_a_file_added_in_the_editor_is_reviewed_tested_and_sent(world, author):
    assert TERMS[0] in attach(author, TERMS, NOTE, caller_attachments="required").text
    submit(author, "/templates/security-alert/submit/", summary="With the terms")
    revision, approver = Revision.objects.latest("id"), world.browser("approver")
    page = approver.get(url := f"/templates/security-alert/{revision.number}/").text
    assert f"Added: {TERMS[0]}" in page and "An attachment is now required" in page
    link = f"/templates/security-alert/files/{fixed(*TERMS)['sha256']}/"
    assert link in page and approver.get(link + TERMS[0]).content == TERMS[1]
    assert approver.get(link + "other.html").status_code == 404
    verify(approver, "me@example.com")
    submit(approver, f"{url}test/")
    world.send()
    assert [TERMS, NOTE] in arrived(world)


def test_each_language_gets_its_own_file(world, author):
    url, spanish = "/templates/appointment-reminder/edit/attachments/", (TERMS[0], b"%PDF-1.7 condiciones")
    attach(author, TERMS, url=url, for_locale="en")
    attach(author, spanish, url=url, for_locale="es")
    attach(author, NOTE, url=url)
    draft = Draft.objects.get(template__key="appointment-reminder").document
    assert [[file.size for file in draft.attachments_for(each)] for each in ("en", "es")] == [
        [len(TERMS[1]), len(NOTE[1])],
        [len(spanish[1]), len(NOTE[1])],
    ]
    submit(author, "/templates/appointment-reminder/edit/languages/", remove="es")
    draft = Draft.objects.get(template__key="appointment-reminder").document
    assert [file.locale for file in draft.attachments] == ["en", None]


def test_a_file_that_no_revision_has_is_deleted_when_the_draft_is_discarded(world, author):
    release(world, TERMS)
    attach(author, NOTE, replaced := (TERMS[0], b"%PDF-1.7 newer"))
    assert [file.size for file in Draft.objects.get().document.attachments] == [
        len(replaced[1]),
        len(NOTE[1]),
    ]
    attach(author, remove="/note.txt")
    assert [is_stored(file) for file in (TERMS, replaced, NOTE)] == [True, True, True]
    submit(author, "/templates/security-alert/discard/")
    assert [is_stored(file) for file in (TERMS, replaced, NOTE)] == [True, False, False]


def test_a_removed_file_can_be_restored_until_the_draft_is_submitted(author):
    attach(author, NOTE)
    attach(author, remove="/note.txt")
    submit(author, "/templates/security-alert/history/2/restore/")
    assert NOTE[1] == author.get(f"/templates/security-alert/files/{fixed(*NOTE)['sha256']}/note.txt").content
    attach(author, TERMS, remove="/note.txt")
    submit(author, "/templates/security-alert/submit/", summary="With the terms")
    assert [is_stored(file) for file in (TERMS, NOTE)] == [True, False]
    assert "Attach “note.txt” again" in author.get("/templates/security-alert/history/2/restore/").text
    submit(author, "/templates/security-alert/history/2/restore/")
    assert "Attach it again" in submit(author, "/templates/security-alert/submit/", summary="Back").text
    attach(author, NOTE)
    assert "is submitted" in submit(author, "/templates/security-alert/submit/", summary="Back").text


def test_a_bad_upload_names_its_cause_and_saves_nothing(author):
    for files, cause in [
        ([("run.exe", b"MZ")], "must end in"),
        ([NOTE, ("empty.pdf", b"")], "The file is empty"),
        ([("word.pdf", b"PK\x03\x04")], "not that of a .pdf"),
        ([(f"{n}.txt", b"x") for n in range(11)], "at most 10 attachments"),
        ([("a.txt", bytes(8_000_000)), ("b.txt", bytes(8_000_000))], "at most 15 MB"),
    ]:
        assert cause in attach(author, *files).text
    assert not Draft.objects.exists() and not is_stored(NOTE)


def test_the_hash_and_the_diff_cover_every_part_of_an_attachment():
    before = document(attachments=[fixed(*TERMS), fixed(*NOTE)])
    for change, words in [
        ({"attachments": [fixed(TERMS[0], b"%PDF-2"), fixed(*NOTE)]}, "Other content"),
        ({"attachments": [fixed("other.pdf", TERMS[1]), fixed(*NOTE)]}, "Added: other.pdf"),
        ({"attachments": [fixed(*TERMS, "en"), fixed(*NOTE)]}, "English"),
        ({"attachments": [fixed(*NOTE), fixed(*TERMS)]}, "another order"),
        ({"attachments": [fixed(*TERMS)]}, "Removed: note.txt"),
        ({"attachments": before.attachments, "caller_attachments": "optional"}, "now optional"),
    ]:
        after = document(**change)
        assert after.hash != before.hash and words in documents.compare(before, after).attachments[0][0]


def test_what_could_not_be_sent_is_not_submitted(world):
    only_sms = document(sms="Hello", attachments=[fixed(*NOTE, "de")], policy={"channels": ["sms"]})
    assert [problem.message for problem in find_problems(only_sms)] == [
        "Attachments go only by email, and this template sends none.",
        "“note.txt” is for de, which has no wording.",
    ]
    with pytest.raises(Refused, match="is not stored"):
        submitted(world, document(attachments=[fixed(*NOTE)]))


def test_an_approver_is_told_that_an_sms_goes_without_them(world):
    revision = release(world, TERMS, callers="required")
    assert any("SMS goes without" in sentence for sentence in policy_summary.describe(revision.document))
    world.post(None, PHONE)
    world.send()
    assert arrived(world) == [[]]


def test_files_are_pushed_sent_and_pulled_to_the_same_hash(world, path, tmp_path):
    run("push", path)
    revision = approve(world, Revision.objects.get(template__key="terms"))
    releases.release(revision, by=world.person("approver"))
    for locale in ("en", "es-MX"):
        world.post(template="terms", locale=locale)
        world.send()
    assert arrived(world) == [[TERMS, NOTE], [NOTE]]
    preview = world.call("templates/terms/preview", {}).json()
    assert [file["name"] for file in preview["email"]["attachments"]] == [TERMS[0], NOTE[0]]
    run("pull", tmp_path / "pulled", "terms")
    assert file_format.read(tmp_path / "pulled/terms.toml").document.hash == revision.hash
    assert "unchanged" in run("push", tmp_path / "pulled")
    (tmp_path / "pulled/terms.files/note.txt").write_text("Edited here")
    with pytest.raises(CommandError, match="never pushed"):
        run("pull", tmp_path / "pulled", "terms")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('file = "missing.txt"', "missing.txt: No such file"),
        ('file = "../outside.txt"', "template file's folder"),
        ('file = "link.txt"', "template file's folder"),
        ('path = "note.txt"', "Write each as"),
        ('file = "note.txt"\nname = "note.pdf"', "not that of a .pdf"),
    ],
)
def test_a_bad_attachment_in_a_file_is_reported_at_its_line(path, tmp_path, line, cause):
    (tmp_path / "outside.txt").write_text("Not the template's")
    (path.parent / "link.txt").symlink_to(tmp_path / "outside.txt")
    path.write_text(FILE.replace('file = "note.txt"', line))
    with pytest.raises(BadFile, match=f"terms.toml:8: attachments: .*{cause}"):
        file_format.read(path)
