"""Someone with the database, and no keys, gets nothing unapproved sent."""

import shutil
from datetime import timedelta
from uuid import UUID

import orjson
import pytest

from notifications.content import built_in, catalogue, integrity, proofs, selectors
from notifications.content.document import digest
from notifications.content.models import Proof, Revision, Signature, Template
from notifications.content.services import releases
from notifications.core import clock, sql
from notifications.core.errors import Refused
from notifications.ledger.actions import copies
from notifications.ledger.revisions import alerts, withdrawal
from tests.content.documents import approve, document, submitted
from tests.mailings.support import confirmed, fresh, seller, send_all, table
from tests.templates_admin.pages import submit

PAGE = "/templates/payout-hold"
OURS = "key = 'payout-hold'"
THEIRS = "(SELECT released_id FROM content_template WHERE key = 'login-code')"


def nth(number):
    template = f"(SELECT id FROM content_template WHERE {OURS})"
    return f"(SELECT id FROM content_revision WHERE template_id = {template} AND number = {number})"


def in_template(change):
    return f"UPDATE content_template SET {change} WHERE {OURS}"


def in_revision(change, number=3):
    return f"UPDATE content_revision SET {change} WHERE id = {nth(number)}"


def reworded(old, new, number=3):
    return in_revision(f"document_json = replace(document_json, '{old}', '{new}')", number)


RELEASE_EDITS = [
    in_template(f"released_id = {nth(4)}"),
    in_template(f"released_id = {nth(1)}"),
    in_template(f"released_id = {THEIRS} + 1000"),
    in_template("released_id = NULL"),
    in_template(f"scheduled_id = {nth(4)}, scheduled_at = now() - interval '1 s'"),
    in_template(f"scheduled_id = {THEIRS}, scheduled_at = now() + interval '1 day'"),
    in_template("retired_at = now()"),
    in_template("built_in = true"),
    "DELETE FROM content_proof WHERE statement ~ 'payout-hold'",
    "UPDATE content_proof SET statement = statement || ' ' WHERE statement ~ 'payout-hold'",
]
REVISION_EDITS = [
    reworded("30 days", "2 days"),
    reworded('"legal"', '"optional"'),
    in_revision("document_json = 'not JSON'"),
    in_revision("approvals_needed = 0"),
    f"UPDATE content_signature SET name = 'Another' WHERE revision_id = {nth(3)}",
    f"UPDATE content_signature SET meaning = 'other' WHERE revision_id = {nth(3)}",
    f"DELETE FROM content_signature WHERE revision_id = {nth(3)}",
    f"DELETE FROM content_revision WHERE id = {nth(3)}",
    f"INSERT INTO content_withdrawal (revision_id, name, note_id, at) VALUES ({nth(3)}, '', gen_random_uuid(), now())",
]


def revision(number):
    return Revision.objects.get(template__key="payout-hold", number=number)


@pytest.fixture
def post(world):
    data = next(iter(revision(3).document.samples.values()))
    return lambda: world.call("notices", world.request(template="payout-hold", data=data))


@pytest.fixture
def restart(monkeypatch):
    """Forget what this process has compiled and compared."""

    def forget():
        monkeypatch.setattr(catalogue, "_compiled", {})
        catalogue._look_up.cache_clear()
        integrity._compare.cache_clear()

    return forget


def assert_refuses(response):
    assert response.status_code == 422, response.text
    [error] = response.json()["errors"]
    assert error["field"] == "template"
    assert "Nothing is sent with it" in error["message"]


def assert_only_it_is_stopped(world, post):
    assert_refuses(post())
    other = world.post()
    world.send()
    assert world.states(other) == ["accepted"]
    assert [key for key, _ in alerts.altered_templates()] == ["payout-hold"]
    assert {subject for subject, _ in integrity.problems()} == {"template payout-hold (content_template)"}
    approver = world.browser("approver")
    assert "It was changed outside Notice Ledger" in approver.get(f"{PAGE}/").text
    assert approver.get("/templates/").text.count("Altered: refuses notices") == 1
    assert approver.get("/approvals/").status_code == 200
    assert "payout-hold" not in world.api.get("/api/v1/templates").text
    return approver


@pytest.mark.parametrize("edit", RELEASE_EDITS)
def test_an_edited_release_refuses_until_an_approver_repairs_it(world, post, tamper, edit):
    assert post().status_code == 201
    tamper(edit)
    approver = assert_only_it_is_stopped(world, post)
    assert "revision 3 again" in approver.get(f"{PAGE}/repair/").text
    assert "Demo approver repaired the template" in submit(approver, f"{PAGE}/repair/").text
    assert post().json()["revision"] == "payout-hold@3"
    assert not [*integrity.problems(), *alerts.altered_templates()]
    assert "nothing to repair" in approver.post(f"{PAGE}/repair/").text


