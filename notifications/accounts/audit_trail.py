"""Colleagues, API keys and settings on the audit trail."""

from collections.abc import Collection, Iterator

from django.db.models import Q
from django.urls import reverse

from notifications.accounts.models import ApiKey, Person
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import (
    KINDS,
    RELATED,
    Name,
    ObjectKind,
    RelatedEvents,
    events_on,
    register_sentences,
)
from notifications.core.search import MOST_OF_A_KIND

register_sentences(
    {
        "invitation.created": "made an invitation[ for {name}][, as {roles}]",
        "invitation.revoked": "revoked an invitation[ for {name}][, as {roles}]",
        "person.joined": lambda detail: (
            "joined[ as {roles}][ through {through}][, invited by {invited_by}]"
            if detail.get("invitation") or detail.get("through")
            else "created the account of {object}[, as {roles}]"
        ),
        "person.signed_in": "signed in[ with {with}]",
        "person.signed_out": "signed out",
        "person.timed_out": "was signed out[ after {after}]",
        "person.confirmed_identity": "confirmed who they are[ with {with}]",
        "person.changed_password": "changed their password",
        "person.renamed": "renamed {name_before} to {name}",
        "person.access_changed": lambda detail: (
            ("set the roles of {object} to {roles}" if detail.get("roles") else "left {object} with no role")
            + ("" if detail.get("active") else ", with the account switched off")
        ),
        "person.sessions_ended": "ended the sessions of {object}",
        "person.credentials_reset": "reset the credentials of {object}",
        "second_factor.added": "added a second factor",
        "second_factor.removed": "removed a second factor",
        "sign_in.failed": "gave a wrong password for {object}",
        "sign_in.second_factor_failed": "gave a wrong second factor for {object}",
        "sign_in.limited": "was made to wait after too many tries to sign in as {object}",
        "sign_in.switched_off": "tried to sign in as {object}, whose account was switched off",
        "sign_in.sso_refused": "was refused single sign-on as {object}",
        "api_key.created": "created {object}",
        "api_key.revoked": "revoked {object}",
        "instance.set_up": "set up {object}",
        "instance.settings_changed": "changed the settings of {object}",
    }
)


def _numbers(ids: Collection[str], prefix: str = "") -> list[str]:
    return [number for each in ids if (number := each.removeprefix(prefix)).isdecimal()]


def _people(ids: Collection[str]) -> dict[int, Name]:
    people = Person.objects.filter(pk__in=_numbers(ids)).values_list("pk", "name")
    return {pk: Name(name, reverse("person", args=[pk])) for pk, name in people}


def _find_people(text: str) -> Iterator[tuple[int, str]]:
    exact = Person.objects.filter(Q(username__iexact=text) | Q(name__iexact=text))
    for person in exact or Person.objects.filter(name__icontains=text).order_by("name")[:MOST_OF_A_KIND]:
        yield person.pk, f"The colleague whose username is {person.username}"


def _of_person(pk: str) -> Iterator[Q]:
    """What they did, and the invitation that they joined with."""
    yield Q(actor_id=pk)
    joined = AuditEvent.objects.filter(events_on("person", [pk]), action="person.joined").order_by("id")
    yield events_on("invitation", filter(None, joined.values_list("detail__invitation", flat=True)[:1]))


def _keys(ids: Collection[str]) -> dict[str, Name]:
    keys = ApiKey.objects.filter(pk__in=_numbers(ids, "key-")).values_list("pk", "name")
    return {f"key-{pk}": Name(f"the API key “{name}”") for pk, name in keys}


def _find_keys(text: str) -> Iterator[tuple[str, str]]:
    for key in ApiKey.objects.filter(name__iexact=text).order_by("-pk")[:MOST_OF_A_KIND]:
        yield f"key-{key.pk}", f"It begins with {key.prefix}"


KINDS.register("person", ObjectKind("an unknown account", _people, _find_people))
KINDS.register("api_key", ObjectKind("an API key that is gone", _keys, _find_keys))
KINDS.register("invitation", ObjectKind("an invitation"))
KINDS.register("instance", ObjectKind("the instance"))
RELATED.register("colleague", RelatedEvents("person", _of_person))
RELATED.register("api_key", RelatedEvents("api_key", lambda key: [Q(actor_id=key)]))
