"""Why an action is not possible, in words for the person who wanted it. An empty answer means that it is."""

from dataclasses import dataclass
from datetime import date, datetime
from uuid import UUID

from django.utils import timezone

from notifications.accounts.models import Instance
from notifications.core import clock, sql
from notifications.core.audit.services import Actor
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.encryption.records import decrypt_records
from notifications.core.enums import Channel, State
from notifications.ledger import provider_registry
from notifications.ledger.eligibility import mark_blocked
from notifications.ledger.rules import clearance, duties
from notifications.ledger.rules.clearance import Obstacle, Purpose
from notifications.ledger.rules.enums import Resolution, StopReason
from notifications.ledger.rules.records import Attempt, Notice

_CALLED_OFF = "The notice was cancelled or replaced."
REFUSALS: dict[str, str] = {
    StopReason.SUPPRESSED: "The recipient is suppressed on this channel. Lift the suppression first.",
    StopReason.WITHDRAWN: "Its wording was withdrawn.",
    StopReason.NOT_ALLOWED: "The recipient is not on this test instance's allow-list.",
    StopReason.BY_REQUEST: _CALLED_OFF,
    StopReason.SUPERSEDED: _CALLED_OFF,
    StopReason.COPY_CANCELLED: "This copy was cancelled. Copy the notice that it follows.",
    StopReason.EXPIRED: "The notice has expired.",
    Obstacle.ALTERED: "Its wording is not as it was approved, so nothing is sent with it.",
    Obstacle.IN_FLIGHT: "An attempt is already waiting or being sent.",
    Obstacle.BEING_CHECKED: "It is still being checked, and may yet be sent again by itself.",
    Obstacle.IN_REVIEW: "It is in the review queue, where an operator decides whether to send it again.",
    Obstacle.DELIVERED: "The notice has been delivered, or a notice that is linked to it has.",
    Obstacle.CORRECTED: "Its address was corrected. Use the notice that went to the new address.",
}
ERASED = "Its address and content were erased."
PURGED = "Its content was purged at the end of its retention period."


@dataclass(frozen=True)
class ActionContext:
    """What the preconditions need to know beside the notice itself."""

    now: datetime
    by: Actor
    # Why a notice's content can no longer be read, for those whose content is gone.
    gone: dict[UUID, str]

    def taken_by_colleague(self, notice: Notice) -> bool:
        return any(case.owner_id and str(case.owner_id) != self.by.id for case in notice.open_cases)


def load_context(notices: dict[UUID, Notice], by: Actor) -> ActionContext:
    """Load the context for these notices, and fill in their `blocked` channels."""
    metadata = {key: plaintext.metadata for key, plaintext in decrypt_records(notices).items()}
    mark_blocked(notices, metadata, Instance.current())
    purged = EncryptedRecord.objects.filter(id__in=sql.among(metadata), contents=b"").values_list(
        "id", flat=True
    )
    gone = dict.fromkeys(notices.keys() - metadata.keys(), ERASED) | dict.fromkeys(purged, PURGED)
    return ActionContext(clock.now(), by, gone)


def last_sent(notice: Notice) -> Attempt | None:
    return next((attempt for attempt in reversed(notice.attempts) if attempt.sent_at), None)


def possibly_arrived(notice: Notice) -> list[Attempt]:
    return [attempt for attempt in notice.attempts if attempt.may_have_arrived]


def _first_unblocked(notice: Notice, channels: tuple[str, ...]) -> str:
    return min(channels, key=notice.blocked.__contains__, default="")


def resend_channel(notice: Notice) -> str:
    if notice.lacked_attachments and Channel.EMAIL in notice.channels:
        return Channel.EMAIL
    attempt = notice.attempts[-1] if notice.attempts[-1].held else last_sent(notice)
    return attempt.channel if attempt else _first_unblocked(notice, notice.channels)


def fallback_channel(notice: Notice) -> str:
    return _first_unblocked(notice, notice.channels[notice.channels.index(resend_channel(notice)) + 1 :])


def checkable(notice: Notice) -> list[Attempt]:
    """The attempts that a provider could still say something about."""
    return [a for a in notice.attempts if a.state == State.SUBMISSION_UNKNOWN or a.taken]


