import pytest

from notifications.content.languages import locale_named
from notifications.content.models import Revision
from tests.content.documents import approve
from tests.mailings.support import checked, confirmed, seller, send_all, table
from tests.templates_admin.pages import submit, words

TERMS = "/templates/terms-change"


@pytest.mark.parametrize(
    ("typed", "code"),
    [(" arabic ", "ar"), ("Brazilian Portuguese", "pt-BR"), ("ES_mx", "es-MX"), ("Ga", "ga")],
)
def test_a_language_is_known_by_its_name_or_code(typed, code):
    assert locale_named(typed) == code


def test_a_new_language_opens_beside_the_original_and_goes_right_to_left(world):
    author = world.browser("author")
    page = submit(author, f"{TERMS}/edit/languages/", add="Arabic").text
    assert "Wording in Arabic" in page
    assert "If you do not agree" in page
    page = submit(author, f"{TERMS}/edit/ar/", email_subject="الشروط", email_body="عزيزي {{ name }}").text
    assert "The layout “brand” has no wording in Arabic" in page
    submit(author, f"{TERMS}/edit/sender/", shared_layout="")
    page = author.get(f"{TERMS}/edit/ar/").text
    assert "&lt;div dir=&quot;rtl&quot; lang=&quot;ar&quot;&gt;" in page
    assert "rtl" not in author.get(f"{TERMS}/edit/en/").text


def test_untouched_languages_are_named_and_a_request_for_changes_follows_the_draft(world):
    author, approver = world.browser("author"), world.browser("approver")
    submit(author, f"{TERMS}/edit/en/", email_body="You have 30 days.")
    page = submit(author, f"{TERMS}/submit/", summary="30 days")
    assert "the same as before in German, Spanish." in words(page)
    submit(approver, f"{TERMS}/2/request-changes/", comment="Translate it.")
    assert "Translate it." in submit(author, f"{TERMS}/edit/de/", email_body="Sie haben 30 Tage.").text
    submit(author, f"{TERMS}/submit/", summary="German too")
    page = approver.get(f"{TERMS}/3/").text
    assert all(text in page for text in ("Translate it.", "?against=2", "out of date in Spanish"))


def test_a_mailing_waits_under_approvals_and_does_not_stand_in_the_way_of_a_release(world):
    approver = world.browser("approver")
    upload = checked(world, table(seller(1, locale="German")))
    assert list(upload.counts["languages"]) == ["de"]
    assert str(upload.id) in approver.get("/approvals/").text
    confirmed(world, table(seller(1)), upload.mailing)
    assert "Mailings to confirm" not in approver.get("/approvals/").text
    send_all(world)
    submit(world.browser("author"), f"{TERMS}/edit/en/", email_body="You have 30 days.")
    submit(world.browser("author"), f"{TERMS}/submit/", summary="30 days")
    approve(world, Revision.objects.get(template__key="terms-change", number=2))
    assert "all would have been accepted" in approver.get(f"{TERMS}/2/release/").text
