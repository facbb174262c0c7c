"""What the recipient's pages show of each notice."""

from dataclasses import dataclass
from uuid import UUID

from notifications.content.models import Template
from notifications.core import clock, times
from notifications.core.addresses import mask
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Channel
from notifications.core.labels import CHANNELS, StatusLabel
from notifications.ledger.actions.copies import obstacles_to_copying
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties
from notifications.ledger.rules.records import Case, Notice
from notifications.ledger.summary import told_beside_status
from notifications.recipients import sentences


@dataclass(frozen=True)
class NoticeSummary:
    notice: Notice
    name: str
    # Masked, by channel.
    addresses: dict[str, str]
    sentence: str
    obstacle: str
    has_attachments: bool

    @property
    def told(self) -> StatusLabel | None:
        return told_beside_status(self.notice)

    @property
    def sent_afresh_as(self) -> Notice | None:
        """The newest later notice of its duty that is on its way, or has or may have arrived."""
        later = (each for each in reversed(duties.members(self.notice)) if each.id > self.notice.id)
        return next((n for n in later if any(a.live or a.may_have_arrived for a in n.attempts)), None)

    @property
    def open_cases(self) -> list[Case]:
        return duties.open_cases(self.notice)

    @property
    def not_before(self) -> str:
        """When a copy would leave, if the notice is scheduled."""
        return times.format_exact_time(self.notice.send_at) if self.notice.send_at > clock.now() else ""

    def way(self, channel: str) -> str:
        """Where a copy on this channel goes, and what it lacks."""
        lacks = self.has_attachments and channel == Channel.SMS
        return self.addresses[channel] + (", without the attachments" if lacks else "")

    @property
    def first_way(self) -> str:
        return next((f"{CHANNELS[c]} to {self.way(c)}" for c in self.open_channels), "")

    @property
    def open_channels(self) -> list[str]:
        return [c for c in self.notice.channels if c not in self.notice.blocked and c in self.addresses]


def summarise(ids: list[UUID], by: Actor, *, missed: bool = False) -> list[NoticeSummary]:
    """Newest first."""
    notices, plaintexts = read_notices(ids), decrypt_records(ids)
    templates = Template.objects.in_bulk({notice.template_id for notice in notices.values()})
    delivered_at = sentences.delivery_times(ids)
    obstacles = obstacles_to_copying(notices, by, missed=missed)
    entries = []
    for notice in reversed(notices.values()):
        name = templates[notice.template_id].name
        metadata = plaintexts[notice.id].metadata if notice.id in plaintexts else {}
        masked = {channel: mask(address) for channel, address in metadata.get("to", {}).items()}
        sentence = sentences.sentence(notice, name, delivered_at)
        entries.append(
            NoticeSummary(notice, name, masked, sentence, obstacles[notice.id], "attachments" in metadata)
        )
    return entries
