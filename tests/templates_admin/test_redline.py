"""A revision's page: the redline, comments on passages, named approvers, and approving and releasing at once."""

import pytest

from notifications.accounts.models import Person
from notifications.content.models import Revision, Template
from notifications.content.services import releases
from notifications.content.services.templates import NotReady
from notifications.core.errors import Refused
from tests.content.documents import approve, document, submitted
from tests.templates_admin.library import give_password, press, released, second_approver
from tests.templates_admin.pages import select, words

PAYOUT = "/templates/payout-hold"


def marks(page):
    return [[each.text for each in select(page, f".sheet {tag}")] for tag in ("del", "ins")]


def changed(world, approver, before, after):
    released(world, "news", **before)
    submitted(world, document(**after), "news")
    return approver.get("/templates/news/2/")


def test_the_first_view_is_the_message_with_its_changes_marked(approver):
    page = approver.get(f"{PAYOUT}/3/?against=2")
    assert marks(page) == [["14"], ["30"]]
    shown = select(page, ".redline")[0].text
    assert "Example Road" in shown
    assert not any(sign in shown for sign in ("{{", "**", "<div"))
    assert "**" in select(approver.get(f"{PAYOUT}/1/?view=source"), ".columns")[0].text


def test_a_branch_that_no_sample_reaches_is_shown(world, approver):
    body = "Hello{%% if name == 'nobody' %%} you owe %s{%% else %%} all is well{%% endif %%}"
    page = changed(world, approver, {"body": body % "little"}, {"body": body % "much"})
    assert marks(page) == [["little"], ["much"]]
    assert "all is well" in select(page, ".redline")[0].text


@pytest.mark.parametrize(
    ("before", "after", "seen"),
    [
        ("[Pay](https://example.com/a)", "[Pay](https://example.com/b)", "example.com/b"),
        ("{% if name == 'a' %}Yes{% endif %}.", "{% if name == 'b' %}Yes{% endif %}.", "b"),
        ("Dear {{ name }}", "Dear {{ name | truncate: 4 }}", ""),
        ("You must pay", "You **must** pay", "must"),
    ],
)
def test_a_change_that_leaves_the_words_alone_is_marked(world, approver, before, after, seen):
    _, [*added] = marks(changed(world, approver, {"body": before}, {"body": after}))
    assert added
    assert seen in "".join(added)


def test_what_only_one_part_says_is_shown(world, approver):
    both = {"body": "Fees rise. You can object.", "html": "<p>Fees rise.</p><p>It is final.</p>"}
    [note] = select(changed(world, approver, {}, both), ".only-in")
    assert [each.text for each in note.select("li")] == ["It is final.", "You can object."]


def test_a_comment_stands_beside_the_passage_that_it_quotes(approver):
    assert "not in the wording" in words(
        press(approver, f"{PAYOUT}/4/", "Add comment", text="Which?", quote="arbiter")
    )
    page = press(approver, f"{PAYOUT}/4/", "Add comment", text="Which?", quote="independent  mediator")
    [row] = select(page, ".commented")
    assert "If we cannot agree" in row.select_one(".passage").text
    assert "Which?" in row.select_one(".margin").text


def test_approve_and_release_is_one_step_and_revisions_say_when_they_were_in_use(world, approver):
    assert "Never in use." in words(approver.get(f"{PAYOUT}/4/"))
    asked = press(approver, f"{PAYOUT}/4/approve-and-release/", "Approve and release")
    assert not Revision.objects.get(template__key="payout-hold", number=4).signatures.exists()
    assert "use revision 4" in words(give_password(world, approver, asked))
    assert "Was in use from" in words(approver.get(f"{PAYOUT}/3/"))
    assert "In use since" in words(approver.get(f"{PAYOUT}/4/"))


def test_a_release_by_someone_else_while_the_password_is_typed_stops_both(world, approver):
    asked = press(approver, f"{PAYOUT}/4/approve-and-release/", "Approve and release", comment="Read twice.")
    releases.release(Revision.objects.get(template__key="payout-hold", number=1), by=world.person("approver"))
    page = give_password(world, approver, asked)
    assert all(text in page.text for text in ("neither signed nor released", "Read twice."))
    assert Template.objects.get(key="payout-hold").released.number == 1


def test_only_named_approvers_sign_also_the_removal_of_their_names(world):
    second = second_approver()
    with pytest.raises(NotReady):
        submitted(world, document(named_approvers=["misspelt"]))
    for content in (document(named_approvers=["Second"]), document()):
        revision = submitted(world, content)
        with pytest.raises(Refused, match="waits for Second approver"):
            approve(world, revision)
        approve(world, revision, second)


def test_a_template_is_not_stuck_when_its_named_approver_has_left(world):
    second = second_approver()
    approve(world, submitted(world, document(named_approvers=["second"])), second)
    Person.objects.filter(pk=second.pk).update(is_active=False)
    assert approve(world, submitted(world, document("New", named_approvers=["second"]))).signatures.exists()


def test_search_finds_words_in_templates_and_clauses(author):
    assert "Payout hold" in words(author.get("/templates/?words=INDEPENDENT+mediator"))
    assert "legal-footer" in words(author.post("/search/", {"sought": "diese Mitteilung"}, follow=True))
