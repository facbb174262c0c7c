"""What verification names when the database's superuser has changed something, and what it leaves alone."""

from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured

from notifications.core import clock, sql
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Reason, State
from notifications.evidence import retention
from notifications.evidence.models import UnsealedRows, Verification
from notifications.evidence.seals import chain, kinds
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.verification.verifier import CHECKS, Progress
from notifications.ledger import actions
from tests.evidence.support import finish_jobs, note_something
from tests.ledger.support import report_on


@pytest.mark.parametrize(
    "kind",
    [
        "notice",
        "attempt",
        "submission",
        "observation",
        "decision",
        "revision",
        "signature",
        "suppression",
        "audit_event",
    ],
)
def test_a_changed_a_removed_and_an_inserted_row_are_each_named(sealed, tamper, command, kind):
    kind = kinds.KINDS[kind]
    [(first,), (second,)] = sql.fetch(f"SELECT id FROM {kind.rows} ORDER BY id LIMIT 2")
    tamper(f"UPDATE {kind.table} SET {kind.time} = {kind.time} + '1 microsecond' WHERE id = %s", first)
    # A new id makes one row vanish and another appear.
    new_id = "9999" if isinstance(second, int) else "gen_random_uuid()"
    known = set(sql.fetch(f"SELECT id FROM {kind.table}"))
    tamper(f"UPDATE {kind.table} SET id = {new_id} WHERE id = %s", second)
    [(inserted,)] = set(sql.fetch(f"SELECT id FROM {kind.table}")) - known
    status, said = command("audit", "verify")
    assert status == 1
    for what, key in (("changed", first), ("removed", second), ("inserted", inserted)):
        assert f"{what}: {kind.name} {key} " in said


@pytest.mark.parametrize(
    ("statement", "finding"),
    [
        (
            "UPDATE ledger_attempt SET state = 'delivered' WHERE state = 'permanent_failure'",
            "supports permanent_failure",
        ),
        (
            "UPDATE ledger_attempt SET state = 'accepted' WHERE state = 'delivered'",
            "evidence supports delivered",
        ),
        ("UPDATE ledger_attempt SET external_id = id::text", "no evidence gives its provider id"),
        ("UPDATE ledger_attempt SET reason = 'opt_out' WHERE reason <> ''", "no evidence gives its reason"),
        ("UPDATE ledger_notice SET status = 'delivered'", "cases support failed"),
        ("UPDATE ledger_notice SET status = 'closed', stopped = 'closed'", "no decision stopped it"),
        ("DELETE FROM ledger_case", "its review cases are not"),
        ("DELETE FROM vault_locker", "no erasure is on record"),
        ("UPDATE evidence_seal SET span = NULL WHERE kind = 'notice'", "span of time"),
        ("DELETE FROM evidence_seal WHERE number = 2", "removed: seal 2"),
        ("DELETE FROM evidence_seal", "no seal lists it"),
        ("UPDATE evidence_seal SET statement = 'x' WHERE number = 2", "seal 2: its signature is wrong"),
        (
            "UPDATE evidence_seal SET leaves = sha256('') || substr(leaves, 33) WHERE number = 1",
            "not the one that was signed",
        ),
        (
            "UPDATE evidence_seal SET ids = ids || gen_random_uuid() WHERE number = 1",
            "not the one that was signed",
        ),
    ],
)
def test_a_state_without_evidence_and_a_damaged_seal_are_named(sealed, tamper, command, statement, finding):
    tamper(statement)
    status, said = command("audit", "verify")
    assert status == 1 and finding in said


def test_a_chain_under_another_key_is_refused(world, monkeypatch, command):
    with monkeypatch.context() as patch:
        patch.setattr(chain.keyring, "in_force", lambda name: b"x" * 32)
        seal_waiting()
    assert "not signed with this instance's key" in command("audit", "verify")[1]
    assert "was not handed over" in command("audit", "verify")[1]


def test_neither_queueing_a_changed_row_nor_forging_a_purge_excuses_it(sealed, tamper, command):
    tamper("UPDATE ledger_notice SET actor_name = 'Someone else' WHERE id = %s", sealed.delivered)
    UnsealedRows.objects.create(kind="notice", ids=[sealed.delivered])
    tamper("INSERT INTO evidence_gap SELECT number, ids, gen_random_uuid() FROM evidence_seal")
    assert f"changed: notice {sealed.delivered}" in command("audit", "verify")[1]


def test_a_row_removed_while_it_waits_is_named(world, tamper, command):
    key = note_something()
    tamper("DELETE FROM audit_auditevent WHERE id = %s", key)
    assert f"removed: audit_event {key}" in command("audit", "verify")[1]


def test_a_backdated_row_is_named_even_if_the_triggers_were_on(sealed, tamper, command):
    tamper("UPDATE accounts_instance SET is_test = false")
    with clock.shifted(-timedelta(days=2)):
        key = note_something()
    honest = note_something()
    said = command("audit", "verify")[1]
    assert f"inserted: audit_event {key}" in said and str(honest) not in said


