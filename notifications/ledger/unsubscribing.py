"""One-click unsubscribe for optional mail. A link names an attempt, never an address."""

import hmac
from uuid import UUID

from django.conf import settings
from django.db import transaction

from notifications.foundation.ids import parse_id
from notifications.foundation.terms import Reason, Source
from notifications.ledger.book import Book
from notifications.ledger.models import Attempt
from notifications.ledger.observe import apply_findings
from notifications.ledger.rules.evidence import Finding
from notifications.providers.base import Report
from notifications.suppression.services import active_scopes
from notifications.vault.hashing import keyed_hash


def _token(attempt_id: UUID) -> str:
    # Logs and the API show an attempt's id, so the id alone must not be enough.
    return attempt_id.hex + keyed_hash("unsubscribe", attempt_id.bytes).hex


def url_for(attempt_id: UUID) -> str:
    return f"{settings.PUBLIC_URL}/unsubscribe/{_token(attempt_id)}/" if settings.PUBLIC_URL else ""


def attempt_for(token: str) -> Attempt | None:
    attempt_id = parse_id(token[:32])
    if attempt_id is None or not hmac.compare_digest(token.encode(), _token(attempt_id).encode()):
        return None
    return Attempt.objects.select_related("notice").filter(pk=attempt_id).first()


def is_unsubscribed(attempt: Attempt) -> bool:
    return bool(attempt.notice.email_key and active_scopes([attempt.notice.email_key]))


@transaction.atomic
def unsubscribe(attempt: Attempt) -> None:
    book = Book([attempt.notice_id])
    if not is_unsubscribed(attempt):
        wish = Report(reason=Reason.OPT_OUT)
        apply_findings(book, [Finding(attempt.notice_id, attempt.id, Source.UNSUBSCRIBE, [wish])])
        book.write()
