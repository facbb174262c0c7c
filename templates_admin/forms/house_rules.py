"""The forms that propose a house rule, and the one for a template's tags."""

import re
from typing import Any

from django import forms

from notifications.content.house_rules import hosts, phrases
from notifications.content.house_rules.terms import Terms
from notifications.content.register.entry import Entry, normalise_tag
from notifications.content.register.selectors import all_tags
from notifications.content.shared.selectors import library
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.forms import ReasonForm

_MAX_LINES = 200
_MAX_LINE_LENGTH = 200
_AROUND_DOMAIN = re.compile(r"^(?:https?://)?(?:\*?\.)?|/$", re.IGNORECASE)


def _tags_in_use() -> str:
    return f"Tags in use: {', '.join(tags)}." if (tags := all_tags()) else "No template has a tag yet."


class _LinesField(forms.CharField):
    widget = forms.Textarea({"rows": 6, "dir": "auto"})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, tuple) else value

    def clean(self, value: Any) -> tuple[str, ...]:
        lines = [" ".join(line.split()) for line in super().clean(value).splitlines() if line.strip()]
        if len(lines) > _MAX_LINES or any(len(line) > _MAX_LINE_LENGTH for line in lines):
            raise forms.ValidationError(
                f"Give at most {_MAX_LINES} lines of up to {_MAX_LINE_LENGTH} characters."
            )
        return tuple(dict.fromkeys(lines))


class RuleForm(ReasonForm):
    kind: str
    title: str

    name = forms.CharField(max_length=100, help_text="Authors see it beside each breach.")
    category = forms.ChoiceField(
        label="For the category",
        required=False,
        choices={"": "Any", "legal": "Legal", "transactional": "Transactional", "optional": "Optional"},
    )
    tag = forms.CharField(label="With the tag (optional)", required=False)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["tag"].help_text = _tags_in_use()
        last = ["category", "tag", "reason"]
        self.order_fields([*(name for name in self.fields if name not in last), *last])

    def clean_tag(self) -> str:
        try:
            return normalise_tag(typed) if (typed := self.cleaned_data["tag"]) else ""
        except ValueError as error:
            raise forms.ValidationError(f"{error}.") from None

    @property
    def terms(self) -> Terms:
        given = {name: value for name, value in self.cleaned_data.items() if name != "reason"}
        return Terms.model_validate({"kind": self.kind, **given})


class ClauseForm(RuleForm):
    kind, title = "clause", "Require a clause"

    clause = forms.ChoiceField(
        choices=lambda: [
            ("", "Choose one"),
            *((key, key) for key, wording in sorted(library().items()) if wording.kind == "clause"),
        ],
        help_text="It must reach everyone, in every language. In an email it may come from the layout.",
    )
    channels = forms.MultipleChoiceField(
        label="In every",
        choices={Channel.EMAIL: "Email", Channel.SMS: "Text message"},
        initial=[Channel.EMAIL],
        widget=forms.CheckboxSelectMultiple,
    )


class PhrasesForm(RuleForm):
    kind, title = "phrases", "Forbid phrases"

    phrases = _LinesField(
        help_text="One on each line. They are found as whole words, so list each form and each language."
    )

    def clean_phrases(self) -> tuple[str, ...]:
        listed: tuple[str, ...] = self.cleaned_data["phrases"]
        for phrase in listed:
            if not phrases.fold(phrase).strip():
                raise forms.ValidationError(f"“{phrase}” has no word to look for.")
            if "*" in phrase:
                raise forms.ValidationError(
                    f"“{phrase}”: a * stands for nothing here. List each form of the word."
                )
        return listed


class DomainsForm(RuleForm):
    kind, title = "domains", "Limit links"

    domains = _LinesField(
        label="Allowed domains",
        help_text="One on each line. example.com also allows pay.example.com, and mail to addresses at either.",
    )
    allows_hosts_from_data = forms.BooleanField(
        label="Let through links whose host comes from data",
        required=False,
        help_text="Such a link can lead anywhere, and this rule never sees where. Without the tick, the"
        " template must write the host out, or fix it in the field's choices or pattern.",
    )

    def clean_domains(self) -> list[str]:
        return sorted({_domain(typed) for typed in self.cleaned_data["domains"]})


def _domain(typed: str) -> str:
    try:
        domain = hosts.ascii_host(_AROUND_DOMAIN.sub("", typed))
    except ValueError:
        domain = ""
    if "." not in domain:
        raise forms.ValidationError(f"“{typed}” is not a domain. Write one on each line, as in example.com.")
    return domain


RULE_FORMS: dict[str, type[RuleForm]] = {each.kind: each for each in (ClauseForm, PhrasesForm, DomainsForm)}


class TagsForm(forms.Form):
    tags = forms.CharField(required=False, max_length=2000)
    reason = forms.CharField(
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 2}),
        help_text="Needed only to take off a tag that a house rule names. It goes on the record with your name.",
    )

    def __init__(self, *, asks_reason: bool, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["tags"].help_text = f"Separate them with commas. {_tags_in_use()}"
        if not asks_reason:
            del self.fields["reason"]

    def clean_tags(self) -> list[str]:
        try:
            return Entry.parse({"tags": [t for t in self.cleaned_data["tags"].split(",") if t.strip()]}).tags
        except Refused as refusal:
            raise forms.ValidationError(refusal.message) from None
