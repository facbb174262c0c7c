"""Works out under which references, and at which providers, a notice may have gone out in the gap."""

from datetime import datetime
from itertools import accumulate

from notifications.core.enums import State
from notifications.core.ids import new_id
from notifications.ledger import provider_registry
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.transitions import attempt_reference
from reconcile.recovery.models import Candidate, Recovery

# Beside the retries that the gap had time for: the next attempt, and a resend, a fallback or a person's choice.
FEWEST_NUMBERS = 3


def numbers_in_reach(notice: Notice, recovery: Recovery) -> int:
    """A refused attempt leaves no trace at its provider, so a miss does not end the search."""
    gap = recovery.noticed_at - recovery.search_from
    return FEWEST_NUMBERS + sum(waited <= gap for waited in accumulate(notice.policy.retry_after))


def plan(notice: Notice, numbers: int, now: datetime) -> list[Candidate]:
    last = notice.attempts[-1]
    first = last.number + (last.state != State.QUEUED)
    carriers = [p for p in provider_registry.providers().values() if p.settings.sandbox or not notice.made_up]
    ahead: list[Candidate] = []
    behind: list[Candidate] = []
    asked_by_text = set()
    for number in range(first, first + numbers):
        for channel in notice.channels if number > 1 else notice.channels[:1]:
            for provider in (p for p in carriers if p.channel == channel):
                abilities, result, into = provider.abilities, Candidate.Result.WAITING, ahead
                if not abilities.search:
                    result = Candidate.Result.NO_SEARCH
                elif provider.name in asked_by_text:
                    # It is kept for the webhook that may name it.
                    result = Candidate.Result.NOT_NEEDED
                elif not abilities.search_by_reference:
                    asked_by_text.add(provider.name)
                    # Such a search gives no number, and a fallback comes after the retries.
                    into = ahead if channel == last.channel else behind
                reference = attempt_reference(notice.key_hash, channel, number)
                lead = Candidate(notice_id=notice.id, reference=reference, channel=channel, number=number)
                lead.provider, lead.priority, lead.result, lead.failures = (
                    provider.name,
                    notice.priority,
                    result,
                    0,
                )
                into.append(lead)
    for lead in ahead + behind:
        lead.id = new_id(now)
    return ahead + behind
