"""The library: the list of templates, one template's page and attachments, and creating or renaming one."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import slugify

from notifications.content import attachment_storage, catalogue, integrity, rendered_samples, selectors
from notifications.content.document import Document, digest
from notifications.content.models import Draft, DraftVersion, Revision, Template
from notifications.content.notes import notes_on
from notifications.content.register.selectors import tags_by_template, tags_of
from notifications.content.services import drafts, releases, templates
from notifications.content.shared.models import ChangeSetRevision
from notifications.content.translations.selectors import outdated_languages
from notifications.core import clock, downloads
from notifications.core.action_views import ActionView
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.labels import StatusLabel
from notifications.core.lists import ListView
from notifications.core.middleware import allow_framed_mail
from notifications.core.pagination import Page
from notifications.core.permissions import Permission, htmx_of, requires
from templates_admin import field_types, policy_summary, status
from templates_admin.filters import TemplateFilter
from templates_admin.forms.preview import PreviewOptions
from templates_admin.views.base import TemplateActionView, find_template
from templates_admin.wording_search import Match

_EVENTS = {
    "revision.released": "released {revision}",
    "release.scheduled": "set a time for the release of {revision}",
    "release.cancelled": "called off the release of {revision}",
    "release.overridden": "let {revision} through, although {refused} of {tried} recent notices would be refused",
    "release.translations_overridden": "let {revision} through, although its wording in {languages} was out of date",
    "release.held_back": "held back the scheduled release of {revision}: {reason}",
    "template.repaired": "repaired the template: {fault}",
    "revision.rendering_accepted": "accepted how {revision} is rendered",
    "revision.withdrawn": "withdrew {revision}",
    "template.retired": "retired the template",
}


@dataclass(frozen=True)
class TemplateSummary:
    template: Template
    is_altered: bool
    tags: list[str]
    matches: list[Match]
    # In the revision in use.
    outdated_languages: list[str]
    latest: Revision | None = None
    latest_status: StatusLabel | None = None


class TemplateListView(ListView):
    permission = Permission.VIEW_TEMPLATES
    filterset_class = TemplateFilter
    template_name = "templates_admin/templates.html"

    def get_queryset(self) -> QuerySet[Template]:
        releases.record_due()
        return (
            Template.objects.exclude(key__startswith=templates.RESERVED_PREFIX)
            .annotate(has_draft=Exists(Draft.objects.filter(template=OuterRef("pk"))))
            .select_related("released")
            .defer("released__document_json")
        )

    def get_page(self, rows: QuerySet[Template]) -> Page:
        """All of them by name, with the retired last."""
        return Page(sorted(rows, key=lambda each: (bool(each.retired_at), each.name.casefold())), None, None)

    def get_rows(self, page: Page) -> list[TemplateSummary]:
        latest, now = {each.template_id: (each, word) for each, word in status.latest()}, clock.now()
        altered = {report.key for report in integrity.of_all() if report.fault_at(now)}
        tags, matches = tags_by_template(), defaultdict(list)
        outdated = outdated_languages([each.released_id for each in page.rows if each.released_id])
        for match in self.filterset.matches:
            matches[match.template_id].append(match)
        return [
            TemplateSummary(
                each,
                each.key in altered,
                tags[each.pk],
                matches[each.pk],
                outdated.get(each.released_id, []),
                *latest.get(each.pk, ()),
            )
            for each in page.rows
        ]

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        in_shared = [match for match in self.filterset.matches if not match.template_id]
        return super().get_context_data(shared_matches=in_shared, **kwargs)


@requires(Permission.VIEW_TEMPLATES)
def template_detail(request: HttpRequest, key: str) -> HttpResponse:
    template = find_template(key)
    report = integrity.of_template(template.pk)
    fault = report.fault_at(clock.now())
    context: dict[str, Any] = {"template": template}
    if template.released_id and not fault:
        context |= _in_use_context(request, template.released_id)
        if htmx_of(request).target == "in-use":
            return render(request, "templates_admin/template_preview.html", context)
    history, changed = list(selectors.revision_history(template)), rendered_samples.changed_in_use(template)
    notes = notes_on(history)
    members = ChangeSetRevision.objects.filter(revision__template=template)
    change_sets = dict(members.values_list("revision_id", "change_set_id"))
    context |= {
        "fault": fault,
        "tags": tags_of(template),
        "key_is_altered": report.key_is_altered,
        "can_repair": bool(report.template_fault),
        "scheduled_fault": template.scheduled_id and report.fault_of(template.scheduled_id),
        "renders_differently": [revision for revision in history if revision.pk in changed],
        "events": _release_history(template),
        "draft": Draft.objects.filter(template=template).defer("document_json").first(),
        "has_history": template.draft_versions.exists(),
        "revisions": [
            (
                each,
                status.ALTERED if report.fault_of(each.pk) else word,
                periods,
                notes[each.pk].summary,
                change_sets.get(each.pk),
            )
            for each, word, periods in status.of_each(history)
        ],
    }
    return allow_framed_mail(render(request, "templates_admin/template.html", context))


def _in_use_context(request: HttpRequest, revision_id: int) -> dict[str, Any]:
    renderer = catalogue.compiled(revision_id).renderer
    document = renderer.document
    options = PreviewOptions(request.GET, document)
    return {
        "options": options,
        "preview": options.preview(renderer),
        "sentences": policy_summary.describe(document),
        "contract_hash": digest(document.contract),
        "fields": [
            (name, field_types.KINDS[field_types.kind_of(schema)].label, name in document.required_fields)
            for name, schema in document.fields.items()
        ],
    }


def _release_history(template: Template) -> list[tuple[AuditEvent, str, str]]:
    """The latest events about its releases, each with a sentence and its note."""

    def sentence(event: AuditEvent) -> str:
        deed = _EVENTS[event.action].format(**event.detail).rstrip(".")
        return f"{event.actor_name} {deed}.".replace(f"{template.key}@", "revision ")

    events = AuditEvent.objects.filter(object_kind="template", object_id=template.key, action__in=_EVENTS)
    recent = list(events.order_by("-id")[:20])
    notes = read_ciphertexts(event.id for event in recent if event.has_note)
    return [(event, sentence(event), notes.get(event.id, b"").decode()) for event in recent]


@requires(Permission.VIEW_TEMPLATES)
def download_attachment(request: HttpRequest, key: str, sha256: str, name: str) -> HttpResponse:
    template = find_template(key)
    files = (
        file
        for model in (DraftVersion, Revision)
        for row in model.objects.filter(template=template, document_json__contains=sha256).iterator(1)
        for file in row.document.attachments
    )
    is_named = any((file.sha256, file.name) == (sha256, name) for file in files)
    if not (is_named and (content := attachment_storage.read(template.pk, sha256))):
        raise Http404
    return downloads.attachment(content, name)


class NameForm(forms.Form):
    name = forms.CharField(max_length=150, help_text="What people call it, such as Payout hold.")


class NewTemplateForm(NameForm):
    key = forms.CharField(
        required=False,
        help_text="What programs call it, such as payout-hold. It cannot change. Leave it empty to use the name.",
    )


class NewTemplateView(ActionView):
    permission = Permission.WRITE_TEMPLATES
    form_class = NewTemplateForm
    heading, verb, back = "New template", "Start writing", "templates"

    @transaction.atomic
    def act(self, form: NewTemplateForm) -> HttpResponse:
        name, key = form.cleaned_data["name"], form.cleaned_data["key"]
        template = templates.create_template(key=key or slugify(name)[:64], name=name, by=self.person)
        drafts.save_draft(template, first_draft(), version=0, by=self.person)
        return redirect("edit-template", template.key)


def first_draft() -> Document:
    """No wording yet, one data field, and the sender of the newest revision of any template."""
    return Document.parse(
        {
            "wording": {"en": {}},
            "sender": selectors.newest_sender(),
            "contract": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
            "samples": {"Typical": {"name": "Sample Customer"}},
        }
    )


class RenameView(TemplateActionView):
    permission = Permission.WRITE_TEMPLATES
    form_class = NameForm
    heading, verb = "Rename {object.name}", "Rename"

    def get_initial(self) -> dict[str, Any]:
        return {"name": self.object.name}

    def get_state(self) -> object:
        return self.get_initial()

    def act(self, form: NameForm) -> None:
        templates.rename(self.object, form.cleaned_data["name"], by=self.person)
