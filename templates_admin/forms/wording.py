"""The editor's forms for the wording, the languages, and the sender and layout."""

from django import forms

from notifications.content.document import DEFAULT_LAYOUT, LAYOUT_SLOT
from notifications.content.languages import direction, language_name
from notifications.content.shared.selectors import library
from notifications.core.errors import Refused
from templates_admin.forms.base import Content, LanguageField, SectionForm, text_area

_LONGEST_NAME = 500


class _FieldNames(forms.MultipleChoiceField):
    """The names on offer follow the typing, so any is taken."""

    def valid_value(self, value: str) -> bool:
        return value.isprintable() and len(value) <= _LONGEST_NAME


class WordingForm(SectionForm):
    template_name = "templates_admin/section_wording.html"

    email_subject = forms.CharField(
        label="Email subject", required=False, strip=False, widget=forms.TextInput({"data-wording": "text"})
    )
    email_body = text_area(
        "Email body",
        14,
        "An empty line starts a paragraph.",
        wording="markup",
    )
    email_html = text_area(
        "HTML",
        12,
        "Sent in place of the body and its layout. Leave the body empty, and the text part is made from this."
        " If you write both, the body is the text part.",
        wording="html",
    )
    sms_body = text_area("Text message", 4, "Leave it empty to send no SMS.", wording="text")
    omitted_fields = _FieldNames(
        label="Left out on purpose",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="A translation that leaves out a field cannot be submitted unless you tick it here.",
    )

    def set_up(self) -> None:
        self.title = f"Wording in {language_name(self.locale)}"
        if wording := self.document.wording.get(self.locale):
            for channel, parts in wording.model_dump(exclude_none=True).items():
                self.initial.update({f"{channel}_{name}": text for name, text in parts.items()})
        if "\n" in self.initial.get("email_subject", ""):
            # A one-line input would drop the line breaks between a file's Liquid tags.
            self.fields["email_subject"] = text_area("Email subject", 3, wording="text")
        for name in ("email_subject", "email_body", "sms_body"):
            self.fields[name].widget.attrs |= {"lang": self.locale, "dir": direction(self.locale)}
        self.initial["omitted_fields"] = list(self.document.omitted_fields.get(self.locale, ()))
        default = self.document.default_locale
        self.original = self.document.wording.get(default) if self.locale != default else None
        self.original_language, self.is_blank = (
            language_name(default),
            not (wording and (wording.email or wording.sms)),
        )

    def offer_omissions(self, left_out: list[str]) -> None:
        """Give a tick box to each field that the translation leaves out, and to each that is marked."""
        names = sorted({*left_out, *self.initial["omitted_fields"], *(self["omitted_fields"].value() or ())})
        self.fields["omitted_fields"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        self.offered = " ".join(names)
        # A live preview replaces the boxes only then, or it could undo a tick that was made meanwhile.
        self.offer_has_changed = self.offered != self.data.get("offered", self.offered)

    def write_into(self, content: Content) -> None:
        wording = {}
        for channel, names in (("email", ("subject", "body", "html")), ("sms", ("body",))):
            parts = {name: self.cleaned_data[f"{channel}_{name}"] for name in names}
            if any(text.strip() for text in parts.values()):
                wording[channel] = parts
        # Opening the tab of a language that was removed must not add it again.
        if wording or self.locale in content["wording"]:
            content["wording"][self.locale] = wording
            content.setdefault("omitted_fields", {})[self.locale] = self.cleaned_data["omitted_fields"]


class LanguagesForm(SectionForm):
    title = "Languages"

    add = LanguageField(
        label="Add a language",
        required=False,
        help_text="Its English name or its code, such as Arabic, es or es-MX.",
    )
    default_locale = forms.ChoiceField(
        label="Default language",
        help_text="A recipient in es-MX gets es-MX, or else the closest Spanish, or else this.",
    )
    remove = forms.MultipleChoiceField(
        label="Remove, with its wording and attachments", required=False, widget=forms.CheckboxSelectMultiple
    )

    def set_up(self) -> None:
        locales = dict.fromkeys([self.document.default_locale, *self.document.wording])
        for name in ("default_locale", "remove"):
            self.fields[name].choices = [(each, f"{language_name(each)} ({each})") for each in locales]  # type: ignore[attr-defined]
        self.initial["default_locale"] = self.document.default_locale

    def write_into(self, content: Content) -> None:
        chosen = self.cleaned_data
        if chosen["default_locale"] in chosen["remove"]:
            raise Refused("Choose another default before you remove this language.", field="default_locale")
        content["default_locale"] = chosen["default_locale"]
        for locale in chosen["remove"]:
            content["wording"].pop(locale, None)
            content.get("omitted_fields", {}).pop(locale, None)
        content["attachments"] = [
            file for file in content.get("attachments", ()) if file["locale"] not in chosen["remove"]
        ]
        if chosen["add"]:
            self.next_tab = chosen["add"]
            content["wording"].setdefault(self.next_tab, {})


class SenderForm(SectionForm):
    title = "Sender and layout"
    template_name = "templates_admin/section_sender.html"

    name = forms.CharField(label="Sender's name", required=False)
    address = forms.CharField(
        label="Sender's address", required=False, help_text="One that your provider may send from."
    )
    reply_to = forms.CharField(label="Reply-to address", required=False, help_text="If replies go elsewhere.")
    shared_layout = forms.ChoiceField(
        label="Layout",
        required=False,
        help_text="What surrounds every email. A shared layout is kept in one place for all its templates.",
    )
    layout = text_area(
        "HTML of its own layout",
        10,
        f"{LAYOUT_SLOT} marks where the body goes. Empty it for a plain page, or to use a shared layout.",
        code=True,
    )

    def set_up(self) -> None:
        document, chosen = self.document, self.document.shared_layout
        self.initial.update(document.sender.model_dump(), layout=document.layout, shared_layout=chosen)
        self.has_own_layout = document.layout != DEFAULT_LAYOUT
        choices = {key: f"Shared: {key}" for key, shared in library().items() if shared.kind == "layout"}
        if chosen:
            choices.setdefault(chosen, f"Shared: {chosen} (there is no such layout in use)")
        own = "Its own layout" if self.has_own_layout else "A plain page, or its own layout"
        self.fields["shared_layout"].choices = [("", own), *sorted(choices.items())]  # type: ignore[attr-defined]

    def write_into(self, content: Content) -> None:
        content["sender"] = {name: self.cleaned_data[name] for name in content["sender"]}
        content["shared_layout"] = self.cleaned_data["shared_layout"]
        content["layout"] = (
            self.cleaned_data["layout"] if self.cleaned_data["layout"].strip() else DEFAULT_LAYOUT
        )
