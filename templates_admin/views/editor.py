"""Writing a draft."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from notifications.accounts.context import signed_in
from notifications.content import services
from notifications.content.checks import find_problems
from notifications.content.document import Document, known_locale
from notifications.content.engine.rendering import Renderer
from notifications.content.languages import language_name
from notifications.content.models import Template
from notifications.core.forms import posted, refusals_shown_on
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, requires
from templates_admin import comparison, fields, preview, sentences
from templates_admin.editor.attachments import AttachmentsSection
from templates_admin.editor.base import Conflict, Section, save, working_copy
from templates_admin.editor.data import FieldsSection, SamplesSection
from templates_admin.editor.policy import PolicySection
from templates_admin.editor.wording import LanguagesSection, SenderSection, WordingSection
from templates_admin.views.common import Viewpoint, find_template, sent_back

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


def _section(request: HttpRequest, document: Document, name: str) -> Section:
    if name in _SECTIONS:
        section = _SECTIONS[name](posted(request), document, "")
        section.files = request.FILES
        return section
    try:
        # Also a language that a colleague has just removed, so that what was typed in it is kept.
        return WordingSection(posted(request), document, known_locale(name))
    except ValueError:
        raise Http404 from None


def _panel(request: HttpRequest, section: Section, document: Document) -> dict[str, Any]:
    """The preview, and the checks for the language and sample in view. Submitting checks them all."""
    view = Viewpoint(request.POST or request.GET, document, section.locale)
    in_view = document.narrowed(view.locale, view.sample_name)
    return {
        "viewpoint": view,
        "problems": preview.locate(find_problems(in_view), in_view),
        "preview": preview.show(
            Renderer(document), view.sample_data, locale=view.locale, zone=view.time_zone
        ),
        "sentences": sentences.describe(document) if isinstance(section, PolicySection) else None,
    }


def _next_page(request: HttpRequest, template: Template, section: str) -> str:
    wanted = request.POST.get("go", "")
    if wanted == "submit":
        return reverse("submit-draft", args=[template.key])
    tab = wanted if wanted in _tabs(working_copy(template)[0]) else section
    view = {name: request.POST[name] for name in ("sample", "language", "zone") if request.POST.get(name)}
    return reverse("edit-section", args=[template.key, tab], query=view)


@requires(Permission.WRITE_TEMPLATES)
def edit(request: HttpRequest, key: str, section: str = "") -> HttpResponse:
    template = find_template(key)
    document, draft = working_copy(template)
    section = section or document.default_locale
    form, clash = _section(request, document, section), None
    if form.is_valid():
        with refusals_shown_on(form):
            try:
                if save(template, form, by=signed_in(request)):
                    messages.success(request, "The draft is saved.")
                return redirect(_next_page(request, template, form.leads_to or section))
            except Conflict as conflict:
                clash, document = comparison.compare(conflict.theirs, conflict.yours), conflict.yours
                form.accept_current()
                raise
    context: dict[str, Any] = {
        "template": template,
        "draft": draft,
        "form": form,
        "section": section,
        "tabs": _tabs(document),
        "start": (start := services.starting_point(template)),
        **sent_back(start),
    }
    context |= {
        "clash": clash,
        "usages": list(fields.usages(document).items()),
        **_panel(request, form, document),
    }
    return allow_framed_mail(render(request, "desk/editor.html", context))


@requires(Permission.WRITE_TEMPLATES)
@require_POST
def live_preview(request: HttpRequest, key: str, section: str) -> HttpResponse:
    """What the editor shows beside the form, for what is typed now. Nothing is saved."""
    template = find_template(key)
    form = _section(request, working_copy(template)[0], section)
    context: dict[str, Any] = {"template": template, "section": section, "typed": form}
    if form.is_valid():
        with refusals_shown_on(form):
            context |= _panel(request, form, form.edited())
    return render(request, "desk/panel.html", context)
