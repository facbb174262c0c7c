"""Bringing wording in from a Word or HTML file."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from notifications.core.action_views import ActionView
from notifications.core.permissions import Permission
from templates_admin import preview
from templates_admin.forms.base import LanguageField
from templates_admin.importing import services


class ImportForm(forms.Form):
    file = forms.FileField(
        label="File",
        widget=forms.FileInput({"accept": ",".join(services.ENDINGS)}),
        help_text=f"Word (.docx) or HTML, of up to {services.MAX_FILE_BYTES // 1_000_000} MB.",
    )
    name = forms.CharField(required=False, max_length=150, help_text="Leave it empty to use the file's name.")
    key = forms.CharField(
        required=False,
        help_text="Leave it empty to use the name. With the key of a template, the wording goes into its draft.",
    )
    locale = LanguageField(
        label="Language",
        required=False,
        help_text="As in German or es-MX. Leave it empty for the template's default, which in a new one is English.",
    )
    subject = forms.CharField(
        label="Email subject",
        required=False,
        max_length=900,
        help_text="An HTML file's title serves as well.",
    )
    replace = forms.BooleanField(
        label="Replace the email that the template has in this language", required=False
    )


class ImportView(ActionView):
    permission = Permission.WRITE_TEMPLATES
    form_class = ImportForm
    heading, verb, back = "Import wording", "Import", "templates"
    consequence = (
        "The wording goes into a draft. Word's merge fields and Handlebars' variables become data fields, and"
        " whatever cannot be converted is listed."
    )

    def act(self, form: ImportForm) -> HttpResponse:
        entries = dict(form.cleaned_data)
        file = entries.pop("file")
        done = services.import_file(
            file.name, file.read(services.MAX_FILE_BYTES + 1), **entries, by=self.person
        )
        context = {
            "done": done,
            "template": done.template,
            "problems": preview.locate(done.problems, done.document),
        }
        return render(self.request, "templates_admin/imported.html", context)
