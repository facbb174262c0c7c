"""How far a recovery has come, for its page and its command."""

from dataclasses import dataclass

from django.db.models import Count
from django.urls import reverse

from notifications.core import times
from notifications.core.banners import Banner
from notifications.ledger import provider_registry
from notifications.ledger.rules.enums import AFTER_A_RESTORE, Cause
from reconcile.recovery import detection
from reconcile.recovery.models import Candidate, Recovery, SearchResult
from reconcile.review.filters import CaseFilter

LOST = {
    "Idempotency keys": "Notices accepted in the gap are gone, though they may have been sent."
    " Have callers repeat those requests under the same keys, best while sending is paused.",
    "Opt-outs": "STOPs, unsubscribes, complaints and bounces are gone. Feeds and mailboxes are read again where"
    " there are any. Import each provider's suppression list, and add again what staff added.",
    "Erasures": "People who were erased in the gap are back. Erase them again.",
    "Other changes": "Cancellations, withdrawn wording, pauses, legal holds, revoked API keys and changes to"
    " people's access are undone. Make them again.",
}


@dataclass(frozen=True)
class Progress:
    searching: int
    found: int
    handed_over: int
    may_have_gone: int
    may_be_repeats: int
    unsearchable: list[str]

    @property
    def undecided(self) -> int:
        return self.handed_over + self.may_have_gone + self.may_be_repeats


def progress(recovery: Recovery) -> Progress:
    candidates = Candidate.objects.filter(id__gt=recovery.id)
    undecided = CaseFilter().qs.filter(cause__in=AFTER_A_RESTORE).order_by()
    cases = dict(undecided.values_list("cause").annotate(Count("id")))
    return Progress(
        candidates.filter(due_at__isnull=False).count(),
        candidates.filter(result=SearchResult.FOUND).values("notice_id").distinct().count(),
        cases.get(Cause.HANDED_OVER, 0),
        cases.get(Cause.MAY_HAVE_GONE, 0),
        cases.get(Cause.MAY_BE_A_REPEAT, 0),
        unsearchable_providers(),
    )


def unsearchable_providers() -> list[str]:
    return [name for name, provider in provider_registry.providers().items() if not provider.abilities.search]


def gap_in_words(recovery: Recovery) -> str:
    return f"between {times.format_exact_time(recovery.lost_from)} and {times.format_exact_time(recovery.noticed_at)}"


def warnings() -> list[Banner]:
    if (recovery := detection.latest()) and recovery.paused:
        text = f"All sending is paused: the database has lost what happened {gap_in_words(recovery)}."
        return [Banner(text, reverse("recovery"), "Go to the recovery", is_alert=True)]
    return []
