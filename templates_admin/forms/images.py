"""The fields that add and remove images, for a template's draft and for a clause or layout."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from notifications.content import images
from notifications.content.attachments import File, spell_size
from templates_admin.forms.attachments import SeveralFiles
from templates_admin.forms.base import Content, SectionForm


class _Uploads(forms.Field):
    widget = SeveralFiles({"accept": ",".join(f".{ending}" for ending in images.ENDINGS)})

    def clean(self, value: "list[UploadedFile[Any]] | None") -> dict[File, bytes]:
        read: dict[File, bytes] = {}
        for upload in value or []:
            try:
                images.check_allowed(upload.name or "", upload.size or 0)
                file = images.image_file(upload.name or "", content := upload.read())
                if any(each.name.casefold() == file.name.casefold() for each in read):
                    raise ValueError(f"Another of these files would also be called {file.name}")
                images.check_together([*read, file])
            except ValueError as error:
                raise forms.ValidationError(f"“{upload.name}” cannot be added. {error}.") from None
            read[file] = content
        return read


class ImageFields(forms.Form):
    """Call `show_images` first, and draw the fields with `templates_admin/image_fields.html`."""

    remove_images = forms.MultipleChoiceField(label="Remove", required=False)
    add_images = _Uploads(
        label="Add images",
        required=False,
        help_text=f"PNG, JPEG or GIF, up to {spell_size(images.MAX_BYTES)} each and"
        f" {spell_size(images.MAX_BYTES_TOGETHER)} in an email. Each email carries its own copy, so keep a logo"
        " small. An image replaces one of the same name.",
    )
    images: Sequence[File] = ()

    def show_images(self, files: Sequence[File]) -> None:
        self.images = files
        self.fields["remove_images"].choices = [(file.name, file.name) for file in files]  # type: ignore[attr-defined]

    def clean_add_images(self) -> dict[File, bytes]:
        try:
            images.check_together(chosen := self.chosen_images())
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None
        if len(chosen) > images.MAX_IMAGES:
            raise forms.ValidationError(f"There is room for {images.MAX_IMAGES} images. Remove one first.")
        added: dict[File, bytes] = self.cleaned_data["add_images"]
        return added

    def chosen_images(self) -> tuple[File, ...]:
        """The images that were shown, less those removed and with those added, by name."""
        removed = self.cleaned_data.get("remove_images", ())
        files = {file.name.casefold(): file for file in self.images if file.name not in removed}
        for file in self.cleaned_data["add_images"]:
            # Wording spells the name as it was.
            earlier = files.get(file.name.casefold(), file)
            files[file.name.casefold()] = file.model_copy(update={"name": earlier.name})
        return tuple(sorted(files.values(), key=lambda file: file.name))

    def uploads(self) -> dict[str, bytes]:
        return {file.sha256: content for file, content in self.cleaned_data["add_images"].items()}


class ImagesForm(ImageFields, SectionForm):
    title = "Images"
    template_name = "templates_admin/image_fields.html"

    def set_up(self) -> None:
        self.show_images(self.document.images)

    def write_into(self, content: Content) -> None:
        content["images"] = [file.model_dump() for file in self.chosen_images()]
