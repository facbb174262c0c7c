"""Records which sealed rows retention has purged, so that verification does not report them as removed."""

from collections.abc import Collection
from uuid import UUID

from notifications.core import sql
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.ids import milliseconds_of
from notifications.evidence.models import PurgedRows

# A notice's id holds the time under which it was sealed.
_SEALS_OF_NOTICES = """
    SELECT DISTINCT near.number FROM unnest(%s::bigint[]) milliseconds, to_timestamp(milliseconds / 1000.0) moment,
    LATERAL (
        SELECT number, kind FROM evidence_seal WHERE span && tstzrange(moment - '1 ms'::interval, moment + '2 ms')
        OFFSET 0
    ) near WHERE near.kind = 'notice'
"""


def _voucher(seal_number: int, ids: list[UUID]) -> UUID:
    return keyed_hash("purged rows", seal_number.to_bytes(8) + b"".join(key.bytes for key in ids))


def purged(seal_numbers: Collection[int]) -> dict[int, set[UUID]]:
    """The purged rows of each of these seals. A list without a valid keyed hash is ignored."""
    gaps = PurgedRows.objects.filter(pk__in=seal_numbers)
    return {gap.pk: set(gap.ids) for gap in gaps if all(gap.ids) and gap.voucher == _voucher(gap.pk, gap.ids)}


def purged_notices(notice_ids: Collection[UUID]) -> set[UUID]:
    """Those of these that retention has purged."""
    moments = list({milliseconds_of(key) for key in notice_ids})
    numbers = [number for (number,) in sql.fetch(_SEALS_OF_NOTICES, [moments])] if moments else []
    return set().union(*purged(numbers).values()).intersection(notice_ids)


def record(rows: dict[int, set[UUID]]) -> None:
    """Add these rows, by seal number, to those that are purged."""
    earlier = purged(rows)
    for number, keys in rows.items():
        ids = sorted(keys | earlier.get(number, set()))
        PurgedRows(number, ids, _voucher(number, ids)).save()
