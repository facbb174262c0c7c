"""One change to a clause or a layout, carried into every template that uses it."""

import io
from datetime import timedelta

import pytest

from notifications.accounts.models import Person
from notifications.content.models import Revision, Signature, Template
from notifications.content.services import drafts, releases, templates
from notifications.content.shared import selectors, services
from notifications.content.shared.models import ChangeSet
from notifications.core import clock
from notifications.core.errors import Refused
from tests.content.documents import approve, clause, document
from tests.evidence.conftest import assert_intact, command, own_keys  # noqa: F401
from tests.forms.support import PageForm
from tests.images import LOGO
from tests.mailings.support import confirmed, seller, table
from tests.templates_admin.library import (
    approve_all,
    give_password,
    move_office,
    press,
    released,
    second_approver,
)
from tests.templates_admin.pages import select, words

EDIT = "/shared-wording/legal-footer/edit/"
BRANDED = {"appointment-reminder", "payout-hold", "security-alert", "terms-change"}


def sending(text):
    """The keys of the templates whose released revision has this text."""
    return {
        each.key for each in Template.objects.exclude(released=None) if text in each.released.document_json
    }


def url(change_set):
    return f"/approvals/change-sets/{change_set.pk}/"


def test_a_change_is_read_once_and_signed_for_each_template(world, approver, assert_intact):  # noqa: F811
    change_set = move_office(world)
    assert sending("2 New Street") == set()
    assert url(change_set) in approver.get("/approvals/").text
    page = approver.get(url(change_set))
    assert {each.text for each in select(page, ".sheet ins")} >= {"2 New Street"}
    assert len(select(page, ".redline")) == 1
    asked = press(approver, f"{url(change_set)}approve/", "Approve and release")
    assert sending("2 New Street") == set()
    assert "You signed 4 revisions and released 4." in give_password(world, approver, asked).text
    assert sending("2 New Street") == BRANDED
    assert Signature.objects.filter(revision__in_change_set__change_set=change_set).count() == 4
    world.post(locale="de")
    world.send()
    [mail] = world.sandbox.received()
    assert all("2 New Street, London. Sie erhalten" in part for part in (mail.text, mail.html))
    assert_intact()


def test_a_change_that_breaks_a_template_is_refused_and_names_it(world, author):
    page = press(
        author,
        EDIT,
        "Submit for approval",
        **{f"text_{each}": "For {{ effective_date }}" for each in ("en", "de", "es")},
    )
    assert "3 templates would fail the check" in words(page)
    assert "Payout hold, revision 3" in words(page)
    assert "Change of terms, revision" not in words(page)
    assert selectors.versions_of("legal-footer").count() == 1


@pytest.mark.parametrize(
    ("typed", "refusal"),
    [
        ({"text_en": 'One\n{% render "nothing" %}'}, "Line 2: There is no clause “nothing”"),
        ({"text_en": '{% render "legal-footer" %}'}, "cannot use itself"),
        ({"text_de": ""}, "has no wording in German"),
        ({}, "this is the text that is in use"),
    ],
)
def test_what_cannot_be_submitted_says_why(author, typed, refusal):
    assert refusal in words(press(author, EDIT, "Submit for approval", **typed))
    assert not selectors.versions_waiting()


def test_each_template_keeps_its_own_rule_on_approvers(world):
    second = second_approver()
    released(world, "two", shared_layout="brand", approvers=2, also_by=second)
    named = document(shared_layout="brand", named_approvers=["second"])
    revision = templates.submit(
        Template.objects.get(key="security-alert"), named, summary="", by=world.person("author")
    )
    releases.release(approve(world, revision, second), by=second)
    change_set = move_office(world)
    approve_all(world, change_set)
    assert sending("2 New Street") == BRANDED - {"security-alert"}
    approve_all(world, change_set, second)
    assert sending("2 New Street") == BRANDED | {"two"}
    with pytest.raises(Refused, match="Nothing in this change set waits"):
        approve_all(world, change_set, second)


def test_its_author_cannot_approve_it_or_a_template_that_takes_it(world):
    change_set = move_office(world)
    Person.objects.filter(pk=world.person("author").pk).update(roles=["author", "approver"])
    with pytest.raises(Refused, match="someone else must approve"):
        approve_all(world, change_set, world.person("author"))
    services.submit({"own": clause("Never read by others.")}, summary="", by=world.person("approver"))
    with pytest.raises(Refused, match="someone else must approve"):
        released(world, "news", '{% render "own" %}')


