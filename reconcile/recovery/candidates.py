"""Works out under which references, and at which providers, a notice may have gone out in the gap."""

from datetime import datetime
from itertools import accumulate

from notifications.core.enums import State
from notifications.core.ids import new_id
from notifications.ledger import provider_registry
from notifications.ledger.rules.enums import PRIORITIES
from notifications.ledger.rules.records import Notice
from notifications.ledger.rules.transitions import attempt_reference
from reconcile.recovery.models import Candidate, Recovery, SearchResult

# Beside the retries that the gap had time for: the next attempt, and a resend, a fallback or a person's choice.
FEWEST_ATTEMPTS = 3


def attempts_to_search(notice: Notice, recovery: Recovery) -> int:
    """How many attempts the gap had time for. All are searched for, since a refused one leaves no trace."""
    gap = recovery.noticed_at - recovery.search_from
    return FEWEST_ATTEMPTS + sum(waited <= gap for waited in accumulate(notice.policy.retry_after))


def plan(notice: Notice, attempts: int, now: datetime) -> list[Candidate]:
    """Unsaved candidates for the notice's next attempts, on each channel and provider, in the order of search."""
    last = notice.attempts[-1]
    first = last.number + (last.state != State.QUEUED)
    carriers = [p for p in provider_registry.providers().values() if p.settings.sandbox or not notice.made_up]
    ahead: list[Candidate] = []
    behind: list[Candidate] = []
    asked_by_text = set()
    # As in the send queue, a mailing comes after the single notices of its priority.
    priority = 2 * PRIORITIES[notice.policy.priority] + bool(notice.mailing_id)
    for number in range(first, first + attempts):
        for channel in notice.channels if number > 1 else notice.channels[:1]:
            for provider in (p for p in carriers if p.channel == channel):
                abilities, result, into = provider.abilities, SearchResult.WAITING, ahead
                if not abilities.search:
                    result = SearchResult.NO_SEARCH
                elif provider.name in asked_by_text:
                    # It is kept for the webhook that may name it.
                    result = SearchResult.NOT_NEEDED
                elif not abilities.search_by_reference:
                    asked_by_text.add(provider.name)
                    # Such a search gives no number, and a fallback comes after the retries.
                    into = ahead if channel == last.channel else behind
                candidate = Candidate(
                    notice_id=notice.id,
                    reference=attempt_reference(notice.key_hash, channel, number),
                    channel=channel,
                    number=number,
                    provider=provider.name,
                    priority=priority,
                    result=result,
                    failures=0,
                )
                into.append(candidate)
    for candidate in ahead + behind:
        candidate.id = new_id(now)
    return ahead + behind
