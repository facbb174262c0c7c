import pytest

from notifications.accounts.models import Person
from notifications.content.document import SharedWording
from notifications.content.models import Draft
from notifications.content.shared import services as shared
from tests.content.documents import document, submitted
from tests.templates_admin.pages import form_values, select, submit

EDIT = "/templates/security-alert/edit"
SECTIONS = ["en", "languages", "fields", "samples", "sender", "images", "attachments", "policy"]
RICH = {
    "$defs": {"row": {"type": "object", "properties": {"n": {"type": "integer"}}}},
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "name": {"type": "string", "maxLength": 40, "description": "As on the account"},
        "rows": {"type": "array", "items": {"$ref": "#/$defs/row"}},
        "note": {"type": ["string", "null"]},
        "any": True,
        "code": {"type": "string"},
        "tags": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["rows", "name"],
}
RICH_SAMPLE = {"name": " A\nB", "rows": [{"n": 1}], "note": None, "code": "", "tags": []}


def draft():
    return Draft.objects.get().document


def test_saving_without_typing_starts_no_draft(world, author):
    submitted(
        world,
        document(
            subject="{% if name -%}\nA{% endif -%}\nB",
            contract=RICH,
            sample=RICH_SAMPLE,
        ),
    )
    for key in ("security-alert", "appointment-reminder", "payout-hold", "login-code"):
        for section in SECTIONS:
            assert submit(author, f"/templates/{key}/edit/{section}/").redirect_chain
            assert not Draft.objects.exists(), (key, section)


def test_the_table_keeps_a_richer_contract(world, author):
    submitted(world, document(contract=RICH, sample=RICH_SAMPLE))
    submit(
        author,
        f"{EDIT}/fields/",
        name_0="full_name",
        name_6="due",
        kind_6="date",
        example_6="2027-03-01",
        remove_4="on",
    )
    kept = {name: schema for name, schema in RICH["properties"].items() if name not in ("name", "code")}
    properties = {
        **kept,
        "full_name": RICH["properties"]["name"],
        "due": {"type": "string", "format": "date"},
    }
    assert draft().contract == {**RICH, "properties": properties, "required": ["rows", "full_name", "due"]}
    assert draft().samples["Typical"] == {
        "full_name": " A\nB",
        "rows": [{"n": 1}],
        "note": None,
        "tags": [],
        "due": "2027-03-01",
    }


