"""Puts sign-ins, sign-outs and their failures on the audit trail."""

from typing import Any

from allauth.account.authentication import get_authentication_records
from allauth.account.signals import authentication_step_completed, password_changed
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest

from notifications.accounts.models import Person
from notifications.accounts.people import sessions
from notifications.accounts.signing_in.second_factors import KINDS
from notifications.audit import services as audit

_METHODS = {**KINDS, "password": "password", "sso": "single sign-on"}


def _method(record: dict[str, Any]) -> str:
    return _METHODS[record.get("type") or record["method"]]


def _record_own(action: str, person: Person, detail: dict[str, Any] | None = None) -> None:
    audit.record(person.actor, [audit.Entry(action, "person", person.pk, detail or {})])


def record_attempt(action: str, credentials: dict[str, Any]) -> None:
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
    record_attempt("sign_in.failed", credentials)
