"""Two people on one draft, and the draft's history."""

import pytest

from notifications.accounts.models import Person
from notifications.content.models import Draft, DraftVersion, Revision
from tests.templates_admin.pages import form_values, select, submit

TERMS = "/templates/terms-change"
EDIT = f"{TERMS}/edit"


def draft():
    return Draft.objects.get().document


def email(locale="en"):
    return draft().wording[locale].email


def opened(client, tab):
    """Open a tab now. The function that is returned saves that page."""
    values = form_values(client.get(f"{EDIT}/{tab}/"))
    return lambda **typed: client.post(f"{EDIT}/{tab}/", {**values, **typed}, follow=True)


def choose(client, page, side, **typed):
    choices = {radio["name"]: side for radio in select(page, "[name^=keep_]")}
    return client.post(page.request["PATH_INFO"], {**form_values(page), **choices, **typed}, follow=True)


def test_different_boxes_of_one_tab_merge(author, colleague):
    save = opened(author, "en")
    submit(colleague, f"{EDIT}/en/", email_body="Their body")
    submit(colleague, f"{EDIT}/policy/", priority="urgent")
    assert "with what others changed" in save(email_subject="Mine").text
    assert (email().subject, email().body, draft().policy.priority) == ("Mine", "Their body", "urgent")
    assert len(Draft.objects.get().editor_ids) == 2


def test_an_old_page_with_nothing_typed_changes_nothing(author, colleague):
    tabs = ("en", "de", "languages", "fields", "samples", "sender", "attachments", "policy")
    old_pages = {tab: opened(author, tab) for tab in tabs}
    submit(colleague, f"{EDIT}/en/", email_body="Their body")
    submit(colleague, f"{EDIT}/languages/", remove="de", add="fr")
    submit(colleague, f"{EDIT}/fields/", remove_0="on", name_2="fee", example_2="5")
    submit(colleague, f"{EDIT}/sender/", name="Theirs")
    submit(colleague, f"{EDIT}/policy/", priority="urgent")
    before = draft()
    for tab, save in old_pages.items():
        page = save(go="samples")
        assert page.redirect_chain and "The draft is saved" not in page.text, tab
    submit(author, f"{EDIT}/de/")
    assert (draft(), DraftVersion.objects.filter(revision=None).count()) == (before, 5)


def test_rows_are_matched_by_name_when_a_colleague_has_moved_them(author, colleague):
    save = opened(author, "fields")
    submit(colleague, f"{EDIT}/fields/", remove_0="on", name_2="fee", example_2="5")
    save(example_1="2027-04-01", name_2="plan", example_2="Basic")
    assert draft().required_fields == list(draft().fields) == ["effective_date", "fee", "plan"]
    assert draft().samples == {"Typical": {"effective_date": "2027-04-01", "fee": "5", "plan": "Basic"}}


def test_a_conflict_shows_both_texts_and_a_second_click_saves_nothing(author, colleague):
    save = opened(author, "en")
    submit(colleague, f"{EDIT}/en/", email_subject="<i>Theirs")
    page = save(email_subject="Mine", email_body="My body")
    for _ in range(2):
        assert "saved by A colleague" in page.text and ">&lt;i&gt;Theirs</div>" in page.text
        assert (form_values(page)["email_subject"], form_values(page)["email_body"]) == ("Mine", "My body")
        page = author.post(f"{EDIT}/en/", form_values(page))
        assert email().subject == "<i>Theirs"
    choose(author, page, "mine", email_subject="Ours")
    assert (email().subject, email().body) == ("Ours", "My body")


def test_keeping_theirs_saves_my_other_boxes(author, colleague):
    save = opened(author, "en")
    submit(colleague, f"{EDIT}/en/", email_subject="Theirs")
    choose(author, save(email_subject="Mine", email_body="My body"), "theirs")
    assert (email().subject, email().body) == ("Theirs", "My body")


def test_a_choice_does_not_cover_a_text_that_was_saved_after_it_was_offered(author, colleague):
    save = opened(author, "en")
    submit(colleague, f"{EDIT}/en/", email_subject="Theirs")
    page = save(email_subject="Mine")
    submit(colleague, f"{EDIT}/en/", email_subject="Theirs, improved")
    assert "Theirs, improved" in choose(author, page, "mine").text
    assert email().subject == "Theirs, improved"


def test_removing_a_language_asks_about_a_translation_saved_meanwhile(author, colleague):
    save = opened(author, "languages")
    submit(colleague, f"{EDIT}/de/", email_body="Neu übersetzt")
    page = save(remove=["de", "es"])
    assert "The language German" in page.text and "Neu übersetzt" in page.text
    assert list(draft().wording) == ["en", "de", "es"]
    author.post(f"{EDIT}/languages/", {**form_values(page), "remove": ["de", "es"]})
    assert email("de").body == "Neu übersetzt"
    choose(author, page, "theirs", remove=["de", "es"])
    assert (list(draft().wording), email("de").body) == (["en", "de"], "Neu übersetzt")


def test_a_translation_survives_the_removal_of_its_language(author, colleague):
    save = opened(author, "de")
    submit(colleague, f"{EDIT}/languages/", remove="de")
    choose(author, save(email_body="Neu übersetzt"), "mine")
    assert email("de").body == "Neu übersetzt"