def without_id(notice: Notice) -> Attempt | None:
    return next((attempt for attempt in reversed(checkable(notice)) if not attempt.external_id), None)


def _can_ask(attempt: Attempt, *, by_id: bool) -> bool:
    provider = provider_registry.providers().get(attempt.provider or "")
    return provider is not None and (provider.abilities.lookup if by_id else provider.abilities.search)


def no_obstacle(notice: Notice, context: ActionContext) -> str:
    return ""


def why_not_take(notice: Notice, context: ActionContext) -> str:
    if context.taken_by_colleague(notice):
        return "A colleague has taken this case. Assign it to yourself to take it over."
    return "You already have this case." if all(case.owner_id for case in notice.open_cases) else ""


def why_not_check(notice: Notice, context: ActionContext) -> str:
    if not checkable(notice):
        return "No provider has taken this notice, so there is nothing to check."
    if not any(_can_ask(attempt, by_id=bool(attempt.external_id)) for attempt in checkable(notice)):
        return "Its provider, as configured, cannot be asked about this message."
    return ""


def why_not_attach(notice: Notice, context: ActionContext) -> str:
    attempt = without_id(notice)
    if attempt is None:
        return "No attempt is missing its provider id."
    if notice.id in context.gone:
        return f"{context.gone[notice.id]} So an id cannot be verified."
    return "" if _can_ask(attempt, by_id=True) else "Its provider has no lookup to verify an id with."


def why_not_send(notice: Notice, channel: str, purpose: Purpose, context: ActionContext) -> str:
    if StopReason.BY_REQUEST in notice.blocked.values():
        return "Its mailing was cancelled."
    cause = clearance.obstacle(notice, channel, purpose, context.now)
    return context.gone.get(notice.id) or (cause and REFUSALS[cause])


def why_not_contact_on(notice: Notice, means: str, on: str) -> str:
    """A letter or a call cannot have told of a notice that did not exist yet."""
    first_day = timezone.localdate(duties.members(notice)[0].created_at)
    return "That date is before the notice was asked for." if date.fromisoformat(on) < first_day else ""


def why_not_correct(notice: Notice, context: ActionContext) -> str:
    return why_not_send(notice, "", Purpose.CORRECTION, context)


def _why_not_send_on(channel: str, notice: Notice, context: ActionContext) -> str:
    obstacle = why_not_send(notice, channel, Purpose.ATTEMPT, context)
    return obstacle or ("" if channel else "The notice has no further channel with an address.")


def why_not_send_again(notice: Notice, context: ActionContext) -> str:
    return _why_not_send_on(resend_channel(notice), notice, context)


def why_not_fall_back(notice: Notice, context: ActionContext) -> str:
    return _why_not_send_on(fallback_channel(notice), notice, context)


def _why_not_attest(notice: Notice, context: ActionContext) -> str:
    if any(attempt.state == State.SENDING for attempt in notice.attempts):
        return REFUSALS[Obstacle.IN_FLIGHT]
    return "" if last_sent(notice) or possibly_arrived(notice) else "It was never handed to a provider."


def why_not_attest_delivery(notice: Notice, context: ActionContext) -> str:
    if obstacle := _why_not_attest(notice, context):
        return obstacle
    possible = possibly_arrived(notice)
    if possible and not any(notice.is_complete_on(attempt.channel) for attempt in possible):
        return "Only a text message can have arrived, and that lacks the attachments."
    return ""


def why_not_attest_failure(notice: Notice, context: ActionContext) -> str:
    if obstacle := _why_not_attest(notice, context):
        return obstacle
    if not possibly_arrived(notice):
        return "The evidence already shows that it did not arrive."
    attested = (c.resolved_at for c in notice.cases if c.resolution == Resolution.ATTESTED_NOT_DELIVERED)
    if any(moment and moment > notice.attempts[-1].created_at for moment in attested):
        return "That has already been attested."
    return ""


def why_not_attest_failure_and_send(notice: Notice, context: ActionContext) -> str:
    return why_not_attest_failure(notice, context) or why_not_send_again(notice, context)
