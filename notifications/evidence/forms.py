from django import forms

from notifications.evidence import retention

# A page has to answer while someone waits.
MOST_BYTES = 64 * 1024 * 1024


class PackForm(forms.Form):
    pack = forms.FileField(
        help_text=f"The zip file, of up to {MOST_BYTES >> 20} MiB when unpacked.",
        error_messages={"required": "Choose a file.", "empty": "The file is empty."},
    )


def _days(label: str, what_goes: str) -> forms.IntegerField:
    hint = f"{what_goes} Leave it empty to set no limit."
    return forms.IntegerField(
        label=label, help_text=hint, required=False, min_value=1, max_value=retention.LONGEST_DAYS
    )


class PeriodForm(forms.Form):
    own = forms.BooleanField(label="This template has periods of its own", required=False)
    content_days = _days(
        "Days to keep content", "Then the message, its data and providers' raw replies are purged."
    )
    record_days = _days(
        "Days to keep the record",
        "Then the whole notice is purged, with its address and its evidence. Reasons stay on the audit trail.",
    )
    understood = forms.BooleanField(
        label="I understand that whatever is older is purged within minutes, for good", required=False
    )

    def clean_understood(self) -> bool:
        days_changed = {"content_days", "record_days"} & set(self.changed_data)
        if not self.cleaned_data.get("own", True) and days_changed and not self.initial["own"]:
            self.add_error("own", "Tick this for the periods below to apply.")
        if not self.cleaned_data["understood"]:
            raise forms.ValidationError("Tick this to confirm.")
        return True
