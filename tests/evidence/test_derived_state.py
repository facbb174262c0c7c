"""What no seal can hold must follow from what is sealed: notes, addresses, due times and settings."""

from dataclasses import replace
from importlib import import_module

import pytest
from django.urls import reverse

from notifications.accounts import services
from notifications.accounts.models import Instance
from notifications.core import sql
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Reason, State
from notifications.evidence import retention, upgrade
from notifications.evidence.packs.checker import check_pack
from notifications.evidence.seals import chain
from notifications.evidence.seals.kinds import KINDS
from notifications.ledger import actions
from notifications.ledger.routing import pauses
from notifications.recipients import erasure, exports
from notifications.recipients.coverage import Coverage
from notifications.suppression import services as suppressions
from notifications.suppression.models import Suppression
from tests import attaching
from tests.evidence.support import pack_of, zipped
from tests.ledger.support import report_on
from tests.mailings.support import confirmed, seller, table
from tests.world import EMAIL, PHONE


def test_a_pack_warns_of_a_lost_note_and_of_a_changed_pause(sealed, tamper, command, tmp_path):
    by = sealed.person("operator").actor
    actions.close([sealed.open_cases(sealed.in_review)[0].id], note="They have left", by=by)
    pauses.pause("mail", reason="Doubt", by=by)
    pauses.resume("mail", reason="Cleared", by=by)
    chain.seal_now()
    assert not check_pack(zipped(pack_of(sealed, sealed.in_review), tmp_path)).problems
    event = AuditEvent.objects.get(object_id=str(sealed.in_review), has_note=True)
    tamper("DELETE FROM vault_ciphertext WHERE id = %s", event.id)
    tamper("UPDATE ledger_stoppage SET ended_by = 'Someone else'")
    problems = str(check_pack(zipped(pack_of(sealed, sealed.in_review), tmp_path)).problems)
    for said in (problems, command("audit", "verify")[1]):
        assert f"audit_event {event.id} (audit_auditevent): its note" in said and "stoppage_end" in said


def test_swapped_addresses_of_suppressions_are_named(sealed, tamper, command):
    first, second = Suppression.objects.values_list("id", flat=True)
    tamper(
        "UPDATE vault_locker own SET (wrapped_key, label) = (other.wrapped_key, other.label) FROM vault_locker other"
        " WHERE own.id = %s AND other.id = %s",
        first,
        second,
    )
    said = command("audit", "verify")[1]
    assert f"changed: suppression {first}" in said and str(second) not in said


def test_the_purge_of_its_notice_does_not_excuse_a_suppressions_address(
    sealed, tamper, command, assert_intact
):
    retention.set_period(None, 1, 1, by=SYSTEM)
    sealed.wait(days=2)
    retention.purge_now()
    assert_intact()
    key = Suppression.objects.get(notice_id=sealed.bounced).id
    tamper("DELETE FROM vault_locker WHERE id = %s", key)
    assert f"changed: suppression {key}" in command("audit", "verify")[1]


def test_a_privacy_export_warns_of_a_changed_suppression_and_row(world, tamper, tmp_path):
    world.call("suppressions", {"address": EMAIL, "reason": "opt_out", "note": "Asked"})
    confirmed(world, table(seller(1, EMAIL, day="soon"), seller(2)))

    def problems():
        (tmp_path / "export.zip").write_bytes(b"".join(exports.export(Coverage.of([EMAIL]), by=SYSTEM)))
        return check_pack(tmp_path / "export.zip").problems

    assert not problems()
    tamper("UPDATE suppression_suppression SET reason = 'complaint'")
    tamper("UPDATE mailings_row SET problem = 'Another' WHERE number = 2")
    suppression, row = problems()
    assert "suppression" in suppression and "row 2 of file 1" in row


def erase_much(world):
    """An erasure that takes notes, an address and rows, and then what arrives for the erased person."""
    by, notice = world.person("operator").actor, world.post()
    world.work(1, seconds=10)
    actions.send_copies({notice: "email"}, note="They asked", by=by)
    audit.record(by, [audit.Entry("thing.done", "thing", 1, note=f"Ask {EMAIL}")])
    world.call("suppressions", {"address": EMAIL, "reason": "opt_out", "note": "Asked"})
    confirmed(world, table(seller(1, EMAIL), seller(2, EMAIL, day="soon"), seller(3)))
    erasure.erase_now(Coverage.of([EMAIL]), reason="Their letter", by=by)
    report_on(notice, reason=Reason.COMPLAINT, state=State.DELIVERED)
    suppressions.lift([Suppression.objects.get(reason="complaint").id], note="In error", by=by)


def test_an_erasure_and_the_purge_after_it_leave_nothing_to_name(world, assert_intact):
    erase_much(world)
    assert_intact()
    retention.set_period(None, 1, 1, by=SYSTEM)
    world.wait(days=2)
    retention.purge_now()
    assert sql.fetch("SELECT count(*) FROM ledger_notice") == [(0,)]
    assert_intact()


