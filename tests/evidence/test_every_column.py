"""Changes each column of each table in turn, and deletes rows, as the database's superuser with triggers off.

Verification must name the change, unless `CANNOT_MISLEAD` says why it need not. A new table or column is
tried like the others, so seal it, derive it, or list it.
"""

from copy import deepcopy
from fnmatch import fnmatch

from django.db import connection, transaction

from notifications.core import sql
from notifications.evidence.verification.verifier import Progress, Verifier
from tests.evidence.sample_record import furnish

# Each reason, with the tables and the `table.column`s that it holds for. Only libraries' tables take a `*`.
CANNOT_MISLEAD = {
    "Who may sign in or call. Taking over an account is a documented limit, and the record keeps each name itself": (
        "account_* mfa_* socialaccount_* auth_* django_session accounts_person accounts_invitation"
        " accounts_passwordlink accounts_apikey templates_admin_ownaddress mailings_upload.prepared_by_id"
    ),
    "A draft is sent only as a revision, which a second person reads and signs": "content_draft content_draftversion",
    "House rules and tags only decide what may be submitted. Each change of them is a sealed audit event": (
        "house_rules_houserule register_registerentry"
    ),
    "Only names the audit event of a purge on the notice's page, and only if that event's range has the notice": (
        "evidence_purgebatch"
    ),
    "With another fingerprint, the instance refuses to start or to sign": ("vault_keyfingerprint"),
    "Work in hand: queues, leases and bookmarks. What comes of it is recorded in sealed rows": (
        "django_* cache work_chain work_longjob work_part work_stepfailure work_worker inbox_arrival"
        " inbox_bookmark inbox_keyword inbox_pendingupgrade recovery_lead recovery_lostsend"
        " recovery_recovery.swept_to recovery_recovery.sends_known evidence_sweep evidence_webhookprogress"
        " evidence_waiting.id evidence_period.id accounts_instance.id evidence_hold.last_stopped_purge_at"
        " ledger_stoppage.probe_at ledger_stoppage.probed ledger_case.id ledger_case.provider"
        " ledger_case.deadline ledger_case.owner_id mailings_upload.reading_id mailings_upload.checking_id"
        " mailings_upload.content_purged mailings_mailing.cancelled_until core_submission"
    ),
    "When an attempt is next looked at. What a look finds or decides is sealed": (
        "ledger_attempt.lease_until ledger_attempt.step ledger_attempt.owed_at ledger_attempt.alarm_at"
        " ledger_attempt.decided"
    ),
    "How fast, and through which provider, sending goes. Each submission's provider and time are sealed": (
        "ledger_pace ledger_pause ledger_control ledger_route ledger_attempt.steer mailings_mailing.pace"
        " mailings_mailing.paced_until mailings_mailing.running_since mailings_mailing.watched_until"
        " mailings_mailing.queued mailings_mailing.bounces mailings_mailing.complaints mailings_row.counted"
    ),
    "Read only to verify the notices that 0.1.0 sealed with it, which fail if it changes": "mailings_mailing.priority",
    "Counts, alerts and events that are copied from the record. No pack or report reads them": (
        "tallies_delta tallies_mark tallies_tally alerts_alert alerts_destination"
        " events_batch events_delivery events_endpoint events_extent content_template.rendering_changed"
    ),
}

_OWNER = "(SELECT '{0}' FROM {0} owner WHERE owner.id = item.id)"
_OWNERS = ("ledger_notice", "suppression_suppression", "mailings_row", "mailings_upload")
# Where rows are checked in different ways, one of each sort is tried. A row whose sort is null is left alone.
SORTS = {
    "ledger_attempt": "CASE WHEN state IN ('queued', 'permanent_failure') THEN state END",
    "mailings_row": "(standing, due_at IS NULL, notice_id IS NULL, email_key IS NULL)::text",
    "mailings_mailing": "state",
    # Once all its rows are purged, a seal's span leads to nothing.
    "evidence_seal": "(SELECT true WHERE NOT EXISTS (SELECT FROM evidence_gap WHERE seal_number = number))",
    "ledger_notice": "CASE WHEN follows_id IS NOT NULL THEN 'copy' WHEN stopped = 'by_request' THEN stopped END",
    # The other records belong to notes, which are tried through their ciphertexts, and to tables listed above.
    "vault_locker": f"coalesce({', '.join(map(_OWNER.format, _OWNERS))})",
    "vault_ciphertext": (
        "coalesce((SELECT object_kind FROM audit_auditevent WHERE id = item.id),"
        f" {_OWNER.format('ledger_observation')}, (SELECT 'attachment' FROM ledger_notice WHERE id = locker_id))"
    ),
}
# For each type, SQL for a value other than {0}, which may be null.
OTHER = {
    "bool": "NOT coalesce({0}, false)",
    "text": "coalesce({0}, '') || 'x'",
    "uuid": "gen_random_uuid()",
    "bytea": "'x'::bytea || coalesce({0}, '')",
    "date": "coalesce({0}, current_date) + 1",
    "timestamptz": "coalesce({0}, now()) + '30 days'",
    "tstzrange": "tstzrange('2001-01-01', '2001-01-02')",
    "jsonb": """CASE WHEN {0} = '{{"x": 1}}' THEN '[]' ELSE '{{"x": 1}}' END::jsonb""",
    "_uuid": "gen_random_uuid() || {0}[2:]",
    "_text": "array_append({0}, 'x')",
    "_int8": "{0} || 1000::bigint",
    **dict.fromkeys(("int2", "int4", "int8"), "coalesce({0}, 0) + 1000"),
}
OTHER["varchar"] = OTHER["text"]
_COLUMNS = """
    SELECT column_name::text, udt_name::text, is_nullable = 'YES' FROM information_schema.columns
    WHERE table_schema = current_schema() AND table_name = %s ORDER BY ordinal_position
"""
_DROPS = """
    SELECT 'ALTER TABLE ' || conrelid::regclass || ' DROP CONSTRAINT ' || quote_ident(conname)
    FROM pg_constraint WHERE contype = 'c' AND conrelid <> 0
    UNION SELECT 'DROP INDEX ' || indexrelid::regclass FROM pg_index WHERE indisunique AND indpred IS NOT NULL
"""


