"""Fits django-allauth to the console, and puts sign-ins on the audit trail."""

import time
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.authentication import get_authentication_records
from allauth.account.signals import authentication_step_completed, password_changed
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.core.internal.ratelimit import truncate_ip
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured, PermissionDenied, ValidationError
from django.dispatch import receiver
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse

from notifications.accounts.models import Person
from notifications.accounts.people import sessions
from notifications.accounts.signing_in import sso_settings
from notifications.accounts.signing_in.second_factors import KINDS
from notifications.audit import services as audit
from notifications.vault.hashing import keyed_hash

_METHODS = {**KINDS, "password": "password", "sso": "single sign-on"}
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


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    error_messages = {
        **DefaultAccountAdapter.error_messages,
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
        return keyed_hash("client", truncate_ip(address).encode()).hex

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        return keyed_hash("username", credentials.get("username", "").lower().encode()).hex

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        try:
            super().pre_authenticate(request, **credentials)
        except ValidationError:
            # Once a minute for each client, so that a flood of guesses is not a flood of events.
            if cache.add(f"limited:{self.get_client_ip(request)}", True, 60):
                _record_attempt("sign_in.limited", credentials)
            raise

    def pre_login(self, request: HttpRequest, user: Person, **kwargs: Any) -> Any:
        if user.sso_subject and not (kwargs["signal_kwargs"] or {}).get("sso"):
            # A passkey alone would keep working after the provider had shut its owner out.
            _record_attempt("sign_in.failed", {"username": user.username})
            messages.error(request, "Your account uses single sign-on. Sign in that way first.")
            return redirect("account_login")
        if not user.is_active:
            _record_attempt("sign_in.switched_off", {"username": user.username})
        return super().pre_login(request, user, **kwargs)

    def login(self, request: HttpRequest, user: Person) -> None:
        # They may have been switched off between their password and their second factor.
        if not user.is_active:
            raise ImmediateHttpResponse(self.respond_user_inactive(request, user))
        super().login(request, user)

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Someone who has just signed in may change their second factors without being asked again."""
        if app != "allauth.mfa":
            return True
        records = get_authentication_records(self.request, self.request.user)
        latest = max([self.request.session[sessions.STARTED_AT], *(record["at"] for record in records)])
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


def _method(record: dict[str, Any]) -> str:
    return _METHODS[record.get("type") or record["method"]]


def _record_own(action: str, person: Person, detail: dict[str, Any] | None = None) -> None:
    audit.record(person.actor, [audit.Entry(action, "person", person.pk, detail or {})])


def _record_attempt(action: str, credentials: dict[str, Any]) -> None:
    # What was typed is not kept: it is often a password in the wrong box.
    person = Person.objects.filter(username=str(credentials.get("username", "")).lower()).first()
    detail = {"name": person.name} if person else {}
    audit.record(audit.VISITOR, [audit.Entry(action, "person", person.pk if person else "unknown", detail)])


@receiver(user_logged_in)
def _on_sign_in(request: HttpRequest, user: Person, **_: Any) -> None:
    sessions.start(request)
    methods = list(dict.fromkeys(map(_method, get_authentication_records(request, user))))
    _record_own("person.signed_in", user, {"with": methods or ""})


@receiver(user_logged_out)
def _on_sign_out(user: Person | None, **_: Any) -> None:
    if user:
        _record_own("person.signed_out", user)


@receiver(password_changed)
def _on_new_password(user: Person, **_: Any) -> None:
    _record_own("person.changed_password", user)


@receiver(authentication_step_completed)
def _on_credential(user: Person, **record: Any) -> None:
    if record.get("reauthenticated"):
        _record_own("person.confirmed_identity", user, {"with": _method(record)})


@receiver(user_login_failed)
def _on_failure(credentials: dict[str, Any], **_: Any) -> None:
    _record_attempt("sign_in.failed", credentials)
