"""Says what is holding notices up, and what happens next."""

from dataclasses import dataclass
from datetime import datetime

from notifications.console.words import CHANNELS
from notifications.foundation import sql
from notifications.foundation.terms import Answer, Channel, State
from notifications.ledger import configured
from notifications.ledger.models import Pause
from notifications.ledger.rules import standing
from notifications.ledger.rules.records import Notice
from notifications.work import chains

_ANY_QUEUED = """
    SELECT 1 FROM ledger_attempt WHERE state = 'queued' AND priority = ANY('{0,1,2}') AND channel = %s
    ORDER BY priority, channel, due_at LIMIT 1
"""


@dataclass(frozen=True)
class Next:
    sentence: str
    at: datetime | None = None


def _channels_without_provider() -> list[Channel]:
    served = configured.defaults(configured.providers().values())
    return [channel for channel in Channel if channel not in served]


def _no_provider(channel: str) -> str:
    return (
        f"{CHANNELS[channel]} notices are waiting because no provider is set up for that channel."
        " Add one to providers.toml in the data folder and restart."
    )


def warnings() -> list[str]:
    lines = [_no_provider(c) for c in _channels_without_provider() if sql.fetch(_ANY_QUEUED, [c])]
    lines += [
        f"“{pause.provider}” refuses our account, so its notices are waiting. Check its credentials and credit."
        for pause in Pause.objects.filter(
            cause=Answer.ACCOUNT_REFUSED, call="send", provider__in=configured.providers()
        )
    ]
    if chains.stalled_jobs():
        lines.append("No worker has reported for a minute, so notices are not being sent or checked.")
    return lines


def what_next(notice: Notice) -> Next | None:
    attempt = standing.current_attempt(notice)
    if attempt.state == State.QUEUED:
        if attempt.channel in _channels_without_provider():
            return Next("It is waiting because no provider is set up for its channel.")
        return Next(f"Attempt {attempt.number} is due to be sent at", attempt.due_at)
    due = [each.due_at for each in notice.attempts if each.due_at]
    return Next("The next check is due at", min(due)) if due else None
