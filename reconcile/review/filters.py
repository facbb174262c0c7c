"""The filters of the review queue. A bulk action and an alert use the same ones."""

from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from notifications.accounts.models import Person
from notifications.content.selectors import template_choices
from notifications.core import clock
from notifications.core.filters import ChoiceFilter, DatedFilterSet
from notifications.ledger import provider_registry
from notifications.ledger.models import Case
from notifications.ledger.rules.enums import Cause
from notifications.ledger.timeline import labels

# No table in providers.toml can have this name.
NO_PROVIDER = "(none)"
CHECKS_RAN_OUT = "checks_ran_out"
_CAUSES = [
    *((cause, words.label) for cause, words in labels.CASES.items()),
    (CHECKS_RAN_OUT, "Checks ran out"),
]
_OWNERS = [("me", "Me"), ("nobody", "Nobody"), ("others", "A colleague")]
_STATES = [("late", "Open and late"), ("resolved", "Resolved")]

Cases = QuerySet[Case]


class CaseFilter(DatedFilterSet):
    """Matches open cases unless `state` says otherwise. A job has no request, so it gives `person` and `now`."""

    cause = ChoiceFilter(label="Cause", choices=_CAUSES, method="filter_cause")
    provider = ChoiceFilter(label="Provider", method="filter_provider")
    template = ChoiceFilter("notice__template__key", label="Template", choices=template_choices)
    owner = ChoiceFilter(label="Owner", choices=_OWNERS, empty_label="Anyone", method="filter_owner")
    state = ChoiceFilter(label="Status", choices=_STATES, empty_label="Open", method="filter_state")

    class Meta:
        model = Case
        fields: list[str] = []

    def __init__(
        self, *args: Any, person: Person | None = None, now: datetime | None = None, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.person = person or getattr(self.request, "user", None)
        self.now = now or clock.now()
        # The provider that is asked for may have left providers.toml, and its cases must still be found.
        names = {*provider_registry.providers(), NO_PROVIDER, self.query.get("provider", NO_PROVIDER)}
        self.filters["provider"].extra["choices"] = [
            (name, name) for name in sorted(names) if "\0" not in name
        ]

    @property
    def resolved(self) -> bool:
        return self.values.get("state") == "resolved"

    def filter_queryset(self, queryset: Cases) -> Cases:
        return super().filter_queryset(queryset.filter(resolved_at__isnull=not self.resolved))

    def filter_cause(self, cases: Cases, name: str, cause: str) -> Cases:
        causes = [Cause.SUBMISSION_UNKNOWN, Cause.UNCONFIRMED] if cause == CHECKS_RAN_OUT else [cause]
        return cases.filter(cause__in=causes)

    def filter_provider(self, cases: Cases, name: str, provider: str) -> Cases:
        return cases.filter(provider="" if provider == NO_PROVIDER else provider)

    def filter_owner(self, cases: Cases, name: str, owner: str) -> Cases:
        if owner == "others":
            return cases.filter(owner__isnull=False).exclude(owner=self.person)
        return cases.filter(owner=self.person if owner == "me" else None)

    def filter_state(self, cases: Cases, name: str, state: str) -> Cases:
        return cases.filter(deadline__lt=self.now) if state == "late" else cases

    def in_words(self) -> list[tuple[str, str]]:
        return [
            (str(field.label), str(dict(getattr(field.field, "choices", ())).get(value, value)))
            for field in self.form
            if (value := self.values.get(field.name))
        ]
