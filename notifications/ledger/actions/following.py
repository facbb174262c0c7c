"""Notices made from another: a copy, or the same notice to a corrected address. Nothing is rendered again."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.audit.services import Actor
from notifications.foundation.errors import Refused
from notifications.foundation.ids import new_id
from notifications.foundation.terms import Channel, State, Status
from notifications.ledger import models, unsubscribe_links
from notifications.ledger.accepting import intake
from notifications.ledger.accepting.preparing import Prepared, content_hash
from notifications.ledger.actions import obstacles
from notifications.ledger.actions.deciding import Action, sign
from notifications.ledger.actions.obstacles import Scene
from notifications.ledger.actions.settling import settle_as
from notifications.ledger.attachments.stored import given_bytes
from notifications.ledger.book import Book
from notifications.ledger.rules import moves
from notifications.ledger.rules.records import Decision, Notice
from notifications.ledger.rules.terms import Act, Resolution
from notifications.ledger.screening import screen
from notifications.recipients.addresses import normalise_any, recipient_key
from notifications.vault.hashing import keyed_hash
from notifications.vault.lockers import Opened, open_lockers

BETWEEN_COPIES = timedelta(minutes=5)


def _enter_follower(
    book: Book, original: Notice, stored: Opened, channel: str, address: str, by: Actor, cause: str
) -> Notice:
    """Accept a notice that sends the original's content for this one channel."""
    number = models.Notice.objects.filter(follows_id=original.id).count() + 1
    key = f"follow-up {number} of {original.id}"
    # Hashed for a purpose of its own, so that no caller's idempotency key can collide with it.
    key_hash = keyed_hash("follow-up", key.encode())
    channel = str(channel)
    content = {**stored.contents[channel], "to": address}
    if channel == Channel.EMAIL and original.policy.category == "optional":
        content = unsubscribe_links.handed_on(content, original, key_hash)
    digest = content_hash(stored.contents["salt"], content)
    by_email = channel == Channel.EMAIL
    notice = Notice(
        id=new_id(book.now),
        key_hash=key_hash,
        fingerprint=key_hash,
        template_id=original.template_id,
        revision_id=original.revision_id,
        created_at=book.now,
        actor_id=by.id,
        actor_name=by.name,
        locale=original.locale,
        time_zone=original.time_zone,
        priority=original.priority,
        send_at=book.now,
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
    )
    addresses = {**stored.label["to"], channel: address}
    label = {**stored.label, "to": addresses, "idempotency_key": key, "triggered_by": None}
    shared = {name: value for name, value in stored.contents.items() if name not in tuple(Channel)}
    label.pop("attachments", None)
    files = given_bytes(original.id, content.get("attachments", []))
    intake.enter(book, Prepared(notice, label, {**shared, channel: content}, files))
    screen(book.notices, {notice.id: label}, Instance.current())
    if blocked := notice.blocked.get(channel):
        raise Refused(obstacles.BLOCKED[blocked], field="address")
    moves.decide(
        notice, None, Act.FOLLOWS, cause, book.now, linked_notice=str(original.id)
    ).actor_name = by.name
    return notice


def _correct(book: Book, notice: Notice, by: Actor, address: str) -> list[Decision]:
    if notice.is_test:
        raise Refused("A test goes only to its author's own address.")
    channel, address = normalise_any(address, Instance.current().default_country, field="address")
    if channel not in notice.channels:
        kind = "an email address" if channel == Channel.SMS else "a phone number"
        raise Refused(f"This notice has no stored content for that channel. Give {kind}.", field="address")
    if recipient_key(address) == notice.recipient_key(channel):
        raise Refused("This is the address that the notice already has.", field="address")
    stored = open_lockers([notice.id], contents=True)[notice.id]
    follower = _enter_follower(book, notice, stored, channel, address, by, "corrected")
    return settle_as(book, notice, by, Resolution.ADDRESS_CORRECTED, linked_notice=str(follower.id))


send_to_corrected_address = Action("case.address_corrected", obstacles.to_reusing_content, _correct)


def obstacles_to_copying(notices: dict[UUID, Notice], by: Actor) -> dict[UUID, str]:
    scene = obstacles.survey(notices, by)
    recent = models.Notice.objects.filter(follows_id__in=notices)
    waiting = recent.filter(attempts__state__in=[State.QUEUED, State.SENDING])
    just_copied = {
        *recent.filter(created_at__gt=scene.now - BETWEEN_COPIES).values_list("follows_id", flat=True),
        *waiting.values_list("follows_id", flat=True),
    }
    return {key: _to_copying(notice, scene, key in just_copied) for key, notice in notices.items()}


def _to_copying(notice: Notice, scene: Scene, just_copied: bool) -> str:
    if obstacle := obstacles.to_reusing_content(notice, scene):
        return obstacle
    if notice.open_cases:
        return "It is in the review queue, where an operator decides whether to send it again."
    if notice.status == Status.PENDING and notice.attempts[-1].state != State.ACCEPTED:
        return "It is still being checked, and may yet be sent again by itself."
    if any(case.resolution == Resolution.ADDRESS_CORRECTED for case in notice.cases):
        return "Its address was corrected. Copy the notice that went to the new address."
    if just_copied:
        return "A copy is on its way, or was sent in the last five minutes."
    if notice.blocked.keys() >= set(notice.channels):
        return obstacles.BLOCKED[notice.blocked[notice.channels[0]]]
    return ""


@transaction.atomic
def send_copies(
    channels: Mapping[UUID, str], *, note: str, by: Actor, as_of: datetime | None = None
) -> list[Notice]:
    """Send each notice once more on the channel given for it, as a new notice to the same address."""
    book = Book(channels)
    for obstacle in filter(None, obstacles_to_copying(book.notices, by).values()):
        raise Refused(obstacle)
    if as_of and models.Notice.objects.filter(follows_id__in=channels, created_at__gt=as_of).exists():
        raise Refused("A copy was sent after you opened this page, so nothing was done.")
    lockers = open_lockers(channels, contents=True)
    copies, decisions = [], {}
    for original in list(book.notices.values()):
        channel, stored = channels[original.id], lockers[original.id]
        if channel not in original.channels:
            raise Refused("This notice has no stored content for that channel.", field="channel")
        copy = _enter_follower(book, original, stored, channel, stored.label["to"][channel], by, "copy")
        copies.append(copy)
        decisions[original.id] = [
            moves.decide(original, None, Act.SENT_COPY, "by_person", book.now, linked_notice=str(copy.id))
        ]
    sign(decisions, "notice.copy_sent", note, by)
    book.settle()
    book.write()
    return copies
