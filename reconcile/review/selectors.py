"""Groups open cases, pages them by deadline, and finds the next one to decide."""

from datetime import datetime
from typing import Any

from django.db.models import Count, Min, Q, QuerySet
from django.http import HttpRequest

from notifications.accounts.models import Person
from notifications.core.ids import parse_id
from notifications.core.pagination import PAGE_SIZE, Page
from notifications.ledger.models import Case
from notifications.ledger.timeline import labels
from reconcile.review.filters import NO_PROVIDER


def open_cases() -> QuerySet[Case]:
    return Case.objects.filter(resolved_at=None)


def groups(cases: QuerySet[Case], now: datetime) -> list[dict[str, Any]]:
    """One line for each cause and provider, the most pressing first."""
    lines = cases.values("cause", "provider").annotate(
        size=Count("id"),
        unowned=Count("id", filter=Q(owner=None)),
        late=Count("id", filter=Q(deadline__lt=now)),
        first_deadline=Min("deadline"),
    )
    return [
        {**line, "about": labels.CASES[line["cause"]], "provider": line["provider"] or NO_PROVIDER}
        for line in lines.order_by("first_deadline", "cause", "provider")
    ]


def later_than(cases: QuerySet[Case], mark: Case) -> QuerySet[Case]:
    beyond = cases.filter(Q(deadline__gt=mark.deadline) | Q(id__gt=mark.id), deadline__gte=mark.deadline)
    return beyond.order_by("deadline", "id")


def _earlier_than(cases: QuerySet[Case], mark: Case) -> QuerySet[Case]:
    short = cases.filter(Q(deadline__lt=mark.deadline) | Q(id__lt=mark.id), deadline__lte=mark.deadline)
    return short.order_by("-deadline", "-id")


def page_by_deadline(cases: QuerySet[Case], request: HttpRequest) -> Page:
    """Pages by key. The case that marks the place may be resolved; if it was purged, the list starts again."""
    before, after = (parse_id(request.GET.get(name, "")) for name in ("before", "after"))
    mark = Case.objects.filter(id__in=filter(None, [before or after])).first()
    found = list((_earlier_than if before else later_than)(cases, mark)[: PAGE_SIZE + 1]) if mark else []
    if not found:
        # Also where the rest of the list has been settled since the link was made.
        mark, found = None, list(cases.order_by("deadline", "id")[: PAGE_SIZE + 1])
    rows, more = found[:PAGE_SIZE], len(found) > PAGE_SIZE
    if mark and before:
        return Page(rows[::-1], rows[-1].id if more else None, rows[0].id)
    return Page(rows, rows[0].id if mark else None, rows[-1].id if more else None)


def next_for(person: Person, current: Case) -> Case | None:
    """The next case by deadline that no colleague has, going round to the first."""
    free = open_cases().filter(Q(owner=None) | Q(owner=person)).exclude(id=current.id)
    return later_than(free, current).first() or free.order_by("deadline", "id").first()
