"""The list of templates, one template's history, and starting a new one."""

from collections.abc import Callable
from dataclasses import dataclass

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.text import slugify

from notifications.accounts.context import signed_in
from notifications.content import catalogue, integrity, rendered_samples, selectors
from notifications.content.document import Document, Sender, digest
from notifications.content.models import Draft, Revision, Template
from notifications.content.services import drafts, releases
from notifications.content.services import templates as services_templates
from notifications.core import clock
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.forms import choice_filter, posted, refusals_shown_on, text_filter
from notifications.core.labels import StatusLabel
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, requires
from templates_admin import field_types, policy_summary, preview, status
from templates_admin.views.base import PreviewOptions, confirm, find_template

_EVENTS = {
    "revision.released": "released {revision}",
    "release.scheduled": "set a time for the release of {revision}",
    "release.cancelled": "called off the release of {revision}",
    "release.overridden": "let {revision} through, although {refused} of {tried} recent notices would be refused",
    "release.held_back": "held back the scheduled release of {revision}: {reason}",
    "template.repaired": "repaired the template: {fault}",
    "revision.rendering_accepted": "accepted how {revision} is rendered",
    "revision.withdrawn": "withdrew {revision}",
    "template.retired": "retired the template",
}


class NameForm(forms.Form):
    name = forms.CharField(max_length=150, help_text="What people call it, such as Payout hold.")


class NewTemplateForm(NameForm):
    key = forms.CharField(
        required=False,
        help_text="What programs call it, such as payout-hold. It cannot change. Leave it empty to use the name.",
    )


@dataclass(frozen=True)
class Row:
    template: Template
    latest: Revision | None
    has_draft: bool
    is_altered: bool

    @property
    def standing(self) -> StatusLabel | None:
        return status.of(self.latest, self.latest.number) if self.latest else None


_STAGES: dict[str, tuple[str, Callable[[Row], object]]] = {
    "released": ("In use", lambda row: row.template.released_id),
    "unreleased": ("Nothing released", lambda row: not (row.template.released_id or row.template.retired_at)),
    "draft": ("Has a draft", lambda row: row.has_draft),
    "waiting": ("Awaiting approval", lambda row: row.standing == status.WAITING),
    "decided": ("Reviewed, not released", lambda row: row.standing in status.NEEDS_A_STEP),
    "retired": ("Retired", lambda row: row.template.retired_at),
}


class Filters(forms.Form):
    name = text_filter("Name or key")
    status = choice_filter("Status", [(stage, label) for stage, (label, _) in _STAGES.items()])

    def keeps(self, row: Row) -> bool:
        if not self.is_valid():
            return False
        text, stage = self.cleaned_data["name"].casefold(), self.cleaned_data["status"]
        is_named = text in row.template.key or text in row.template.name.casefold()
        return is_named and (not stage or bool(_STAGES[stage][1](row)))


@requires(Permission.VIEW_TEMPLATES)
def templates(request: HttpRequest) -> HttpResponse:
    releases.record_due()
    latest = {revision.template_id: revision for revision in status.latest_revisions()}
    drafted = set(Draft.objects.values_list("template_id", flat=True))
    now = clock.now()
    altered = {report.key for report in integrity.of_all() if report.fault_at(now)}
    own = Template.objects.exclude(key__startswith=services_templates.RESERVED_PREFIX)
    listed = own.select_related("released").defer("released__document_json")
    rows = [
        Row(template, latest.get(template.pk), template.pk in drafted, template.key in altered)
        for template in sorted(listed, key=lambda each: (bool(each.retired_at), each.name.lower()))
    ]
    filters = Filters(request.GET)
    return render(
        request,
        "templates_admin/templates.html",
        {"filters": filters, "rows": list(filter(filters.keeps, rows))},
    )


def _first_draft() -> Document:
    neighbour = Revision.objects.filter(template__built_in=False).order_by("pk").last()
    return Document.parse(
        {
            "wording": {"en": {}},
            "sender": catalogue.compiled(neighbour.pk).renderer.document.sender if neighbour else Sender(),
            "contract": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
            "samples": {"Typical": {"name": "Sample Customer"}},
        }
    )


@requires(Permission.WRITE_TEMPLATES)
def new_template(request: HttpRequest) -> HttpResponse:
    form, person = NewTemplateForm(posted(request)), signed_in(request)
    if form.is_valid():
        with refusals_shown_on(form), transaction.atomic():
            name, key = form.cleaned_data["name"], form.cleaned_data["key"]
            template = services_templates.create_template(key=key or slugify(name)[:64], name=name, by=person)
            drafts.save_draft(template, _first_draft(), version=0, by=person)
            return redirect("edit-template", template.key)
    return confirm(
        request, heading="New template", verb="Start writing", form=form, back=reverse("templates")
    )


@requires(Permission.WRITE_TEMPLATES)
def rename(request: HttpRequest, key: str) -> HttpResponse:
    found, back = find_template(key), reverse("template", args=[key])
    form = NameForm(posted(request), initial={"name": found.name})
    if form.is_valid():
        with refusals_shown_on(form):
            services_templates.rename(found, form.cleaned_data["name"], by=signed_in(request))
            return redirect(back)
    return confirm(request, heading=f"Rename {found.name}", verb="Rename", form=form, back=back)


def _release_history(template: Template) -> list[tuple[AuditEvent, str, str]]:
    events = AuditEvent.objects.filter(object_kind="template", object_id=template.key, action__in=_EVENTS)
    recent = list(events.order_by("-id")[:20])
    notes = read_ciphertexts(event.id for event in recent if event.has_note)
    return [
        (
            event,
            f"{event.actor_name} {_EVENTS[event.action].format(**event.detail).rstrip('.')}.".replace(
                f"{template.key}@", "revision "
            ),
            notes.get(event.id, b"").decode(),
        )
        for event in recent
    ]


@requires(Permission.VIEW_TEMPLATES)
def template(request: HttpRequest, key: str) -> HttpResponse:
    found = find_template(key)
    history = list(selectors.revision_history(found))
    report = integrity.of_template(found.pk)
    fault, changed = report.fault_at(clock.now()), rendered_samples.changed_in_use(found)
    context: dict[str, object] = {
        "fault": fault,
        "key_is_altered": report.key_is_altered,
        "can_repair": bool(report.template_fault),
        "scheduled_fault": found.scheduled_id and report.fault_of(found.scheduled_id),
        "renders_differently": [revision for revision in history if revision.pk in changed],
        "template": found,
        "events": _release_history(found),
        "draft": Draft.objects.filter(template=found).defer("document_json").first(),
        "revisions": [
            (each, status.ALTERED if report.fault_of(each.pk) else status.of(each, history[0].number))
            for each in history
        ],
    }
    if found.released_id and not fault:
        renderer = catalogue.compiled(found.released_id).renderer
        document = renderer.document
        view = PreviewOptions(request.GET, document)
        context |= {
            "viewpoint": view,
            "preview": preview.render_preview(
                renderer, view.sample_data, locale=view.locale, zone=view.time_zone
            ),
            "sentences": policy_summary.describe(document),
            "contract_hash": digest(document.contract),
            "fields": [
                (name, field_types.KINDS[field_types.kind_of(schema)].label, name in document.required_fields)
                for name, schema in document.fields.items()
            ],
        }
    return allow_framed_mail(render(request, "templates_admin/template.html", context))
