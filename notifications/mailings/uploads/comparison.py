"""Compares a further file with the earlier ones, and stores with each row its person and how it has changed."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from uuid import UUID

from django.db.models import Count

from notifications.core import sql
from notifications.core.batches import in_batches
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.mailings.models import DUPLICATE, MailingRow, Upload
from notifications.mailings.uploads import conditions, forecast, pairing, replacement, row_keys, validation
from notifications.mailings.uploads.choices import EarlierFiles, LookAlikes
from notifications.mailings.uploads.pairing import Likeness

_BATCH = 5000
# A look-alike of someone who was not reached is taken for their mended row: it is sent either way.
_CHANGE = f"""
    CASE
        WHEN pairs.id IS NULL THEN 'new'
        WHEN likeness = '{Likeness.CERTAIN}' THEN CASE
            WHEN people.dropped OR people.rejected <> new.rejected THEN 'changed'
            WHEN people.version = 0 AND people.key IS DISTINCT FROM new.key THEN 'changed'
            WHEN people.id_key IS DISTINCT FROM new.id_key THEN 'changed'
            WHEN people.fingerprint = new.fingerprint THEN 'unchanged'
            WHEN people.fingerprint IS NULL AND people.address = new.address AND people.notice_id IS NOT NULL
                THEN 'unchanged'
            ELSE 'changed'
        END
        WHEN %(look_alikes)s <> '' THEN CASE
            WHEN (%(look_alikes)s = '{LookAlikes.SAME}') <> (new.number = ANY(%(except_rows)s::integer[]))
            THEN 'same_person' ELSE 'other_person'
        END
        WHEN likeness = '{Likeness.LIKELY}' THEN 'same_person'
        WHEN NOT is_repeat AND NOT {conditions.is_told("people")} AND NOT {conditions.is_waiting("people")}
            THEN 'same_person'
        ELSE 'undecided'
    END
"""
# A row that is nobody's successor needs a person of its own if an earlier one has its key.
_RESULTS = f"""
    CREATE TEMPORARY TABLE results ON COMMIT DROP AS
    WITH compared AS MATERIALIZED (
        SELECT new.*, {_CHANGE} AS change, people.id AS earlier_id, people.person_key AS their_person,
            people.version AS their_version, people.key AS their_key, pairs.is_repeat,
            new.person_key IN (SELECT person_key FROM people) AS is_taken
        FROM new_rows new LEFT JOIN pairs USING (id) LEFT JOIN people ON people.person_key = pairs.person_key
    ), decided AS (SELECT *, change IN ('unchanged', 'changed', 'same_person') AS joins FROM compared)
    SELECT id, person_key AS checked_as, change, earlier_id, joins AND is_repeat AS is_repeat,
        CASE WHEN joins THEN their_person WHEN is_taken THEN id ELSE person_key END AS person_key,
        CASE WHEN change = 'unchanged' THEN their_version WHEN joins THEN their_version + 1
            WHEN is_taken THEN 1 ELSE version END AS version,
        CASE WHEN rejected OR NOT (joins OR is_taken) THEN key WHEN change = 'unchanged' THEN their_key END AS key,
        NOT rejected AND change <> 'unchanged' AND (joins OR is_taken) AS needs_key
    FROM decided
"""
_NEEDING_KEYS = "SELECT id, person_key, version FROM results WHERE needs_key AND id > %s ORDER BY id LIMIT %s"
_SET_KEYS = """
    UPDATE results SET key = new.key FROM unnest(%s::uuid[], %s::uuid[]) AS new (id, key) WHERE results.id = new.id
"""
# A row's identical repeats follow it.
_STORE = """
    WITH item AS MATERIALIZED (
        SELECT results.*, own.id AS row_id, own.fingerprint, own.email_key, own.sms_key, own.standing
        FROM mailings_row own JOIN results ON checked_as = own.person_key WHERE own.upload_id = %s
    ), decided AS MATERIALIZED (
        SELECT *, standing <> 'rejected' AND change <> 'new' AND NOT {is_owed} AS is_left FROM item
    )
    UPDATE mailings_row SET person_key = decided.person_key, version = decided.version, change = decided.change,
        earlier_id = decided.earlier_id, key = CASE WHEN row_id = decided.id THEN decided.key END,
        standing = CASE WHEN is_left THEN 'repeat' ELSE decided.standing END,
        due_at = CASE WHEN NOT is_left THEN due_at END
    FROM decided WHERE mailings_row.id = row_id AND (decided.change <> 'new' OR needs_key
        OR mailings_row.earlier_id IS NOT NULL OR decided.person_key <> checked_as)
