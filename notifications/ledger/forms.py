from typing import Any

from django import forms

from notifications.core import clock
from notifications.core.forms import ReasonForm


class DecisionForm(ReasonForm):
    # When the person opened the page, so that anything newer stops the action.
    as_of = forms.DateTimeField(required=False, widget=forms.HiddenInput)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # As text, since the widget would drop the microseconds and the zone.
        self.initial.setdefault("as_of", clock.now().isoformat())
        self.fields[next(iter(self.fields))].widget.attrs["autofocus"] = not self.is_bound

    def arguments(self) -> dict[str, Any]:
        arguments = {name: value for name, value in self.cleaned_data.items() if name != "accept_risk"}
        arguments["note"] = arguments.pop("reason")
        return arguments
