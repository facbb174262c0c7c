"""Pairs the rows of a further file with the people of the earlier files, each with at most one.

It works in temporary tables, so that two files of a million rows need no more memory than two small ones.
"""

from dataclasses import dataclass
from enum import StrEnum
from uuid import UUID

from notifications.core import sql
from notifications.core.batches import in_batches
from notifications.core.encryption.records import Plaintext, decrypt_records
from notifications.ledger.models import Notice
from notifications.mailings.models import DUPLICATE, MailingRow, Upload
from notifications.mailings.uploads import row_keys
from notifications.mailings.uploads.column_map import Matching
from notifications.mailings.uploads.validation import SEVERAL


class Likeness(StrEnum):
    CERTAIN = "certain"
    # Look-alikes. Only a likely one is joined without the preparer's word.
    LIKELY = "likely"
    POSSIBLE = "possible"


@dataclass(frozen=True)
class _Rule:
    """Pairs rows for which the SQL `value` is equal and not null. Several with one value pair in their order."""

    value: str
    likeness: Likeness = Likeness.CERTAIN
    # For the earlier row, if it is not the same.
    earlier_value: str = ""
    condition: str = "true"
    # Whether nobody else in the files may have the value. An address that two ids share joins nobody.
    must_be_unique: bool = False


_ID, _DATA = "coalesce(id_key, '')", "coalesce(data, '')"
_LACKS_AN_ID = "(new.id_key IS NULL OR old.id_key IS NULL)"
# The strongest evidence comes first.
_RULES = (
    # Of one recipient's several rows, the one that is sent stays the same person however the file is sorted.
    _Rule(
        "CASE WHEN NOT rejected AND key IN (SELECT key FROM new_rows WHERE one_of_several) THEN key END",
        earlier_value="CASE WHEN NOT rejected THEN person_key END",
    ),
    _Rule(f"{_ID} || fingerprint"),
    _Rule(f"{_ID} || address || {_DATA}"),
    _Rule("named_row", earlier_value="id"),
    _Rule(f"{_ID} || address"),
    # Before equal ids, which may have been numbered afresh.
    _Rule(f"address || {_DATA}", Likeness.LIKELY),
    _Rule("id_key || data"),
    _Rule("key"),
    _Rule("key", earlier_value="person_key"),
    _Rule("email", Likeness.LIKELY, condition=_LACKS_AN_ID, must_be_unique=True),
    _Rule("email", Likeness.POSSIBLE),
    _Rule("phone || data", Likeness.LIKELY),
    _Rule(
        "phone", Likeness.POSSIBLE, condition=f"({_LACKS_AN_ID} OR new.email IS NULL OR old.email IS NULL)"
    ),
    # Ids that differ only in their letter case.
    _Rule("id_key", Likeness.POSSIBLE),
)


def _compared(email: str, phone: str, id_key: str) -> str:
    """The columns that rules read, as bytes, which can be joined together."""
    return f"""
        item.id, item.number, item.person_key, item.version, item.key, item.standing = 'rejected' AS rejected,
        uuid_send({email}) AS email, uuid_send({phone}) AS phone, uuid_send(coalesce({email}, {phone})) AS address,
        uuid_send({id_key}) AS id_key, uuid_send(item.fingerprint) AS fingerprint, uuid_send(item.data_hash) AS data
    """


