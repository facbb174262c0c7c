"""Actions on a notice that need no case: cancel it, put it in review, and reveal its content."""

from collections.abc import Collection
from uuid import UUID

from django.db import transaction

from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import Plaintext, decrypt_records
from notifications.core.enums import State, Status
from notifications.core.errors import Refused
from notifications.ledger import models
from notifications.ledger.actions.base import audit_decisions
from notifications.ledger.attachments import storage
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import duties, status, transitions
from notifications.ledger.rules.enums import Cause, StopReason
from notifications.ledger.rules.records import Decision, Notice
from notifications.providers.base import Attachment


@transaction.atomic
def cancel(notice_ids: Collection[UUID], *, by: Actor, note: str = "") -> dict[UUID, Notice]:
    """Stop, for good, whatever of these notices' duties has not yet been handed to a provider."""
    locked = LockedNotices(notice_ids, whole_duties=True)
    _cancel(locked, list(locked.notices.values()), [], by, note)
    return {key: locked.notices[key] for key in notice_ids if key in locked.notices}


@transaction.atomic
def cancel_waiting(notice_ids: Collection[UUID], *, by: Actor, note: str) -> list[Notice]:
    """Cancel, and return, only those that are still waiting to be sent. A copy is cancelled by itself."""
    locked = LockedNotices(notice_ids, whole_duties=True)
    waiting = [notice for key in notice_ids if (notice := locked.notices.get(key)) and is_waiting(notice)]
    ended = {m.id: m for notice in waiting if not duties.is_copy(notice) for m in duties.members(notice)}
    _cancel(locked, list(ended.values()), [n for n in waiting if n.id not in ended], by, note)
    return waiting


def _cancel(locked: LockedNotices, notices: list[Notice], copies: list[Notice], by: Actor, note: str) -> None:
    decisions: list[Decision | None] = [
        *(transitions.stop_for_good(notice, StopReason.BY_REQUEST, locked.now) for notice in notices),
        *(transitions.stop(copy, StopReason.COPY_CANCELLED, locked.now) for copy in copies),
    ]
    audit_decisions({each.notice_id: [each] for each in decisions if each}, "notice.cancelled", note, by)
    locked.apply_policy()
    locked.write()


def is_waiting(notice: Notice) -> bool:
    return not notice.stopped and notice.attempts[-1].state == State.QUEUED


def can_be_referred(notice: Notice) -> bool:
    is_unknown = status.current_attempt(notice).state == State.SUBMISSION_UNKNOWN
    return is_unknown and notice.status == Status.PENDING


@transaction.atomic
def refer(notice_ids: Collection[UUID], *, by: Actor, note: str) -> list[Notice]:
    """Open a case on each that allows it, and return those. Their checks go on."""
    locked = LockedNotices(notice_ids)
    referred = list(filter(can_be_referred, locked.notices.values()))
    for notice in referred:
        transitions.open_case(notice, status.current_attempt(notice), Cause.REFERRED, locked.now)
    audit_decisions({notice.id: notice.new_decisions for notice in referred}, "case.opened", note, by)
    locked.apply_policy()
    locked.write()
    return referred


def reveal(notice_id: UUID, *, by: Actor) -> Plaintext | None:
    """Decrypt a notice's addresses and content, and audit that. None if they were erased."""
    audit.record(by, [audit.Entry("notice.revealed", "notice", notice_id)])
    return decrypt_records([notice_id], contents=True).get(notice_id)


def open_attachment(notice: models.Notice, number: int, *, by: Actor) -> Attachment | None:
    """Read one of its email's files, counted from 1, and audit that. None if there is no such file."""
    plaintext = decrypt_records([notice.id], contents=True).get(notice.id)
    listed = storage.entries(plaintext.contents) if plaintext else []
    if not 1 <= number <= len(listed):
        return None
    if not (files := storage.AttachmentReader().read(notice.id, notice.template_id, listed)):
        raise Refused("A stored attachment no longer matches this notice's content hash.")
    audit.record(by, [audit.Entry("notice.attachment_opened", "notice", notice.id, {"attachment": number})])
    return files[number - 1]