def test_a_draft_and_a_revision_in_review_are_listed_and_do_not_undo_it_silently(world, author, approver):
    terms = Template.objects.get(key="terms-change")
    drafts.save_draft(terms, document(shared_layout="brand"), version=0, by=world.person("author"))
    change_set = move_office(world)
    others = [each.text for each in select(approver.get(url(change_set)), ".list li")]
    assert others == ["Change of terms Draft", "Payout hold, revision 4 In review"]
    approve_all(world, change_set)
    draft = drafts.working_copy(terms)[1]
    assert (
        "2 New Street"
        in drafts.submit_draft(
            terms, version=draft.version, summary="", by=world.person("author")
        ).document_json
    )
    for path in ("", "approve-and-release/"):
        assert "brings that earlier text back" in words(approver.get(f"/templates/payout-hold/4/{path}"))
    press(author, "/templates/payout-hold/4/resubmit/", "Submit it again")
    newest = Revision.objects.get(template__key="payout-hold", number=6).document_json
    assert all(text in newest for text in ("2 New Street", "mediator"))


def test_a_release_after_it_was_made_is_never_overwritten(world, approver):
    change_set = move_office(world)
    form = PageForm.open(approver, f"{url(change_set)}approve/", "Approve and release")
    asked = form.submit()
    releases.release(
        approve(world, Revision.objects.get(template__key="payout-hold", number=4)),
        by=world.person("approver"),
    )
    assert "Nothing was signed" in give_password(world, approver, asked).text
    approve_all(world, change_set)
    assert (sending("mediator"), sending("2 New Street")) == ({"payout-hold"}, BRANDED - {"payout-hold"})
    assert "Partly released" in words(approver.get("/approvals/"))
    press(approver, f"{url(change_set)}update/", "Update it")
    approve_all(world, change_set)
    assert (sending("mediator"), sending("2 New Street")) == ({"payout-hold"}, BRANDED)


def test_a_scheduled_release_keeps_its_time_and_gains_the_change(world):
    revision, at = (
        Revision.objects.get(template__key="payout-hold", number=4),
        clock.now() + timedelta(days=1),
    )
    releases.schedule(approve(world, revision), at, by=world.person("approver"))
    approve_all(world, move_office(world))
    assert (sending("mediator"), sending("2 New Street")) == (set(), BRANDED)
    world.wait(days=2)
    releases.record_due()
    assert (sending("mediator"), sending("2 New Street")) == ({"payout-hold"}, BRANDED)


@pytest.mark.parametrize(
    ("role", "path", "button", "starts_from"),
    [
        ("approver", "reject", "Reject", "1 Example Road"),
        ("approver", "request-changes", "Request changes", "2 New Street"),
        ("author", "cancel", "Take it back", "1 Example Road"),
    ],
)
def test_a_change_that_is_turned_down_cannot_be_signed(world, author, role, path, button, starts_from):
    change_set = move_office(world)
    press(world.browser(role), f"{url(change_set)}{path}/", button, comment="No.")
    with pytest.raises(Refused):
        approve_all(world, change_set)
    with pytest.raises(Refused):
        approve(world, change_set.members.first().revision)
    assert starts_from in select(author.get(EDIT), "[name=text_en]")[0].text


def test_a_later_change_replaces_one_that_waits(world):
    first, second = move_office(world), move_office(world, "3 Other Lane")
    assert move_office(world, "3 Other Lane") == second
    with pytest.raises(Refused):
        approve_all(world, first)
    approve_all(world, second)
    assert sending("3 Other Lane") == BRANDED


def test_an_old_page_does_not_overwrite_a_colleagues_change(world, colleague):
    form = PageForm.open(colleague, EDIT, "Submit for approval")
    move_office(world)
    page = form.submit({"text_en": "Mine, 2 New Street"})
    assert "changed after you opened the page" in words(page)
    assert "Mine" in select(page, "[name=text_en]")[0].text
    assert "2 New Street" in select(page, "[name=text_de]")[0].text
    assert ChangeSet.objects.filter(decision=None).get().submitted_by == world.person("author")


def test_a_new_layout_keeps_its_logo_and_language_from_one_showing_to_the_next(world, author):
    logo = io.BytesIO(LOGO)
    logo.name = "Our mark.png"
    html = '<img src="image:Our-mark.png" alt="Mark">{{ content }}'
    page = press(
        author,
        "/shared-wording/new/layout/",
        "Add to this page",
        key="plain",
        text_en=html,
        add_images=logo,
        add_language="German",
    )
    assert "data:image/png" in select(page, "iframe")[0]["srcdoc"]
    page = PageForm(author, page, "Submit").submit({"text_de": html})
    assert "is ready for templates to use" in page.text
    stored = selectors.library()["plain"]
    assert (list(stored.wording), [each.name for each in stored.images]) == (["en", "de"], ["Our-mark.png"])


def test_a_clauses_page_says_where_it_is_used(author):
    page = author.get("/shared-wording/legal-footer/")
    assert "Released: 4. In review: 1." in words(page)
    assert "Through brand" in words(page)


def test_the_approver_is_told_of_a_mailing_that_it_would_pause(world, approver):
    page = f"{url(move_office(world))}approve/"
    assert "This pauses" not in words(approver.get(page))
    confirmed(world, table(seller(1)))
    assert "This pauses a mailing" in words(approver.get(page))
