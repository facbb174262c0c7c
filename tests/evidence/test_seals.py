import hashlib
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import orjson
import pgtrigger
import pytest
from django.apps import apps
from django.db import connection, transaction
from standardwebhooks import Webhook

from notifications.audit import services as audit
from notifications.evidence import tasks
from notifications.evidence.models import Seal, Waiting
from notifications.evidence.seals import copies, kinds, merkle, sealing, watching
from notifications.evidence.seals.sealing import seal_waiting
from notifications.foundation import clock, sql
from notifications.foundation.errors import SetupError
from notifications.ledger.demo.history import write_history
from tests.evidence.support import finish_jobs
from tests.loopback import in_a_thread

SECRETS = ["whsec_" + letter * 32 for letter in "ab"]


def note_something():
    return audit.record(audit.SYSTEM, [audit.Entry("thing.done", "thing", 1)])[0]


def is_sealed(key):
    return Seal.objects.filter(ids__contains=[key]).count() == 1


def rfc_6962_root(leaves):
    if len(leaves) == 1:
        return leaves[0]
    half = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + rfc_6962_root(leaves[:half]) + rfc_6962_root(leaves[half:])).digest()


@pytest.mark.parametrize("size", [1, 2, 3, 6, 7, 8, 13])
def test_the_tree_is_that_of_rfc_6962_and_a_proof_fits_only_its_place(size):
    leaves = [merkle.leaf_hash(str(n)) for n in range(size)]
    tree = merkle.Tree(b"".join(leaves))
    assert tree.root == rfc_6962_root(leaves)
    for index, leaf in enumerate(leaves):
        fitting = [
            n for n in range(size + 1) if merkle.root_from(leaf, n, size, tree.proof(index)) == tree.root
        ]
        assert fitting == [index]


def test_every_protected_column_is_sealed_or_listed_as_left_out():
    protected = {}
    for model, trigger in pgtrigger.registered():
        if (
            "RAISE" in str(trigger.func)
            and isinstance(trigger.operation, pgtrigger.UpdateOf)
            and not trigger.condition
        ):
            protected.setdefault(model._meta.db_table, set()).update(trigger.operation.columns)
        elif trigger.name == "never_updated":
            protected[model._meta.db_table] = {field.column for field in model._meta.concrete_fields}
    for kind in kinds.KINDS.values():
        protected[kind.table] -= set(kind.versions[-1].split())
    unsealed = {table: columns for table, columns in protected.items() if columns}
    assert unsealed.keys() == kinds.LEFT_OUT.keys(), unsealed


def test_a_record_purge_knows_every_table_that_points_at_a_notice():
    notice = apps.get_model("ledger.Notice")
    pointing = {
        field.related_model for field in notice._meta.get_fields(include_hidden=True) if field.one_to_many
    }
    assert pointing - {kinds.KINDS[name].model for name in kinds.OF_A_NOTICE} == {
        apps.get_model("ledger.Case")
    }


def test_a_row_that_commits_late_is_sealed_and_nobody_waits_for_it(world, assert_intact):
    written, may_commit, late = threading.Event(), threading.Event(), []

    def slow_writer():
        with transaction.atomic():
            late.append(note_something())
            written.set()
            may_commit.wait(30)
        connection.close()

    thread = threading.Thread(target=slow_writer)
    thread.start()
    written.wait(30)
    prompt = note_something()
    assert_intact()
    assert thread.is_alive() and is_sealed(prompt) and not is_sealed(late[0])
    may_commit.set()
    thread.join()
    tasks.seal()
    assert is_sealed(late[0])
    assert_intact()


def test_writers_do_not_wait_for_a_sealer(world):
    def write():
        world.post()
        connection.close()

    with transaction.atomic():
        seal_waiting()
        thread = threading.Thread(target=write)
        thread.start()
        thread.join(30)
        assert not thread.is_alive()
    assert Waiting.objects.filter(kind="notice").exists()


def test_a_made_up_past_is_sealed_in_seals_of_bounded_size(sealed, monkeypatch, assert_intact):
    monkeypatch.setattr(sealing, "ROWS_IN_A_SEAL", 4)
    earlier = Seal.objects.count()
    list(write_history(30))
    audit.record(audit.SYSTEM, [audit.Entry("thing.done", "thing", n) for n in range(20)])
    assert_intact()
    assert max(len(seal.ids) for seal in Seal.objects.filter(number__gt=earlier)) == 8


