"""Shows a person what pages otherwise mask. Each sight goes on the audit trail."""

from uuid import UUID

from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import Plaintext, decrypt_records
from notifications.core.errors import Refused
from notifications.ledger import models
from notifications.ledger.attachments import stored
from notifications.providers.base import Attachment


def reveal(notice_id: UUID, *, by: Actor) -> Plaintext | None:
    """A notice's addresses and content, unless they were erased."""
    audit.record(by, [audit.Entry("notice.revealed", "notice", notice_id)])
    return decrypt_records([notice_id], contents=True).get(notice_id)


def open_attachment(notice: models.Notice, number: int, *, by: Actor) -> Attachment | None:
    """One of its email's files, counted from 1, if it has such a file."""
    plaintext = decrypt_records([notice.id], contents=True).get(notice.id)
    listed = stored.entries(plaintext.contents) if plaintext else []
    if not 1 <= number <= len(listed):
        return None
    if not (files := stored.Reader().read(notice.id, notice.template_id, listed)):
        raise Refused("A stored attachment no longer matches this notice's content hash.")
    audit.record(by, [audit.Entry("notice.attachment_opened", "notice", notice.id, {"attachment": number})])
    return files[number - 1]
