"""The filters of a list of notices. The dashboard and the alerts link to it with the hidden ones."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

import django_filters
from django import forms
from django.db.models import Exists, FilteredRelation, OuterRef, Q, QuerySet

from notifications.content.selectors import template_choices
from notifications.core import clock, times
from notifications.core.enums import State
from notifications.core.filters import ChoiceFilter, DatedFilterSet
from notifications.core.ids import first_id_at, parse_id
from notifications.core.labels import CHANNELS, STATES, STATUSES
from notifications.ledger import selectors
from notifications.ledger.models import Attempt, Notice
from notifications.ledger.recipients import Recipient
from notifications.ledger.stats import backlog
from notifications.ledger.stats.enums import DELIVERY_BANDS, Measure, UnknownOutcome, band_keys
from notifications.ledger.stats.models import Mark

OUTCOMES: dict[str, str] = {state: STATES[state].label for state in State}
UNKNOWN_OUTCOMES: dict[str, str] = {
    UnknownOutcome.CHECKING: "Still being checked",
    UnknownOutcome.IN_REVIEW: "Waiting for a person",
    UnknownOutcome.LATE_REPLY: "Settled by a late reply",
    UnknownOutcome.WEBHOOK: "Settled by a webhook",
    UnknownOutcome.REPLAY: "Settled by a replay",
    UnknownOutcome.SEARCH: "Settled by a search",
    UnknownOutcome.OTHER_EVIDENCE: "Settled by other evidence",
    UnknownOutcome.PERSON: "Decided by a person",
    UnknownOutcome.POLICY: "Decided by the policy",
}
DELIVERY_TIMES = dict(
    zip(
        band_keys(DELIVERY_BANDS),
        (
            *("Up to 10 seconds", "10 to 30 seconds", "30 to 60 seconds", "1 to 5 minutes"),
            *("5 to 30 minutes", "30 minutes to 2 hours", "2 to 24 hours", "More than a day"),
        ),
        strict=True,
    )
)


Notices = QuerySet[Notice]
_EVER = datetime.fromtimestamp(0, UTC)


def _hidden(kind: type[django_filters.Filter], label: str, method: str, **options: Any) -> Any:
    return kind(label=label, method=method, widget=forms.HiddenInput, **options)


class NoticeFilter(DatedFilterSet):
    status = ChoiceFilter(label="Status", choices=[(key, word.label) for key, word in STATUSES.items()])
    template = ChoiceFilter(label="Template", choices=template_choices, method="filter_template")
    channel = ChoiceFilter(label="Channel", choices=list(CHANNELS.items()), method="filter_channel")
    # Keyed hashes from the search box, joined by dots.
    match = _hidden(django_filters.CharFilter, "Search", "filter_match", max_length=700)
    recipient = _hidden(django_filters.UUIDFilter, "Recipient", "filter_recipient")

    outcome = _hidden(
        ChoiceFilter, "Last attempt on the channel", "filter_outcome", choices=list(OUTCOMES.items())
    )
    unknown = _hidden(
        ChoiceFilter, "Unknown submission", "filter_mark", choices=list(UNKNOWN_OUTCOMES.items())
    )
    delivery_time = _hidden(
        ChoiceFilter, "Time to delivery", "filter_mark", choices=list(DELIVERY_TIMES.items())
    )
    start = _hidden(django_filters.DateTimeFilter, "Asked for from", "filter_start")
    end = _hidden(django_filters.DateTimeFilter, "Asked for before", "filter_end")

    stuck = _hidden(django_filters.CharFilter, "Stuck at the provider", "filter_stuck")
    failed_with = _hidden(django_filters.CharFilter, "Failed at the provider", "filter_failed")
    failed_since = _hidden(django_filters.DateTimeFilter, "Failed since", "filter_failed")

    class Meta:
        model = Notice
        fields: list[str] = []

    def filter_template(self, notices: Notices, name: str, key: str) -> Notices:
        return selectors.of_template(notices, key)

    def filter_channel(self, notices: Notices, name: str, channel: str) -> Notices:
        return notices.filter(**{f"tried_{channel}": True})

    def filter_match(self, notices: Notices, name: str, keys: str) -> Notices:
        return notices.filter(
            selectors.with_keys([key for part in keys.split(".") if (key := parse_id(part))])
        )

    def filter_recipient(self, notices: Notices, name: str, key: UUID) -> Notices:
        return notices & Recipient(key).notices

    def filter_outcome(self, notices: Notices, name: str, state: str) -> Notices:
        """A join, which keeps the order of the attempts' index. A notice has only one last attempt."""
        channel = {"channel": self.values["channel"]} if self.values["channel"] else {}
        later = Attempt.objects.filter(
            notice_id=OuterRef("id"), number__gt=OuterRef("last__number"), **channel
        )
        return notices.alias(last=FilteredRelation("attempts")).filter(
            self._period("last__notice_id"),
            ~Exists(later),
            last__state=state,
            **{f"last__{column}": value for column, value in channel.items()},
        )

    def filter_mark(self, notices: Notices, name: str, key: str) -> Notices:
        marks = Mark.objects.filter(self._period("notice_id"), measure=Measure(name), key=key)
        return notices.filter(Exists(marks.filter(notice_id=OuterRef("id"))))

    def filter_start(self, notices: Notices, name: str, start: datetime) -> Notices:
        # With a join, the period bounds the joined rows, and the notices get only its end, where the list starts.
        # With both bounds on both sides, PostgreSQL would expect one row on each, and compare all with all.
        is_joined = any(self.values[each] for each in ("outcome", "unknown", "delivery_time"))
        return notices if is_joined else notices.filter(id__gte=first_id_at(start))

    def filter_end(self, notices: Notices, name: str, end: datetime) -> Notices:
        return notices.filter(id__lt=first_id_at(end))

    def filter_stuck(self, notices: Notices, name: str, provider: str) -> Notices:
        stuck = backlog.stuck_attempts(clock.now()).filter(provider=provider)
        return notices.filter(id__in=stuck.values("notice_id"))

    def filter_failed(self, notices: Notices, name: str, value: object) -> Notices:
        provider, since = self.values["failed_with"], self.values["failed_since"]
        if name == "failed_since":
            # It qualifies `failed_with`, which has applied it.
            return notices if provider else notices.none()
        return notices.filter(id__in=backlog.failed_attempts(provider, since or _EVER).values("notice_id"))

    def _period(self, column: str) -> Q:
        ends = {"gte": self.values["start"], "lt": self.values["end"]}
        return Q(**{f"{column}__{lookup}": first_id_at(at) for lookup, at in ends.items() if at})

    def hidden_in_words(self) -> list[str]:
        """The filters in force that have no control on the page."""
        described = []
        for field in self.form.hidden_fields():
            if field.name != "match" and (value := self.values.get(field.name)):
                choices = dict(getattr(field.field, "choices", ()))
                if field.name == "recipient":
                    value = Recipient(value).label()
                words = times.format_time(value) if isinstance(value, datetime) else choices.get(value, value)
                described.append(f"{field.label}: {words}")
        return described