"""
_REJECT_REPEATS = f"""
    UPDATE mailings_row SET standing = 'rejected', due_at = NULL, key = NULL,
        problem = '{DUPLICATE} ' || new_rows.number || '.'
    FROM results JOIN pairs ON pairs.person_key = results.person_key AND NOT pairs.is_repeat
    JOIN new_rows ON new_rows.id = pairs.id WHERE results.is_repeat AND mailings_row.id = results.id RETURNING 1
"""


def compare(upload: Upload) -> None:
    """Call it in a transaction, once all rows are stored. It also settles whether the file replaces or adds."""
    if not (earlier := list(upload.mailing.files)) or upload.choices is None:
        return
    has_most = pairing.pair_rows(upload, earlier)
    if not (chosen := upload.chosen).earlier_files:
        suggested = EarlierFiles.REPLACE if has_most else EarlierFiles.ADD
        upload.choices = asdict(replace(chosen, earlier_files=suggested.value))
        upload.counts["suggested"] = True
    sql.execute(_RESULTS, {"look_alikes": chosen.look_alikes, "except_rows": list(chosen.except_rows)})
    _make_keys(upload.mailing_id)
    sql.execute(_STORE.format(is_owed=conditions.is_owed("item", chosen.send_again)), [upload.id])
    if repeats := len(sql.fetch(_REJECT_REPEATS)):
        validation.count_cause(upload.counts, "", DUPLICATE, repeats)
    sql.execute("DROP TABLE new_rows, old_rows, people, pairs, results")
    check_exceptions(upload, chosen.except_rows)
    _count_again(upload)
    upload.save(update_fields=["choices", "counts"])


def _make_keys(mailing_id: UUID) -> None:
    sql.execute("CREATE INDEX ON results (id)")
    sql.execute("ANALYZE results")
    after = UUID(int=0)
    while rows := sql.fetch(_NEEDING_KEYS, [after, _BATCH]):
        keys = [row_keys.later_key_hash(mailing_id, person_key, version) for _, person_key, version in rows]
        sql.execute(_SET_KEYS, [[row[0] for row in rows], keys])
        after = rows[-1][0]


def obstacle(upload: Upload) -> str:
    """Why a checked file cannot be confirmed as it compares, if it cannot."""
    is_further = upload.mailing.files.exists()
    if is_further and upload.choices is None:
        return "It was checked before the upgrade, and not compared with the earlier files. Upload it again."
    if undecided := upload.counts.get("changes", {}).get(MailingRow.Change.UNDECIDED):
        rows = "1 row looks" if undecided == 1 else f"{undecided:,} rows look"
        return f"{rows} like someone in an earlier file. The preparer must say whether it is the same person."
    if upload.rows.exclude(due_at=None).exists():
        return ""
    if not is_further:
        return "No row of this file would be sent."
    is_news = (
        upload.counts["changes"].keys() != {MailingRow.Change.UNCHANGED}
        or (upload.replaces and upload.counts["absent"])
        or upload.rows.filter(replacement.owed(upload), standing=MailingRow.Standing.REPEAT).exists()
    )
    return "" if is_news else "No row of this file would be sent, and it changes nothing."


def check_exceptions(upload: Upload, numbers: Sequence[int]) -> None:
    look_alikes = upload.rows.filter(change__in=MailingRow.LOOK_ALIKES, number__in=numbers)
    if others := set(numbers) - set(look_alikes.values_list("number", flat=True)):
        raise Refused(f"Row {min(others)} is not one of the look-alikes.", field="except_rows")


def _count_again(upload: Upload) -> None:
    """The rows that are left out as already sent no longer count as to be sent, in any language."""
    before, counts = upload.to_send, upload.counts
    counts["rows"] = dict(upload.rows.values_list("standing").annotate(Count("id")))
    counts["changes"] = dict(upload.rows.values_list("change").annotate(Count("id")))
    counts["absent"] = forecast.absent_from(upload).count()
    if upload.to_send == before:
        return
    counts["languages"] = {}
    ready = upload.rows.filter(standing=MailingRow.Standing.READY).values_list("id", "locale", named=True)
    for batch in in_batches(ready, _BATCH):
        plaintexts = decrypt_records([row.id for row in batch])
        for row in batch:
            recipient = plaintexts[row.id].metadata if row.id in plaintexts else {}
            validation.count_language(counts, row.id, row.locale, recipient)
