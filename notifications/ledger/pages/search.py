from collections.abc import Iterator

from django.urls import reverse

from notifications.console import times
from notifications.console.search import Hit
from notifications.console.words import STATUSES
from notifications.ledger import finding
from notifications.ledger.accepting.requests import reference_hash
from notifications.ledger.models import Notice
from notifications.ledger.pages.listing import rows_for


def notices(text: str) -> Iterator[Hit]:
    for row in rows_for(finding.all_identified_by(text)):
        detail = f"{STATUSES[row.notice.status].label}. Asked for {times.written(row.notice.created_at)}."
        yield Hit(
            "Notice", f"{row.revision}, to {row.recipient}", reverse("notice", args=[row.notice.id]), detail
        )
    key = reference_hash(text)
    if Notice.objects.filter(reference_key=key).exists():
        yield Hit(
            "Reference", "The notices with this reference", reverse("notices", query={"match": key.hex})
        )
