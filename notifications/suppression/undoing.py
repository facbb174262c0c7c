"""Tells a lift that undoes an import from one that clears addresses.

After an undo, a corrected file adds its rows again. After any other lift, only newer evidence suppresses.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from uuid import UUID

from django.db.models import Q, QuerySet

from notifications.core import sql
from notifications.core.addresses import forms_of, recipient_key
from notifications.core.pagination import PAGE_SIZE
from notifications.suppression import selectors
from notifications.suppression.models import Suppression


def undone_among(chosen: QuerySet[Suppression]) -> list[UUID]:
    """Those of these grounds that were chosen for the import that they came from."""
    by_import: dict[UUID, list[UUID]] = defaultdict(list)
    for import_id, key in chosen.order_by("id").values_list("import_id", "id"):
        if import_id:
            by_import[import_id].append(key)
    return [key for import_id, ids in by_import.items() if _is_undo(import_id, ids) for key in ids]


def _is_undo(import_id: UUID, ids: list[UUID]) -> bool:
    """They are all that the list shows of it, or a whole page of that. One row alone is about its address."""
    passed_over = selectors.matching().filter(import_id=import_id).exclude(id__in=ids)
    if len(ids) >= PAGE_SIZE:
        return not passed_over.filter(id__range=(ids[0], ids[-1])).exists()
    rows = Suppression.objects.filter(Q(lifted_at=None) | Q(undone=True), import_id=import_id)
    return not passed_over.exists() and rows.count() > 1


def imports_from(file: Mapping[int, str]) -> list[UUID]:
    """The imports of this very file, which is given as its addresses by row. One row does not show that."""
    lines = {(row, recipient_key(form)) for row, address in file.items() for form in forms_of(address)}
    imported = Suppression.objects.filter(import_id__isnull=False)
    known = imported.filter(recipient_key__in=sql.among([key for _, key in lines]))
    found = Counter(
        import_id
        for import_id, row, key in known.values_list("import_id", "import_row", "recipient_key")
        if (row, key) in lines
    )
    return [
        import_id
        for import_id, number in found.items()
        if import_id and 1 < number == imported.filter(import_id=import_id).count()
    ]
