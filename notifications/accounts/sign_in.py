"""Fits django-allauth to the console, and puts sign-ins on the audit trail."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.signals import password_changed
from django.contrib.auth.signals import user_logged_in, user_logged_out, user_login_failed
from django.dispatch import receiver
from django.http import HttpRequest

from notifications.accounts.models import Person
from notifications.audit import services as audit


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, message_template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if "logged_" not in message_template:
            super().add_message(request, level, message_template, *args, **kwargs)


_ACTIONS = {
    user_logged_in: "person.signed_in",
    user_logged_out: "person.signed_out",
    password_changed: "person.changed_password",
}


@receiver(list(_ACTIONS))
def _record_own_action(signal: Any, user: Person | None, **_: Any) -> None:
    if user:
        audit.record(user.actor, [audit.Entry(_ACTIONS[signal], "person", user.pk)])


@receiver(user_login_failed)
def _record_failure(credentials: dict[str, Any], **_: Any) -> None:
    # What was typed is not kept: it is often a password in the wrong box.
    person = Person.objects.filter(username=str(credentials.get("username", "")).lower()).first()
    detail = {"name": person.name} if person else {}
    audit.record(
        audit.VISITOR, [audit.Entry("sign_in.failed", "person", person.pk if person else "unknown", detail)]
    )
