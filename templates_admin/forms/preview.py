"""The form that chooses the sample, language and time zone of a preview."""

from django import forms
from django.http import QueryDict

from notifications.accounts.models import Instance
from notifications.content.document import Document
from notifications.content.engine.rendering import Renderer
from notifications.content.languages import language_name
from notifications.core.errors import Refused
from notifications.core.zones import normalise_zone
from templates_admin.preview import Preview, render_preview


class PreviewOptions(forms.Form):
    """A choice that the document lacks is replaced with its first."""

    sample = forms.ChoiceField(label="Sample", required=False)
    language = forms.ChoiceField(label="Language", required=False)
    zone = forms.CharField(label="Recipient's time zone", required=False, max_length=64)

    def __init__(self, chosen: QueryDict, document: Document, locale: str = "") -> None:
        sample = chosen.get("sample", "")
        self.sample_name = sample if sample in document.samples else next(iter(document.samples), "")
        self.sample_data = document.samples.get(self.sample_name, {})
        self.locale = locale or document.locale_for(chosen.get("language", "")[:20])
        zone = chosen.get("zone") or Instance.current().time_zone
        super().__init__({"sample": self.sample_name, "language": self.locale, "zone": zone})
        self.fields["sample"] = forms.ChoiceField(
            required=False, choices=[(name, name) for name in document.samples]
        )
        languages = [(each, language_name(each)) for each in document.wording]
        self.fields["language"] = forms.ChoiceField(required=False, choices=languages)
        if locale or len(languages) < 2:
            del self.fields["language"]
        try:
            self.time_zone = normalise_zone(zone, field="zone")
        except Refused as refusal:
            self.time_zone = "UTC"
            self.add_error("zone", refusal.message)

    def preview(self, renderer: Renderer) -> Preview:
        return render_preview(renderer, self.sample_data, locale=self.locale, zone=self.time_zone)