def test_every_tab_can_show_and_settle_a_conflict(author, colleague):
    for tab, name, mine, theirs in (
        ("policy", "poll_after", "1 min, 2 min", "5 min"),
        ("samples", "value_name_0", "Mine", "Theirs"),
        ("fields", "kind_0", "link", "list"),
        ("sender", "layout", "<p>{{ content }}", "<div>{{ content }}"),
        ("attachments", "caller_attachments", "optional", "required"),
        ("languages", "default_locale", "de", "es"),
    ):
        save = opened(author, tab)
        submit(colleague, f"{EDIT}/{tab}/", **{name: theirs})
        page = save(**{name: mine})
        assert "Theirs, saved by A colleague" in page.text, tab
        assert form_values(choose(author, page, "mine"))[name] == mine, tab


def test_two_changes_that_are_invalid_together_are_refused(author, colleague):
    submit(author, f"{EDIT}/policy/", category="transactional")
    save = opened(author, "policy")
    submit(colleague, f"{EDIT}/policy/", category="legal")
    assert "A legal notice cannot be given up on" in save(on_unknown="give_up").text


def test_a_page_from_before_a_submission_still_merges(author, colleague):
    submit(author, f"{EDIT}/en/", email_body="First")
    save = opened(author, "en")
    submit(colleague, f"{EDIT}/en/", email_body="Second")
    submit(colleague, f"{TERMS}/submit/", summary="Done")
    save(email_subject="Mine")
    assert (email().subject, email().body) == ("Mine", "Second")


def test_a_page_of_a_discarded_draft_keeps_its_text_and_asks(author, colleague):
    submit(author, f"{EDIT}/en/", email_body="First")
    save = opened(author, "en")
    submit(colleague, f"{TERMS}/discard/")
    page = save(email_subject="Mine")
    assert "has been discarded" in page.text and not Draft.objects.exists()
    choose(author, page, "mine")
    assert (email().subject, email().body) == ("Mine", "First")


@pytest.mark.parametrize("action", ["submit", "discard", "history/2/restore"])
def test_nobody_acts_on_a_draft_that_they_were_not_shown(author, colleague, action):
    for subject in ("First", "Mine"):
        submit(author, f"{EDIT}/en/", email_subject=subject)
    values = form_values(author.get(f"{TERMS}/{action}/"))
    submit(colleague, f"{EDIT}/en/", email_subject="Theirs")
    refused = author.post(f"{TERMS}/{action}/", {**values, "summary": "Shorter."})
    assert "A colleague changed the draft after you opened" in refused.text
    assert email().subject == "Theirs"
    assert author.post(f"{TERMS}/{action}/", form_values(refused)).status_code == 302


def test_every_save_is_a_version_that_can_be_read_and_restored(author, colleague):
    typed = {**form_values(author.get(f"{EDIT}/en/")), "email_subject": "Mine"}
    for _ in range(2):
        author.post(f"{EDIT}/en/", typed)
    submit(colleague, f"{EDIT}/en/", email_subject="Theirs", sms_body="Text")
    rows = [
        " ".join(row.get_text(" ").split()) for row in select(author.get(f"{TERMS}/history/"), "tbody tr")
    ]
    assert [row.split()[1] for row in rows] == ["3", "2", "1"]
    assert "Email subject (English), Text message (English) A colleague" in rows[0]
    assert "<del>Mine</del><ins>Theirs</ins>" in author.get(f"{TERMS}/history/3/").text
    assert "Restored version 2" in submit(author, f"{TERMS}/history/2/restore/").text
    assert (email().subject, draft().wording["en"].sms) == ("Mine", None)
    assert "already holds" in author.get(f"{TERMS}/history/2/restore/").text
    submit(author, f"{TERMS}/history/3/restore/")
    assert email().subject == "Theirs"


def test_restored_wording_brings_its_authors_back(author, colleague, approver):
    submit(colleague, f"{EDIT}/en/", email_body="Theirs")
    submit(colleague, f"{TERMS}/submit/", summary="Theirs")
    submit(approver, f"{TERMS}/2/reject/", comment="No.")
    submit(author, f"{TERMS}/history/2/restore/")
    submit(author, f"{EDIT}/en/", email_subject="Mine")
    submit(author, f"{TERMS}/submit/", summary="Again")
    assert Person.objects.get(username="c").pk in Revision.objects.latest("id").editor_ids


def test_discarding_deletes_only_the_present_drafts_versions(author):
    submit(author, f"{EDIT}/en/", email_subject="Mine")
    submit(author, f"{TERMS}/discard/")
    assert [author.get(f"{TERMS}/history/{n}/").status_code for n in (1, 2)] == [200, 404]


def test_editing_after_a_withdrawal_says_whose_wording_it_starts_from(author, approver):
    warning = "starts from the wording of"
    assert warning not in author.get(f"{EDIT}/").text
    submit(approver, f"{TERMS}/1/withdraw/", reason="Wrong date.")
    pages = [author.get(f"{EDIT}/"), submit(author, f"{EDIT}/en/", email_subject="Mine")]
    for page in (*pages, author.get(f"{TERMS}/submit/")):
        assert warning in page.text and "Wrong date." in page.text
