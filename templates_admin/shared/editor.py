"""Writing a clause or a layout, beside its preview in a template."""

from functools import cached_property
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from notifications.accounts.context import public_url
from notifications.content import image_storage, integrity
from notifications.content.document import Document, SharedWording
from notifications.content.engine.rendering import Renderer
from notifications.content.models import Draft, Template
from notifications.content.selectors import inherited_editors, starting_point
from notifications.content.services import templates
from notifications.content.shared import selectors, services, usage
from notifications.content.shared.models import SharedVersion
from notifications.content.shared.usage import Stage, Use
from notifications.content.translations import checks as translation_checks
from notifications.core.action_views import ActionView
from notifications.core.errors import Refused
from notifications.core.middleware import allow_framed_mail
from notifications.core.permissions import Permission, htmx_of
from templates_admin import preview, reviewers, vocabulary
from templates_admin.forms.preview import EditorPreviewOptions
from templates_admin.shared.forms import SharedWordingForm
from templates_admin.shared.services import notify
from templates_admin.views.base import RevisionActionView, revision_url

_MOST_FAILURES = 20
_MOST_VOCABULARIES = 10


def failures_context(failures: services.Failures) -> dict[str, Any]:
    """For `failures.html`."""
    shown = [
        (base, preview.locate(problems[:5], base.document))
        for base, problems in list(failures.items())[:_MOST_FAILURES]
    ]
    return {"failures": shown, "more_failures": len(failures) - len(shown)}


def _stand_in(key: str, wording: SharedWording) -> Document:
    """A template with nothing else in it, for wording that none uses yet."""
    is_layout = wording.kind == "layout"
    email = {
        "subject": "Preview",
        "body": "The message goes here." if is_layout else f'{{% render "{key}" %}}',
    }
    return Document.parse(
        {
            "default_locale": wording.default_locale,
            "wording": {locale: {"email": email} for locale in (wording.default_locale, *wording.wording)},
            "sender": {"address": "notices@example.com"},
            "shared_layout": key if is_layout else "",
            "samples": {"None": {}},
        }
    )


class EditView(ActionView):
    """For a new clause or layout, the URL has its kind in place of a key."""

    permission = Permission.WRITE_TEMPLATES
    template_name = "templates_admin/shared/editor.html"
    object: SharedVersion | None
    failures: services.Failures | None = None

    def get_object(self) -> SharedVersion | None:
        if "key" not in self.kwargs:
            return None
        key = self.kwargs["key"]
        if not (start := selectors.starting_versions().get(key) or selectors.versions_of(key).first()):
            raise Http404
        return start

    @cached_property
    def shared_kind(self) -> str:
        return self.object.wording.kind if self.object else str(self.kwargs["kind"])

    @cached_property
    def uses(self) -> list[Use]:
        return usage.uses_by_key().get(self.object.key, []) if self.object else []

    def get_back_url(self) -> str:
        return reverse("shared", args=[self.object.key]) if self.object else reverse("shared-wording")

    def get_form(self, form_class: Any = None) -> SharedWordingForm:
        return SharedWordingForm(**self.get_form_kwargs(), kind=self.shared_kind, start=self.object)

    def get_lock_name(self) -> str:
        return "shared wording"

    @transaction.atomic
    def act(self, form: SharedWordingForm) -> HttpResponse:
        key, wording = form.cleaned_data["key"], form.wording()
        self._check_start(form)
        if (added := form.cleaned_data["add_language"]) and added not in wording.wording:
            raise Refused("Write this language’s wording, or submit again without it.", field=f"text_{added}")
        for problem in services.problems_of(key, wording, selectors.library()):
            line = f"Line {problem.line}: " if problem.line else ""
            form.add_error(form.field_of(problem.part) or None, line + problem.message)
        if form.errors:
            return self.show_form(form)
        if self.object and wording == self.object.wording and not self.object.change_set.outcome:
            raise Refused(f"Nothing has changed. This text already waits in {self.object.change_set}.")
        image_storage.store(wording.images, form.uploads())
        try:
            change_set = services.submit({key: wording}, summary=form.cleaned_data["summary"], by=self.person)
        except services.DependentsFail as refusal:
            self.failures = refusal.failures
            raise
        if change_set is None:
            raise Refused("Nothing was submitted, because this is the text that is in use.")
        if change_set.outcome:
            messages.success(
                self.request,
                f"“{key}” is ready for templates to use. It is approved as part of each that does.",
            )
            return redirect("shared", key)
        path = reverse("change-set", args=[change_set.pk])
        notify(change_set, public_url(self.request, path))
        messages.success(self.request, "Your change waits for approval.")
        return redirect(path)

    def _check_start(self, form: SharedWordingForm) -> None:
        key, base = form.cleaned_data["key"], form.cleaned_data["base"]
        if not (start := self.object):
            if selectors.versions_of(key).exists():
                raise Refused("A clause or a layout already has this key.", field="key")
        elif base != start.pk:
            shown = selectors.versions_of(key).filter(pk=base or 0).first()
            form.move_to(start, shown.wording if shown else None)
            raise Refused(
                f"Nothing was submitted, because this changed after you opened the page. Edits now start from version"
                f" {start.number}, by {start.change_set.submitted_by}. The boxes that you changed still have your"
                " text, which replaces theirs if you submit again."
            )

    def show_form(self, form: SharedWordingForm, **context: Any) -> HttpResponse:
        panel = self.panel_context(form)
        if form.is_bound:
            form.carry_on()
        documents = [use.document for use in self.uses[:_MOST_VOCABULARIES]]
        others = {key: each for key, each in selectors.library().items() if key != form["key"].value()}
        page = {
            "shared_kind": self.shared_kind,
            "dependents": len(
                {use.template.pk for use in self.uses if use.stage in (Stage.RELEASED, Stage.SCHEDULED)}
            ),
            "vocabulary": vocabulary.build(documents, others, form.start.default_locale, images=form.images),
            "preview_url": reverse(
                "preview-shared" if self.object else "preview-new-shared", kwargs=self.kwargs
            ),
            "submit_url": reverse("edit-shared" if self.object else "new-shared", kwargs=self.kwargs),
            **failures_context(self.failures or {}),
        }
        return allow_framed_mail(super().show_form(form, **page, **panel, **context))

    def panel_context(self, form: SharedWordingForm) -> dict[str, Any]:
        """The preview, and the problems of the wording alone and in the template in view."""
        key, wording = self.object.key if self.object else "preview", form.for_preview()
        image_storage.store(wording.images, form.uploads())
        choices = {use.template.key: use for use in reversed(self.uses)}
        use = choices.get(self.request.POST.get("template", "")) or next(iter(self.uses), None)
        library = selectors.library()
        base = use.document if use else _stand_in(key, wording)
        document = services.with_change(base, {key: wording}, library)
        options = EditorPreviewOptions(self.request.POST, document)
        own = services.problems_of(key, wording, library) if form.is_bound and wording.wording else []
        in_template = []
        if use and form.is_bound and not own:
            narrowed = (each.narrowed(options.locale, options.sample_name) for each in (base, document))
            in_template = preview.locate(services.new_problems(use.template, *narrowed), document)
        return {
            "choices": sorted(
                (each.template for each in choices.values()), key=lambda each: each.name.casefold()
            ),
            "template": use.template if use else None,
            "options": options,
            "preview": options.preview(Renderer(document)),
            "is_blank": not any(text.body or text.html for text in wording.wording.values()),
            "problems": [(each, form.field_of(each.part), form.label_of(each.part)) for each in own],
            "flags": [(each, form.label_of(each.part)) for each in translation_checks.flags(wording)],
            "template_problems": in_template,
        }