def test_an_idle_instance_makes_no_seals(sealed):
    count = Seal.objects.count()
    tasks.seal()
    assert Seal.objects.count() == count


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
        patch.setattr(sealing.keyring, "in_force", lambda name: b"x" * 32)
        seal_waiting()
    assert "not signed with this instance's key" in command("audit", "verify")[1]
    assert "was not handed over" in command("audit", "verify")[1]


def test_neither_queueing_a_changed_row_nor_forging_a_purge_excuses_it(sealed, tamper, command):
    tamper("UPDATE ledger_notice SET actor_name = 'Someone else' WHERE id = %s", sealed.delivered)
    Waiting.objects.create(kind="notice", ids=[sealed.delivered])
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


@pytest.mark.parametrize("was_sealed", [False, True])
def test_rows_from_before_the_trigger_are_taken_only_for_a_kind_never_sealed(db, command, was_sealed):
    if was_sealed:
        note_something()
        seal_waiting()
    sql.execute("DROP TRIGGER seal_audit_event_on_insert ON audit_auditevent")
    note_something()
    watching.install()
    assert command("audit", "verify")[0] == was_sealed


def test_the_copy_in_a_file_shows_a_cut_tail(sealed, settings, tmp_path, tamper, command, assert_intact):
    settings.SEALS_FILE = tmp_path / "seals.jsonl"
    settings.SEALS_FILE.write_text('{"statement":"torn by a cra')
    copies.check_settings()
    key = note_something()
    tasks.seal()
    last = Seal.objects.count()
    assert len(settings.SEALS_FILE.read_text().splitlines()) == last
    tamper("DELETE FROM audit_auditevent WHERE id = %s", key)
    tamper("DELETE FROM evidence_seal WHERE number = %s", last)
    assert f"removed: seal {last}" in command("audit", "verify")[1]
    settings.SEALS_FILE = ""
    assert_intact()
    assert f"changed: seal {last}" in command("audit", "verify", "--seals", tmp_path / "seals.jsonl")[1]


def test_a_file_of_something_else_is_not_written_to(db, settings, tmp_path):
    settings.SEALS_FILE = tmp_path / "notes.txt"
    settings.SEALS_FILE.write_text("Notes with no line end")
    with pytest.raises(SetupError, match="something else"):
        copies.check_settings()


def test_a_webhook_gets_every_seal_in_order_under_each_secret(sealed, settings):
    received, answers = [], [503, 204, 204]

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.rfile.read(int(self.headers["content-length"])), dict(self.headers)))
            self.send_response(answers.pop(0))
            self.end_headers()

    with in_a_thread(HTTPServer(("127.0.0.1", 0), Receiver)) as server:
        settings.SEALS_URL, settings.SEALS_SECRETS = f"http://127.0.0.1:{server.server_port}/", []
        with pytest.raises(SetupError, match="NOTICELEDGER_SEALS_SECRET"):
            copies.check_settings()
        settings.SEALS_SECRETS = SECRETS
        copies.check_settings()
        tasks.seal()
        assert "It answered 503." in sealed.browser("auditor").get("/integrity/").text
        tasks.seal()
        note_something()
        tasks.seal()
    for secret in SECRETS:
        Webhook(secret).verify(*received[-1], json_parse=False)
    lines = b"".join(body for body, _ in received[1:]).splitlines()
    assert [orjson.loads(line) for line in lines] == [seal.signed for seal in Seal.objects.order_by("number")]


def test_the_console_verifies_and_names_the_row(sealed, tamper, monkeypatch):
    # A new slice for each step, so that every step is resumed from what the job saved.
    monkeypatch.setattr("notifications.work.long.running.LONGEST_SLICE_SECONDS", -1)
    auditor = sealed.browser("auditor")
    auditor.post("/integrity/")
    assert finish_jobs().summary.startswith("Intact")
    tamper("UPDATE ledger_notice SET locale = 'fr' WHERE id = %s", sealed.delivered)
    auditor.post("/integrity/")
    assert finish_jobs().summary.startswith("Not intact: 1 problem in")
    assert f"notice {sealed.delivered}" in auditor.get("/integrity/").text
    assert "failed its last verification" in sealed.browser("support").get("/notices/").text