_NEW_ROWS = f"""
    CREATE TEMPORARY TABLE new_rows ON COMMIT DROP AS
    SELECT {_compared("email_key", "sms_key", "recipient_id_key")}, earlier_id AS named_row,
        starts_with(problem, '{SEVERAL}') AS one_of_several
    FROM mailings_row item WHERE upload_id = %s AND NOT starts_with(problem, '{DUPLICATE}')
"""
_KEYS = (f"coalesce(item.{key}, notice.{key})" for key in ("email_key", "sms_key", "recipient_id_key"))
# 0.1.0 kept nothing of a row that it called a repeat, and a sent row's keys only on its notice.
_OLD_ROWS = f"""
    CREATE TEMPORARY TABLE old_rows ON COMMIT DROP AS
    SELECT {_compared(*_KEYS)}, confirmation.number AS file, item.notice_id
    FROM mailings_row item JOIN mailings_confirmation confirmation USING (upload_id)
    LEFT JOIN LATERAL (
        SELECT * FROM ledger_notice WHERE id = item.notice_id AND item.recipient_id_key IS NULL
            AND item.email_key IS NULL AND item.sms_key IS NULL LIMIT 1
    ) notice ON true
    WHERE upload_id = ANY(%s::uuid[]) AND (item.standing, item.change) <> ('repeat', '')
        AND NOT (starts_with(problem, '{DUPLICATE}') AND (item.change <> '' OR item.person_key = item.key))
"""
_PEOPLE = """
    CREATE TEMPORARY TABLE people ON COMMIT DROP AS
    SELECT DISTINCT ON (person_key) *, file < %s AS dropped FROM old_rows ORDER BY person_key, file DESC, rejected, id
"""
# A row that looks like someone whom another row stands for would be a repeat of that row.
_PAIRS = """
    CREATE TEMPORARY TABLE pairs (id uuid, person_key uuid, likeness text, is_repeat boolean) ON COMMIT DROP
"""
_PAIR = """
    INSERT INTO pairs SELECT DISTINCT ON (old.person_key) new.id, old.person_key, '{likeness}', false
    FROM (
        SELECT *, row_number() OVER (PARTITION BY value ORDER BY id) AS place
        FROM (SELECT *, {value} AS value FROM new_rows) item
        WHERE value IS NOT NULL AND NOT EXISTS (SELECT FROM pairs WHERE id = item.id)
    ) new JOIN (
        SELECT *, row_number() OVER (PARTITION BY value ORDER BY file DESC, id) AS place FROM (
            SELECT DISTINCT ON (value, person_key) *
            FROM (SELECT *, {earlier_value} AS value FROM old_rows) item
            WHERE value IS NOT NULL AND NOT EXISTS (SELECT FROM pairs WHERE person_key = item.person_key)
            ORDER BY value, person_key, file DESC
        ) item
    ) old USING (value, place)
    WHERE {condition} ORDER BY old.person_key, old.file DESC, new.id
"""
_IS_UNIQUE = """
    AND NOT EXISTS (
        SELECT FROM new_rows other WHERE other.{value} = new.value AND other.id <> new.id
    ) AND NOT EXISTS (
        SELECT FROM old_rows other WHERE other.{value} = new.value AND other.person_key <> old.person_key
    )
"""
_PAIR_REPEATS = f"""
    INSERT INTO pairs SELECT DISTINCT ON (new.id) new.id, old.person_key, '{Likeness.POSSIBLE}', true
    FROM new_rows new JOIN (
        SELECT DISTINCT ON (address, data) address, data, person_key FROM old_rows JOIN pairs USING (person_key)
    ) old ON old.address = new.address AND coalesce(old.data, '') = coalesce(new.data, '')
    WHERE NOT new.rejected AND new.version = 0 AND NOT EXISTS (SELECT FROM pairs WHERE id = new.id)
"""
_LEFT = """
    SELECT least((SELECT count(*) FROM new_rows), (SELECT count(*) FROM people)) - (SELECT count(*) FROM pairs)
"""
_HAS_MOST = """
    SELECT count(pairs.id) * 2 > count(*) AND NOT EXISTS (SELECT FROM new_rows WHERE named_row IS NOT NULL)
    FROM people LEFT JOIN pairs USING (person_key) WHERE NOT rejected AND NOT dropped
"""
_SET_HASHES = """
    UPDATE old_rows SET fingerprint = uuid_send(new.fingerprint), data = uuid_send(new.data)
    FROM json_to_recordset(%s::json) AS new (id uuid, fingerprint uuid, data uuid) WHERE old_rows.id = new.id
"""
_BATCH = 5000


