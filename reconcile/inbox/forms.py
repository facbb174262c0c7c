from uuid import UUID

from django import forms

from notifications.core.ids import parse_id
from reconcile.bounces.mime import MAX_BYTES


class UploadForm(forms.Form):
    file = forms.FileField(
        label="Returned mail",
        help_text=f"One mail as your mail program saves it (.eml), up to {MAX_BYTES // 10**6} MB.",
    )


class RepliesForm(forms.Form):
    """The replies that a person has ticked. `address` is typed for one whose sender cannot be used."""

    id = forms.Field(widget=forms.MultipleHiddenInput, required=False)
    address = forms.CharField(required=False)

    def clean_id(self) -> list[UUID]:
        if ids := {key for text in self.cleaned_data["id"] or () if (key := parse_id(text))}:
            return list(ids)
        raise forms.ValidationError("Select at least one reply.")
