"""Revisions, compiled once for each process. They never change, so the cache never goes stale."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from notifications.content.document import digest
from notifications.content.engine.rendering import Renderer
from notifications.content.models import Revision
from notifications.content.policy import Policy
from notifications.foundation import sql
from notifications.foundation.locks import Lock
from notifications.foundation.terms import Channel


@dataclass(frozen=True, slots=True)
class Compiled:
    id: int
    template_id: int
    label: str
    policy: Policy
    channels: tuple[Channel, ...]
    renderer: Renderer
    contract_hash: str
    hash: str
    reviewed: bool


@lru_cache(maxsize=512)
def compiled(revision_id: int) -> Compiled:
    revision = Revision.objects.select_related("template").get(pk=revision_id)
    document = revision.document
    return Compiled(
        revision.pk,
        revision.template_id,
        str(revision),
        document.policy,
        document.channels,
        Renderer(document),
        digest(document.contract),
        revision.hash,
        revision.approvals_needed > 0,
    )


def hold_releases() -> None:
    """Until this transaction ends, no template changes its released revision."""
    sql.execute("SELECT pg_advisory_xact_lock_shared(%s)", [Lock.RELEASES.value])


def wait_for_intake() -> None:
    """Wait for the notices being accepted now, and hold further ones until this transaction ends."""
    Lock.RELEASES.hold()


def released(keys: Collection[str], now: datetime | None = None) -> dict[str, Compiled | None]:
    """The released revision of each template that exists. A timed release counts from its very moment."""
    rows = sql.fetch(
        "SELECT key, CASE WHEN scheduled_at <= coalesce(%s, clock_timestamp()) THEN scheduled_id"
        " ELSE released_id END FROM content_template WHERE key = ANY(%s)",
        [now, list(keys)],
    )
    return {key: compiled(revision_id) if revision_id else None for key, revision_id in rows}