def pair_rows(upload: Upload, earlier: list[Upload]) -> bool:
    """Fill the tables `new_rows`, `people` (each one's latest row) and `pairs`, which last until the commit.

    Returns whether the file has most of the mailing's people, and so seems to be the whole list again.
    """
    sql.execute(_NEW_ROWS, [upload.id])
    sql.execute(_OLD_ROWS, [[file.id for file in earlier]])
    for file in earlier:
        if file.choices is None:
            _hash_old_rows(file)
    sql.execute(_PEOPLE, [max((f.confirmation.number for f in earlier if f.replaces), default=0)])
    sql.execute(_PAIRS)
    sql.execute("ANALYZE new_rows, old_rows, people")
    # The planner cannot estimate these joins, and one wrong guess would compare every row with every other.
    sql.execute("SET LOCAL enable_nestloop = off")
    for rule in _RULES:
        _apply(rule)
    [(has_most,)] = sql.fetch(_HAS_MOST)
    # Two parts of a long list have namesakes, so equal data says little unless the earlier address has gone.
    likeness = Likeness.LIKELY if has_most else Likeness.POSSIBLE
    _apply(_Rule("data", likeness, condition=_LACKS_AN_ID, must_be_unique=True))
    sql.execute(_PAIR_REPEATS)
    sql.execute("SET LOCAL enable_nestloop TO DEFAULT")
    return bool(has_most)


def _apply(rule: _Rule) -> None:
    if sql.fetch(_LEFT)[0][0]:
        condition = rule.condition + _IS_UNIQUE.format(value=rule.value) * rule.must_be_unique
        values = {"value": rule.value, "earlier_value": rule.earlier_value or rule.value}
        sql.execute(_PAIR.format(likeness=rule.likeness, condition=condition, **values))
        sql.execute("ANALYZE pairs")


def _hash_old_rows(file: Upload) -> None:
    """0.1.0 stored no hashes to compare by, so they are made from what is kept of each row."""
    matching, mailing_id = Matching(**file.matching or {}), file.mailing_id
    sql.execute("CREATE INDEX IF NOT EXISTS old_row_by_id ON old_rows (id)")
    rows = file.rows.exclude(standing=MailingRow.Standing.REJECTED).values_list("id", "notice_id", named=True)
    for batch in in_batches(rows, _BATCH):
        kept = {key: each for key, each in read_rows(dict(batch)).items() if each.contents}
        if "time_zone" not in matching.columns:
            for each in kept.values():
                each.metadata.pop("time_zone", None)
        hashes = [
            {
                "id": key,
                "fingerprint": row_keys.fingerprint(mailing_id, each.metadata, each.contents["data"]),
                "data": row_keys.data_hash(mailing_id, each.contents["data"], matching),
            }
            for key, each in kept.items()
        ]
        sql.execute(_SET_HASHES, [sql.as_json(hashes)])


def read_rows(notice_ids: dict[UUID, UUID | None]) -> dict[UUID, Plaintext]:
    """Decrypt these rows, given with their notices. Of a row that 0.1.0 sent, only its notice has the data."""
    rows = decrypt_records(notice_ids, contents=True)
    sent = {notice_id: key for key, notice_id in notice_ids.items() if notice_id and key not in rows}
    zones = dict(Notice.objects.filter(id__in=sql.among(sent)).values_list("id", "time_zone"))
    for notice_id, notice in decrypt_records(zones, contents=True).items():
        recipient = {
            "recipient_id": notice.metadata["recipient_id"],
            "email": notice.metadata["to"].get("email"),
            "phone": notice.metadata["to"].get("sms"),
            "locale": notice.contents.get("locale"),
            "time_zone": zones[notice_id],
        }
        given = {name: text for name, text in recipient.items() if text}
        rows[sent[notice_id]] = Plaintext(given, notice.contents)
    return rows