@pytest.mark.parametrize("edit", REVISION_EDITS)
def test_an_edited_revision_holds_its_notices_and_gives_way_to_another(world, post, tamper, restart, edit):
    waiting = post().json()["id"]
    tamper(edit)
    assert_refuses(post())
    restart()
    approver = assert_only_it_is_stopped(world, post)
    assert world.states(waiting) == ["queued"]
    assert world.browser("operator").get("/notices/").status_code == 200
    submit(approver, f"{PAGE}/2/release/")
    assert post().json()["revision"] == "payout-hold@2"


def test_the_waiting_notices_of_an_altered_revision_are_issued_again_under_another(
    world, post, tamper, restart
):
    post()
    tamper(reworded("30 days", "2 days"))
    restart()
    approver = world.browser("approver")
    submit(approver, f"{PAGE}/2/release/")
    assert list(alerts.altered_templates()) == [
        ("payout-hold", "Revision 3 was changed in the database. Its notices wait.")
    ]
    submit(approver, f"{PAGE}/3/withdraw/", reason="Altered.")
    submit(approver, f"{PAGE}/3/withdrawal/reissue/")
    world.send()
    assert ["14 days" in mail.text for mail in world.sandbox.received()] == [True]
    assert not list(alerts.altered_templates())


def test_wording_that_is_edited_briefly_after_a_start_is_never_sent(world, post, tamper, restart):
    waiting, true = post().json()["id"], revision(3)
    forged = true.document_json.replace("30 days", "2 days")
    change = in_revision("document_json = %s, hash = %s")
    tamper(change, forged, digest(orjson.loads(forged)))
    tamper(
        "UPDATE content_signature SET revision_hash = %s WHERE revision_id = %s",
        digest(orjson.loads(forged)),
        true.pk,
    )
    restart()
    assert_refuses(post())
    assert world.get(waiting)["revision"] == "payout-hold@3"
    tamper(change, true.document_json, true.hash)
    tamper("UPDATE content_signature SET revision_hash = %s WHERE revision_id = %s", true.hash, true.pk)
    assert post().status_code == 201
    world.send()
    assert ["30 days" in mail.text for mail in world.sandbox.received()] == [True, True]


def test_an_edit_between_the_check_and_the_compiling_is_not_compiled(
    world, post, tamper, restart, monkeypatch
):
    restart()
    before = integrity.of_keys(["payout-hold"])
    tamper(reworded("30 days", "2 days"))
    monkeypatch.setattr(integrity, "of_keys", lambda keys: before)
    assert_refuses(post())


def put_back_later(tamper):
    """A function that puts the template's row and its proof back as they are now."""
    [(released_id, statement, mac)] = sql.fetch(
        f"SELECT released_id, statement, mac FROM content_template JOIN content_proof ON template_id = id WHERE {OURS}"
    )

    def put_back():
        tamper(in_template("released_id = %s"), released_id)
        tamper(
            "UPDATE content_proof SET statement = %s, mac = %s WHERE statement ~ 'payout-hold'",
            statement,
            mac,
        )
        tamper("DELETE FROM content_withdrawal")

    return put_back


@pytest.mark.parametrize("left", ["the data folder", "the audit trail"])
def test_older_valid_rows_do_not_undo_a_withdrawal(world, post, tamper, restart, settings, left):
    put_back, approver, waiting = put_back_later(tamper), world.person("approver"), post().json()["id"]
    releases.mark_withdrawn(revision(3), reason="Wrong.", by=approver)
    put_back()
    if left == "the data folder":
        tamper("DELETE FROM audit_auditevent WHERE action = 'revision.withdrawn'")
    else:
        shutil.rmtree(settings.PROOFS_FOLDER)
    restart()
    assert_refuses(post())
    releases.repair(revision(3).template, by=approver)
    assert "no released revision" in post().text
    with pytest.raises(Refused, match="withdrawal of revision 3"):
        releases.release(revision(3), by=approver)
    world.send()
    assert world.sandbox.received() == []
    assert world.states(waiting) == ["queued"]


def test_a_loss_that_a_person_answers_for_excuses_only_what_changed_within_it(world, post, tamper):
    put_back, since = put_back_later(tamper), clock.now()
    releases.release(revision(2), by=world.person("approver"))
    put_back()
    tamper("DELETE FROM audit_auditevent WHERE at >= %s", since)
    copy = proofs.from_copy(proofs.read_copy("payout-hold"))
    proofs.accept_loss(since=copy.at + timedelta(seconds=1))
    assert_refuses(post())
    proofs.accept_loss(since=since)
    assert post().json()["revision"] == "payout-hold@3"


