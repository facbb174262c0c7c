"""The list of translations, one wording's page with its confirming, and the forms that export and import."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from notifications.content.document import Document
from notifications.content.languages import language_name
from notifications.content.models import Draft, Template
from notifications.content.selectors import starting_point, template_choices, template_names
from notifications.content.services import releases
from notifications.content.services.templates import RESERVED_PREFIX
from notifications.content.shared import selectors as shared
from notifications.content.shared.models import SharedVersion
from notifications.content.translations import checks, selectors, services
from notifications.content.translations.history import Outdated
from notifications.content.translations.selectors import SHARED, TEMPLATE
from notifications.content.translations.texts import Texts
from notifications.content.translations.working_copies import WorkingCopy
from notifications.core import downloads
from notifications.core.action_views import ActionView, ButtonView
from notifications.core.errors import Refused
from notifications.core.permissions import Permission, requires
from templates_admin.forms.base import LanguageField
from templates_admin.translations import exporting, importing, status, xliff
from templates_admin.views.base import find_template


@dataclass(frozen=True)
class Summary:
    name: str
    url: str
    texts: Texts
    # The languages that are out of date, by name.
    in_use: list[str]
    newest: list[str]

    @property
    def languages(self) -> list[str]:
        return [
            language_name(each) for each in (self.texts.source_locale, *sorted(self.texts.translated_locales))
        ]


@requires(Permission.VIEW_TEMPLATES)
def overview(request: HttpRequest) -> HttpResponse:
    releases.record_due()
    tables = {"Templates": _template_summaries(), "Clauses and layouts": _shared_summaries()}
    return render(request, "templates_admin/translations/overview.html", {"tables": tables.items()})


def _template_summaries() -> list[Summary]:
    templates = list(Template.objects.filter(built_in=False, retired_at=None))
    drafts = {draft.template_id: draft for draft in Draft.objects.filter(template__in=templates)}
    newest = {each.pk: starting_point(each) for each in templates if each.pk not in drafts}
    ids = {each.released_id for each in templates} | {each.pk for each in newest.values() if each}
    outdated, summaries = selectors.outdated_languages([pk for pk in ids if pk]), []
    for template in templates:
        if draft := drafts.get(template.pk):
            document = shared.with_current(draft.document)
            languages = selectors.languages_of(selectors.in_draft(template, document))
        elif revision := newest[template.pk]:
            document, languages = revision.document, outdated.get(revision.pk, [])
        else:
            continue
        in_use = outdated.get(template.released_id or 0, [])
        url = status.page_url(TEMPLATE, template.key)
        summaries.append(Summary(template.name, url, Texts.of(document), in_use, languages))
    return sorted(summaries, key=lambda each: each.name.casefold())


def _shared_summaries() -> list[Summary]:
    in_use = shared.versions_in_use()

    def languages(version: SharedVersion | None) -> list[str]:
        return selectors.languages_of(selectors.in_version(version)) if version else []

    return [
        Summary(
            key,
            status.page_url(SHARED, key),
            Texts.of(each.wording),
            languages(in_use.get(key)),
            languages(each),
        )
        for key, each in sorted(shared.starting_versions().items())
    ]


def _find(kind: str, key: str) -> WorkingCopy:
    owner = find_template(key) if kind == TEMPLATE else shared.starting_versions().get(key)
    if owner is None:
        raise Http404
    return WorkingCopy.of(owner)


def _places(copy: WorkingCopy, number: str) -> list[tuple[str, list[Outdated]]]:
    """What is out of date in the wording in use, in the newest, and in the revision or version with this number."""
    asked = int(number) if number.isdecimal() and len(number) < 10 else 0
    if isinstance(copy.owner, SharedVersion):
        in_use = shared.versions_in_use().get(copy.key)
        numbers = {asked, copy.owner.number, in_use.number if in_use else 0}
        return [
            (f"version {each.number}{' (in use)' * (each == in_use)}", selectors.in_version(each))
            for each in shared.versions_of(copy.key).filter(number__in=numbers)
        ]
    template, places = copy.owner, []
    if draft := Draft.objects.filter(template=template).first():
        places.append(("the draft", selectors.in_draft(template, shared.with_current(draft.document))))
    start = starting_point(template)
    ids = [template.released_id, template.scheduled_id, template.held_back_id, start and start.pk]
    revisions = template.revisions.filter(Q(pk__in=ids) | Q(number=asked)).order_by("-number")
    numbers_by_id = dict(revisions.values_list("pk", "number"))
    found = selectors.in_revisions(numbers_by_id)
    return places + [
        (f"revision {each}{' (in use)' * (pk == template.released_id)}", found[pk])
        for pk, each in numbers_by_id.items()
    ]


@requires(Permission.VIEW_TEMPLATES)
def detail(request: HttpRequest, key: str, kind: str) -> HttpResponse:
    copy, number = _find(kind, key), request.GET.get("number", "")
    places, content = _places(copy, number), copy.content
    if isinstance(content, Document):
        content = shared.with_current(content)
    context = {
        "name": copy.owner.name if isinstance(copy.owner, Template) else key,
        "key": key,
        "kind": kind,
        "back": reverse(kind, args=[key]),
        "number": number,
        "source_language": language_name(copy.texts.source_locale),
        "languages": sorted(map(language_name, copy.texts.translated_locales)),
        "parts": status.outdated_parts(places),
        "shared_keys": sorted({each.shared_key for _, found in places for each in found} - {""}),
        "flags": status.titled([*checks.problems(content), *checks.flags(content)]),
        "confirmed": status.confirmed(kind, key, content),
    }
    return render(request, "templates_admin/translations/detail.html", context)


class ConfirmView(ButtonView):
    """Each tick names the exact texts that were shown, so a page that has gone stale confirms nothing."""

    permission = Permission.WRITE_TEMPLATES

    def get_object(self) -> WorkingCopy:
        return _find(self.kwargs["kind"], self.kwargs["key"])

    def get_back_url(self) -> str:
        number = self.request.POST.get("number")
        return status.page_url(
            self.kwargs["kind"], self.kwargs["key"], **({"number": number} if number else {})
        )

    def act(self, form: forms.Form) -> None:
        parts = status.outdated_parts(_places(self.object, self.request.POST.get("number", "")))
        outdated = {each.pair.key: each for each in parts}
        if not (ticked := list(dict.fromkeys(self.request.POST.getlist("pair")))):
            raise Refused("Tick each translation that you have read and found right.")
        if not outdated.keys() >= set(ticked):
            raise Refused(
                "Nothing was confirmed, because someone changed or confirmed that wording after you opened the page."
            )
        services.confirm(
            self.object.kind, self.object.key, [outdated[key].pair for key in ticked], by=self.person
        )
        messages.success(self.request, f"Confirmed: {', '.join(outdated[key].title for key in ticked)}.")


class ExportForm(forms.Form):
    language = LanguageField(
        label="Translate into",
        help_text="Its English name or its code, such as German, de or es-MX.",
    )
    key = forms.ChoiceField(
        label="Wording",
        required=False,
        help_text="A template comes with the clauses and the layout that it uses.",
    )
    only_needed = forms.BooleanField(label="Only what is missing or out of date", required=False)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["key"].choices = [  # type: ignore[attr-defined]
            ("", "Everything"),
            ("Templates", [each for each in template_choices() if not each[0].startswith(RESERVED_PREFIX)]),
            ("Clauses and layouts", [(key, key) for key in sorted(shared.starting_versions())]),
        ]


class ExportView(ActionView):
    permission = Permission.VIEW_TEMPLATES
    form_class = ExportForm
    heading, verb, back = "Export for a translator", "Download XLIFF", "translations"
    consequence = (
        "The file is XLIFF 1.2, which translators' tools open. It has the newest wording, drafts included, with"
        " fields, links and HTML locked."
    )
    repeatable = True

    def get_initial(self) -> dict[str, Any]:
        return {"key": self.request.GET.get("key", "")}

    def act(self, form: ExportForm) -> HttpResponse:
        key, locale = form.cleaned_data["key"], form.cleaned_data["language"]
        content, _ = exporting.export(
            [key] if key else [], locale, only_needed=form.cleaned_data["only_needed"]
        )
        return downloads.attachment(content, f"{key or 'notices'}.{locale}.xlf")


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Translated file",
        help_text=f"XLIFF that was exported here, of up to {xliff.MAX_FILE_BYTES // 1_000_000} MB.",
    )
    overwrite = forms.BooleanField(
        label="Replace translations that someone has changed here since the export", required=False
    )


class ImportView(ActionView):
    permission = Permission.WRITE_TEMPLATES
    form_class = ImportForm
    heading, verb, back = "Import translations", "Import", "translations"
    consequence = (
        "A template's translations go into its draft, and those of clauses and layouts into a change set. That makes"
        " you one of their editors, so someone else must approve them."
    )

    def act(self, form: ImportForm) -> HttpResponse:
        content = form.cleaned_data["file"].read(xliff.MAX_FILE_BYTES + 1)
        try:
            report = importing.import_file(content, overwrite=form.cleaned_data["overwrite"], by=self.person)
        except Refused as refusal:
            raise Refused(refusal.message, field="file") from None
        order = list(importing.Outcome)
        results = sorted(report.results, key=lambda each: order.index(each.outcome))
        names = template_names(each.key for each in results if each.kind == TEMPLATE)
        rows = [(each, names.get(each.key) if each.kind == TEMPLATE else None) for each in results]
        return render(
            self.request, "templates_admin/translations/imported.html", {"report": report, "rows": rows}
        )
