"""Webhooks, feeds and bounces that name an attempt which was made in the gap."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef

from notifications.core.ids import parse_id
from notifications.ledger import provider_registry
from notifications.ledger.locked_notices import Book
from notifications.providers.base import Event
from reconcile.inbox.owners import Owner
from reconcile.recovery import adopting, detection
from reconcile.recovery.models import Lead


def leads_for(events: Sequence[tuple[str, Event]]) -> dict[tuple[str, UUID | None], Lead]:
    """By provider and reference. A notice that is still being searched for waits, to keep its attempts in order."""
    references = [reference for _, event in events if (reference := parse_id(event.reference))]
    if not references:
        return {}
    searching = Lead.objects.filter(notice_id=OuterRef("notice_id"), result=Lead.Result.WAITING)
    found = Lead.objects.filter(
        ~Exists(searching), reference__in=references, provider__in=provider_registry.providers()
    )
    return {(lead.provider, lead.reference): lead for lead in found.order_by("id")}


def adopt(book: Book, lead: Lead, event: Event) -> Owner | None:
    """The attempt that the event is about, if it shows that the provider had one."""
    recovery, report = detection.latest(), event.report
    if not (recovery and lead.notice_id in book.notices and (report.external_id or report.state)):
        return None
    # It went through another provider, which may share an account or a mailbox with this one.
    if any(
        a.id == lead.reference and a.provider not in (None, lead.provider)
        for a in book.notices[lead.notice_id].attempts
    ):
        return None
    attempt_id = adopting.adopt(recovery, book, lead, report)
    lead.save(update_fields=["result", "due_at"])
    return Owner(attempt_id, lead.notice_id, lead.provider, None, 0)
