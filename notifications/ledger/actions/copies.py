"""Notices made from another: a copy, or the same notice to a corrected address. Nothing is rendered again."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta
from itertools import count
from uuid import UUID

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.core.addresses import normalise_any, recipient_key
from notifications.core.audit.services import Actor
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.encryption.records import Plaintext, decrypt_records
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.ledger import unsubscribe_links
from notifications.ledger.actions import preconditions
from notifications.ledger.actions.base import CaseAction, audit_decisions
from notifications.ledger.actions.cases import close_as
from notifications.ledger.actions.preconditions import ActionContext
from notifications.ledger.attachments.storage import given_bytes
from notifications.ledger.eligibility import mark_blocked
from notifications.ledger.intake import services
from notifications.ledger.intake.preparation import PreparedNotice, content_hash
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import duties, transitions
from notifications.ledger.rules.clearance import Obstacle, Purpose
from notifications.ledger.rules.enums import PRIORITIES, DecisionKind, Resolution
from notifications.ledger.rules.records import Decision, Notice

BETWEEN_COPIES = timedelta(minutes=5)


def _decrypt_contents(notices: Collection[UUID]) -> dict[UUID, Plaintext]:
    plaintexts = decrypt_records(notices, contents=True)
    if len(plaintexts) < len(notices):
        raise Refused("Its stored content cannot be read.")
    return plaintexts


def _free_key(original: Notice) -> tuple[str, UUID]:
    """An unused idempotency key for a linked notice, with its hash.

    It is derived, so that after a restore a provider can recognise a repeat. A purge leaves gaps in the numbers.
    """
    taken = {member.key_hash for member in duties.members(original)}
    earlier = sum(member.follows_id == original.id for member in duties.members(original))
    keys = (f"follow-up {number} of {original.id}" for number in count(earlier + 1))
    # Hashed for a purpose of its own, so that no caller's idempotency key can collide with it.
    hashed = ((key, keyed_hash("follow-up", key.encode())) for key in keys)
    return next(pair for pair in hashed if pair[1] not in taken)


def _add_linked_notice(
    locked: LockedNotices,
    original: Notice,
    stored: Plaintext,
    channel: str,
    address: str,
    by: Actor,
    cause: str,
) -> Notice:
    """Accept a notice that sends the original's content for this one channel."""
    key, key_hash = _free_key(original)
    channel = str(channel)
    content = {**stored.contents[channel], "to": address}
    if channel == Channel.EMAIL and original.policy.category == "optional":
        content = unsubscribe_links.relink(content, original, key_hash)
    digest = content_hash(stored.contents["salt"], content)
    by_email = channel == Channel.EMAIL
    notice = Notice(
        id=new_id(locked.now),
        key_hash=key_hash,
        fingerprint=key_hash,
        template_id=original.template_id,
        revision_id=original.revision_id,
        created_at=locked.now,
        actor_id=by.id,
        actor_name=by.name,
        locale=original.locale,
        time_zone=original.time_zone,
        priority=PRIORITIES[original.policy.priority],
        send_at=max(original.send_at, locked.now),
        expires_at=original.expires_at,
        follows_id=original.id,
        email_key=recipient_key(address) if by_email else original.email_key,
        sms_key=original.sms_key if by_email else recipient_key(address),
        email_hash=digest if by_email else None,
        sms_hash=None if by_email else digest,
        reference_key=original.reference_key,
        recipient_id_key=original.recipient_id_key,
        made_up=original.made_up,
        is_test=original.is_test,
        mailing_id=original.mailing_id,
    )
    addresses = {**stored.metadata["to"], channel: address}
    metadata = {**stored.metadata, "to": addresses, "idempotency_key": key, "triggered_by": None}
    shared = {name: value for name, value in stored.contents.items() if name not in tuple(Channel)}
    metadata.pop("attachments", None)
    files = given_bytes(original.id, content.get("attachments", []))
    services.add_notice(locked, PreparedNotice(notice, metadata, {**shared, channel: content}, files))
    duties.join(notice, original)
    mark_blocked({notice.id: notice}, {notice.id: metadata}, Instance.current())
    if blocked := notice.blocked.get(channel):
        raise Refused(preconditions.REFUSALS[blocked], field="address")
    transitions.record_decision(
        notice, None, DecisionKind.FOLLOWS, cause, locked.now, linked_notice=str(original.id)
    ).actor_name = by.name
    return notice