def test_the_upgrade_accounts_for_what_was_erased_before_it(world, monkeypatch, command, assert_intact):
    monkeypatch.setattr("notifications.evidence.removal.record_deletions", id)
    erase_much(world)
    assert command("audit", "verify")[0] == 1
    sql.execute(import_module("notifications.evidence.migrations.0003_record_what_was_implied").DELETIONS)
    sql.execute(import_module("notifications.mailings.migrations.0006_record_deletions").DELETIONS)
    assert_intact()


@pytest.mark.parametrize("due_at", ["NULL", "now()", "due_at + '1 hour'"])
def test_a_scheduled_notices_due_time_is_the_one_that_was_asked_for(world, tamper, command, due_at):
    world.post(send_at=world.later(days=3))
    tamper(f"UPDATE ledger_attempt SET due_at = {due_at}")
    assert "its due time is" in command("audit", "verify")[1]


def test_clearing_a_failed_result_clears_no_warning(sealed, tamper, command):
    tamper("UPDATE ledger_notice SET status = 'delivered' WHERE id = %s", sealed.bounced)
    command("audit", "verify")
    chain.seal_now()
    tamper("UPDATE ledger_notice SET status = 'failed' WHERE id = %s", sealed.bounced)
    for statement in (
        "UPDATE evidence_verification SET problem_count = 0",
        "UPDATE audit_auditevent SET detail = '{}' WHERE action = 'record.verified'",
        "DELETE FROM evidence_verification",
        "DELETE FROM audit_auditevent WHERE action = 'record.verified'",
    ):
        tamper(statement)
        assert "failed its last verification" in sealed.browser("support").get("/notices/").text
    assert (
        "was changed or removed in the database" in sealed.browser("auditor").get(reverse("integrity")).text
    )
    assert "removed: verification" in command("audit", "verify")[1]


def test_a_verification_that_passes_clears_the_warning(sealed, tamper, command, assert_intact):
    tamper("UPDATE ledger_notice SET status = 'delivered' WHERE id = %s", sealed.bounced)
    assert command("audit", "verify")[0] == 1
    tamper("UPDATE ledger_notice SET status = 'failed' WHERE id = %s", sealed.bounced)
    assert_intact()
    assert "failed its last verification" not in sealed.browser("support").get("/notices/").text


def test_the_database_cannot_make_a_test_instance(db, tamper, command):
    services.set_up(Instance(is_test=False), by=SYSTEM)
    chain.seal_now()
    tamper("UPDATE accounts_instance SET is_test = true")
    assert "whether it is a test instance" in command("audit", "verify")[1]
    tamper("""UPDATE audit_auditevent SET detail = detail || '{"test_instance": true}'""")
    upgrade.adopt_test_instance()
    assert not Instance.current().is_test and not Instance.objects.get().is_test


def test_a_test_instance_without_its_proof_gets_it_at_the_start(world):
    Instance.objects.update(test_proof=None)
    assert not Instance.current().is_test and not Instance.current().may_write_to("someone@gmail.com")
    upgrade.adopt_test_instance()
    assert Instance.current().is_test


def test_a_pack_does_not_call_a_text_without_its_attachments_simply_delivered(world):
    attaching.release(world, attaching.TERMS, policy={"category": "legal"})
    notice = world.post(None, PHONE)
    world.work(1, minutes=1)
    assert b"Yes, without the attachments." in pack_of(world, notice)["report.html"]


def test_a_column_that_is_newer_than_a_seal_must_follow_from_it(
    world, tamper, monkeypatch, command, assert_intact
):
    world.post("hard-bounce@example.com")
    world.work(1, seconds=10)
    with monkeypatch.context() as patch:
        kind = KINDS["suppression"]
        patch.setitem(KINDS, "suppression", replace(kind, versions=kind.versions[:1]))
        chain.seal_now()
    assert_intact()
    tamper("UPDATE suppression_suppression SET kind = 'import'")
    assert "newer than its seal" in command("audit", "verify")[1]


def test_an_erasure_takes_every_form_of_a_number(world, assert_intact):
    world.call("suppressions", {"address": "+5491155550100", "reason": "opt_out", "note": "Asked"})
    audit.record(SYSTEM, [audit.Entry("thing.done", "thing", 1, note="Ring +5215555550133")])
    done = erasure.erase_now(
        Coverage.of(["+541155550100", "+525555550133"]), reason="Their letter", by=SYSTEM
    )
    assert done == {"Addresses taken off suppressions": 2, "Notes in which a mention was blanked": 1}
    assert_intact()


def test_a_notice_that_was_made_to_leave_early_is_named(world, tamper, command):
    world.post(send_at=world.later(days=3))
    tamper("UPDATE ledger_attempt SET due_at = now()")
    world.send()
    # Either it left, or the sender put its due time right.
    assert ("sent before the time" in command("audit", "verify")[1]) == bool(world.sandbox.received())
