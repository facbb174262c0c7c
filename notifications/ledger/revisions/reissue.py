"""Issues again, under corrected wording, the notices that a withdrawal held back."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from django.db import transaction

from notifications.accounts.models import Person
from notifications.content import catalogue
from notifications.content.models import Revision
from notifications.content.services import base
from notifications.core import clock
from notifications.core.encryption.records import Plaintext, decrypt_records
from notifications.core.errors import Refused
from notifications.ledger import models
from notifications.ledger.attachments import storage
from notifications.ledger.intake import replacement
from notifications.ledger.intake import services as intake_services
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.revisions.withdrawal import held_back, id_batches, stop_unsettled
from notifications.ledger.rules import duties


@dataclass
class ReissueResult:
    issued: int = 0
    # How many of those belong to a mailing, whose pace and pause they keep to.
    in_mailings: int = 0
    refusals: Counter[str] = field(default_factory=Counter)


def reissue_notices(revision: Revision, *, by: Person) -> ReissueResult:
    """Issue each notice that was held back again, once, under the revision that is released now."""
    key = revision.template.key
    if not catalogue.released([key], clock.now())[key]:
        raise Refused("Release a corrected revision first.")
    stop_unsettled(revision, revision.withdrawal.name)
    outcome = ReissueResult()
    for made_up in (False, True):
        for ids in id_batches(held_back(revision).filter(made_up=made_up)):
            for part in _split(ids):
                _reissue_batch(revision, part, made_up, outcome, by)
    return outcome


def _split(ids: list[UUID]) -> list[dict[UUID, UUID]]:
    """Split into batches that map each notice to the one whose files it takes.

    Files are read into memory, so a notice with files of its own is a batch by itself.
    """
    # A text that follows an email has no files of its own.
    sources = {
        key: next((member.id for member in reversed(duties.members(notice)) if member.email_hash), key)
        for key, notice in read_notices(ids).items()
    }
    with_files = {
        key
        for key, plaintext in decrypt_records(sources.values(), contents=True).items()
        if not all(file["fixed"] for file in storage.entries(plaintext.contents))
    }
    plain = {key: source for key, source in sources.items() if source not in with_files}
    alone = ({key: source} for key, source in sources.items() if source in with_files)
    return [part for part in (plain, *alone) if part]


def _reissue_batch(
    revision: Revision, ids: dict[UUID, UUID], made_up: bool, outcome: ReissueResult, by: Person
) -> None:
    plaintexts = decrypt_records({*ids, *ids.values()}, contents=True)
    items = [
        _request(notice, plaintexts[notice.id], revision.template.key)
        | {"attachments": _files(ids[notice.id], plaintexts)}
        for notice in models.Notice.objects.filter(id__in=ids)
        if notice.id in plaintexts and "data" in plaintexts[notice.id].contents
    ]
    outcome.refusals += Counter({"Its data has been erased or purged.": len(ids) - len(items)})
    with transaction.atomic():
        results = intake_services.accept(items, by=by.actor, made_up=made_up)
        outcome.refusals.update(
            f"{r.field}: {r.message}" if r.field else r.message for r in results if isinstance(r, Refused)
        )
        if issued := [r.notice for r in results if isinstance(r, intake_services.Accepted) and r.prepared]:
            base.record_event(
                by.actor, "revision.reissued", revision.template, revision=str(revision), notices=len(issued)
            )
        outcome.issued += len(issued)
        outcome.in_mailings += sum(notice.mailing_id is not None for notice in issued)


def _files(notice_id: UUID, plaintexts: dict[UUID, Plaintext]) -> list[dict[str, str]]:
    plaintext = plaintexts.get(notice_id)
    return storage.as_requested(notice_id, storage.entries(plaintext.contents)) if plaintext else []


def _request(notice: models.Notice, plaintext: Plaintext, template: str) -> dict[str, Any]:
    metadata = plaintext.metadata
    return {
        "idempotency_key": replacement.reissue_key(notice.id),
        "template": template,
        "replaces": str(notice.id),
        "to": {"email": metadata["to"].get("email"), "phone": metadata["to"].get("sms")},
        "data": plaintext.contents["data"],
        "locale": plaintext.contents.get("locale") or None,
        "time_zone": notice.time_zone,
        "send_at": notice.send_at.isoformat(),
        "expires_at": notice.expires_at.isoformat() if notice.expires_at else None,
        **{name: metadata.get(name) for name in ("triggered_by", "recipient_id", "reference")},
    }