def _correct(locked: LockedNotices, notice: Notice, by: Actor, address: str) -> list[Decision]:
    if notice.is_test:
        raise Refused("A test goes only to its author's own address.")
    channel, address = normalise_any(address, Instance.current().default_country, field="address")
    if channel not in notice.channels:
        kind = "an email address" if channel == Channel.SMS else "a phone number"
        raise Refused(f"This notice has no stored content for that channel. Give {kind}.", field="address")
    if recipient_key(address) == notice.recipient_key(channel):
        raise Refused("This is the address that the notice already has.", field="address")
    stored = _decrypt_contents([notice.id])[notice.id]
    linked = _add_linked_notice(locked, notice, stored, channel, address, by, "corrected")
    return close_as(locked, notice, by, Resolution.ADDRESS_CORRECTED, linked_notice=str(linked.id))


send_to_corrected_address = CaseAction(
    "case.address_corrected", preconditions.why_not_correct, _correct, sends=True
)


def first_unblocked_channel(notice: Notice) -> str:
    return min(notice.channels, key=notice.blocked.__contains__)


def obstacles_to_copying(notices: dict[UUID, Notice], by: Actor, *, missed: bool = False) -> dict[UUID, str]:
    """Why each notice cannot be copied, or nothing. With `missed`, one that may have arrived is refused too."""
    context = preconditions.load_context(notices, by)
    return {key: _why_not_copy(notice, context, missed) for key, notice in notices.items()}


def _why_not_copy(notice: Notice, context: ActionContext, missed: bool) -> str:
    obstacle = preconditions.why_not_send(notice, first_unblocked_channel(notice), Purpose.COPY, context)
    if obstacle in ("", preconditions.REFUSALS[Obstacle.IN_FLIGHT]) and _was_just_copied(notice, context.now):
        return "A copy is on its way, or was sent in the last five minutes."
    if missed and not obstacle and not duties.never_arrived(notice):
        return "It may have arrived after all. To send it all the same, choose “Send a copy” on its page."
    return obstacle


def _was_just_copied(notice: Notice, now: datetime) -> bool:
    """A copy that was refused or cancelled does not count."""
    return any(
        attempt.live or (attempt.may_have_arrived and copy.created_at > now - BETWEEN_COPIES)
        for copy in filter(duties.is_copy, duties.members(notice))
        for attempt in copy.attempts
    )


@transaction.atomic
def send_copies(
    channels: Mapping[UUID, str], *, note: str, by: Actor, as_of: datetime | None = None, missed: bool = False
) -> list[Notice]:
    """Send each notice once more on the channel given for it, as a new notice to the same address."""
    locked = LockedNotices(channels, whole_duties=True)
    if channels.keys() - locked.notices.keys():
        raise Refused("Retention has removed this notice.")
    context = preconditions.load_context({key: locked.notices[key] for key in channels}, by)
    plaintexts = _decrypt_contents(channels.keys() - context.gone.keys())
    copies, decisions = [], {}
    for original in map(locked.notices.__getitem__, sorted(channels)):
        if obstacle := _why_not_copy(original, context, missed):
            raise Refused(obstacle)
        if as_of and any(m.follows_id and m.created_at > as_of for m in duties.members(original)):
            raise Refused("A copy was sent after you opened this page, so nothing was done.")
        channel, stored = channels[original.id], plaintexts[original.id]
        if channel not in original.channels:
            raise Refused("This notice has no stored content for that channel.", field="channel")
        copy = _add_linked_notice(
            locked, original, stored, channel, stored.metadata["to"][channel], by, "copy"
        )
        copies.append(copy)
        decisions[original.id] = [
            transitions.record_decision(
                original, None, DecisionKind.SENT_COPY, "by_person", locked.now, linked_notice=str(copy.id)
            )
        ]
    audit_decisions(decisions, "notice.copy_sent", note, by)
    locked.apply_policy()
    locked.write()
    return copies
