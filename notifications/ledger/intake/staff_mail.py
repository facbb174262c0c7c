"""Sends messages to the console's users, such as invitations and tests. Each is a notice like any other."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.content.catalogue import CompiledRevision
from notifications.core.audit.services import Actor
from notifications.core.enums import Channel
from notifications.ledger import provider_registry
from notifications.ledger.eligibility import mark_blocked
from notifications.ledger.intake import preparation, requests, services
from notifications.ledger.locked_notices import LockedNotices


def has_provider(channel: str) -> bool:
    return any(provider.channel == channel for provider in provider_registry.providers().values())


@transaction.atomic
def send(
    revision: CompiledRevision,
    channel: str,
    addresses: Sequence[str],
    data: dict[str, Any],
    *,
    by: Actor,
    locale: str | None = None,
    is_test: bool = False,
) -> list[UUID]:
    """Queue wording that need not be released. Give only built-in wording, or a test for its sender."""
    locked, instance, metadata = LockedNotices(), Instance.current(), {}
    for address in addresses:
        raw = {
            "idempotency_key": f"console:{uuid4()}",
            "template": revision.label.partition("@")[0],
            "to": {"email" if channel == Channel.EMAIL else "phone": address},
            "data": data,
            "locale": locale,
        }
        request, identity = requests.parse(raw), requests.identify(raw)
        prepared = preparation.prepare(
            request, identity, revision, instance=instance, by=by, now=locked.now, is_test=is_test
        )
        services.add_notice(locked, prepared)
        metadata[prepared.notice.id] = prepared.metadata
    mark_blocked(locked.notices, metadata, instance)
    locked.apply_policy()
    locked.write()
    return list(metadata)
