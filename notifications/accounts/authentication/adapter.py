"""Fits django-allauth to the console."""

import ipaddress
import time
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.authentication import AUTHENTICATION_METHODS_SESSION_KEY
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ImproperlyConfigured, PermissionDenied, ValidationError
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from notifications.accounts import sessions
from notifications.accounts.authentication import signals, sso_settings
from notifications.accounts.models import Person
from notifications.core.encryption.hashing import keyed_hash

_OTHER_WAYS = {
    "mfa_reauthenticate": "Use a code",
    "mfa_reauthenticate:webauthn": "Use a passkey",
}
_MESSAGES = {
    "logged_in": "",
    "logged_out": "",
    "recovery_codes_generated": "",
    "totp_activated": "Your authenticator app is set up.",
    "totp_deactivated": "Your authenticator app is removed.",
    "webauthn_added": "Your passkey is added.",
    "webauthn_removed": "Your passkey is removed.",
}


def _subscriber(address: str) -> str:
    """One IPv6 subscriber has a whole /64 of addresses."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = {
        **DefaultAccountAdapter.error_messages,
        "username_password_mismatch": "The username or the password is not correct.",
        "too_many_login_attempts": "Too many failed attempts. Wait five minutes and try again.",
    }

    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str | None = None, *args: Any, **kwargs: Any
    ) -> None:
        ours = _MESSAGES.get((message_template or "").rpartition("/")[2].removesuffix(".txt"))
        if ours is None:
            super().add_message(request, level, message_template, *args, **kwargs)
        elif ours:
            messages.success(request, ours)

    def get_client_ip(self, request: HttpRequest) -> str:
        """What rate limits count by. They are kept in the database, so the address is hashed."""
        try:
            address = super().get_client_ip(request)
        except (ImproperlyConfigured, PermissionDenied):
            # The request did not come through every proxy, or one of them wrote no address.
            address = request.META.get("REMOTE_ADDR", "")
        return keyed_hash("client", _subscriber(address).encode()).hex

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        # Attempts are counted in the database, and what was typed as a username may be a password.
        counted_as = keyed_hash("username", credentials.get("username", "").lower().encode()).hex
        try:
            super().pre_authenticate(request, username=counted_as)
        except ValidationError:
            if signals.is_first_this_minute(request, "sign_in.limited"):
                signals.record_attempt(request, "sign_in.limited", signals.find_person(credentials))
            raise

    def pre_login(self, request: HttpRequest, user: Person, **kwargs: Any) -> Any:
        if user.sso_subject and not (kwargs["signal_kwargs"] or {}).get("sso"):
            # A passkey alone would keep working after the provider had shut its owner out.
            signals.record_attempt(request, "sign_in.failed", user)
            # Left in the session, it would spare whoever next signs in here their second factor.
            request.session.pop(AUTHENTICATION_METHODS_SESSION_KEY, None)
            messages.error(request, "Your account uses single sign-on. Sign in that way first.")
            return redirect("account_login")
        if not user.is_active:
            signals.record_attempt(request, "sign_in.switched_off", user)
        return super().pre_login(request, user, **kwargs)

    def set_password(self, user: Person, password: str) -> None:
        user.set_password(password)
        # The library saves the whole row, which would undo a change of access made while it was hashing.
        user.save(update_fields=["password"])

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Someone who has just signed in may change their second factors without being asked again."""
        if app != "allauth.mfa":
            return True
        latest = max(self.request.session[sessions.STARTED_AT], sessions.last_confirmed_at(self.request))
        return bool(time.time() - latest > settings.ACCOUNT_REAUTHENTICATION_TIMEOUT)

    def get_reauthentication_methods(self, user: Person) -> list[dict[str, str]]:
        methods = [
            method | {"description": _OTHER_WAYS.get(method["id"], method["description"])}
            for method in super().get_reauthentication_methods(user)
        ]
        if user.is_authenticated and user.sso_subject and (provider := sso_settings.read()):
            methods.append(
                {"id": "sso", "description": f"Use {provider.name}", "url": reverse("sso-confirm")}
            )
        return methods