def test_the_console_verifies_and_names_the_row(sealed, tamper, monkeypatch):
    # A new slice for each step, so that every step is resumed from what the job saved.
    monkeypatch.setattr("notifications.jobs.long_jobs.LONGEST_SLICE_SECONDS", -1)
    auditor = sealed.browser("auditor")
    auditor.post("/integrity/")
    assert finish_jobs().summary.startswith("Intact")
    tamper("UPDATE ledger_notice SET locale = 'fr' WHERE id = %s", sealed.delivered)
    auditor.post("/integrity/")
    job = finish_jobs()
    assert job.status == "failed" and job.summary.startswith("Not intact: 1 problem in")
    page = auditor.get(f"/jobs/{job.id}/").text
    assert "See the result" in page and "tag-good" not in page
    assert Verification.objects.count() == 2
    assert f"notice {sealed.delivered}" in auditor.get("/integrity/").text
    assert "failed its last verification" in sealed.browser("support").get("/notices/").text


def test_a_seal_before_the_first_hides_no_row(world, tamper, command):
    seal_waiting()
    key = note_something()
    tamper("DELETE FROM evidence_waiting")
    tamper("INSERT INTO evidence_seal VALUES (0, '', '', 'audit_event', %s, '', NULL)", [key])
    status, said = command("audit", "verify")
    assert status == 1 and "inserted: seal 0" in said


def test_what_the_console_and_the_reports_show_must_be_what_was_decided(
    sealed, tamper, command, assert_intact
):
    suppressed = sealed.post("hard-bounce@example.com")
    actions.close([sealed.open_cases(sealed.in_review)[0].id], note="", by=sealed.person("operator").actor)
    report_on(sealed.delivered, state=State.PERMANENT_FAILURE, reason=Reason.INVALID_RECIPIENT)
    assert_intact()
    tamper("UPDATE ledger_case SET resolution = 'attested_delivered'")
    tamper("UPDATE ledger_attempt SET reason = 'not_allowed' WHERE notice_id = %s", suppressed)
    # With this, a mailing's report would leave the bounce out.
    tamper("UPDATE ledger_attempt SET seen = seen & ~64 WHERE notice_id = %s", sealed.delivered)
    said = command("audit", "verify")[1]
    assert f"notice {sealed.in_review} (ledger_notice): its review cases are not" in said
    assert "no evidence gives its reason" in said
    assert "states that it has been through" in said and "3 problems" in said


def test_evidence_under_a_clashing_id_supports_no_state(world, tamper, command, assert_intact):
    first, second = world.post(), world.post("dropped-first@example.com")
    world.send()
    report_on(first, state=State.PERMANENT_FAILURE, external_id="another")
    report_on(second, state=State.DELIVERED, external_id=world.sandbox.received()[0].id)
    assert_intact()
    tamper("UPDATE ledger_attempt SET state = 'delivered' WHERE notice_id = %s", second)
    assert "evidence supports submission_unknown" in command("audit", "verify")[1]


def test_a_lost_raw_reply_is_named_and_a_purge_excuses_no_lost_address(sealed, tamper, command):
    replies = "id IN (SELECT id FROM ledger_observation WHERE notice_id = %s)"
    tamper(f"DELETE FROM vault_ciphertext WHERE {replies}", sealed.delivered)
    tamper(f"UPDATE vault_ciphertext SET body = body || 'x' WHERE {replies}", sealed.bounced)
    assert command("audit", "verify")[1].count("raw replies is damaged or gone") == 2
    retention.set_period(None, 1, None, by=SYSTEM)
    sealed.wait(days=2)
    retention.purge()
    tamper("UPDATE vault_locker SET label = '' WHERE id = %s", sealed.delivered)
    said = command("audit", "verify")[1]
    assert f"changed: notice {sealed.delivered}" in said and "1 problem in" in said


def test_a_spoilt_copy_fails_the_verification_and_a_mistyped_one_starts_none(
    world, settings, tmp_path, command
):
    settings.SEALS_FILE = tmp_path / "seals.jsonl"
    assert "cannot be read" in command("audit", "verify", "--seals", tmp_path / "absent")[1]
    assert not Verification.objects.exists()
    seal_waiting()
    settings.SEALS_FILE.write_text("spoilt\n" + settings.SEALS_FILE.read_text())
    assert "has a line that is not a seal" in command("audit", "verify")[1]
    assert Verification.objects.get().problem_count == 1


def test_a_position_that_an_older_version_stored_starts_again(db):
    assert Progress.resume({"last_seal": 9, "total": 9, "at_seal": 9, "kinds_done": 20}) == Progress.begin()


@pytest.mark.parametrize(("registry", "name"), [("checks", "mailing_rows"), ("kinds", "recovery")])
def test_verification_fails_if_an_app_has_not_registered_its_part(
    world, monkeypatch, command, registry, name
):
    monkeypatch.delitem({"checks": CHECKS, "kinds": kinds.KINDS}[registry], name)
    with pytest.raises(ImproperlyConfigured, match=name):
        command("audit", "verify")
    assert not Verification.objects.exists()
