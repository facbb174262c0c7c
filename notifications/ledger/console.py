from collections.abc import Iterator

from django.urls import reverse

from notifications.core import times
from notifications.core.labels import STATUSES
from notifications.core.search import Hit
from notifications.ledger import selectors
from notifications.ledger.filters import rows_for
from notifications.ledger.intake.requests import reference_hash
from notifications.ledger.models import Notice


def notices(text: str) -> Iterator[Hit]:
    for row in rows_for(selectors.all_identified_by(text)):
        detail = f"{STATUSES[row.notice.status].label}. Asked for {times.written(row.notice.created_at)}."
        yield Hit(
            "Notice", f"{row.revision}, to {row.recipient}", reverse("notice", args=[row.notice.id]), detail
        )
    key = reference_hash(text)
    if Notice.objects.filter(reference_key=key).exists():
        yield Hit(
            "Reference", "The notices with this reference", reverse("notices", query={"match": key.hex})
        )
