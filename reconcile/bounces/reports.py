"""What was found in a returned mail."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum

from notifications.core.enums import Reason

MAX_RECIPIENTS = 25
_SUPPRESSING = (Reason.INVALID_RECIPIENT, Reason.OPT_OUT, Reason.COMPLAINT)


class MailKind(StrEnum):
    """The gravest first."""

    BOUNCE = "bounce"
    DELAYED = "delayed"
    DELIVERED = "delivered"
    COMPLAINT = "complaint"
    AUTOREPLY = "autoreply"
    NOT_BOUNCE = "not_bounce"


# "relayed" and "expanded" are absent, since they prove no delivery.
_KINDS = {"failed": MailKind.BOUNCE, "delayed": MailKind.DELAYED, "delivered": MailKind.DELIVERED}


@dataclass(frozen=True, repr=False)
class RecipientEntry:
    """One address in a report. It has no repr, so that it cannot leak into a log."""

    # Where delivery was last tried and, if the report says, the address that led there.
    final: str
    original: str = ""
    action: str = ""
    status: str = ""
    diagnostic: str = ""
    reason: Reason | None = None
    disabled: bool = False

    @property
    def kind(self) -> MailKind:
        return _KINDS.get(self.action, MailKind.NOT_BOUNCE)


@dataclass(frozen=True)
class MailReport:
    """What one returned mail says."""

    kind: MailKind
    reason: Reason | None = None
    status: str = ""
    reported_at: datetime | None = None
    recipients: tuple[RecipientEntry, ...] = ()
    references: tuple[str, ...] = ()
    # Weak evidence of an invalid recipient: the mailbox may come back, so the reason is `unknown`.
    disabled: bool = False

    @property
    def suppress(self) -> bool:
        return self.kind in (MailKind.BOUNCE, MailKind.COMPLAINT) and self.reason in _SUPPRESSING

    def about(self, address: str) -> "MailReport":
        """The report for one address. A dead address that it forwards to does not make it invalid."""
        if self.kind is MailKind.COMPLAINT or not self.recipients:
            return self
        address = address.casefold()
        own = [entry for entry in self.recipients if entry.final.casefold() == address]
        forwarded = [entry for entry in self.recipients if entry.original.casefold() == address]
        narrowed = replace(
            combine(own or forwarded or list(self.recipients)),
            reported_at=self.reported_at,
            references=self.references,
        )
        if not own and (narrowed.reason is Reason.INVALID_RECIPIENT or narrowed.disabled):
            return replace(narrowed, reason=Reason.UNKNOWN, disabled=False)
        return narrowed


def combine(recipients: list[RecipientEntry]) -> MailReport:
    """The gravest outcome among the entries. It blames an address only if no other cause is given."""
    kind = min((entry.kind for entry in recipients), key=list(MailKind).index)
    telling = min(
        (entry for entry in recipients if entry.kind is kind),
        key=lambda entry: (
            entry.reason is Reason.UNKNOWN and not entry.disabled,
            entry.reason is Reason.INVALID_RECIPIENT,
        ),
    )
    named = tuple(entry for entry in recipients if entry.final or entry.original)
    return MailReport(kind, telling.reason, telling.status, recipients=named, disabled=telling.disabled)
