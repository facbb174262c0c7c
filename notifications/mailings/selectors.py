from collections import Counter
from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.db.models import QuerySet

from notifications.core import sql
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.jobs.models import LongJob
from notifications.mailings.models import Mailing, Upload


def get_mailing(typed_id: str) -> Mailing:
    if (key := parse_id(typed_id)) and (mailing := Mailing.objects.filter(pk=key).first()):
        return mailing
    raise Refused("There is no mailing with this id. `mailings list` shows them.")


# What a row can be that has no notice. One that has is counted under the status of the notice, or of its duty.
WAITING, UNSENT = "waiting", "unsent"
WITHOUT_NOTICE = {
    WAITING: "Waiting to be queued",
    UNSENT: "Never queued",
    "repeat": "Sent from another file",
    "rejected": "Rejected",
}
# A large mailing is counted again only after a second for each of this many rows.
_ROWS_A_SECOND = 20_000
# The status that speaks for a duty. What went to an address that was then corrected does not count.
_OF_THE_DUTY = """
    SELECT status FROM ledger_notice member WHERE duty_id = notice.duty_id AND NOT EXISTS (
        SELECT FROM ledger_notice later WHERE later.duty_id = member.duty_id AND later.id > member.id
            AND (later.email_key, later.sms_key) IS DISTINCT FROM (member.email_key, member.sms_key)
    )
    ORDER BY array_position(ARRAY['delivered', 'review_required', 'pending', 'accepted', 'closed'], status::text),
        stopped = 'copy_cancelled', id DESC LIMIT 1
"""
_COUNT = f"""
    SELECT CASE
        WHEN notice.duty_id IS NOT NULL THEN ({_OF_THE_DUTY})
        WHEN notice.id IS NOT NULL THEN notice.status
        WHEN standing IN ('repeat', 'rejected') THEN standing
        WHEN due_at IS NOT NULL AND upload_id = ANY(%(running)s::uuid[]) THEN 'waiting'
        ELSE 'unsent' END, count(*)
    FROM mailings_row LEFT JOIN ledger_notice notice ON notice.id = notice_id
    WHERE upload_id = ANY(%(files)s::uuid[]) GROUP BY 1
"""


def row_counts(mailing: Mailing) -> Counter[str]:
    """Every row of every confirmed file, once."""
    files = list(mailing.files)
    running = [] if mailing.is_cancelled else [f.id for f in files if f.revision_id == mailing.revision_id]

    def count() -> dict[str, int]:
        return dict(sql.fetch(_COUNT, {"files": [file.id for file in files], "running": running}))

    if seconds := sum(file.total for file in files) // _ROWS_A_SECOND:
        return Counter(cache.get_or_set(f"mailing:{mailing.id}:{mailing.state}:{len(files)}", count, seconds))
    return Counter(count())


def summarise(mailing: Mailing) -> dict[str, Any]:
    return {
        "id": mailing.id,
        "name": mailing.name,
        "template": mailing.template.key,
        "revision": str(mailing.revision) if mailing.revision else None,
        "created_at": mailing.created_at,
        "state": mailing.state,
        "paused_because": mailing.pause or None,
        "pace": mailing.pace,
    }


def describe(mailing: Mailing) -> dict[str, Any]:
    files = [
        {
            "number": file.confirmation.number,
            "sha256": file.sha256,
            "rows": file.total,
            "revision": str(file.revision),
            "prepared_by": file.confirmation.preparer_name,
            "confirmed_by": file.confirmation.name,
            "confirmed_at": file.confirmation.at,
        }
        for file in mailing.files
    ]
    return {**summarise(mailing), "files": files, "counts": dict(row_counts(mailing))}


def paused_automatically() -> QuerySet[Mailing]:
    return Mailing.objects.filter(state=Mailing.State.PAUSED).exclude(pause=Mailing.Pause.BY_PERSON)


def notices_for(keys: Collection[UUID | None]) -> dict[UUID | None, tuple[UUID, UUID]]:
    """For each row key that has been sent, its notice and the file that sent it."""
    found = sql.fetch(
        "SELECT key, notice_id, upload_id FROM mailings_row WHERE key = ANY(%s::uuid[]) AND notice_id IS NOT NULL",
        [list(keys)],
    )
    return {key: (notice_id, upload_id) for key, notice_id, upload_id in found}


def unconfirmed_uploads() -> QuerySet[Upload]:
    """The checked files that wait for a second person, the oldest first."""
    return Upload.objects.filter(confirmation=None, discarded=False, digest__gt="").order_by("id")


def file_name(upload: Upload) -> str:
    plaintext = decrypt_records([upload.id]).get(upload.id)
    return str(plaintext.metadata["name"]) if plaintext else "A file"


def job_of(job_id: UUID | None) -> LongJob | None:
    """Erasure and time both remove jobs."""
    return LongJob.objects.filter(pk=job_id).first() if job_id else None
