import pytest

from notifications.content.models import Draft, Revision
from notifications.content.services import releases, templates
from templates_admin import field_types
from tests.content.documents import approve, document, submitted
from tests.templates_admin.pages import select, submit
from tests.templates_admin.test_files import run

OLD_BODY = (
    "Dear {{ name }}\n\n{{ 150 | divided_by: 60 }} hours &copy; [terms](/terms)\n\n{{ 'a,b' | split: ',' }}"
)


@pytest.fixture
def older(world, monkeypatch):
    """A revision that was submitted before today's checks."""
    with monkeypatch.context() as earlier:
        earlier.setattr(templates, "find_problems", lambda document: [])
        return submitted(world, document(OLD_BODY))


def test_newer_checks_stop_no_revision_and_its_page_lists_them(world, older):
    releases.release(approve(world, older), by=world.person("approver"))
    world.post()
    world.send()
    assert "2 hours © terms (/terms)" in world.sandbox.received()[0].text
    page = world.browser("approver").get(f"/templates/security-alert/{older.number}/").text
    for words in ("Read this wording again", "line 3", "remainder", "line 5", "A list or an object"):
        assert words in page
    with pytest.raises(templates.NotReady):
        submitted(world, document(OLD_BODY + "."))


def test_a_sound_revision_has_no_findings(world):
    page = world.browser("approver").get("/templates/payout-hold/3/")
    assert page.status_code == 200
    assert "Read this wording again" not in page.text


def test_its_unchanged_file_stops_no_pull_or_push(world, older, tmp_path, capsys):
    for _ in range(2):
        run("pull", tmp_path, "--latest")
    assert f"{older} is unchanged" in run("push", tmp_path)
    for command in (["check"], ["push", "--release"]):
        with pytest.raises(SystemExit):
            run(*command, tmp_path / "security-alert.toml")
        assert "remainder" in capsys.readouterr().err
    assert Revision.objects.latest("pk") == older


def buttons(page):
    return [usage.text for usage in select(page, "[data-usage]")]


def test_a_money_fields_button_gives_money(world):
    author, edit = world.browser("author"), "/templates/security-alert/edit"
    submit(author, f"{edit}/fields/", name_1="fee", kind_1="money", example_1="1250.50")
    button = buttons(author.get(f"{edit}/en/"))[1]
    assert "€1,250.50" in submit(author, f"{edit}/en/", email_body=button).text
    submit(author, f"{edit}/fields/", name_2="unit", kind_2="currency", example_2="USD")
    submit(author, f"{edit}/en/", email_body="a")
    assert "{{ fee | money: unit }}" in buttons(author.get(f"{edit}/en/"))
    assert Draft.objects.get().document.samples["Typical"]["fee"] == 1250.5


def test_a_number_that_is_shown_as_money_keeps_that_button(world):
    page = world.browser("author").get("/templates/payout-hold/edit/en/")
    assert "{{ amount | money: currency }}" in buttons(page)


def test_a_number_keeps_its_rules_as_money():
    number = {"type": "number", "minimum": 0}
    assert field_types.with_kind(field_types.with_kind(number, "money"), "number") == number
