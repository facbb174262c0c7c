from datetime import timedelta

import pytest
from django.db import IntegrityError

from notifications.accounts.models import Instance
from notifications.accounts.services import create_person
from notifications.content.models import Comment, Meaning, Revision, Signature, Template, Withdrawal
from notifications.content.services import approvals, releases, templates
from notifications.core import clock, sql
from notifications.core.audit.models import AuditEvent
from notifications.core.errors import Refused
from tests.content.documents import approve, document, submitted


def person(name, *roles):
    return create_person(username=name, name=name, password="a long enough password", roles=roles)


def force_release(revision, column="released_id"):
    sql.execute(f"UPDATE content_template SET {column} = %s WHERE key = 'security-alert'", [revision.pk])


@pytest.mark.parametrize("column", ["released_id", "scheduled_id"])
def test_the_database_releases_only_what_is_approved(world, column):
    approver = world.person("approver")
    rejected = submitted(world)
    approvals.sign(rejected, meaning=Meaning.REJECTED, seen_hash=rejected.hash, by=approver)
    withdrawn = approve(world, submitted(world))
    releases.mark_withdrawn(withdrawn, reason="Wrong.", by=approver)
    half = approve(world, submitted(world, document(approvers=2)))
    foreign = Revision.objects.get(template__key="payout-hold", number=1)
    for revision in (rejected, withdrawn, half, foreign, submitted(world)):
        with pytest.raises(IntegrityError, match="released"):
            force_release(revision, column)


def test_the_database_refuses_a_signature_by_an_editor_or_for_another_hash(world):
    revision = submitted(world)
    for role, revision_hash in (("author", revision.hash), ("approver", "0" * 64)):
        with pytest.raises(IntegrityError, match="A signature needs"):
            Signature.objects.create(
                revision=revision,
                revision_hash=revision_hash,
                person=world.person(role),
                meaning="approved",
                at=clock.now(),
            )


def test_the_database_keeps_the_record_as_it_is(world):
    revision = submitted(world)
    Comment.objects.create(revision=revision, name="Demo Approver", text="Fine.", at=clock.now())
    releases.mark_withdrawn(revision, reason="Wrong.", by=world.person("approver"))
    for table in ("revision", "signature", "comment", "withdrawal"):
        for statement in (f"UPDATE content_{table} SET id = id", f"DELETE FROM content_{table}"):
            with pytest.raises(IntegrityError, match="part of the record"):
                sql.execute(statement)
    in_use = Template.objects.get(key="login-code").released
    with pytest.raises(IntegrityError, match="both released and withdrawn"):
        Withdrawal.objects.create(revision=in_use, note_id=revision.withdrawal.note_id, at=clock.now())


def test_only_a_test_instance_can_skip_approval(db):
    Instance.objects.create(is_test=False)
    author = person("author", "author")
    template = templates.create_template(key="k", name="K", by=author)
    with pytest.raises(IntegrityError, match="Only a test instance"):
        templates.submit(template, document(), summary="", by=author, skip_approval=True)


def test_whoever_changed_it_cannot_approve_even_after_a_resubmission(world):
    admin = person("everything", "author", "approver", "admin")
    first = submitted(world, by=admin)
    approvals.sign(
        first, meaning=Meaning.CHANGES_REQUESTED, seen_hash=first.hash, by=world.person("approver")
    )
    second = submitted(world, document("Other {{ name }}"))
    with pytest.raises(Refused, match="You changed this"):
        approve(world, second, by=admin)


def test_a_comment_is_not_an_edit(world):
    revision = submitted(world)
    approvals.add_comment(revision, "Say Hello instead.", by=world.person("approver"))
    assert approve(world, revision).verdict == Meaning.APPROVED


def test_two_approvers_are_two_people_and_it_takes_both_to_go_back_to_one(world):
    revision = approve(world, submitted(world, document(approvers=2)))
    with pytest.raises(Refused, match="already signed"):
        approve(world, revision)
    with pytest.raises(Refused, match="Only an approved"):
        releases.release(revision, by=world.person("approver"))
    releases.release(approve(world, revision, by=person("second", "approver")), by=world.person("approver"))
    assert submitted(world, document(approvers=1)).approvals_needed == 2


def test_a_replaced_revision_cannot_be_signed(world):
    first = submitted(world)
    submitted(world, document("Later"))
    with pytest.raises(Refused, match="later revision"):
        approve(world, first)


def test_a_timed_release_takes_effect_with_no_worker_and_is_recorded_once(world):
    at = clock.now() + timedelta(hours=1)
    releases.schedule(approve(world, submitted(world)), at, by=world.person("approver"))
    assert world.get(world.post())["revision"] == "security-alert@1"
    world.wait(hours=1)
    assert world.get(world.post())["revision"] == "security-alert@2"
    releases.record_due()
    releases.record_due()
    assert AuditEvent.objects.filter(action="revision.released", detail__since=at.isoformat()).count() == 1


@pytest.mark.parametrize("how", ["call off", "withdraw"])
def test_a_timed_release_can_be_stopped(world, how):
    revision, approver = approve(world, submitted(world)), world.person("approver")
    releases.schedule(revision, clock.now() + timedelta(hours=1), by=approver)
    if how == "withdraw":
        releases.mark_withdrawn(revision, reason="Wrong.", by=approver)
    else:
        releases.cancel_schedule(revision.template, by=approver)
    world.wait(hours=2)
    assert world.get(world.post())["revision"] == "security-alert@1"


def test_a_retired_template_takes_no_new_notice_and_sends_the_old(world):
    waiting, template = world.post(), Template.objects.get(key="security-alert")
    releases.retire(template, reason="Unused.", by=world.person("approver"))
    assert world.call("notices", world.request()).json()["errors"][0]["field"] == "template"
    world.send()
    assert world.states(waiting) == ["accepted"]
    releases.release(template.released, by=world.person("approver"))
    assert world.post()
