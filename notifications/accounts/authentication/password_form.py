from typing import Any

from allauth.account.forms import ChangePasswordForm

_LABELS = {"oldpassword": "Current password", "password1": "New password", "password2": "New password again"}


class Change(ChangePasswordForm):  # type: ignore[misc]
    """django-allauth's form, in the console's words."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, label in _LABELS.items():
            self.fields[name].label = label
            self.fields[name].widget.attrs.pop("placeholder", None)
        self.fields["password1"].help_text = "At least 12 characters."
