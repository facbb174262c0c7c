"""Setting the instance up, inviting people and changing what they may do."""

from collections.abc import Sequence
from datetime import timedelta

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from notifications.accounts import names, sessions
from notifications.accounts.models import Instance, Invitation, PasswordLink, Person, proof_of_test
from notifications.accounts.roles import Role
from notifications.accounts.tokens import hash_token, new_token
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.errors import Refused

INVITATION_LIFETIME = timedelta(days=7)


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(expires_at__gt=clock.now())


def find_invitation(token: str) -> Invitation | None:
    return open_invitations().filter(token_hash=hash_token(token)).first()


def why_admins_cannot_invite() -> str:
    if settings.ADMINS_MAY_INVITE:
        return ""
    return "On this instance, accounts come only from single sign-on or from the command noticeledger invite."


@transaction.atomic
def invite(*, name: str, roles: Sequence[str], by: Person | None) -> str:
    if by and (obstacle := why_admins_cannot_invite()):
        raise Refused(obstacle)
    if Role.ADMIN not in roles and not Instance.objects.exists():
        raise Refused("This instance has no admin yet, and its first account must be one.")
    if name:
        names.check(name)
    token, token_hash = new_token()
    invitation = Invitation.objects.create(
        token_hash=token_hash,
        name=name,
        roles=list(roles),
        invited_by=by,
        expires_at=clock.now() + INVITATION_LIFETIME,
    )
    _audit_invitation("invitation.created", invitation, by.actor if by else audit.COMMAND_LINE)
    return token


def invite_first_admin() -> str | None:
    """A link for creating the first admin, or None once the instance is set up."""
    return None if Instance.objects.exists() else invite(name="", roles=[Role.ADMIN], by=None)


@transaction.atomic
def revoke_invitation(invitation: Invitation, *, by: Actor) -> None:
    _audit_invitation("invitation.revoked", invitation, by)
    invitation.delete()


def _audit_invitation(action: str, invitation: Invitation, by: Actor) -> None:
    detail = {"name": invitation.name, "roles": invitation.roles}
    audit.record(by, [audit.Entry(action, "invitation", f"invitation-{invitation.pk}", detail)])


@transaction.atomic
def accept_invitation(
    invitation: Invitation, *, username: str, name: str, password: str, instance: Instance | None = None
) -> Person:
    """Use the invitation up. The first admin also brings the instance's settings."""
    # Before the row, since a first admin who holds this lock goes on to delete every invitation.
    names.lock()
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        raise Refused("This link has already been used.")
    names.check(name)
    inviter = invitation.invited_by
    person = create_person(
        username=username, name=name, password=password, roles=invitation.roles, invited_by=inviter
    )
    if instance:
        set_up(instance, by=person.actor)
    detail = {
        "roles": person.roles,
        "invitation": f"invitation-{invitation.pk}",
        "invited_by": inviter.name if inviter else audit.COMMAND_LINE.name,
    }
    audit.record(person.actor, [audit.Entry("person.joined", "person", person.pk, detail)])
    return person


def create_person(
    *, username: str, name: str, password: str, roles: Sequence[str], invited_by: Person | None = None
) -> Person:
    held = [role for role in Role.values if role in roles]
    person = Person(username=username.lower(), name=name, roles=held, invited_by=invited_by)
    if Person.objects.filter(username=person.username).exists():
        raise Refused("Someone already has this username.", field="username")
    person.set_password(password)
    person.save()
    return person


@transaction.atomic
def set_up(instance: Instance, *, by: Actor) -> None:
    instance.test_proof = proof_of_test() if instance.is_test else None
    instance.save(force_insert=True)
    # Each start before now printed a first-admin link, and none may outlive its purpose.
    Invitation.objects.all().delete()
    _audit_settings("instance.set_up", instance, by)


@transaction.atomic
def change_settings(instance: Instance, *, by: Actor) -> None:
    instance.save(update_fields=["allowed_recipients", "default_country", "time_zone"])
    _audit_settings("instance.settings_changed", instance, by)


def choose_zone(person: Person, zone: str) -> None:
    person.time_zone = zone
    person.save(update_fields=["time_zone"])


def settings_on_record(instance: Instance) -> tuple[dict[str, object], str]:
    """The detail and the note of the audit event for these settings."""
    detail = {
        "test_instance": instance.is_test,
        "country": instance.default_country,
        "zone": instance.time_zone,
    }
    return detail, "Allowed recipients: " + ", ".join(instance.allowed_recipients) if instance.is_test else ""


def _audit_settings(action: str, instance: Instance, by: Actor) -> None:
    audit.record(by, [audit.Entry(action, "instance", "instance", *settings_on_record(instance))])


@transaction.atomic
def change_access(person: Person, *, roles: Sequence[str], is_active: bool, by: Actor) -> None:
    admins = Person.objects.select_for_update().filter(is_active=True, roles__contains=[Role.ADMIN])
    others = [admin for admin in admins.order_by("pk") if admin.pk != person.pk]
    if not others and not (is_active and Role.ADMIN in roles):
        raise Refused("This is the only admin. Make someone else an admin first.", field="roles")
    if person.sso_subject and set(roles) != set(person.roles):
        raise Refused("Their roles follow their groups at the single sign-on provider.", field="roles")
    set_access(person, roles=roles, is_active=is_active, by=by)


@transaction.atomic
def set_access(person: Person, *, roles: Sequence[str], is_active: bool, by: Actor) -> None:
    if not (is_active and Role.ADMIN in roles):
        # A link made earlier must not be a way back in.
        Invitation.objects.filter(invited_by=person).delete()
    if not (is_active and roles):
        PasswordLink.objects.filter(person=person).delete()
        sessions.end_all(person)
    detail = {"name": person.name, "roles_before": person.roles, "roles": list(roles), "active": is_active}
    Person.objects.filter(pk=person.pk).update(roles=list(roles), is_active=is_active)
    audit.record(by, [audit.Entry("person.access_changed", "person", person.pk, detail)])


@transaction.atomic
def end_sessions(person: Person, *, by: Actor) -> None:
    sessions.end_all(person)
    audit.record(by, [audit.Entry("person.sessions_ended", "person", person.pk, {"name": person.name})])


PASSWORD_LINK_LIFETIME = timedelta(hours=24)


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
        person=person, defaults={"token_hash": token_hash, "expires_at": clock.now() + PASSWORD_LINK_LIFETIME}
    )
    return token


def find_password_link(token: str) -> PasswordLink | None:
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
