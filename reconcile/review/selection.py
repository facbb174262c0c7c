"""Which cases a filter matches, in groups and by deadline."""

from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Count, Min, Q, QuerySet
from django.http import HttpRequest

from notifications.accounts.models import Person
from notifications.content.naming import template_choices
from notifications.core.forms import DatedFilter, choice_filter
from notifications.core.ids import parse_id
from notifications.core.pagination import PAGE_SIZE, Page
from notifications.ledger import provider_registry
from notifications.ledger.models import Case
from notifications.ledger.timeline import labels

# No table in providers.toml can have this name.
NO_PROVIDER = "(none)"


def open_cases() -> QuerySet[Case]:
    return Case.objects.filter(resolved_at=None)


class _OpenChoiceField(forms.ChoiceField):
    """A provider may have left providers.toml, and a link to its group must outlive its last case."""

    def valid_value(self, value: str) -> bool:
        return "\0" not in value


class Filters(DatedFilter):
    cause = choice_filter("Cause", [(cause, about.label) for cause, about in labels.CASES.items()])
    provider = _OpenChoiceField(required=False)
    template = choice_filter("Template", template_choices)
    owner = choice_filter("Owner", [("me", "Me"), ("nobody", "Nobody"), ("others", "A colleague")], "Anyone")
    state = choice_filter("Status", [("late", "Open and late"), ("resolved", "Resolved")], "Open")

    field_order = ["cause", "provider", "template", "owner", "state"]

    def __init__(self, data: Any, person: Person) -> None:
        super().__init__(data)
        self._person = person
        names = {*provider_registry.providers(), NO_PROVIDER, data.get("provider")} - {"", None}
        provider = self.fields["provider"]
        assert isinstance(provider, forms.ChoiceField)
        provider.choices = [("", "Any"), *((name, name) for name in sorted(names))]

    @property
    def resolved(self) -> bool:
        return self.is_valid() and self.cleaned_data["state"] == "resolved"

    def cases(self, now: datetime) -> QuerySet[Case]:
        if not self.is_valid():
            return Case.objects.none()
        chosen = self.cleaned_data
        mine = Q(owner=self._person)
        conditions = {
            "cause": Q(cause=chosen["cause"]),
            "provider": Q(provider="" if chosen["provider"] == NO_PROVIDER else chosen["provider"]),
            "template": Q(notice__template__key=chosen["template"]),
            "owner": {"me": mine, "nobody": Q(owner=None)}.get(chosen["owner"], ~mine & ~Q(owner=None)),
            "state": Q(deadline__lt=now) if chosen["state"] == "late" else Q(),
        }
        cases = Case.objects.filter(resolved_at__isnull=not self.resolved)
        return self.within_dates(cases.filter(*(q for name, q in conditions.items() if chosen[name])))

    def in_words(self) -> list[tuple[str, str]]:
        return [
            (str(self[name].label), str(dict(getattr(self.fields[name], "choices", ())).get(value, value)))
            for name, value in self.cleaned_data.items()
            if value
        ]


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
