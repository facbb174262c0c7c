"""Puts sign-ins, their failures and changes of credentials on the audit trail."""

from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.authentication import get_authentication_records
from allauth.account.signals import authentication_step_completed, password_changed
from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authentication_failed, authenticator_removed
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.core.cache import cache
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.http import HttpRequest

from notifications.accounts import sessions
from notifications.accounts.authentication.second_factors import KINDS
from notifications.accounts.models import Person
from notifications.core.audit import services as audit

SINGLE_SIGN_ON = "single sign-on"
_METHODS = {**KINDS, "password": "password"}


def _method(record: dict[str, Any]) -> str:
    return _METHODS[record.get("type") or record["method"]]


def _record_own(action: str, person: Person, detail: dict[str, Any] | None = None) -> None:
    audit.record(person.actor, [audit.Entry(action, "person", person.pk, detail or {})])


def find_person(credentials: dict[str, Any]) -> Person | None:
    # What was typed is not kept: it is often a password in the wrong box.
    return Person.objects.filter(username=credentials.get("username", "").lower()).first()


def is_first_this_minute(request: HttpRequest, action: str) -> bool:
    """True once a minute for each client, so that a flood of attempts is not a flood of events."""
    return cache.add(f"{action}:{get_adapter().get_client_ip(request)}", True, 60)


def record_attempt(request: HttpRequest, action: str, person: Person | None, **detail: str) -> None:
    """A refused attempt to sign in as this person or, by someone signed in, to confirm who they are."""
    by = request.user.actor if isinstance(request.user, Person) else audit.VISITOR
    named = {"name": person.name} if person else {}
    audit.record(by, [audit.Entry(action, "person", person.pk if person else "unknown", named | detail)])


def record_confirmation(person: Person, method: str) -> None:
    _record_own("person.confirmed_identity", person, {"with": method})


@receiver(user_logged_in)
def _on_sign_in(request: HttpRequest, user: Person, **_: Any) -> None:
    sessions.start(request)
    methods = list(dict.fromkeys(map(_method, get_authentication_records(request, user))))
    if request.session.pop(sessions.SSO_PERSON, None) == user.pk:
        methods.insert(0, SINGLE_SIGN_ON)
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
        record_confirmation(user, _method(record))


@receiver(user_login_failed)
def _on_wrong_password(request: HttpRequest, credentials: dict[str, Any], **_: Any) -> None:
    record_attempt(request, "sign_in.failed", find_person(credentials))


@receiver(authentication_failed)
def _on_wrong_code(request: HttpRequest, user: Person, **_: Any) -> None:
    record_attempt(request, "sign_in.second_factor_failed", user)


# The library's own signal comes only after the commit.
@receiver(post_save, sender=Authenticator)
def _on_factor_saved(instance: Authenticator, created: bool, **_: Any) -> None:
    if created:
        _record_own("second_factor.added", instance.user, {"kind": KINDS[instance.type]})


@receiver(authenticator_removed)
def _on_factor_removed(authenticator: Authenticator, **_: Any) -> None:
    _record_own("second_factor.removed", authenticator.user, {"kind": KINDS[authenticator.type]})
