"""A pack of the notices that someone names by what they know of them."""

from collections.abc import Iterator

from django.db.models import QuerySet

from notifications.core.audit.services import Actor
from notifications.evidence.packs import builder
from notifications.ledger import selectors
from notifications.ledger.models import Notice
from notifications.recipients.data_subjects import DataSubject


def export(
    among: QuerySet[Notice], *, notice: str | None, recipient: str | None, by: Actor
) -> Iterator[bytes]:
    """`notice` is an id, an idempotency key or a provider id. An empty one matches nothing, unlike None."""
    if notice is not None:
        among = among.filter(pk__in=selectors.all_identified_by(notice)[:1])
    if recipient is not None:
        among &= DataSubject.at([recipient]).notices
    return builder.export(among, by=by)
