"""The way back in for someone who lost a credential. Only the command line starts it, never an admin."""

from datetime import timedelta

from allauth.mfa.models import Authenticator
from django.db import transaction

from notifications.accounts.models import PasswordLink, Person
from notifications.accounts.people import sessions
from notifications.accounts.tokens import hash_token, new_token
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.errors import Refused

LINK_LIFETIME = timedelta(hours=24)


@transaction.atomic
def recover(username: str, *, password: bool, second_factor: bool, reason: str = "") -> str | None:
    """Void what was lost and end the person's sessions. For a password, return the token of a link."""
    person = Person.objects.select_for_update().filter(username=username.strip().lower()).first()
    if person is None:
        raise Refused(f"Nobody has the username {username}. An admin sees usernames under People.")
    if not person.is_active:
        raise Refused(f"The account of {person.name} is switched off. An admin must switch it on first.")
    if password and person.sso_subject:
        raise Refused(f"{person.name} uses single sign-on, and has no password here.")
    sessions.end_all(person)
    detail = {"name": person.name, "password": password, "second_factor": second_factor}
    audit.record(
        audit.COMMAND_LINE, [audit.Entry("person.credentials_reset", "person", person.pk, detail, reason)]
    )
    if second_factor:
        Authenticator.objects.filter(user=person).delete()
    if not password:
        return None
    person.set_unusable_password()
    person.save(update_fields=["password"])
    token, token_hash = new_token()
    PasswordLink.objects.update_or_create(
        person=person, defaults={"token_hash": token_hash, "expires_at": clock.now() + LINK_LIFETIME}
    )
    return token


def find_link(token: str) -> PasswordLink | None:
    return PasswordLink.objects.filter(token_hash=hash_token(token), expires_at__gt=clock.now()).first()


@transaction.atomic
def choose_password(link: PasswordLink, password: str) -> None:
    """Use the link up. It signs nobody in, so a second factor is still asked for."""
    if not PasswordLink.objects.filter(token_hash=link.token_hash).delete()[0]:
        raise Refused("This link has already been used.")
    person = link.person
    person.set_password(password)
    person.save(update_fields=["password"])
    sessions.end_all(person)
    audit.record(
        person.actor, [audit.Entry("person.changed_password", "person", person.pk, {"by_link": True})]
    )
