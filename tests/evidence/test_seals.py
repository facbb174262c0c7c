import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import orjson
import pgtrigger
import pytest
from django.apps import apps
from django.db import connection, transaction
from standardwebhooks import Webhook

from notifications.core import sql
from notifications.core.audit import services as audit
from notifications.core.errors import SetupError
from notifications.evidence import tasks
from notifications.evidence.models import Seal, UnsealedRows
from notifications.evidence.seals import chain, copies, kinds, merkle, triggers
from notifications.evidence.seals.chain import seal_waiting
from notifications.ledger.demo import write_history
from tests.evidence.support import note_something
from tests.loopback import in_a_thread

SECRETS = ["whsec_" + letter * 32 for letter in "ab"]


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
        protected.get(kind.table, set()).difference_update(kind.versions[-1].split())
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
    assert UnsealedRows.objects.filter(kind="notice").exists()


def test_a_made_up_past_is_sealed_in_seals_of_bounded_size(sealed, monkeypatch, assert_intact):
    monkeypatch.setattr(chain, "ROWS_IN_A_SEAL", 4)
    earlier = Seal.objects.count()
    list(write_history(30))
    audit.record(audit.SYSTEM, [audit.Entry("thing.done", "thing", n) for n in range(20)])
    assert_intact()
    assert max(len(seal.ids) for seal in Seal.objects.filter(number__gt=earlier)) == 8


def test_an_idle_instance_makes_no_seals(sealed):
    count = Seal.objects.count()
    tasks.seal()
    assert Seal.objects.count() == count


@pytest.mark.parametrize("was_sealed", [False, True])
def test_rows_from_before_the_trigger_are_taken_only_for_a_kind_never_sealed(db, command, was_sealed):
    if was_sealed:
        note_something()
        seal_waiting()
    sql.execute("DROP TRIGGER seal_audit_event_on_insert ON audit_auditevent")
    note_something()
    triggers.install()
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
