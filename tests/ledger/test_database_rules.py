"""What PostgreSQL itself refuses, whoever writes the SQL."""

import pytest
from django.db import IntegrityError, connection, transaction

from notifications.core.audit import services as audit
from notifications.ledger import actions
from notifications.ledger.models import Attempt, Notice


def copy_of(table, where, **changes):
    assignments = ", ".join(f"{column} = {value}" for column, value in changes.items())
    return (
        f"CREATE TEMP TABLE twin ON COMMIT DROP AS SELECT * FROM {table} WHERE {where} LIMIT 1;"
        f" UPDATE twin SET id = gen_random_uuid(){assignments and ', '}{assignments};"
        f" INSERT INTO {table} SELECT * FROM twin"
    )


INTENT = {field.column for field in Notice._meta.fields} - {
    "status",
    "stopped",
    "tried_email",
    "tried_sms",
    "duty_id",
}
FORBIDDEN = [
    *(f"UPDATE ledger_notice SET {column} = {column}" for column in sorted(INTENT)),
    "UPDATE ledger_observation SET state = 'delivered'",
    "UPDATE ledger_decision SET cause = ''",
    "UPDATE audit_auditevent SET actor_name = ''",
    "UPDATE ledger_attempt SET content_hash = ''",
    "UPDATE ledger_attempt SET state = 'accepted' WHERE state = 'delivered'",
    "UPDATE ledger_attempt SET state = 'queued' WHERE state = 'submission_unknown'",
    "UPDATE ledger_attempt SET state = 'cancelled' WHERE state = 'submission_unknown'",
    "UPDATE ledger_attempt SET state = 'queued' WHERE state = 'cancelled'",
    "UPDATE ledger_attempt SET state = 'sent' WHERE state = 'queued'",
    "UPDATE ledger_attempt SET external_id = 'other' WHERE state = 'delivered'",
    "UPDATE ledger_attempt SET provider = 'other' WHERE state = 'delivered'",
    "UPDATE accounts_instance SET is_test = false",
    *(
        f"DELETE FROM {table}"
        for table in (
            "ledger_observation",
            "ledger_decision",
            "ledger_attempt",
            "ledger_notice",
            "audit_auditevent",
        )
    ),
    "TRUNCATE ledger_observation",
    "TRUNCATE audit_auditevent",
    copy_of("ledger_notice", "true"),
    copy_of("ledger_attempt", "state = 'queued'", number=2),
    copy_of("ledger_attempt", "state = 'submission_unknown'"),
    copy_of("ledger_attempt", "state = 'delivered'", number=2),
    copy_of("suppression_suppression", "true"),
]


def test_raw_sql_cannot_break_the_record(world):
    for address in ("reader", "dropped-first", "hard-bounce"):
        world.post(f"{address}@example.com")
    world.work(seconds=2)
    world.post()
    world.call(f"notices/{world.post()}/cancel")
    allowed = []
    for statement in FORBIDDEN:
        try:
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(statement)
                transaction.set_rollback(True)
            allowed.append(statement)
        except IntegrityError:
            pass
    assert allowed == []


def test_a_change_and_its_audit_event_commit_together(world, monkeypatch):
    notice = world.post()
    monkeypatch.setattr(audit, "record", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        actions.cancel([notice], by=audit.SYSTEM)
    assert Attempt.objects.get().state == "queued"
