from typing import Any

from django import forms

from notifications.core.forms import ReasonForm
from notifications.core.labels import CHANNELS
from notifications.ledger import provider_registry

FASTEST_PACE = 10_000


def _pace_field() -> forms.IntegerField:
    return forms.IntegerField(
        label="Pace after resuming",
        min_value=1,
        max_value=FASTEST_PACE,
        help_text="Requests a second. It doubles each minute and is lifted after ten. The provider's own rate"
        " limit still holds.",
    )


class ResumeProviderForm(ReasonForm):
    pace = _pace_field()


class ProviderSettingsForm(forms.Form):
    pace = _pace_field()
    takes_over = forms.BooleanField(
        label="Take over from this channel's other providers",
        required=False,
        help_text="It gets what they certainly did not send. It must be allowed to send from the same senders.",
    )


class RouteForm(ReasonForm):
    only = forms.BooleanField(
        label="Use no other provider",
        required=False,
        help_text="Notices then wait while the chosen provider is paused or out of reach.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        providers = provider_registry.providers().values()
        defaults = provider_registry.defaults(providers)
        self.channels = [channel.value for channel in defaults]
        for channel, default in defaults.items():
            named = [
                (each.name, f"{each.name} ({'a stand-in for ' if each.settings.sandbox else ''}{each.kind})")
                for each in providers
                if each.channel == channel
            ]
            self.fields[channel.value] = forms.ChoiceField(
                label=f"{CHANNELS[channel]} provider",
                required=False,
                choices=[("", f"The default, now {default.name}"), *named],
            )
        self.order_fields([*self.channels, "only"])


class EnforceForm(ReasonForm):
    suppress = forms.BooleanField(label="Also add the suppressions that were shown", required=False)
    # What was shown after the preview is not added.
    newest = forms.UUIDField(required=False, widget=forms.HiddenInput)

    field_order = ["suppress"]
