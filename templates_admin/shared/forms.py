"""The forms that edit a clause or a layout, and that approve a change set."""

from contextlib import suppress
from typing import Any

from django import forms
from pydantic import TypeAdapter, ValidationError

from notifications.content import image_storage
from notifications.content.attachments import File
from notifications.content.document import DEFAULT_LAYOUT, SharedWording, known_locale
from notifications.content.languages import language_name, locale_named
from notifications.content.services.templates import check_key
from notifications.content.shared.models import SharedVersion
from notifications.content.translations import checks as translation_checks
from notifications.core.errors import Refused
from notifications.core.validation import refusals
from templates_admin.forms.base import LanguageField, text_area
from templates_admin.forms.images import ImageFields

_FILES = TypeAdapter(list[File])
_MAX_LANGUAGES = 100


class SharedWordingForm(ImageFields):
    """Has no draft behind it, so hidden fields carry what was added from one showing of the page to the next."""

    key = forms.CharField(
        max_length=64, help_text="What templates call it, such as legal-footer. It cannot change."
    )
    # The id of the version that the page started from.
    base = forms.IntegerField(required=False, widget=forms.HiddenInput)
    added_images = forms.CharField(required=False, widget=forms.HiddenInput)
    add_language = LanguageField(
        label="Add a language",
        required=False,
        help_text="Its name or code, as in German or es-MX.",
    )
    summary = forms.CharField(
        label="What changed, and why", required=False, max_length=2000, widget=forms.Textarea({"rows": 2})
    )

    def __init__(self, *args: Any, kind: str, start: SharedVersion | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.data: Any = self.data.copy()
        self.part = "html" if kind == "layout" else "body"
        blank = {"kind": kind, "wording": {"en": {self.part: DEFAULT_LAYOUT if kind == "layout" else ""}}}
        self.start = start.wording if start else SharedWording.model_validate(blank)
        if start:
            self.fields["key"].widget, self.fields["key"].disabled = forms.HiddenInput(), True
            self.initial.update(key=start.key, base=start.pk)
        self.locales = self._locales()
        for locale in self.locales:
            name, text = f"text_{locale}", self.start.wording.get(locale)
            self.fields[name] = text_area(
                language_name(locale),
                *((14,) if kind == "layout" else (6,)),
                wording="html" if kind == "layout" else "markup",
            )
            self.initial[name] = getattr(text, self.part, "")
            if self.is_bound:
                self.data.setdefault(name, self.initial[name])
        self.show_images(self._images())
        self._add_omitted_fields()

    def _locales(self) -> list[str]:
        locales = [*sorted(self.start.wording, key=lambda each: each != self.start.default_locale)]
        for name in self.data:
            with suppress(ValueError):
                if name.startswith("text_"):
                    locales.append(known_locale(name.removeprefix("text_")))
        with suppress(ValueError):
            locales.append(locale_named(self.data.get("add_language", "")[:60]))
        return list(dict.fromkeys(locales))[:_MAX_LANGUAGES]

    def _images(self) -> list[File]:
        files = {file.name: file for file in self.start.images}
        with suppress(ValidationError):
            files |= {file.name: file for file in _FILES.validate_json(self.data.get("added_images", ""))}
        return list(files.values())

    def _add_omitted_fields(self) -> None:
        """A tick for each field that a translation leaves out."""
        typed = self.start
        with suppress(ValidationError):
            typed = SharedWording.model_validate(self._content(self.data if self.is_bound else self.initial))
        for locale in typed.wording:
            name, marked = f"omitted_{locale}", self.start.omitted_fields.get(locale, ())
            posted = self.data.getlist(name) if self.is_bound else []
            if names := sorted({*translation_checks.left_out(typed, locale), *marked, *posted}):
                self.initial[name] = list(marked)
                self.fields[name] = forms.MultipleChoiceField(
                    label=f"Left out of {language_name(locale)} on purpose",
                    required=False,
                    choices=[(each, each) for each in names],
                    widget=forms.CheckboxSelectMultiple,
                )

    def _content(self, values: Any) -> dict[str, Any]:
        texts = {locale: values.get(f"text_{locale}", "") for locale in self.locales}
        written = {locale: {self.part: text} for locale, text in texts.items() if text.strip()}
        source = self.start.default_locale
        return {
            "kind": self.start.kind,
            "wording": written,
            "default_locale": source if source in written else next(iter(written), source),
        }

    def text_fields(self) -> list[forms.BoundField]:
        names = (f"{box}_{locale}" for locale in self.locales for box in ("text", "omitted"))
        return [self[name] for name in names if name in self.fields]

    def clean_key(self) -> str:
        try:
            # A preview needs none.
            if key := str(self.cleaned_data["key"]):
                check_key(key)
        except Refused as refusal:
            raise forms.ValidationError(refusal.message) from None
        return key

    def wording(self) -> SharedWording:
        """What was typed. A language whose box is empty is left out."""
        content = self._content(self.cleaned_data)
        omitted = {locale: self.cleaned_data.get(f"omitted_{locale}", []) for locale in content["wording"]}
        files = self.chosen_images() if "add_images" in self.cleaned_data else self.images
        try:
            return SharedWording.model_validate(content | {"images": files, "omitted_fields": omitted})
        except ValidationError as error:
            refusal = refusals(error)[0]
            raise Refused(refusal.message, field=self.field_of(refusal.field)) from None

    def for_preview(self) -> SharedWording:
        """What was typed, whatever is wrong with the other boxes."""
        with suppress(Refused):
            if self.is_bound and not any(name.startswith("text_") for name in self.errors):
                return self.wording()
        return self.start

    def uploads(self) -> dict[str, bytes]:
        return super().uploads() if self.is_bound and "add_images" not in self.errors else {}

    def label_of(self, part: str) -> str:
        name = self.field_of(part)
        return str(self[name].label) if name else "Wording"

    def field_of(self, part: str) -> str:
        """The box for a dotted path such as `wording.de.body`, or an empty string."""
        return next((f"text_{locale}" for locale in self.locales if f".{locale}." in part), "")

    def carry_on(self) -> None:
        """Before the page is shown again, keep the uploads and the added language, which a browser would lose."""
        if self.uploads():
            image_storage.store(chosen := self.chosen_images(), self.uploads())
            added = [file for file in chosen if file not in self.start.images]
            names = {file.name for file in chosen}
            self.data["added_images"] = _FILES.dump_json(added).decode()
            self.data.setlist(
                "remove_images", [file.name for file in self.start.images if file.name not in names]
            )
            self.show_images(self._images())
        if self.cleaned_data.get("add_language"):
            self.data["add_language"] = ""

    def move_to(self, version: SharedVersion, earlier: SharedWording | None) -> None:
        """Go on from a colleague's newer version. The boxes that this author did not change take its text."""
        self.data["base"] = str(version.pk)
        for locale, text in earlier.wording.items() if earlier else ():
            name = f"text_{locale}"
            if self.data.get(name, "").replace("\r\n", "\n").strip() == getattr(text, self.part).strip():
                self.data[name] = self.initial[name]


class CommentForm(forms.Form):
    comment = forms.CharField(
        max_length=2000,
        widget=forms.Textarea({"rows": 3}),
        error_messages={"required": "Tell the author why."},
    )


class ApprovalForm(forms.Form):
    """The view removes each reason that is not needed."""

    override = forms.CharField(
        label="Reason to release although notices would be refused",
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
    )
    translation_reason = forms.CharField(
        label="Reason to release with a translation that is out of date",
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
    )
    comment = forms.CharField(
        label="Comment (optional)", required=False, max_length=2000, widget=forms.Textarea({"rows": 3})
    )