def is_listed(name):
    return any(fnmatch(name, pattern) for names in CANNOT_MISLEAD.values() for pattern in names.split())


def one_of_each_sort(table, condition="true"):
    sort = SORTS.get(table, "true")
    query = f"SELECT ({sort})::text AS sort, ctid::text AS place FROM {table} item WHERE {condition}"
    return sql.fetch(f"SELECT DISTINCT ON (sort) * FROM ({query}) found WHERE sort IS NOT NULL ORDER BY 1, 2")


def changes(table):
    """The name of each change, and its statement."""
    for sort, place in one_of_each_sort(table):
        yield f"{table} deleted [{sort}]", f"DELETE FROM {table} WHERE ctid = '{place}'"
    for column, kind, nullable in sql.fetch(_COLUMNS, [table]):
        if is_listed(f"{table}.{column}"):
            continue
        quoted = f'"{column}"'
        ways = [("changed", "NOT NULL", OTHER[kind].format(quoted))]
        ways += [("cleared", "NOT NULL", "NULL"), ("filled", "NULL", ways[0][2])] * nullable
        for how, held, value in ways:
            for sort, place in one_of_each_sort(table, f"{quoted} IS {held}"):
                statement = f"UPDATE {table} SET {quoted} = {value} WHERE ctid = '{place}'"
                yield f"{table}.{column} {how} [{sort}]", statement


def step_finds_problem(progress):
    """Takes the one step that comes next."""
    verifier = Verifier(deepcopy(progress))
    next(verifier.steps(), None)
    return verifier.progress.problem_count > 0


def first_failing_step():
    """Where a whole verification stood just before it found a problem, if it found one."""
    verifier = Verifier(Progress.begin())
    before = deepcopy(verifier.progress)
    for _ in verifier.steps():
        if verifier.progress.problem_count:
            break
        before = deepcopy(verifier.progress)
    return before if verifier.progress.problem_count else None


@transaction.atomic
def is_named(statement, likely_steps):
    """The steps that named the table's other changes are taken first, which saves most of the time."""
    with connection.cursor() as cursor:
        cursor.execute(statement)
        assert cursor.rowcount == 1, statement
    step = next(filter(step_finds_problem, likely_steps), None) or first_failing_step()
    if step and step not in likely_steps:
        likely_steps.append(step)
    transaction.set_rollback(True)
    return step is not None


def drop_the_constraints():
    for (statement,) in sql.fetch(_DROPS):
        sql.execute(statement)


def test_every_change_to_the_database_is_named_or_cannot_mislead(world, monkeypatch):
    furnish(world)
    monkeypatch.setattr("notifications.evidence.verification.verifier._SEALS_IN_A_STEP", 6)
    assert first_failing_step() is None
    tables = [table for table in connection.introspection.table_names() if not is_listed(table)]
    assert [table for table in tables if not one_of_each_sort(table)] == [], "furnish these tables"
    with transaction.atomic():
        sql.execute("SET LOCAL session_replication_role = replica")
        drop_the_constraints()
        tried = [(table, *change) for table in tables for change in changes(table)]
        likely_steps = {table: [] for table in tables}
        unnamed = [name for table, name, statement in tried if not is_named(statement, likely_steps[table])]
        transaction.set_rollback(True)
    assert len(tried) > 400
    assert not unnamed, "\n".join(unnamed)
