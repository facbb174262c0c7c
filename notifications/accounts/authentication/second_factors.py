"""Authenticator apps, passkeys and recovery codes: who needs one, and how their secrets are kept."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID, uuid4

from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.mfa.models import Authenticator
from allauth.mfa.signals import authenticator_added
from django.conf import settings
from django.contrib.auth import update_session_auth_hash
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from notifications.accounts import sessions
from notifications.accounts.authentication import sso_settings
from notifications.accounts.models import Instance, Person
from notifications.core.encryption.records import EncryptedBatch, decrypt_records, destroy
from notifications.core.permissions import Permission, View, htmx_of

KINDS = {"totp": "authenticator app", "webauthn": "passkey", "recovery_codes": "recovery codes"}


class Adapter(DefaultMFAAdapter):  # type: ignore[misc]
    error_messages = {
        **DefaultMFAAdapter.error_messages,
        "incorrect_code": "That was not accepted. A code works once, so wait for the next or try another way.",
    }

    def encrypt(self, text: str) -> str:
        """The secret goes in an encrypted record, so that rotating the master key covers it."""
        record_id, encrypted = uuid4(), EncryptedBatch()
        encrypted.add_record(record_id, {"secret": text})
        encrypted.store()
        return str(record_id)

    def decrypt(self, encrypted_text: str) -> str:
        record_id = UUID(encrypted_text)
        return str(decrypt_records([record_id])[record_id].metadata["secret"])

    def get_public_key_credential_rp_entity(self) -> dict[str, str]:
        host = urlsplit(settings.PUBLIC_URL).hostname or super().get_public_key_credential_rp_entity()["id"]
        return {"id": host, "name": settings.MFA_TOTP_ISSUER}

    def generate_authenticator_name(self, user: Person, type: str) -> str:
        return f"Passkey {Authenticator.objects.filter(user=user, type=type).count() + 1}"


def is_required(person: Person, instance: Instance) -> bool:
    if person.sso_subject and (provider := sso_settings.read()) and provider.checks_second_factor:
        return False
    required: bool | None = settings.SECOND_FACTOR_REQUIRED
    return not instance.is_test if required is None else required


def kinds_by_person(people: Iterable[Person]) -> dict[int, list[str]]:
    held: dict[int, list[str]] = {person.pk: [] for person in people}
    factors = Authenticator.objects.filter(user__in=list(held)).exclude(type="recovery_codes")
    for person_id, kind in factors.order_by("type").values_list("user", "type").distinct():
        held[person_id].append(KINDS[kind])
    return held


def open_before_enrolment(view: View) -> View:
    view.open_before_enrolment = True  # type: ignore[attr-defined]
    return view


class EnrolmentGate(MiddlewareMixin):
    """Someone who needs a second factor and has none can only set one up, or leave."""

    def process_view(self, request: HttpRequest, view: View, *_: Any) -> HttpResponse | None:
        instance, person = getattr(request, "instance", None), request.user
        if not (instance and isinstance(person, Person) and is_required(person, instance)):
            return None
        if kinds_by_person([person])[person.pk]:
            return None
        request.must_enrol = True  # type: ignore[attr-defined]
        if hasattr(view, "open_before_enrolment") or getattr(view, "permission", None) == Permission.ANYONE:
            return None
        return HttpResponseClientRefresh() if htmx_of(request) else redirect("mfa_index")


@receiver(authenticator_added)
def _on_added(request: HttpRequest, user: Person, authenticator: Authenticator, **_: Any) -> None:
    # Recovery codes come with the first factor. Until then, a password alone opened sessions.
    if authenticator.type == "recovery_codes":
        sessions.end_all(user)
        update_session_auth_hash(request, user)


@receiver(post_delete, sender=Authenticator)
def _destroy_secret(instance: Authenticator, **_: Any) -> None:
    if record_id := instance.data.get("secret") or instance.data.get("seed"):
        destroy([UUID(record_id)])
