"""The links that unsubscribe from optional mail. A link names an attempt, never an address."""

from typing import Any
from uuid import UUID

from django.conf import settings

from notifications.core.encryption.hashing import keyed_hash
from notifications.core.enums import Channel
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.transitions import attempt_reference


def token_for(attempt_id: UUID) -> str:
    # Logs and the API show an attempt's id, so the id alone must not be enough.
    return attempt_id.hex + keyed_hash("unsubscribe", attempt_id.bytes).hex


def url_for(attempt_id: UUID) -> str:
    return f"{settings.PUBLIC_URL}/unsubscribe/{token_for(attempt_id)}/" if settings.PUBLIC_URL else ""


def for_body(key_hash: UUID, first_channel: str) -> str:
    """Content is rendered once for all attempts, so its link names the notice's first."""
    return url_for(attempt_reference(key_hash, first_channel, 1))


def handed_on(email: dict[str, Any], original: Notice, key_hash: UUID) -> dict[str, Any]:
    """The email for a linked notice, whose reader must not unsubscribe the original's address."""
    old = token_for(attempt_reference(original.key_hash, original.channels[0], 1))
    new = token_for(attempt_reference(key_hash, Channel.EMAIL, 1))
    return email | {part: email[part].replace(old, new) for part in ("text", "html")}
