"""Translations that fall behind their source, and their exchange as XLIFF."""

import io

import pytest
from django.core.management import CommandError, call_command

from notifications.content.document import Document
from notifications.content.models import Template
from notifications.content.services import drafts
from notifications.content.shared import selectors as shared
from notifications.content.shared import services as change_sets
from notifications.content.translations import checks, selectors
from notifications.core.errors import Refused
from notifications.ledger.revisions.release import release_revision
from templates_admin.translations import exporting, importing
from tests.content.documents import approve, clause, document, submitted
from tests.forms.support import PageForm
from tests.templates_admin.library import approve_all
from tests.templates_admin.pages import select, submit, words


def bilingual(english, german, **more):
    wording = {
        locale: {"email": {"subject": "Info", "body": body}}
        for locale, body in (("en", english), ("de", german))
    }
    return Document.parse(document(**more).model_dump(mode="json") | {"wording": wording})


def legal(world, english, german):
    return approve(
        world, submitted(world, bilingual(english, german, policy={"category": "legal"}), "payout-hold")
    )


def test_a_translation_is_out_of_date_until_someone_updates_or_confirms_it(world, author):
    by = world.person("approver")
    release_revision(legal(world, "Within 30 days", "Binnen 30 Tagen"), by=by)
    shorter = legal(world, "Within 14 days", "Binnen 30 Tagen")
    with pytest.raises(Refused, match="out of date in German"):
        release_revision(shorter, by=by)
    assert Template.objects.get(key="payout-hold").released != shorter
    release_revision(shorter, translation_reason="It follows on Monday.", by=by)
    assert "German out of date" in words(author.get("/templates/"))
    assert all(
        text in words(author.get("/templates/payout-hold/"))
        for text in ("in use is out of date", "on Monday")
    )
    assert selectors.in_revision(legal(world, "Within 14 days.", "Binnen 30 Tagen"))
    assert not selectors.in_revision(legal(world, "Within 14 days", "Binnen 14 Tagen"))
    page = author.get("/translations/templates/payout-hold/")
    PageForm(author, page, "Confirm").submit({"pair": select(page, "[name=pair]")[0]["value"]})
    assert "out of date" not in words(author.get("/templates/"))


def test_a_clause_that_changes_in_one_language_needs_a_reason_for_legal_templates(world):
    texts = {locale: each.body for locale, each in shared.library()["legal-footer"].wording.items()}
    english = texts.pop("en") + " Write to us."
    change_set = change_sets.submit(
        {"legal-footer": clause(english, **texts)}, summary="", by=world.person("author")
    )
    with pytest.raises(Refused, match="Change of terms is a legal notice"):
        approve_all(world, change_set)
    assert len(approve_all(world, change_set, translation_reason="Urgent.").released_now) == 4


def test_a_left_out_field_is_refused_unless_it_is_marked():
    assert "leaves out “name”" in checks.problems(bilingual("Dear {{ name }}", "Guten Tag"))[0].message
    marked = bilingual("Dear {{ name }}", "Guten Tag", omitted_fields={"de": ["name"]})
    assert (checks.problems(marked), len(checks.flags(marked))) == ([], 1)


@pytest.mark.parametrize(
    ("english", "german", "flag"),
    [
        ("14 days", "30 Tage", "The numbers differ: only the English has 14, and only the German has 30."),
        ("1,250.50 EUR", "1.250,50 EUR", ""),
        ("[a](https://example.com/a)", "[a](https://example.com/b)", "The links differ"),
        ("[a](https://example.com/en/a)", "[a](https://example.com/de/a)", ""),
    ],
)
def test_other_numbers_and_links_are_flagged(english, german, flag):
    said = "".join(each.message for each in checks.flags(bilingual(english, german)))
    assert said.startswith(flag)
    assert bool(said) == bool(flag)


def exported(locale="de"):
    return exporting.export(["terms-change"], locale)[0].decode()


def take(world, text, **options):
    report = importing.import_file(text.encode(), **options, by=world.person("author"))
    return [(each.key, each.outcome, *each.remarks) for each in report.results if each.outcome != "unchanged"]


def german_body():
    return drafts.working_copy(Template.objects.get(key="terms-change"))[0].wording["de"].email.body


def test_an_export_comes_back_unchanged_and_a_translation_goes_into_the_draft(world):
    assert ">{{ name }}</ph>" in exported()
    assert take(world, exported()) == []
    translated = exported().replace("kostenlos", "gebührenfrei").replace("Mitteilung", "Nachricht")
    assert take(world, translated) == [("terms-change", "imported"), ("legal-footer", "imported")]
    assert "gebührenfrei" in german_body()
    assert list(shared.versions_waiting()) == ["legal-footer"]
    assert take(world, translated) == []


def test_an_import_keeps_placeholders_and_what_changed_since_the_export(world, author):
    translated = exported().replace("kostenlos", "gebührenfrei")
    [(_, outcome, remark)] = take(
        world, translated.replace('Tag <ph id="1">{{ name }}', 'Tag <ph id="1">{{ Name }}')
    )
    assert (outcome, remark) == (
        "refused",
        "A placeholder was altered: it has {{ Name }} in place of {{ name }}.",
    )
    submit(
        author, "/templates/terms-change/edit/de/", email_body=german_body().replace("kostenlos", "gratis")
    )
    assert "Their text stays" in take(world, translated)[0][2]
    submit(author, "/templates/terms-change/edit/en/", email_body="Dear {{ name }}")
    assert "The source has changed" in take(world, translated, overwrite=True)[0][2]
    assert "gratis" in german_body()


@pytest.mark.parametrize("content", [b"", b"a,b", b"<html/>", b'<xliff version="2.0"/>', b"\xff\xfe\x00"])
def test_another_kind_of_file_is_refused(world, content):
    with pytest.raises(Refused):
        importing.import_file(content, by=world.person("author"))


def test_the_commands_export_and_import(world, tmp_path):
    file, said = tmp_path / "de.xlf", io.StringIO()
    call_command("translations", "export", file, "terms-change", "--to", "German", stdout=said)
    with pytest.raises(CommandError, match="already exists"):
        call_command("translations", "export", file, "--to", "de")
    file.write_text(file.read_text().replace("kostenlos", "gebührenfrei"))
    call_command("translations", "import", file, stdout=said)
    assert "Units: 1 imported, 3 unchanged." in said.getvalue()
