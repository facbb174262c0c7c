"""Stores a hash of each row of a confirmed file, so that verification can tell if one is changed."""

from datetime import datetime
from uuid import UUID

from notifications.core import sql

HASH_BYTES, FIXED_BYTES = 32, 16
# First the columns that nothing changes, then those that only an erasure does. Stored hashes rest on this SQL.
# A row that 0.1.0 checked has no `change`, and verification derives its person.
# Most rows have no problem, and PostgreSQL works their second half out once.
HASH = """
    substr(sha256(convert_to(json_build_array(
        item.id, item.upload_id, item.number, item.key, item."column", item.locale,
        CASE WHEN item.standing = 'rejected' THEN item.problem END
    )::text || CASE WHEN item.change = '' THEN '' ELSE json_build_array(
        item.person_key, item.version, item.change, item.earlier_id, item.fingerprint, item.data_hash
    )::text END, 'UTF8')), 1, 16) || substr(CASE
        WHEN item.problem = '' AND item.standing <> 'rejected' THEN sha256('["", null]')
        ELSE sha256(convert_to(json_build_array(
            item.problem, CASE WHEN item.standing = 'rejected' THEN ARRAY[item.email_key, item.sms_key] END
        )::text, 'UTF8'))
    END, 1, 16)
"""
_RECORD = f"""
    INSERT INTO mailings_rowhashes (id, last_id, upload_id, hashes, at)
    SELECT (array_agg(id ORDER BY id))[1], (array_agg(id ORDER BY id))[count(*)], %(upload)s,
        string_agg(hash, '' ORDER BY id), %(at)s
    FROM (
        SELECT id, {HASH} AS hash, (row_number() OVER (ORDER BY id) - 1) / 1000 AS part
        FROM mailings_row item WHERE upload_id = %(upload)s
    ) hashed GROUP BY part
"""


def record(upload_id: UUID, at: datetime) -> None:
    sql.execute(_RECORD, {"upload": upload_id, "at": at})
