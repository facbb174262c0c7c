"""The account and roles of someone whom the single sign-on provider vouches for."""

from typing import Any
from uuid import UUID

import orjson
from django.contrib.auth.hashers import make_password
from django.db import transaction

from notifications.accounts import names, services
from notifications.accounts.authentication.sso_settings import Provider
from notifications.accounts.models import Person
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.hashing import keyed_hash

PROVIDER = Actor("system", "sso", "The single sign-on provider")

Claims = dict[str, Any]


def subject_of(claims: Claims) -> UUID:
    """Only the issuer and subject identify someone. A matching name or address never opens an account."""
    return keyed_hash("sso-subject", orjson.dumps([claims["iss"], claims["sub"]]))


def roles_of(claims: Claims, provider: Provider) -> list[str]:
    # A claim's own name may have dots in it, as a URL does. Otherwise they lead into nested claims.
    path = [provider.groups_claim] if provider.groups_claim in claims else provider.groups_claim.split(".")
    found: Any = claims
    for step in path:
        found = found.get(step, []) if isinstance(found, dict) else []
    groups = {str(group) for group in (found if isinstance(found, list | dict) else [found])}
    return [role for role, wanted in provider.groups_by_role.items() if wanted & groups]


def _text(claims: Claims, *keys: str) -> str:
    words = (" ".join(str(claims.get(key) or "").split()) for key in (*keys, "sub"))
    return "".join(filter(str.isprintable, next(filter(None, words), "")))[:100]


@transaction.atomic
def sync_person(claims: Claims, provider: Provider) -> Person | None:
    """Give the person the provider's name and roles for them. A stranger with no role gets no account."""
    subject, roles = subject_of(claims), roles_of(claims, provider)
    names.lock()
    # Locked, or a change of roles could undo an admin's switching them off.
    person = Person.objects.select_for_update(no_key=True).filter(sso_subject=subject).first()
    name = _text(claims, "name", "preferred_username")
    if names.is_taken(name, except_by=person):
        name = f"{name} ({subject.hex[:6]})"
    if person is None:
        return _create(claims, name, roles) if roles else None
    if name != person.name:
        detail = {"name_before": person.name, "name": name}
        audit.record(PROVIDER, [audit.Entry("person.renamed", "person", person.pk, detail)])
        Person.objects.filter(pk=person.pk).update(name=name)
    if roles != person.roles:
        services.set_access(person, roles=roles, is_active=person.is_active, by=PROVIDER)
    person.refresh_from_db()
    return person


def _create(claims: Claims, name: str, roles: list[str]) -> Person:
    subject = subject_of(claims)
    # No username that someone chooses can have a colon in it.
    username = f"sso:{_text(claims, 'preferred_username', 'name').lower()}"
    if Person.objects.filter(username__iexact=username).exists():
        username += f":{subject.hex[:6]}"
    person = Person.objects.create(
        username=username, name=name, roles=roles, sso_subject=subject, password=make_password(None)
    )
    detail = {"roles": roles, "through": "single sign-on"}
    audit.record(person.actor, [audit.Entry("person.joined", "person", person.pk, detail)])
    return person
