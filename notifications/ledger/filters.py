"""The filters and rows of a list of notices, wherever one is shown."""

from typing import Any

from django import forms
from django.db.models import Exists, FilteredRelation, OuterRef, Q, QuerySet

from notifications.content import selectors as content_selectors
from notifications.core import times
from notifications.core.enums import State
from notifications.core.forms import DatedFilter, choice_filter
from notifications.core.ids import first_id_at, parse_id
from notifications.core.labels import CHANNELS, STATES, STATUSES
from notifications.ledger import models, selectors
from notifications.ledger.models import Attempt, Notice
from notifications.ledger.stats.enums import DELIVERY_BANDS, Measure, UnknownOutcome, band_keys
from notifications.ledger.stats.models import Mark

OUTCOMES: dict[str, str] = {state: STATES[state].label for state in State}
WAYS: dict[str, str] = {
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


def _hidden_choice(label: str, choices: dict[str, str]) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, required=False, choices=choices.items(), widget=forms.HiddenInput)


class FigureFilter(DatedFilter):
    channel = choice_filter("Channel", list(CHANNELS.items()))
    outcome = _hidden_choice("Last attempt on the channel", OUTCOMES)
    unknown = _hidden_choice("Unknown submission", WAYS)
    delivery_time = _hidden_choice("Time to delivery", DELIVERY_TIMES)
    start = forms.DateTimeField(label="Asked for from", required=False, widget=forms.HiddenInput)
    end = forms.DateTimeField(label="Asked for before", required=False, widget=forms.HiddenInput)

    def narrowed(self, notices: QuerySet[Notice]) -> QuerySet[Notice]:
        values = self.cleaned_data
        marks = [(each, values[each]) for each in (Measure.UNKNOWN, Measure.DELIVERY_TIME) if values[each]]
        for measure, key in marks:
            marked = Mark.objects.filter(self._period("notice_id"), measure=measure, key=key)
            notices = notices.filter(Exists(marked.filter(notice_id=OuterRef("id"))))
        if values["outcome"]:
            notices = self._with_outcome(notices)
        # The period then bounds the joined rows, and the notices get only its end, where the list starts.
        # With both bounds on both sides, PostgreSQL would expect one row on each, and compare all with all.
        return notices.filter(self._period("id", with_start=not (marks or values["outcome"])))

    def _period(self, column: str, *, with_start: bool = True) -> Q:
        ends = {"gte": with_start and self.cleaned_data["start"], "lt": self.cleaned_data["end"]}
        return Q(**{f"{column}__{lookup}": first_id_at(at) for lookup, at in ends.items() if at})

    def _with_outcome(self, notices: QuerySet[Notice]) -> QuerySet[Notice]:
        """A join, which keeps the order of the attempts' index. A notice has only one last attempt."""
        channel = {"channel": self.cleaned_data["channel"]} if self.cleaned_data["channel"] else {}
        wanted = {f"last__{name}": value for name, value in channel.items()}
        later = Attempt.objects.filter(
            notice_id=OuterRef("id"), number__gt=OuterRef("last__number"), **channel
        )
        return notices.alias(last=FilteredRelation("attempts")).filter(
            self._period("last__notice_id"),
            ~Exists(later),
            last__state=self.cleaned_data["outcome"],
            **wanted,
        )

    def unseen_terms(self) -> list[str]:
        """The filters in force that have no control on the page."""
        if not self.is_valid():
            return []
        return [
            f"{self.fields[name].label}: {self._in_words(name, value)}"
            for name in ("outcome", "unknown", "delivery_time", "start", "end")
            if (value := self.cleaned_data[name])
        ]

    def _in_words(self, name: str, value: Any) -> str:
        if name not in ("start", "end"):
            return str({"outcome": OUTCOMES, "unknown": WAYS, "delivery_time": DELIVERY_TIMES}[name][value])
        return times.format_time(value)


class NoticeFilter(FigureFilter):
    status = choice_filter("Status", [(status, word.label) for status, word in STATUSES.items()])
    template = choice_filter("Template", content_selectors.template_choices)
    match = forms.CharField(required=False, max_length=700, widget=forms.HiddenInput)

    field_order = ["status", "template", "channel"]

    def notices(self) -> Any:
        if not self.is_valid():
            return models.Notice.objects.none()
        notices = selectors.filtered(**{name: self.cleaned_data[name] for name in self.field_order})
        if match := self.cleaned_data["match"]:
            notices = notices.filter(
                selectors.with_keys([key for part in match.split(".") if (key := parse_id(part))])
            )
        return self.within_dates(self.narrowed(notices))