def test_a_scheduled_release_is_not_brought_forward(world, post, tamper):
    releases.schedule(revision(1), clock.now() + timedelta(days=1), by=world.person("approver"))
    tamper(in_template("scheduled_at = now()"))
    releases.record_due()
    assert_refuses(post())
    releases.repair(revision(1).template, by=world.person("approver"))
    assert post().json()["revision"] == "payout-hold@3"
    world.wait(days=1)
    assert post().json()["revision"] == "payout-hold@1"


def test_templates_that_swap_keys_both_refuse(world, post, tamper):
    for old, new in (("payout-hold", "x"), ("security-alert", "payout-hold"), ("x", "security-alert")):
        tamper("UPDATE content_template SET key = %s WHERE key = %s", new, old)
    assert_refuses(post())
    assert_refuses(world.call("notices", world.request()))
    assert "must put the key back" in world.browser("approver").get(f"{PAGE}/").text


def test_another_key_does_not_hide_a_withdrawal(world, post, tamper):
    put_back, waiting = put_back_later(tamper), post().json()["id"]
    releases.mark_withdrawn(revision(3), reason="Wrong.", by=world.person("approver"))
    put_back()
    tamper(in_template("key = 'another'"))
    world.send()
    assert world.states(waiting) == ["queued"]


def test_an_approver_cannot_sign_or_release_forged_rows(world, tamper):
    approver, fourth = world.person("approver"), revision(4)
    Signature.objects.create(
        revision=fourth, revision_hash=fourth.hash, person=approver, meaning="approved", at=clock.now()
    )
    with pytest.raises(Refused, match="signatures of revision 4"):
        releases.release(fourth, by=approver)
    tamper("DELETE FROM content_signature WHERE revision_id = %s", fourth.pk)
    forged = fourth.document_json.replace("30 days", "2 days")
    tamper(in_revision("document_json = %s, hash = %s", 4), forged, digest(orjson.loads(forged)))
    with pytest.raises(Refused, match="Revision 4 was changed"):
        approve(world, revision(4))
    assert selectors.starting_point(fourth.template) == revision(3)
    inserted = revision(4)
    inserted.pk, inserted.number = None, 5
    inserted.save()
    with pytest.raises(Refused, match="no proof that revision 5"):
        approve(world, inserted)


def test_altered_wording_is_neither_shown_nor_compared_with(world, tamper):
    tamper(reworded("30 days", "2 days"))
    approver = world.browser("approver")
    assert "So it is not shown" in approver.get(f"{PAGE}/3/").text
    for path in ("", "3/", "4/", "4/?against=3", "2/release/"):
        assert "2 days" not in approver.get(f"{PAGE}/{path}").text
    assert "Changes from revision 3" not in approver.get(f"{PAGE}/4/").text


def test_a_notice_of_an_altered_revision_is_not_copied(world, post, tamper):
    sent = UUID(post().json()["id"])
    world.work(1, minutes=1)
    tamper(f"DELETE FROM content_signature WHERE revision_id = {nth(3)}")
    with pytest.raises(Refused, match="not as it was approved"):
        copies.send_copies({sent: "email"}, note="Asked.", by=world.person("operator").actor)


def test_two_approvers_do_not_become_one_by_an_edit(world, tamper):
    first = approve(world, submitted(world, document(approvers=2)))
    approve(world, first, by=world.person("admin"))
    tamper("DELETE FROM content_signature WHERE revision_id = %s", first.pk)
    assert submitted(world, document("Other")).approvals_needed == 2


def test_a_mailing_pauses(world, tamper):
    mailing = confirmed(world, table(seller(1)))
    tamper("UPDATE content_revision SET document_json = replace(document_json, 'change', 'end')")
    send_all(world)
    assert (fresh(mailing).state, world.sandbox.received()) == ("paused", [])
    with pytest.raises(Refused, match="changed in the database"):
        confirmed(world, table(seller(2)))


def test_a_reissue_takes_no_forged_release(world, post, tamper):
    post()
    withdrawal.withdraw_revision(revision(3), reason="Wrong.", by=world.person("approver"))
    tamper(in_template(f"released_id = {nth(4)}"))
    submit(world.browser("approver"), f"{PAGE}/3/withdrawal/")
    world.browser("approver").post(f"{PAGE}/3/withdrawal/reissue/")
    world.send()
    assert world.sandbox.received() == []


def test_the_instances_own_mail_keeps_its_wording(world, tamper, restart):
    built_in.compiled(built_in.ADDRESS_CODE, "email")
    tamper("UPDATE content_revision SET document_json = replace(document_json, 'your code', 'a trap')")
    restart()
    renderer = built_in.compiled(built_in.ADDRESS_CODE, "email").renderer
    assert "your code" in renderer.render("sms", {"code": "1"}, locale="", zone="UTC")["text"]


def test_every_template_has_a_proof_that_holds(world):
    assert Proof.objects.count() == Template.objects.count()
    assert not list(integrity.problems())
