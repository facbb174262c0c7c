"""Which sealed rows are rightly absent, because retention purged them."""

from collections.abc import Collection
from uuid import UUID

from notifications.evidence.models import Gap
from notifications.vault.hashing import keyed_hash


def _voucher(seal_number: int, ids: list[UUID]) -> UUID:
    return keyed_hash("purged rows", seal_number.to_bytes(8) + b"".join(key.bytes for key in ids))


def purged(seal_numbers: Collection[int]) -> dict[int, set[UUID]]:
    """A list that the instance did not write excuses nothing."""
    gaps = Gap.objects.filter(pk__in=seal_numbers)
    return {gap.pk: set(gap.ids) for gap in gaps if all(gap.ids) and gap.voucher == _voucher(gap.pk, gap.ids)}


def excuse(rows: dict[int, set[UUID]]) -> None:
    earlier = purged(rows)
    for number, keys in rows.items():
        ids = sorted(keys | earlier.get(number, set()))
        Gap(number, ids, _voucher(number, ids)).save()
