"""The editor: one tab of a draft, beside its preview."""

from functools import cached_property
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.content import images, merge
from notifications.content.document import Document, known_locale
from notifications.content.engine.rendering import Renderer
from notifications.content.engine.shared import with_shared
from notifications.content.languages import language_name
from notifications.content.models import Draft
from notifications.content.services import drafts
from notifications.content.services.templates import problems_of
from notifications.content.shared.selectors import library, with_current
from notifications.content.translations import checks as translation_checks
from notifications.core.errors import Refused
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, htmx_of
from templates_admin import policy_summary, preview, vocabulary
from templates_admin.forms.attachments import AttachmentsForm
from templates_admin.forms.base import SectionForm
from templates_admin.forms.conflicts import ConflictForm, posted_choices
from templates_admin.forms.data import FieldsForm, SamplesForm
from templates_admin.forms.images import ImagesForm
from templates_admin.forms.policy import PolicyForm
from templates_admin.forms.preview import EditorPreviewOptions
from templates_admin.forms.wording import LanguagesForm, SenderForm, WordingForm
from templates_admin.views.base import TemplateActionView
from templates_admin.views.drafts import starting_point_context

# The tabs that follow those of the languages.
_SECTIONS: dict[str, type[SectionForm]] = {
    "languages": LanguagesForm,
    "fields": FieldsForm,
    "samples": SamplesForm,
    "sender": SenderForm,
    "images": ImagesForm,
    "attachments": AttachmentsForm,
    "policy": PolicyForm,
}


def _tabs(document: Document) -> dict[str, str]:
    locales = dict.fromkeys([document.default_locale, *document.wording])
    return {
        **{locale: language_name(locale) for locale in locales},
        **{name: form_class.title for name, form_class in _SECTIONS.items()},
    }


class EditorView(TemplateActionView):
    """An old page is not refused. Its changes are merged with what was saved since, and only a conflict stops it."""

    permission = Permission.WRITE_TEMPLATES
    template_name = "templates_admin/editor.html"
    conflicts: list[merge.Conflict] | None = None

    @cached_property
    def working_copy(self) -> tuple[Document, Draft | None]:
        return drafts.working_copy(self.object)

    @cached_property
    def base(self) -> Document | None:
        """The document that the page showed, or None if that has been discarded."""
        current, _ = self.working_copy
        shown = self.request.POST.get("base")
        return current if shown in (None, current.hash) else drafts.find_document(self.object, str(shown))

    @cached_property
    def section(self) -> str:
        section: str = self.kwargs.get("section") or self.working_copy[0].default_locale
        try:
            # Any language will do, since a colleague may have removed this one while it was being typed.
            return section if section in _SECTIONS else known_locale(section)
        except ValueError:
            raise Http404 from None

    def get_form(self, form_class: Any = None) -> SectionForm:
        arguments = {**self.get_form_kwargs(), "document": self.base or self.working_copy[0]}
        if self.section in _SECTIONS:
            return _SECTIONS[self.section](**arguments)
        return WordingForm(**arguments, locale=self.section)

    def act(self, form: SectionForm) -> HttpResponse:
        edited, choices = form.edited(), posted_choices(self.request.POST)
        try:
            saved = drafts.save_changes(
                self.object, self.base, edited, choices=choices, files=form.uploads(), by=self.person
            )
        except drafts.EditConflict as conflict:
            self.conflicts = conflict.conflicts
            raise
        if saved:
            merged = "" if saved.document.hash == edited.hash else ", with what others changed meanwhile"
            messages.success(self.request, f"The draft is saved{merged}.")
        return redirect(self._next_url(form, saved.document if saved else self.working_copy[0]))

    def _next_url(self, form: SectionForm, document: Document) -> str:
        posted, key = self.request.POST, self.object.key
        if (wanted := posted.get("go", "")) == "submit":
            return reverse("submit-draft", args=[key])
        tabs = _tabs(document)
        tab = next(each for each in (wanted, form.next_tab, self.section, *tabs) if each in tabs)
        options = {name: posted[name] for name in EditorPreviewOptions.base_fields if posted.get(name)}
        return reverse("edit-section", args=[key, tab], query=options)

    def show_form(self, form: SectionForm, **context: Any) -> HttpResponse:
        return allow_framed_mail(super().show_form(form, **context))

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        (document, draft), form = self.working_copy, kwargs["form"]
        return super().get_context_data(
            draft=draft,
            tabs=_tabs(document),
            has_history=self.object.draft_versions.exists(),
            conflicts=self.conflicts and ConflictForm(self.object, self.conflicts, self.request.POST),
            base_is_gone=self.base is None,
            vocabulary=form.locale and self._vocabulary(document, form.locale),
            **starting_point_context(self.object),
            **self.panel_context(form, _typed_document(form) or document),
            **kwargs,
        )

    def _vocabulary(self, document: Document, locale: str) -> dict[str, Any]:
        shared = library()
        files = images.of_document(with_shared(document, shared))
        return vocabulary.build([document], shared, locale, images=files)

    def panel_context(self, form: SectionForm, document: Document) -> dict[str, Any]:
        """The preview, and the problems of the language and sample in view. Submitting checks them all."""
        document = with_current(document)
        options = EditorPreviewOptions(self.request.POST or self.request.GET, document, form.locale)
        in_view, pair = (
            document.narrowed(options.locale, options.sample_name),
            _with_sources(document, options.locale),
        )
        left_out, flags = (
            [each for each in check(pair) if each.part.startswith(f"wording.{options.locale}.")]
            for check in (translation_checks.problems, translation_checks.flags)
        )
        if isinstance(form, WordingForm):
            form.offer_omissions(translation_checks.left_out(pair, form.locale))
        email = in_view.wording[options.locale].email
        return {
            "section": self.section,
            "options": options,
            "problems": preview.locate([*problems_of(self.object, in_view), *left_out], in_view),
            "flags": preview.locate(flags, in_view),
            "text_is_derived": email and email.html and not email.body,
            "preview": options.preview(Renderer(document)),
            "sentences": policy_summary.describe(document) if isinstance(form, PolicyForm) else None,
        }


def _with_sources(document: Document, locale: str) -> Document:
    """Only this locale and those that it can be translated from, so that the check keeps up with typing."""
    language = locale.partition("-")[0]
    wording = {
        each: parts
        for each, parts in document.wording.items()
        if each == document.default_locale or each.partition("-")[0] == language
    }
    return document.model_copy(update={"wording": wording})


class FirstTabView(EditorView):
    """The tab of the default language. Its form posts to that language's own URL, since the default can change."""

    http_method_names = ["get", "head"]


def _typed_document(form: SectionForm) -> Document | None:
    """The document with what was typed, unless nothing was posted or a box is invalid."""
    if not form.is_bound or any(name in form.fields for name in form.errors):
        return None
    try:
        return form.edited()
    except Refused:
        return None


class PreviewView(EditorView):
    """Previews what is typed, and saves nothing. htmx gets the preview alone, and a plain post the whole editor."""

    repeatable = True

    def act(self, form: SectionForm) -> HttpResponse:
        document = form.edited()
        if htmx_of(self.request):
            return self._show_panel(form, **self.panel_context(form, document))
        return self.show_form(form)

    def form_invalid(self, form: SectionForm) -> HttpResponse:
        return self._show_panel(form) if htmx_of(self.request) else super().form_invalid(form)

    def _show_panel(self, form: SectionForm, **context: Any) -> HttpResponse:
        context |= {"template": self.object, "typed": form}
        return render(self.request, "templates_admin/panel.html", context)
