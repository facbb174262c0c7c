"""The filters that lead from a figure on the dashboard to the notices that it counts."""

from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, QuerySet

from notifications.console import times
from notifications.console.forms import DatedFilter, choice_filter
from notifications.console.words import CHANNELS, STATES
from notifications.foundation.ids import first_id_at
from notifications.foundation.terms import State
from notifications.ledger.models import Attempt, Notice
from notifications.ledger.tallies.models import Mark
from notifications.ledger.tallies.terms import DELIVERY_BANDS, Measure, Way, band_keys

OUTCOMES: dict[str, str] = {state: STATES[state].label for state in State}
WAYS: dict[str, str] = {
    Way.CHECKING: "Still being checked",
    Way.IN_REVIEW: "Waiting for a person",
    Way.LATE_REPLY: "Settled by a late reply",
    Way.WEBHOOK: "Settled by a webhook",
    Way.REPLAY: "Settled by a replay",
    Way.SEARCH: "Settled by a search",
    Way.OTHER_EVIDENCE: "Settled by other evidence",
    Way.PERSON: "Decided by a person",
    Way.POLICY: "Decided by the policy",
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
        bounds = {
            lookup: first_id_at(values[name])
            for name, lookup in (("start", "gte"), ("end", "lt"))
            if values[name]
        }
        # Repeated in each subquery, as PostgreSQL does not carry a range across a join.
        of_notice = {"notice_id": OuterRef("id"), **{f"notice_id__{k}": key for k, key in bounds.items()}}
        notices = notices.filter(**{f"id__{lookup}": key for lookup, key in bounds.items()})
        if values["channel"] or values["outcome"]:
            notices = notices.filter(Exists(self._attempts().filter(**of_notice)))
        for measure in (Measure.UNKNOWN, Measure.DELIVERY_TIME):
            if key := values[measure]:
                notices = notices.filter(Exists(Mark.objects.filter(measure=measure, key=key, **of_notice)))
        return notices

    def _attempts(self) -> QuerySet[Attempt]:
        attempts = Attempt.objects.all()
        if channel := self.cleaned_data["channel"]:
            attempts = attempts.filter(channel=channel)
        if state := self.cleaned_data["outcome"]:
            later = Attempt.objects.filter(
                notice_id=OuterRef("notice_id"), channel=OuterRef("channel"), number__gt=OuterRef("number")
            )
            attempts = attempts.filter(~Exists(later), state=state)
        return attempts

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
        return times.written(value)