@pytest.mark.parametrize(
    ("section", "field", "typed", "words"),
    [
        ("policy", "poll_after", "soon", "Write a duration"),
        ("policy", "poll_after", "", "at least 1"),
        ("policy", "quiet_hours_start", "21:00", "both ends"),
        ("policy", "quiet_hours_start", "9:", "Give a whole time"),
        ("languages", "add", "Elvish", "not a known language"),
        ("fields", "name_1", "due date", "no spaces"),
        ("fields", "name_1", "name", "used twice"),
        ("fields", "example_1", "x", "Give it a name"),
        ("sender", "name", "n" * 101, "at most 100"),
        ("en", "email_body", "x" * 200_001, "at most 200000"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_input_is_explained_and_kept(author, section, field, typed, words):
    response = submit(author, f"{EDIT}/{section}/", **{field: typed})
    assert words in response.text
    assert form_values(response)[field] == typed
    assert not Draft.objects.exists()


def test_the_preview_follows_typing_and_saves_nothing(author):
    typed = {
        **form_values(author.get(f"{EDIT}/en/")),
        "sms_body": "It’s {{ name }}",
        "email_body": "a\n{{ oops }}",
    }
    panel = author.post(f"{EDIT}/en/preview/", typed).text
    for words in (
        "It’s Sample Customer",
        "UCS-2",
        "U+2019 right single quotation mark",
        "Email body (English), line 2",
    ):
        assert words in panel
    assert not Draft.objects.exists()


def test_the_policy_reads_back_as_sentences(author):
    page = submit(
        author, f"{EDIT}/policy/", channels="sms,email", quiet_hours_start="21:00", quiet_hours_end="08:00"
    )
    assert "It is sent by SMS, or by email" in page.text
    assert "From 21:00 to 08:00" in page.text


@pytest.mark.parametrize(("typed", "outcome"), [({}, "review"), ({"on_unconfirmed": "settle"}, "settle")])
def test_a_notice_made_legal_gets_the_legal_default_unless_another_is_chosen(author, typed, outcome):
    submit(author, "/templates/login-code/edit/policy/", category="legal", **typed)
    assert draft().policy.on_unconfirmed == outcome


def test_a_new_language_must_be_written_before_submitting(author):
    submit(author, f"{EDIT}/languages/", add="ES_mx")
    assert "There is no email wording for es-MX" in author.get("/templates/security-alert/submit/").text
    submit(
        author,
        f"{EDIT}/es-MX/",
        **dict.fromkeys(("email_subject", "email_body", "sms_body"), "Hola, {{ name }}"),
    )
    assert "Every check passed" in author.get("/templates/security-alert/submit/").text


def test_samples_are_added_and_a_draft_is_discarded(author):
    submit(author, f"{EDIT}/samples/", name_1="Long", value_name_1="L" * 50)
    assert draft().samples["Long"] == {"name": "L" * 50}
    submit(author, "/templates/security-alert/discard/")
    assert not Draft.objects.exists()


def test_a_template_is_named_and_renamed_under_a_key_of_its_own(author):
    assert "already has this key" in submit(author, "/new-template/", name="Login code").text
    assert "small letters" in submit(author, "/new-template/", name="Fees", key="Fees 2027").text
    submit(author, "/new-template/", name="Fee change")
    for url in ("/new-template/", "/templates/fee-change/rename/"):
        assert "A name is one line" in submit(author, url, name="Fees\u2028and charges").text
    assert (
        "<h1>Fees &amp; charges</h1>"
        in submit(author, "/templates/fee-change/rename/", name="Fees & charges").text
    )


def test_without_javascript_a_preview_shows_the_whole_editor_and_saves_nothing(author):
    typed = {**form_values(author.get(f"{EDIT}/en/")), "email_subject": "For {{ name }}"}
    page = author.post(f"{EDIT}/en/preview/", typed)
    assert "For Sample Customer" in select(page, "#panel")[0].text
    assert not Draft.objects.exists()
    author.post(select(page, "[data-editor]")[0]["action"], form_values(page))
    assert draft().wording["en"].email.subject == "For {{ name }}"


def test_midnight_can_end_the_quiet_hours(author):
    page = submit(author, f"{EDIT}/policy/", quiet_hours_start="21:00", quiet_hours_end="00:00")
    assert "From 21:00 to 00:00" in page.text


def live(author, url, **typed):
    return author.post(f"{url}preview/", form_values(author.get(url)) | typed, headers={"HX-Request": "true"})


def test_the_preview_takes_a_regional_form_that_gets_this_wording(author):
    url = "/templates/payout-hold/edit/en/"
    assert "1 March 2027" in live(author, url, language="en-GB").text
    assert "March 1, 2027" in live(author, url, language="de-AT").text
    page = submit(author, url, language="en-GB", width="phone", go="samples")
    assert (form_values(page)["language"], form_values(page)["width"]) == ("en-GB", "phone")


def test_shared_wording_is_previewed_and_each_tab_keeps_the_new_parts(world, author):
    wordings = {
        "plain": SharedWording(kind="layout", wording={"en": {"html": "<p>Top</p>{{ content }}"}}),
        "thanks": SharedWording(kind="clause", wording={"en": {"body": "With thanks"}}),
    }
    shared.submit(wordings, summary="First.", by=world.person("author"))
    approver = world.person("approver").username
    submit(author, f"{EDIT}/sender/", shared_layout="plain")
    submit(author, f"{EDIT}/policy/", named_approvers=approver)
    page = submit(author, f"{EDIT}/en/", email_body="", email_html='<p>Hello</p>{% render "thanks" %}')
    assert select(page, ".text-part")[0].text.split() == ["Top", "Hello", "With", "thanks"]
    assert "plain text is made from the HTML" in page.text and not select(page, ".problems")
    before = draft()
    assert (before.shared_layout, before.named_approvers, before.shared) == ("plain", (approver,), {})

    Person.objects.filter(username=approver).update(is_active=False)
    for section in SECTIONS:
        submit(author, f"{EDIT}/{section}/")
    assert draft() == before
    history = author.get("/templates/security-alert/history/").text
    assert "Shared layout" in history and "Who may approve" in history


def test_a_field_that_a_translation_leaves_out_is_marked_as_meant(author):
    url, body = "/templates/terms-change/edit/de/", "Ab {{ effective_date | date }}, in 30 Tagen."
    panel = live(author, url, email_body=body)
    assert "leaves out “name”" in select(panel, "[data-problem-for=id_email_body]")[0].text
    assert "The numbers differ" in panel.text
    assert select(panel, "[hx-swap-oob] [type=checkbox]")[0]["value"] == "name"
    assert not select(live(author, url, email_body=body, offered="name"), "[hx-swap-oob]")
    assert not select(submit(author, url, email_body=body, omitted_fields="name"), "[data-problem-for]")
    assert draft().omitted_fields == {"de": ("name",)}
    submit(author, "/templates/terms-change/edit/languages/", remove="de")
    assert draft().omitted_fields == {}
