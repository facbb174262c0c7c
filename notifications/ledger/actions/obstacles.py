"""Why an action is not possible, in words for the person who wanted it. An empty answer means that it is."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from notifications.accounts.models import Instance
from notifications.audit.services import Actor
from notifications.foundation import clock
from notifications.foundation.terms import State
from notifications.ledger import configured
from notifications.ledger.rules import standing
from notifications.ledger.rules.records import Attempt, Notice
from notifications.ledger.rules.terms import Resolution, Stop
from notifications.ledger.screening import screen
from notifications.vault.lockers import open_lockers

BLOCKED: dict[str, str] = {
    Stop.SUPPRESSED: "The recipient is suppressed on this channel. Lift the suppression first.",
    Stop.WITHDRAWN: "Its wording was withdrawn.",
    Stop.NOT_ALLOWED: "The recipient is not on this test instance's allow-list.",
}
_IN_FLIGHT = "An attempt is already waiting or being sent."


@dataclass(frozen=True)
class Scene:
    now: datetime
    by: Actor
    erased: set[UUID]

    def is_a_colleagues(self, notice: Notice) -> bool:
        return any(case.owner_id and str(case.owner_id) != self.by.id for case in notice.open_cases)


def survey(notices: dict[UUID, Notice], by: Actor) -> Scene:
    """Find out what the obstacles depend on beside the notices' own rows."""
    labels = {key: locker.label for key, locker in open_lockers(notices).items()}
    screen(notices, labels, Instance.current())
    return Scene(clock.now(), by, notices.keys() - labels.keys())


def last_sent(notice: Notice) -> Attempt | None:
    return next((attempt for attempt in reversed(notice.attempts) if attempt.sent_at), None)


def may_have_arrived(notice: Notice) -> list[Attempt]:
    open_ended = (State.SENDING, State.SUBMISSION_UNKNOWN, State.ACCEPTED, State.DELIVERED)
    return [a for a in notice.attempts if a.state in open_ended or a.in_conflict or _is_lost(a)]


def _is_lost(attempt: Attempt) -> bool:
    return attempt.held or attempt.reason == Stop.LOST


def _first_open(notice: Notice, channels: tuple[str, ...]) -> str:
    return min(channels, key=notice.blocked.__contains__, default="")


def resend_channel(notice: Notice) -> str:
    attempt = notice.attempts[-1] if notice.attempts[-1].held else last_sent(notice)
    return attempt.channel if attempt else _first_open(notice, notice.channels)


def fallback_channel(notice: Notice) -> str:
    return _first_open(notice, notice.channels[notice.channels.index(resend_channel(notice)) + 1 :])


def checkable(notice: Notice) -> list[Attempt]:
    """The attempts that a provider could still say something about."""
    return [a for a in notice.attempts if a.state == State.SUBMISSION_UNKNOWN or a.taken]


def without_id(notice: Notice) -> Attempt | None:
    return next((attempt for attempt in reversed(checkable(notice)) if not attempt.external_id), None)


def _can_ask(attempt: Attempt, *, by_id: bool) -> bool:
    provider = configured.providers().get(attempt.provider or "")
    return provider is not None and (provider.abilities.lookup if by_id else provider.abilities.search)


def none(notice: Notice, scene: Scene) -> str:
    return ""


def to_taking(notice: Notice, scene: Scene) -> str:
    if scene.is_a_colleagues(notice):
        return "A colleague has taken this case. Assign it to yourself to take it over."
    return "You already have this case." if all(case.owner_id for case in notice.open_cases) else ""


def to_checking(notice: Notice, scene: Scene) -> str:
    if not checkable(notice):
        return "No provider has taken this notice, so there is nothing to check."
    if not any(_can_ask(attempt, by_id=bool(attempt.external_id)) for attempt in checkable(notice)):
        return "Its provider, as configured, cannot be asked about this message."
    return ""


def to_attaching(notice: Notice, scene: Scene) -> str:
    attempt = without_id(notice)
    if attempt is None:
        return "No attempt is missing its provider id."
    if notice.id in scene.erased:
        return "The recipient was erased, so an id cannot be verified."
    return "" if _can_ask(attempt, by_id=True) else "Its provider has no lookup to verify an id with."


def to_reusing_content(notice: Notice, scene: Scene) -> str:
    if notice.id in scene.erased:
        return "Its address and content were erased."
    if any(attempt.live and not attempt.held for attempt in notice.attempts):
        return _IN_FLIGHT
    if Stop.WITHDRAWN in (notice.stopped, *notice.blocked.values()):
        return BLOCKED[Stop.WITHDRAWN]
    if notice.stopped and notice.stopped not in standing.CLOSED:
        return "The notice was cancelled or replaced."
    if notice.expires_at and notice.expires_at <= scene.now:
        return "The notice has expired."
    return ""


def _to_sending_on(channel: str, notice: Notice, scene: Scene) -> str:
    if obstacle := to_reusing_content(notice, scene):
        return obstacle
    if any(attempt.state == State.DELIVERED and not attempt.in_conflict for attempt in notice.attempts):
        return "The notice has been delivered."
    if any(case.resolution == Resolution.ADDRESS_CORRECTED for case in notice.cases):
        return "It has since been sent to a corrected address."
    if not channel:
        return "The notice has no further channel with an address."
    return BLOCKED.get(notice.blocked.get(channel, ""), "")


def to_sending_again(notice: Notice, scene: Scene) -> str:
    return _to_sending_on(resend_channel(notice), notice, scene)


def to_falling_back(notice: Notice, scene: Scene) -> str:
    return _to_sending_on(fallback_channel(notice), notice, scene)


def to_attesting(notice: Notice, scene: Scene) -> str:
    if any(attempt.state == State.SENDING for attempt in notice.attempts):
        return _IN_FLIGHT
    return "" if last_sent(notice) or may_have_arrived(notice) else "It was never handed to a provider."


def to_attesting_failure(notice: Notice, scene: Scene) -> str:
    if obstacle := to_attesting(notice, scene):
        return obstacle
    if not may_have_arrived(notice):
        return "The evidence already shows that it did not arrive."
    attested = (c.resolved_at for c in notice.cases if c.resolution == Resolution.ATTESTED_NOT_DELIVERED)
    if any(moment and moment > notice.attempts[-1].created_at for moment in attested):
        return "That has already been attested."
    return ""


def to_attesting_failure_and_sending(notice: Notice, scene: Scene) -> str:
    return to_attesting_failure(notice, scene) or to_sending_again(notice, scene)