class PreviewView(EditView):
    """Submits nothing. htmx gets the preview alone, and a plain post the whole page, with what was added to it."""

    repeatable = True

    def get_form(self, form_class: Any = None) -> SharedWordingForm:
        form = super().get_form()
        form.fields["key"].required = False
        return form

    def act(self, form: SharedWordingForm) -> HttpResponse:
        return self.form_invalid(form)

    def form_invalid(self, form: SharedWordingForm) -> HttpResponse:
        if htmx_of(self.request):
            return render(self.request, "templates_admin/shared/panel.html", self.panel_context(form))
        return self.show_form(form)


def why_cannot_resubmit(template: Template, revision_id: int) -> str:
    start = starting_point(template)
    if not start or start.pk != revision_id or start.is_withdrawn or integrity.fault_of(start):
        return "Only a template’s latest revision can be submitted again, and not one that was withdrawn."
    if Draft.objects.filter(template=template).exists():
        return "This template has a draft, which takes the shared wording in use when it is submitted."
    if selectors.with_current(start.document).hash == start.hash:
        return "This revision already has the shared wording that is in use."
    return ""


class ResubmitView(RevisionActionView):
    permission = Permission.WRITE_TEMPLATES
    heading, verb = "Submit {object.title} again?", "Submit it again"
    consequence = (
        "The new revision has the same wording of its own, with the clauses and the layout that are now in use."
        " It replaces this one, and needs approval."
    )

    def get_obstacle(self) -> str:
        return why_cannot_resubmit(self.object.template, self.object.pk)

    @transaction.atomic
    def act(self, form: forms.Form) -> HttpResponse:
        template = self.object.template
        try:
            revision = templates.submit(
                template,
                self.object.document,
                summary=f"Revision {self.object.number}, with the shared wording that is now in use.",
                by=self.person,
                editor_ids=inherited_editors(template),
            )
        except templates.NotReady as refusal:
            raise Refused(f"{refusal.problems[0].message} Edit the template to mend that.") from None
        reviewers.notify(revision, public_url(self.request, revision_url(revision)))
        return redirect(revision_url(revision))
