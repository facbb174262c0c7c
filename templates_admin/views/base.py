"""What the desk's pages share."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from notifications.accounts.models import Instance
from notifications.content import integrity
from notifications.content.document import Document
from notifications.content.languages import language_name
from notifications.content.models import Meaning, Revision, Template
from notifications.content.services import releases
from notifications.content.services.templates import RESERVED_PREFIX
from notifications.core.errors import Refused
from notifications.core.zones import normalise_zone


def _as_proven(template: Template) -> Template:
    """Pages go by the proof, so none shows or compares with wording that the database only claims to be in use."""
    report = integrity.of_template(template.pk)
    report.statement.release.apply_to(template)
    template.built_in = report.statement.built_in
    if template.released_id and report.fault_of(template.released_id):
        template.released = None
    return template


def find_template(key: str) -> Template:
    releases.record_due()
    return _as_proven(get_object_or_404(Template.objects.exclude(key__startswith=RESERVED_PREFIX), key=key))


def find_revision(key: str, number: int) -> Revision:
    releases.record_due()
    found = get_object_or_404(Revision.objects.select_related("template"), template__key=key, number=number)
    _as_proven(found.template)
    return found


def revision_url(revision: Revision) -> str:
    return reverse("revision", args=[revision.template.key, revision.number])


def sent_back(revision: Revision | None) -> dict[str, Any]:
    """What an approver asked to have changed in it, for the pages of the draft and revision that follow."""
    if not revision:
        return {}
    request = revision.signatures.filter(meaning=Meaning.CHANGES_REQUESTED).first()
    return {"sent_back": request, "sent_back_to": f"revision {revision.number}"}


def confirm(request: HttpRequest, page: str = "console/confirm.html", **context: Any) -> HttpResponse:
    return render(request, page, context)


class PreviewOptions(forms.Form):
    """Whose message a preview shows. A choice that no longer exists gives way to the first."""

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
