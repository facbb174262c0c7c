import re
from datetime import timedelta
from typing import Any

import babel
import phonenumbers
from django import forms
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.validators import UnicodeUsernameValidator

from notifications.accounts.models import Person
from notifications.accounts.roles import DESCRIPTIONS
from notifications.accounts.scopes import KeyScope
from notifications.core.addresses import normalise_any
from notifications.core.errors import Refused
from notifications.core.forms import label_with_hint
from notifications.core.times import zone_in_words
from notifications.core.zones import zone_names


def _countries() -> list[tuple[str, str]]:
    names = babel.Locale("en").territories
    countries = sorted(
        ((code, names.get(code, code)) for code in phonenumbers.SUPPORTED_REGIONS), key=lambda c: c[1]
    )
    return [("", "None: every number needs its country code"), *countries]


def _zones() -> list[tuple[str, str]]:
    return [(name, zone_in_words(name)) for name in zone_names().values()]


def _roles_field() -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        choices=[
            (role.value, label_with_hint(role.label, description))
            for role, description in DESCRIPTIONS.items()
        ],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one role."},
    )


class JoinForm(forms.Form):
    name = forms.CharField(
        label="Full name",
        max_length=150,
        help_text="It appears on your signatures and decisions.",
        widget=forms.TextInput({"autocomplete": "name"}),
        error_messages={"required": "Give your full name."},
    )
    username = forms.CharField(
        max_length=150,
        validators=[UnicodeUsernameValidator()],
        error_messages={"required": "Choose a username."},
        widget=forms.TextInput({"autocomplete": "username"}),
    )
    password = forms.CharField(
        strip=False,
        max_length=1000,
        help_text="At least 12 characters.",
        error_messages={"required": "Choose a password."},
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if self.initial.get("name"):
            # The inviter vouches for the name, since it goes on signatures.
            self.fields["name"].disabled = True

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, Person(username=self.cleaned_data.get("username", "")))
        return password


class NewPasswordForm(JoinForm):
    name = None  # type: ignore[assignment]
    username = forms.CharField(disabled=True, widget=forms.TextInput({"autocomplete": "username"}))


class OwnZoneForm(forms.Form):
    def __init__(self, *, usual: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.fields["time_zone"] = forms.ChoiceField(
            required=False,
            choices=[("", f"The default: {zone_in_words(usual)}"), *_zones()],
            help_text="For every time that you read or type here. Exports and evidence packs stay in UTC.",
        )


class SettingsForm(forms.Form):
    default_country = forms.ChoiceField(
        required=False, choices=_countries, help_text="For phone numbers written without a country code."
    )
    time_zone = forms.ChoiceField(
        choices=_zones,
        initial="UTC",
        help_text="For people who have not chosen their own, and recipients whose zone is not given.",
    )


class FirstAdminForm(SettingsForm, JoinForm):
    also_author = forms.BooleanField(
        label="Make me an author too",
        required=False,
        initial=True,
        help_text="So that you can write a template and send yourself a test. Someone else approves it.",
    )
    is_test = forms.BooleanField(
        label="This is a test instance",
        required=False,
        help_text="For staging. It sends only to an allow-list, for good. You can send yourself tests without it.",
    )


class TestSettingsForm(SettingsForm):
    allowed_recipients = forms.CharField(
        required=False,
        max_length=20_000,
        widget=forms.Textarea({"rows": 10, "class": "code"}),
        help_text="One address or +number on each line. * stands for any characters and ? for one.",
    )

    def clean_allowed_recipients(self) -> list[str]:
        entries = map(str.strip, re.split("[,;\r\n]", self.cleaned_data["allowed_recipients"]))
        return [_allowed(entry, self.cleaned_data.get("default_country", "")) for entry in entries if entry]


def _allowed(entry: str, country: str) -> str:
    """Spelt like the normalised addresses that it must match."""
    if re.search("[*?]", entry):
        return re.sub(r"\s" if re.search("[@a-zA-Z]", entry) else r"[\s()./-]", "", entry)
    try:
        return normalise_any(entry, country, field="")[1]
    except Refused:
        raise forms.ValidationError(
            f"“{entry}” would match nobody. Give a whole address or number, or a pattern such as *@example.com."
        ) from None


class InviteForm(forms.Form):
    name = forms.CharField(
        label="Full name",
        max_length=150,
        help_text="It will appear on their signatures and decisions.",
        error_messages={"required": "Give their full name."},
    )
    roles = _roles_field()


class AccessForm(forms.Form):
    roles = _roles_field()
    is_active = forms.BooleanField(
        label="May sign in", required=False, help_text="Clearing this also ends their sessions at once."
    )

    def __init__(self, person: Person, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if person.sso_subject:
            roles = self.fields["roles"]
            roles.disabled, roles.required = True, False
            roles.help_text = "They follow this person's groups at the single sign-on provider."


class ApiKeyForm(forms.Form):
    name = forms.CharField(
        max_length=100, help_text="The program that will use it. Each notice records this name."
    )
    scopes = forms.MultipleChoiceField(
        choices=[(scope.value, label_with_hint(scope.label, scope.value)) for scope in KeyScope],
        initial=[KeyScope.SEND_NOTICES, KeyScope.READ_NOTICES],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one scope."},
    )
    lifetime = forms.TypedChoiceField(
        label="Expires",
        choices=[(30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), (0, "Never")],
        initial=365,
        coerce=lambda days: timedelta(days=int(days)),
        help_text="The console warns two weeks before a key that is in use expires.",
    )
