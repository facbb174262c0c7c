"""Says what is holding notices up, and what happens next."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.urls import reverse
from django.utils.text import get_text_list

from notifications.content import catalogue
from notifications.core.banners import Banner
from notifications.core.enums import Channel, Proof, State, Status
from notifications.core.labels import CHANNELS, STATES, STATUSES
from notifications.jobs import workers
from notifications.ledger import provider_registry
from notifications.ledger.routing import pauses, queues, snapshot
from notifications.ledger.routing.models import SendingPause
from notifications.ledger.rules import ladder, recheck, status
from notifications.ledger.rules.records import Notice
from notifications.ledger.timeline import sentences

_STALLED = (
    "No worker has reported for a minute, so notices are not being sent or checked."
    " They are still accepted. Whoever runs the server should read its log and restart it."
)


@dataclass(frozen=True)
class NextStep:
    sentence: str
    at: datetime | None = None


def channels_without_provider() -> list[Channel]:
    served = provider_registry.defaults(provider_registry.providers().values())
    return [channel for channel in Channel if channel not in served]


def _no_provider(channel: str) -> str:
    return (
        f"{CHANNELS[channel]} notices are waiting because no provider is set up for that channel."
        " Add one to providers.toml in the data folder."
    )


def _pause_warning(pause: SendingPause) -> str:
    if pause.cause == SendingPause.Cause.ACCOUNT_REFUSED:
        advice = "Check its credentials, credit and quota."
        return f"“{pause.provider}” refuses our account, so it is paused. {advice}"
    return f"{sentences.describe_pause(pause)} It sends nothing until it resumes."


def warnings() -> list[Banner]:
    unserved = channels_without_provider()
    waiting = {queue.channel for queue in queues.waiting()} if unserved else set()
    lines = [Banner(_no_provider(channel)) for channel in unserved if channel in waiting]
    in_force = pauses.current()
    # One line for each provider and one for all templates, however much is paused.
    paused = {each.provider: _pause_warning(each) for each in in_force if each.provider}
    way = (reverse("sending"), "See the pause")
    lines += [Banner(text, *way, is_alert=True) for text in paused.values()]
    if templates := [f"“{each.name}”" for each in in_force if not each.provider]:
        text = f"Notices of {get_text_list(templates, 'and')} are paused until a person resumes them."
        lines.append(Banner(text, *way))
    if workers.stalled_jobs():
        lines.append(Banner(_STALLED))
    return lines


def status_meaning(notice: Notice) -> str:
    """What its status means. "In progress" covers too much, so there the attempt speaks."""
    attempt = status.current_attempt(notice)
    if notice.status == Status.PENDING and not attempt.held:
        return STATES[attempt.state].meaning
    return STATUSES[notice.status].meaning


def describe(notice: Notice) -> NextStep | None:
    attempt = status.current_attempt(notice)
    if attempt.held:
        return NextStep("It is held, because it may have gone out in the time that a restore lost.")
    if attempt.state == State.QUEUED:
        if attempt.channel in channels_without_provider():
            return NextStep("It is waiting because no provider is set up for its channel.")
        if fault := catalogue.altered_among([notice.revision_id]).get(notice.revision_id):
            return NextStep(f"It is waiting until an approver has dealt with its wording. {fault}")
        now = snapshot.read()
        if notice.template_id in now.paused_templates:
            return NextStep("It is waiting because its template is paused.")
        if notice.priority in now.paused_priorities:
            return NextStep("It is waiting because its mailing is paused.")
        if not (choice := now.choose(notice.template_id, attempt.channel, attempt.steer)):
            return NextStep("It is waiting because the only provider that may carry it is no longer set up.")
        if now.provider_states[choice.provider].paused:
            return NextStep(f"It is waiting because “{choice.provider}” is paused. That uses up no retries.")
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
    awaited = "A late reply" if checked.proof == Proof.NONE else "A report or a bounce"
    until = due_at + sum(waits[checked.step + 1 :], timedelta())
    return NextStep(f"Its provider cannot be asked about it. {awaited} is waited for until", until)
