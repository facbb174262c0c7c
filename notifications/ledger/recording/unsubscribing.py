"""One-click unsubscribe for optional mail."""

import hmac

from django.db import transaction

from notifications.core.enums import Channel, Reason, Source
from notifications.core.ids import parse_id
from notifications.ledger.locked_notices import Book
from notifications.ledger.models import Attempt
from notifications.ledger.recording.observe import apply_findings
from notifications.ledger.rules.evidence import Finding
from notifications.ledger.unsubscribe_links import token_for
from notifications.providers.base import Report
from notifications.suppression.selectors import active


def attempt_for(token: str) -> Attempt | None:
    attempt_id = parse_id(token[:32])
    if attempt_id is None or not hmac.compare_digest(token.encode(), token_for(attempt_id).encode()):
        return None
    # The link in a body names the first attempt, which may have been a text or never have left.
    mails = Attempt.objects.filter(notice__attempts=attempt_id, channel=Channel.EMAIL, sent_at__isnull=False)
    return mails.select_related("notice").order_by("number").last()


def is_unsubscribed(attempt: Attempt) -> bool:
    """Only by this mail, since any other ground may be lifted or undone without a thought for this one."""
    key = attempt.notice.email_key
    own = active().filter(reason=Reason.OPT_OUT, origin=attempt.notice_id)
    return key is not None and own.filter(recipient_key=key).exists()


@transaction.atomic
def unsubscribe(attempt: Attempt) -> None:
    book = Book([attempt.notice_id])
    if not is_unsubscribed(attempt):
        wish = Report(reason=Reason.OPT_OUT)
        apply_findings(book, [Finding(attempt.notice_id, attempt.id, Source.UNSUBSCRIBE, [wish])])
        book.write()
