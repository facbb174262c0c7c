"""Makes and acts on the one-click unsubscribe links of optional mail. A link names an attempt, never an address."""

import hmac
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction

from notifications.core.encryption.hashing import keyed_hash
from notifications.core.enums import Channel, Reason, Source
from notifications.core.ids import parse_id
from notifications.ledger.findings import apply_findings
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.models import Attempt
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.transitions import attempt_reference
from notifications.providers.base import Report
from notifications.suppression.selectors import active


def token_for(attempt_id: UUID) -> str:
    # Logs and the API show an attempt's id, so the id alone must not be enough.
    return attempt_id.hex + keyed_hash("unsubscribe", attempt_id.bytes).hex


def url_for(attempt_id: UUID) -> str:
    return f"{settings.PUBLIC_URL}/unsubscribe/{token_for(attempt_id)}/" if settings.PUBLIC_URL else ""


def for_body(key_hash: UUID, first_channel: str) -> str:
    """Content is rendered once for all attempts, so its link names the notice's first."""
    return url_for(attempt_reference(key_hash, first_channel, 1))


def relink(email: dict[str, Any], original: Notice, key_hash: UUID) -> dict[str, Any]:
    """Give a copied email a link of its own, so that its reader cannot unsubscribe the original's address."""
    old = token_for(attempt_reference(original.key_hash, original.channels[0], 1))
    new = token_for(attempt_reference(key_hash, Channel.EMAIL, 1))
    return email | {part: email[part].replace(old, new) for part in ("text", "html")}


def attempt_for(token: str) -> Attempt | None:
    attempt_id = parse_id(token[:32])
    if attempt_id is None or not hmac.compare_digest(token.encode(), token_for(attempt_id).encode()):
        return None
    # The link in a body names the first attempt, which may have been a text or never have left.
    mails = Attempt.objects.filter(notice__attempts=attempt_id, channel=Channel.EMAIL, sent_at__isnull=False)
    return mails.select_related("notice").order_by("number").last()


def is_unsubscribed(attempt: Attempt) -> bool:
    """Whether this very mail's link was used. Another suppression does not count, since it may be lifted."""
    key = attempt.notice.email_key
    own = active().filter(reason=Reason.OPT_OUT, origin=attempt.notice_id)
    return key is not None and own.filter(recipient_key=key).exists()


@transaction.atomic
def unsubscribe(attempt: Attempt) -> None:
    locked = LockedNotices([attempt.notice_id])
    if not is_unsubscribed(attempt):
        opt_out = Report(reason=Reason.OPT_OUT)
        apply_findings(locked, [Finding(attempt.notice_id, attempt.id, Source.UNSUBSCRIBE, [opt_out])])
        locked.write()
