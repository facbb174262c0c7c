"""The forms that choose the sample, language and time zone of a preview."""

from collections import defaultdict
from functools import cache

import babel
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
        self.recipient_locale = self.locale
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
        return render_preview(renderer, self.sample_data, locale=self.recipient_locale, zone=self.time_zone)


class EditorPreviewOptions(PreviewOptions):
    """Also offers each language's regional forms, and a phone's width, which the stylesheet applies."""

    width = forms.ChoiceField(label="Width", required=False, choices=[("", "Full"), ("phone", "Phone")])

    def __init__(self, chosen: QueryDict, document: Document, locale: str = "") -> None:
        super().__init__(chosen, document, locale)
        wanted = chosen.get("language", "")
        groups = [_regional_choices(document, each) for each in ([locale] if locale else document.wording)]
        if any(wanted == value for _, choices in groups for value, _ in choices):
            self.recipient_locale = wanted
        self.fields["language"] = forms.ChoiceField(
            label="Language and region", required=False, choices=groups
        )
        self.order_fields(["sample", "language"])
        width = "phone" if chosen.get("width") == "phone" else ""
        self.data = {**self.data, "language": self.recipient_locale, "width": width}


def _regional_choices(document: Document, locale: str) -> tuple[str, list[tuple[str, str]]]:
    """This locale, and its language in each region whose recipients get this wording."""
    name = language_name(locale)
    regions = _regions_by_language().get(locale.partition("-")[0], [])
    return name, [
        (locale, name),
        *(
            (each, f"{region} ({each})")
            for region, each in regions
            if each != locale and document.locale_for(each) == locale
        ),
    ]


@cache
def _regions_by_language() -> dict[str, list[tuple[str, str]]]:
    names, found = babel.Locale("en").territories, defaultdict(list)
    for identifier in babel.localedata.locale_identifiers():
        language, region, _, variant = babel.parse_locale(identifier)[:4]
        if region and not variant:
            found[language].append((str(names.get(region, region)), identifier.replace("_", "-")))
    return {language: sorted(regions) for language, regions in found.items()}
