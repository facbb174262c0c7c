"""Says what a notice is waiting for, and what happens to it next."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from notifications.content import catalogue
from notifications.core.enums import Channel, EvidenceLevel, State, Status
from notifications.core.labels import STATES, STATUSES
from notifications.ledger import provider_registry
from notifications.ledger.routing import snapshot
from notifications.ledger.rules import ladder, recheck, status
from notifications.ledger.rules.records import Notice


@dataclass(frozen=True)
class NextStep:
    sentence: str
    at: datetime | None = None


def channels_without_provider() -> list[Channel]:
    served = provider_registry.defaults(provider_registry.providers().values())
    return [channel for channel in Channel if channel not in served]


def status_meaning(notice: Notice) -> str:
    """What its status means. "In progress" covers too much, so for that the attempt's state is explained."""
    attempt = status.current_attempt(notice)
    if notice.status == Status.PENDING and not attempt.held:
        return STATES[attempt.state].meaning
    return STATUSES[notice.status].meaning


def pause_note(notices: Collection[Notice]) -> str:
    """What to add to "it is queued" if a pause holds what is sent for any of these notices."""
    routing = snapshot.read()
    if any(notice.mailing_id in routing.paused_mailings for notice in notices):
        what = "mailing"
    elif any(notice.template_id in routing.paused_templates for notice in notices):
        what = "template"
    else:
        return ""
    if len(notices) == 1:
        return f" It waits until its {what} is resumed."
    return f" Those of a paused {what} wait until it is resumed."


def describe(notice: Notice) -> NextStep | None:
    attempt = status.current_attempt(notice)
    if attempt.held:
        return NextStep("It is held, because it may have gone out in the time that a restore lost.")
    if attempt.state == State.QUEUED:
        if attempt.channel in channels_without_provider():
            return NextStep("It is waiting because no provider is set up for its channel.")
        if fault := catalogue.altered_among([notice.revision_id]).get(notice.revision_id):
            return NextStep(f"It is waiting until an approver has dealt with its wording. {fault}")
        routing = snapshot.read()
        if notice.template_id in routing.paused_templates:
            return NextStep("It is waiting because its template is paused.")
        if notice.mailing_id in routing.paused_mailings:
            return NextStep("It is waiting because its mailing is paused.")
        if not (choice := routing.choose(notice.template_id, attempt.channel, attempt.steer)):
            return NextStep("It is waiting because the only provider that may carry it is no longer set up.")
        if routing.provider_states[choice.provider].paused:
            return NextStep(f"It is waiting because “{choice.provider}” is paused. That uses up no retries.")
        if attempt.awaits_pace:
            return NextStep("It is waiting for its turn, at its mailing's pace.")
        if recheck.is_waiting(attempt):
            return NextStep(
                "It waits for a check of what was sent before, and leaves at the latest at", attempt.due_at
            )
        return NextStep(f"Attempt {attempt.number} is due to be sent at", attempt.due_at)
    due = [(each.due_at, each.number, each) for each in notice.attempts if each.due_at]
    if not due:
        return None
    due_at, _, checked = min(due)
    provider = provider_registry.providers().get(checked.provider or "")
    if provider is None or provider.abilities.lookup or provider.abilities.search:
        return NextStep("The next check is due at", due_at)
    is_unknown = checked.state == State.SUBMISSION_UNKNOWN
    waits = (ladder.steps_of_an_unknown if is_unknown else ladder.steps)(checked, notice.policy)
    awaited = "A late reply" if checked.proof == EvidenceLevel.NONE else "A report or a bounce"
    until = due_at + sum(waits[checked.step + 1 :], timedelta())
    return NextStep(f"Its provider cannot be asked about it. {awaited} is waited for until", until)
