"""A mailing's notices know it by its id, and so do their copies, corrections and reissues."""

from importlib import import_module

import pytest
from django.db import IntegrityError, transaction

from notifications.core import clock, sql
from notifications.evidence.seals import chain
from notifications.evidence.seals.kinds import SealKind
from notifications.ledger import provider_registry
from notifications.ledger.models import Notice
from notifications.ledger.revisions import reissue, withdrawal
from notifications.ledger.routing import queues, snapshot
from notifications.ledger.stats import backlog
from notifications.mailings import services
from tests.mailings.support import confirmed, feed, fresh, recipients, seller, send_all, table
from tests.reconcile.review.test_actions import SEND, act


def steer(world, action, mailing):
    action(mailing.id, reason="Because", by=world.person("operator").actor)


def reissued(world, people):
    """A finished mailing whose notices were all held back by a withdrawal, and then issued again."""
    approver, old = world.person("approver"), world.release("news", subject="Old")
    mailing = confirmed(world, table(*map(seller, range(people))), template="news")
    feed()
    withdrawal.withdraw_revision(old, reason="Wrong", by=approver)
    feed()
    assert fresh(mailing).state == "finished"
    world.release("news", subject="New")
    old.refresh_from_db()
    assert reissue.reissue_notices(old, by=approver).in_mailings == people
    return mailing


def test_reissues_keep_to_their_mailings_pace_and_pause(world, assert_intact):
    mailing = reissued(world, 3)
    services.set_pace(mailing.id, 1, by=world.person("operator").actor)
    assert backlog.due_since(clock.now()) == {}
    send_all(world)
    assert (len(recipients(world)), fresh(mailing).state) == (1, "sending")
    steer(world, services.pause, mailing)
    world.work(2, days=1)
    assert (len(recipients(world)), Notice.objects.filter(status="review_required").count()) == (1, 0)
    steer(world, services.resume, mailing)
    for sent in (2, 3):
        send_all(world)
        assert len(recipients(world)) == sent
        world.wait(minutes=1)
    assert fresh(mailing).state == "finished"
    assert_intact()


def test_a_correction_on_a_paused_mailing_says_that_it_waits(world):
    mailing = confirmed(world, table(seller(1, "hard-bounce@example.com")))
    send_all(world)
    world.work(1, minutes=1)
    steer(world, services.pause, mailing)
    [case] = world.open_cases(Notice.objects.get().id)
    said = act(world.browser("operator"), case, "correct", address="right@example.com", **SEND).text
    assert "It waits until its mailing is resumed." in said
    send_all(world)
    assert world.sandbox.received("right@example.com") == []
    steer(world, services.resume, mailing)
    send_all(world)
    assert len(world.sandbox.received("right@example.com")) == 1
    with pytest.raises(IntegrityError):
        Notice.objects.update(mailing_id=None)


def test_a_paused_mailings_backlog_is_never_read(world):
    mailing = confirmed(world, table(*map(seller, range(300))))
    feed()
    steer(world, services.pause, mailing)
    world.post(template="terms-change", data={"name": "Reader", "effective_date": "2027-03-01"})
    entries_read = """
        SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
        WHERE oid = 'ledger_attempt'::regclass
            OR oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = 'ledger_attempt'::regclass)
    """
    mail = provider_registry.providers()["mail"]
    with transaction.atomic():
        [(before,)] = sql.fetch(entries_read)
        now = snapshot.read()
        assert len(queues.lock_due(mail, queues.workload_for(mail, now, queues.waiting()), 50, now.now)) == 1
        assert 0 < sql.fetch(entries_read)[0][0] - before < 30


def test_the_first_releases_notices_gain_their_mailing_and_still_verify(
    world, monkeypatch, tamper, command, assert_intact
):
    mailing = reissued(world, 2)
    steer(world, services.pause, mailing)
    single = world.post()
    tamper("UPDATE mailings_mailing SET priority = 3")
    tamper("UPDATE ledger_notice SET priority = 3 WHERE mailing_id IS NOT NULL AND replaces_id IS NULL")
    tamper("UPDATE ledger_notice SET mailing_id = NULL")
    tamper("UPDATE ledger_attempt SET mailing_id = NULL, awaits_pace = false")
    tamper("DELETE FROM ledger_pausedmailing")
    with monkeypatch.context() as patch:
        patch.setattr(
            SealKind, "version", property(lambda kind: 1 if kind.name == "notice" else len(kind.versions))
        )
        chain.seal_now()
    with transaction.atomic():
        sql.execute("SET LOCAL session_replication_role = replica")
        sql.execute("CREATE TEMPORARY TABLE ledger_heldpriority ON COMMIT DROP AS SELECT 3 AS priority")
        for statement in import_module("notifications.ledger.migrations.0006_mailing_id").FILL:
            sql.execute(statement)
    assert Notice.objects.filter(mailing_id=mailing.id).count() == 4
    send_all(world)
    assert recipients(world) == ["reader@example.com"]
    steer(world, services.resume, mailing)
    send_all(world)
    assert len(recipients(world)) == 3
    assert_intact()
    for change, notices in {
        "mailing_id = gen_random_uuid()": "priority = 3",
        "mailing_id = NULL": "replaces_id IS NOT NULL",
        f"mailing_id = '{mailing.id}'": f"id = '{single}'",
    }.items():
        with transaction.atomic():
            sql.execute("SET LOCAL session_replication_role = replica")
            sql.execute(f"UPDATE ledger_notice SET {change} WHERE {notices}")
            assert "does not follow from" in command("audit", "verify")[1]
            transaction.set_rollback(True)
