"""Writing a draft."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.content import selectors
from notifications.content.checks.problems import find_problems
from notifications.content.document import Document, known_locale
from notifications.content.engine.rendering import Renderer
from notifications.content.languages import language_name
from notifications.content.models import Template
from notifications.content.services import drafts
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, requires
from templates_admin import field_types, policy_summary, preview
from templates_admin.forms.attachments import AttachmentsSection
from templates_admin.forms.base import Section
from templates_admin.forms.conflicts import ConflictForm, posted_choices
from templates_admin.forms.data import FieldsSection, SamplesSection
from templates_admin.forms.policy import PolicySection
from templates_admin.forms.wording import LanguagesSection, SenderSection, WordingSection
from templates_admin.views.base import PreviewOptions, find_template, sent_back

_SECTIONS: dict[str, type[Section]] = {
    "languages": LanguagesSection,
    "fields": FieldsSection,
    "samples": SamplesSection,
    "sender": SenderSection,
    "attachments": AttachmentsSection,
    "policy": PolicySection,
}


def _tabs(document: Document) -> dict[str, str]:
    locales = dict.fromkeys([document.default_locale, *document.wording])
    return {
        **{locale: language_name(locale) for locale in locales},
        **{name: section.title for name, section in _SECTIONS.items()},
    }


def _section_form(template: Template, section: str, data: Any, files: Any) -> tuple[Section, Document | None]:
    """The tab's form, built on the document that its page showed, and that document unless it was discarded."""
    current, _ = drafts.working_copy(template)
    shown = data.get("base", "") if data is not None else current.hash
    base = current if shown == current.hash else drafts.find_document(template, shown)
    if section in _SECTIONS:
        return _SECTIONS[section](data, files, document=base or current), base
    try:
        # Any language, since a colleague may have removed this one while it was being typed.
        return WordingSection(data, document=base or current, locale=known_locale(section)), base
    except ValueError:
        raise Http404 from None


def _panel(request: HttpRequest, section: Section, document: Document) -> dict[str, Any]:
    """The preview, and the checks for the language and sample in view. Submitting checks them all."""
    view = PreviewOptions(request.POST or request.GET, document, section.locale)
    in_view = document.narrowed(view.locale, view.sample_name)
    return {
        "viewpoint": view,
        "problems": preview.locate(find_problems(in_view), in_view),
        "preview": preview.render_preview(
            Renderer(document), view.sample_data, locale=view.locale, zone=view.time_zone
        ),
        "sentences": policy_summary.describe(document) if isinstance(section, PolicySection) else None,
    }


def _next_page(request: HttpRequest, template: Template, section: str) -> str:
    wanted = request.POST.get("go", "")
    if wanted == "submit":
        return reverse("submit-draft", args=[template.key])
    tab = wanted if wanted in _tabs(drafts.working_copy(template)[0]) else section
    view = {name: request.POST[name] for name in ("sample", "language", "zone") if request.POST.get(name)}
    return reverse("edit-section", args=[template.key, tab], query=view)


@requires(Permission.WRITE_TEMPLATES)
def edit(request: HttpRequest, key: str, section: str = "") -> HttpResponse:
    template = find_template(key)
    document, draft = drafts.working_copy(template)
    section = section or document.default_locale
    (form, base), conflicts = _section_form(template, section, posted(request), request.FILES or None), None
    if form.is_valid():
        with refusals_shown_on(form):
            try:
                if drafts.save_changes(
                    template,
                    base,
                    form.edited(),
                    choices=posted_choices(request.POST),
                    files=form.uploads(),
                    by=signed_in(request),
                ):
                    messages.success(request, "The draft is saved.")
                return redirect(_next_page(request, template, form.next_tab or section))
            except drafts.EditConflict as conflict:
                conflicts = ConflictForm(template, conflict.conflicts, request.POST)
                raise
    context: dict[str, Any] = {
        "template": template,
        "draft": draft,
        "form": form,
        "section": section,
        "tabs": _tabs(document),
        "start": (start := selectors.starting_point(template)),
        **sent_back(start),
    }
    context |= {
        "conflicts": conflicts,
        "usages": list(field_types.usages(document).items()),
        **_panel(request, form, document),
    }
    return allow_framed_mail(render(request, "templates_admin/editor.html", context))


@requires(Permission.WRITE_TEMPLATES)
@require_POST
def live_preview(request: HttpRequest, key: str, section: str) -> HttpResponse:
    """What the editor shows beside the form, for what is typed now. Nothing is saved."""
    template = find_template(key)
    form, _ = _section_form(template, section, request.POST, request.FILES)
    context: dict[str, Any] = {"template": template, "section": section, "typed": form}
    if form.is_valid():
        with refusals_shown_on(form):
            context |= _panel(request, form, form.edited())
    return render(request, "templates_admin/panel.html", context)
