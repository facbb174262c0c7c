"""Templates from 0.1.0 get a proof of what its record supports, and nothing else ever does."""

import shutil
from datetime import timedelta
from types import SimpleNamespace

import orjson
import pytest

from notifications.content import built_in, catalogue, integrity
from notifications.content.models import Revision, Signature, Template
from notifications.content.services import approvals, base, releases
from notifications.core import clock
from notifications.core.audit.services import SYSTEM
from notifications.evidence import key_rotation
from notifications.evidence import upgrade as evidence_upgrade
from notifications.evidence.seals import chain
from tests.evidence.test_altered_templates import in_template, nth, revision, reworded


@pytest.fixture
def old(world, monkeypatch, tamper, settings):
    """Seals are made as 0.1.0 made them, until `old.upgrade()`."""

    def dumps(statement, **options):
        return orjson.dumps(
            {name: value for name, value in statement.items() if name != "software"}, **options
        )

    def upgrade():
        monkeypatch.setattr(chain, "orjson", orjson)
        tamper("DELETE FROM content_proof")
        shutil.rmtree(settings.PROOFS_FOLDER)
        evidence_upgrade.adopt_templates()

    monkeypatch.setattr(chain, "orjson", SimpleNamespace(dumps=dumps, OPT_UTC_Z=orjson.OPT_UTC_Z))
    return SimpleNamespace(upgrade=upgrade)


def in_use(key="payout-hold"):
    found = catalogue.released([key])[key]
    return found and (found.fault or found.label)


@pytest.mark.parametrize("is_sealed", [True, False])
def test_every_kind_of_history_is_adopted(world, old, is_sealed):
    approver = world.person("approver")
    releases.mark_withdrawn(revision(3), reason="Wrong.", by=approver)
    releases.release(revision(1), by=approver)
    releases.schedule(revision(2), clock.now() + timedelta(days=1), by=approver)
    releases.retire(Template.objects.get(key="login-code"), reason="Unused.", by=approver)
    built_in.compiled(built_in.ADDRESS_CODE, "email")
    if is_sealed:
        chain.seal_waiting()
    old.upgrade()
    assert not list(integrity.problems())
    assert (in_use(), in_use("login-code")) == ("payout-hold@1", None)
    assert releases.withdrawn_among([revision(3).pk, revision(1).pk]) == {revision(3).pk}
    world.wait(days=1)
    assert in_use() == "payout-hold@2"


def test_releases_outlast_rotations_before_and_after(world, old, own_keys):
    chain.seal_waiting()
    key_rotation.rotate("signing", by=SYSTEM)
    old.upgrade()
    for name in ("master", "signing"):
        key_rotation.rotate(name, by=SYSTEM)
    integrity._compare.cache_clear()
    assert world.get(world.post())["revision"] == "security-alert@1"


@pytest.mark.parametrize(
    "edit",
    [
        reworded("30 days", "2 days"),
        in_template(f"released_id = {nth(1)}"),
        in_template(f"released_id = {nth(4)}"),
        "UPDATE content_signature SET name = 'Another' WHERE revision_id = " + nth(3),
    ],
)
def test_an_edit_before_the_upgrade_is_not_adopted(old, tamper, edit):
    chain.seal_waiting()
    tamper(edit)
    old.upgrade()
    assert "in the database" in in_use()
    assert in_use("login-code") == "login-code@1"


def test_an_unreadable_event_stops_only_its_own_template(old, tamper):
    tamper("UPDATE audit_auditevent SET detail = '[]' WHERE object_id = 'payout-hold'")
    old.upgrade()
    assert "no valid proof" in in_use()
    assert in_use("login-code") == "login-code@1"


@pytest.mark.parametrize("is_sealed", [True, False])
@pytest.mark.parametrize("machine", ["same", "new"])
def test_rows_forged_after_the_upgrade_are_not_taken_for_old_ones(
    world, old, tamper, settings, is_sealed, machine
):
    chain.seal_waiting()
    old.upgrade()
    approvals.add_comment(revision(4), "Sealed by this version.", by=world.person("approver"))
    chain.seal_waiting()
    fourth, approver = revision(4), world.person("approver")
    Signature.objects.create(
        revision=fourth, revision_hash=fourth.hash, person=approver, meaning="approved", at=clock.now()
    )
    for action in ("revision.approved", "revision.released"):
        base.record_event(approver.actor, action, fourth.template, revision=str(fourth), hash=fourth.hash)
    tamper(in_template(f"released_id = {nth(4)}"))
    if is_sealed:
        chain.seal_waiting()
    tamper("DELETE FROM content_proof")
    if machine == "new":
        shutil.rmtree(settings.PROOFS_FOLDER)
    evidence_upgrade.adopt_templates()
    assert catalogue.released(["payout-hold"])["payout-hold"].fault
    assert in_use("login-code") == "login-code@1"


def test_a_template_with_no_proof_starts_again_from_a_new_revision(world, tamper, settings):
    chain.seal_waiting()
    tamper("DELETE FROM content_proof")
    shutil.rmtree(settings.PROOFS_FOLDER)
    evidence_upgrade.adopt_templates()
    assert "no valid proof" in in_use("security-alert")
    world.release("security-alert")
    assert in_use("security-alert") == str(Revision.objects.latest("pk")) == "security-alert@2"
