"""A restored mailing feeds again the rows that it fed in the lost time, and nothing tells them from the rest."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from notifications.core import sql

_FROM_OLDER_FILES = """
    SELECT notice.id FROM ledger_notice notice
    JOIN mailings_row item ON item.key = notice.key_hash AND item.notice_id IS NOT NULL
    JOIN mailings_upload upload ON upload.id = item.upload_id
    WHERE notice.id = ANY(%s::uuid[]) AND upload.created_at <= %s
"""


def fed_again(notice_ids: Collection[UUID], gap_ended_at: datetime) -> list[UUID]:
    return [row[0] for row in sql.fetch(_FROM_OLDER_FILES, [list(notice_ids), gap_ended_at])]
