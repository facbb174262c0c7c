"""What lists show of a notice: its wording, its masked recipient, and whether they were told."""

from dataclasses import dataclass
from uuid import UUID

from notifications.content import selectors
from notifications.core.addresses import mask
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Status
from notifications.core.labels import StatusLabel
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties, status
from notifications.ledger.rules.enums import Told
from notifications.ledger.rules.records import Notice
from notifications.ledger.timeline import labels


@dataclass(frozen=True)
class NoticeSummary:
    """One line of a list of notices."""

    notice: Notice
    revision: str
    recipient: str
    channel: str

    @property
    def under_way(self) -> str:
        return under_way(self.notice)

    @property
    def told(self) -> StatusLabel | None:
        return told_beside_status(self.notice)


def told_beside_status(notice: Notice) -> StatusLabel | None:
    """Whether the person was told, where the notice's own status does not say so."""
    told = duties.told(notice)
    if told == Told.DELIVERED:
        return None if notice.delivered else labels.TOLD_BY_ANOTHER
    return labels.TOLD[told] if notice.duty or told in (Told.ATTESTED, Told.INCOMPLETE) else None


def under_way(notice: Notice) -> str:
    """The state of the attempt that a notice in progress has come to."""
    return status.current_attempt(notice).state if notice.status == Status.PENDING else ""


def summaries(notice_ids: list[UUID]) -> list[NoticeSummary]:
    """What a list shows of each notice, in the order given. One that has been purged is left out."""
    notices, plaintexts = read_notices(set(notice_ids)), decrypt_records(set(notice_ids))
    titles = selectors.revision_titles(notice.revision_id for notice in notices.values())
    rows = []
    for notice in (notices[notice_id] for notice_id in notice_ids if notice_id in notices):
        channel = status.current_attempt(notice).channel
        recipient = (
            mask(plaintexts[notice.id].metadata["to"][channel]) if notice.id in plaintexts else "Erased"
        )
        rows.append(NoticeSummary(notice, titles[notice.revision_id], recipient, channel))
    return rows
