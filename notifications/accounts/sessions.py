"""How long a session lasts, what ends it, and how it is stored."""

import os
import time
from typing import Any

from allauth.account.authentication import get_authentication_records
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import AnonymousUser
from django.core.signing import JSONSerializer
from django.db.models import F
from django.http import HttpRequest, HttpResponse

from notifications.accounts.models import Person
from notifications.core.audit import services as audit
from notifications.core.encryption.keys import derive
from notifications.core.middleware import Handler
from notifications.core.permissions import htmx_of

STARTED_AT, ACTIVE_AT = "started_at", "active_at"
# When the single sign-on provider last confirmed, on request, who is signed in.
SSO_CONFIRMED_AT = "sso_confirmed_at"
# The id of the person whom the provider has just signed in, until their sign-in is complete.
SSO_PERSON = "sso_person"
_NOTE_ACTIVITY_EVERY_SECONDS = 15
_NONCE_BYTES = 12


class EncryptedJson(JSONSerializer):
    """A session may hold an authenticator's secret while it is being set up, or a postponed form."""

    def __init__(self) -> None:
        self._cipher = AESGCM(derive(settings.KEYS.hash, "sessions"))

    def dumps(self, obj: Any) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher.encrypt(nonce, super().dumps(obj), None)

    def loads(self, data: bytes) -> Any:
        return super().loads(self._cipher.decrypt(data[:_NONCE_BYTES], data[_NONCE_BYTES:], None))


def start(request: HttpRequest) -> None:
    request.session[STARTED_AT] = request.session[ACTIVE_AT] = time.time()
    request.session.clear_expired()


def last_confirmed_at(request: HttpRequest) -> float:
    """When the person last gave a credential again in this session, by any means. 0 if they have not."""
    records = get_authentication_records(request, request.user)
    times = [record["at"] for record in records if record.get("reauthenticated")]
    return float(max([request.session.get(SSO_CONFIRMED_AT, 0), *times]))


def end_all(person: Person) -> None:
    Person.objects.filter(pk=person.pk).update(session_epoch=F("session_epoch") + 1)
    person.refresh_from_db(fields=["session_epoch"])


def _is_activity(request: HttpRequest) -> bool:
    """Opening a page or sending a form counts. What a page fetches by itself does not."""
    if request.method == "POST" or htmx_of(request).boosted:
        return True
    return not htmx_of(request) and request.headers.get("Sec-Fetch-Mode") in (None, "navigate")


def _keep_or_end(request: HttpRequest, person: Person) -> None:
    now = time.time()
    idle_for = now - request.session.get(ACTIVE_AT, 0)
    if idle_for > settings.IDLE_MINUTES * 60:
        _time_out(request, person, f"{settings.IDLE_MINUTES} minutes without activity")
    elif now - request.session[STARTED_AT] > settings.SESSION_COOKIE_AGE:
        _time_out(request, person, f"{settings.SESSION_COOKIE_AGE // 3600} hours")
    elif idle_for > _NOTE_ACTIVITY_EVERY_SECONDS and _is_activity(request):
        request.session[ACTIVE_AT] = now


def _time_out(request: HttpRequest, person: Person, after: str) -> None:
    request.session.flush()
    request.user = AnonymousUser()
    audit.record(person.actor, [audit.Entry("person.timed_out", "person", person.pk, {"after": after})])
    messages.info(request, f"You were signed out after {after}.")


def with_timeouts(get_response: Handler) -> Handler:
    def check_session(request: HttpRequest) -> HttpResponse:
        if isinstance(request.user, Person):
            _keep_or_end(request, request.user)
        return get_response(request)

    return check_session
