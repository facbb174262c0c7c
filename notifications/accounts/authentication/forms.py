"""django-allauth's forms, adapted to the console."""

from typing import Any

from allauth.account.forms import ChangePasswordForm
from allauth.core import context
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.webauthn import forms as allauth
from django import forms

from notifications.accounts.authentication import signals


class ActivateAppForm(ActivateTOTPForm):  # type: ignore[misc]
    def __init__(self, data: Any = None, **kwargs: Any) -> None:
        # The library makes a new key for each unbound form, so a reload would void the one already scanned.
        super().__init__(data=data or {}, **kwargs)
        self.is_bound = data is not None


class AddPasskeyForm(allauth.AddWebAuthnForm):  # type: ignore[misc]
    name = forms.CharField(required=False, max_length=100, help_text="To tell it from your others.")
    passwordless = forms.BooleanField(
        label="Let it sign me in without my password",
        required=False,
        initial=True,
        help_text="The device then asks for its PIN, or your fingerprint or face.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.user.sso_subject:
            del self.fields["passwordless"]


class PasskeySecondStepForm(allauth.AuthenticateWebAuthnForm):  # type: ignore[misc]
    """Puts a refused passkey on the audit trail."""

    def clean_credential(self) -> Any:
        try:
            return super().clean_credential()
        except forms.ValidationError as error:
            if error.code != "incorrect_code":
                raise
            signals.record_attempt(context.request, "sign_in.second_factor_failed", self.user)
            raise forms.ValidationError("That passkey was not accepted.") from None


class PasskeySignInForm(PasskeySecondStepForm, allauth.LoginWebAuthnForm):  # type: ignore[misc]
    pass


class PasskeyConfirmForm(PasskeySecondStepForm, allauth.ReauthenticateWebAuthnForm):  # type: ignore[misc]
    pass


_LABELS = {"oldpassword": "Current password", "password1": "New password", "password2": "New password again"}


class PasswordForm(ChangePasswordForm):  # type: ignore[misc]
    """django-allauth's form, in the console's words."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, label in _LABELS.items():
            self.fields[name].label = label
            self.fields[name].widget.attrs.pop("placeholder", None)
        self.fields["password1"].help_text = "At least 12 characters."
