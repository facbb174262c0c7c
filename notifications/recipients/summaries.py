"""What the recipient's pages show of each notice."""

from dataclasses import dataclass
from uuid import UUID

from notifications.content.models import Template
from notifications.core import clock, times
from notifications.core.addresses import mask
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Channel, Status
from notifications.core.labels import CHANNELS, StatusLabel
from notifications.ledger.actions.copies import obstacles_to_copying
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.rules import duties
from notifications.ledger.rules.records import Case, Notice
from notifications.ledger.summary import told_beside_status
from notifications.recipients import sentences


@dataclass(frozen=True)
class RecipientNotice:
    notice: Notice
    name: str
    # Masked, by channel.
    addresses: dict[str, str]
    sentence: str
    # Why no copy can be sent.
    obstacle: str
    has_attachments: bool

    @property
    def told(self) -> StatusLabel | None:
        return told_beside_status(self.notice)

    @property
    def resent_as(self) -> Notice | None:
        """The newest later notice of its duty that is on its destination, or has or may have arrived."""
        later = (each for each in reversed(duties.members(self.notice)) if each.id > self.notice.id)
        return next((n for n in later if any(a.live or a.may_have_arrived for a in n.attempts)), None)

    @property
    def open_cases(self) -> list[Case]:
        return duties.open_cases(self.notice)

    @property
    def is_worth_resending(self) -> bool:
        """Whether to suggest a copy. What failed may fail again, and they may have opted out of what is optional."""
        notice = self.notice
        never_sent = not any(each.sent_at for member in duties.members(notice) for each in member.attempts)
        is_suppressed = notice.status == Status.SUPPRESSED and (notice.duty is None or never_sent)
        return is_suppressed and notice.policy.category != "optional"

    @property
    def risk_of_copying(self) -> str:
        if self.resent_as:
            risk = "It has already been copied once, so the recipient may end up with two."
        elif not duties.never_arrived(self.notice):
            risk = "The recipient may end up with both."
        else:
            risk = "The first did not arrive."
        if self.notice.needs_attachments:
            risk += " A text message goes without the attachments, so it does not count as telling them."
        if self.not_before:
            risk += f" It is scheduled, so the copy waits until {self.not_before}."
        return risk

    @property
    def not_before(self) -> str:
        """When a copy would leave, if the notice is scheduled."""
        return times.format_exact_time(self.notice.send_at) if self.notice.send_at > clock.now() else ""

    def destination(self, channel: str) -> str:
        """Where a copy on this channel goes, and what it lacks."""
        lacks = self.has_attachments and channel == Channel.SMS
        return self.addresses[channel] + (", without the attachments" if lacks else "")

    @property
    def first_destination(self) -> str:
        return next((f"{CHANNELS[c]} to {self.destination(c)}" for c in self.open_channels), "")

    @property
    def open_channels(self) -> list[str]:
        return [c for c in self.notice.channels if c not in self.notice.blocked and c in self.addresses]


def summarise(ids: list[UUID], by: Actor, *, missed: bool = False) -> list[RecipientNotice]:
    """A summary of each of these notices, newest first. `missed` judges copying as for a missed notice."""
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
            RecipientNotice(notice, name, masked, sentence, obstacles[notice.id], "attachments" in metadata)
        )
    return entries
