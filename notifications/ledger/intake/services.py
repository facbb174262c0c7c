"""Accepts notices. Each is rendered, hashed, encrypted and queued in the transaction that accepts it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import psycopg.errors
from django.db import DatabaseError, transaction

from notifications.accounts.models import Instance
from notifications.content import catalogue
from notifications.content.attachments import ending
from notifications.content.catalogue import CompiledRevision
from notifications.core import sql
from notifications.core.audit.services import Actor
from notifications.core.concurrency import GroupCommit, in_turn
from notifications.core.errors import Refused
from notifications.ledger.attachments import storage, validation
from notifications.ledger.eligibility import mark_blocked_recipients
from notifications.ledger.intake import preparation, replacement, requests
from notifications.ledger.intake.preparation import PreparedNotice
from notifications.ledger.intake.requests import NoticeRequest, RequestIdentity
from notifications.ledger.locked_notices import LockedNotices, read_notices
from notifications.ledger.rules import duties
from notifications.ledger.rules.records import Notice

_TRIES = 10
_LOST_A_RACE = (psycopg.errors.UniqueViolation, psycopg.errors.DeadlockDetected)


class KeyReused(Refused):
    def __init__(self) -> None:
        super().__init__("This key was already used for a different request.", field="idempotency_key")


@dataclass(slots=True)
class Accepted:
    notice: Notice
    # None for a repeat of an earlier request.
    prepared: PreparedNotice | None


Result = Accepted | Refused


def accept(
    items: Sequence[object], *, by: Actor, made_up: bool = False, mailing_id: UUID | None = None
) -> list[Result]:
    """One result for each item, in order. A refused item leaves the others accepted.

    `made_up` marks the demo's notices, which go only to the sandbox.
    """
    for _ in range(_TRIES - 1):
        try:
            return _accept(items, by, made_up, mailing_id)
        except DatabaseError as error:
            # Another request with one of these keys committed first, and the next try finds it.
            if not isinstance(error.__cause__, _LOST_A_RACE):
                raise
    return _accept(items, by, made_up, mailing_id)


_group_commit: GroupCommit[Actor, object, Result] = GroupCommit(lambda by, items: accept(items, by=by))


def accept_one(item: object, *, by: Actor) -> Result:
    """Accept one notice. It shares a transaction with the caller's other requests of the same moment."""
    # The notice that it replaces may be locked, and the others must not wait for that.
    if isinstance(item, dict) and item.get("replaces"):
        return accept([item], by=by)[0]
    return _group_commit(by, item)


@transaction.atomic
def _accept(items: Sequence[object], by: Actor, made_up: bool, mailing_id: UUID | None) -> list[Result]:
    # Repeats are found before anything is parsed, so they get their notice whatever has changed since.
    identities = [_identify(item) for item in items]
    key_hashes = [identity.key_hash for identity in identities if isinstance(identity, RequestIdentity)]
    known = _notices_with_keys(key_hashes)
    parsed = [
        _parse(item) if isinstance(identity, RequestIdentity) and identity.key_hash not in known else None
        for item, identity in zip(items, identities, strict=True)
    ]
    wanted = [request for request in parsed if isinstance(request, NoticeRequest)]
    catalogue.block_releases()
    instance = Instance.current()
    locked = LockedNotices({request.replaces for request in wanted if request.replaces}, whole_duties=True)
    if replacements := replacement.replacements(locked):
        # The replacement may be this very request, committed by its twin while it waited for the lock.
        known = _notices_with_keys(key_hashes)
    revisions = revisions_for(wanted, locked.now)
    metadata = {}

    def admit(request: NoticeRequest, identity: RequestIdentity) -> Result:
        if request.replaces in replacements:
            return replacement.AlreadyReplaced(replacements[request.replaces])
        try:
            revision = revision_of(request, revisions)
            prepared = preparation.prepare(
                request, identity, revision, instance=instance, by=by, now=locked.now
            )
            prepared.notice.made_up, prepared.notice.mailing_id = made_up, mailing_id
            add_notice(locked, prepared)
        except Refused as refusal:
            return refusal
        known[identity.key_hash] = prepared.notice
        metadata[prepared.notice.id] = prepared.metadata
        if request.replaces:
            earlier = (
                m.id for m in duties.members(locked.notices[request.replaces]) if m is not prepared.notice
            )
            replacements.update(dict.fromkeys(earlier, prepared.notice.id))
        return Accepted(prepared.notice, prepared)

    results: list[Result] = []
    with in_turn(len(wanted)):
        for identity, request in zip(identities, parsed, strict=True):
            if isinstance(identity, Refused):
                results.append(identity)
            elif earlier := known.get(identity.key_hash):
                is_repeat = earlier.fingerprint == identity.fingerprint
                results.append(Accepted(earlier, None) if is_repeat else KeyReused())
            elif request:
                results.append(admit(request, identity) if isinstance(request, NoticeRequest) else request)
    # Only recipients are checked: no revision can be withdrawn while the lock on releases is taken.
    mark_blocked_recipients(locked.notices, metadata, instance)
    locked.apply_policy()
    locked.write()
    return results


def add_notice(locked: LockedNotices, prepared: PreparedNotice) -> None:
    """Add the notice and its contents to the transaction, and stop the notice that it replaces."""
    notice = prepared.notice
    if listed := storage.entries(prepared.contents):
        validation.check_size(prepared.contents["email"], notice.template_id, lambda: locked.routing)
        # What a page may show without revealing anything. A name can be personal.
        prepared.metadata["attachments"] = [[ending(each["name"]), each["size"]] for each in listed]
    if notice.replaces_id:
        replacement.replace(locked, notice)
    locked.add(notice)
    locked.encrypted.add_record(notice.id, prepared.metadata, prepared.contents)
    if prepared.files:
        locked.encrypted.add_ciphertext(storage.ciphertext_id(notice.id), notice.id, prepared.files)


def _identify(item: object) -> RequestIdentity | Refused:
    try:
        return requests.identify(item)
    except Refused as refusal:
        return refusal


def _parse(item: object) -> NoticeRequest | Refused:
    try:
        return requests.parse(item)
    except Refused as refusal:
        return refusal


def _notices_with_keys(key_hashes: list[UUID]) -> dict[UUID, Notice]:
    rows = (
        sql.fetch("SELECT id FROM ledger_notice WHERE key_hash = ANY(%s::uuid[])", [key_hashes])
        if key_hashes
        else []
    )
    return {notice.key_hash: notice for notice in read_notices([row[0] for row in rows]).values()}


def revisions_for(wanted: Sequence[NoticeRequest], now: datetime) -> dict[str, CompiledRevision | None]:
    return catalogue.released({request.template for request in wanted if "\0" not in request.template}, now)


def revision_of(request: NoticeRequest, revisions: dict[str, CompiledRevision | None]) -> CompiledRevision:
    if request.template not in revisions:
        raise Refused("There is no template with this key.", field="template")
    if revision := revisions[request.template]:
        return revision
    raise Refused(
        "This template has no released revision: it is new, retired or withdrawn.", field="template"
    )
