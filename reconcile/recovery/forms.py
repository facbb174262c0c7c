from django import forms

from notifications.core.forms import ReasonForm


class ResumeForm(ReasonForm):
    understood = forms.BooleanField(
        label="I know why the database went back, and the gap's opt-outs and erasures have been dealt with",
        error_messages={
            "required": "Confirm this first. People who opted out in the gap would be written to."
        },
    )
    watch_hours = forms.IntegerField(
        label="Hours for which new notices are searched for first",
        min_value=0,
        max_value=720,
        initial=24,
        help_text="Cover the longest time after which a caller may repeat a request. Each notice then takes a few"
        " lookups, and is sent if they find nothing.",
    )

    field_order = ["understood", "watch_hours", "reason"]
