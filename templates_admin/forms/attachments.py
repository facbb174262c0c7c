"""The editor's form for a revision's attachments, and for whether callers may add their own."""

from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from notifications.content import attachments
from notifications.content.attachments import File, check_size, spell_size
from notifications.content.languages import language_name
from templates_admin.forms.base import Content, SectionForm
from templates_admin.preview import describe_file


def _handle(locale: str | None, name: str) -> str:
    return f"{locale or ''}/{name.casefold()}"


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class _Uploads(forms.Field):
    widget = SeveralFiles({"accept": ",".join(f".{ending}" for ending in attachments.TYPES)})

    def clean(self, value: "list[UploadedFile[Any]] | None") -> dict[File, bytes]:
        uploads, read = value or [], {}
        try:
            check_size(sum(upload.size or 0 for upload in uploads))
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None
        for upload in uploads:
            content = upload.read()
            try:
                read[File.of(upload.name or "", content)] = content
            except ValueError as error:
                raise forms.ValidationError(f"“{upload.name}” cannot be attached. {error}.") from None
        return read


class AttachmentsForm(SectionForm):
    title = "Attachments"

    remove = forms.MultipleChoiceField(
        label="Attached now. Tick to remove", required=False, widget=forms.CheckboxSelectMultiple
    )
    add = _Uploads(
        label="Add files",
        required=False,
        help_text=f"Everyone gets the same file, and approvers can open it. An email takes {attachments.MAX_FILES}"
        f" files and {spell_size(attachments.MAX_BYTES)}, or less with some providers, of these types:"
        f" {', '.join(attachments.TYPES)}. A file replaces one of the same name.",
    )
    for_locale = forms.ChoiceField(label="Send the added files with", required=False)
    caller_attachments = forms.ChoiceField(
        label="Files from the programs that send this notice",
        help_text="Such as each person's own statement. No approver sees these.",
        choices=[("refused", "Not allowed"), ("optional", "Allowed"), ("required", "Required")],
    )

    def set_up(self) -> None:
        self.fields["remove"].choices = [  # type: ignore[attr-defined]
            (_handle(file.locale, file.name), describe_file(file)) for file in self.document.attachments
        ]
        if not self.document.attachments:
            del self.fields["remove"]
        self.fields["for_locale"].choices = [  # type: ignore[attr-defined]
            ("", "Every language"),
            *((each, language_name(each)) for each in self.document.wording),
        ]
        self.initial["caller_attachments"] = self.document.caller_attachments

    def write_into(self, content: Content) -> None:
        chosen = self.cleaned_data
        files = {_handle(file["locale"], file["name"]): file for file in content.get("attachments", ())}
        for handle in chosen.get("remove", ()):
            files.pop(handle, None)
        locale = chosen["for_locale"] or None
        for file in chosen["add"]:
            files[_handle(locale, file.name)] = {**file.model_dump(), "locale": locale}
        content["attachments"] = list(files.values())
        content["caller_attachments"] = chosen["caller_attachments"]

    def uploads(self) -> dict[str, bytes]:
        return {file.sha256: content for file, content in self.cleaned_data["add"].items()}
