from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from notifications.accounts.models import Person
from notifications.content.selectors import template_choices
from notifications.core.forms import DatedFilter, choice_filter
from notifications.ledger import provider_registry
from notifications.ledger.models import Case
from notifications.ledger.timeline import labels

# No table in providers.toml can have this name.
NO_PROVIDER = "(none)"


class _OpenChoiceField(forms.ChoiceField):
    """A provider may have left providers.toml, and a link to its group must outlive its last case."""

    def valid_value(self, value: str) -> bool:
        return "\0" not in value


class CaseFilter(DatedFilter):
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
