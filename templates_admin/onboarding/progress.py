"""How far the set-up has come. Nothing is ticked off: every step is read from the instance."""

from dataclasses import dataclass

from django.db.models import Q

from notifications.accounts.models import ApiKey, Person
from notifications.accounts.roles import Role
from notifications.accounts.services import open_invitations
from notifications.content.models import Meaning, Revision, Template
from notifications.core import clock
from notifications.core.enums import State
from notifications.core.permissions import Permission
from notifications.ledger import provider_registry
from notifications.ledger.models import Attempt, Notice
from templates_admin import reviewers, status
from templates_admin.models import OwnAddress


@dataclass(frozen=True)
class Step:
    name: str
    title: str
    done: bool
    is_next: bool


def is_unfinished() -> bool:
    """Until a program or a mailing has asked for a notice."""
    return not Notice.objects.filter(is_test=False, template__built_in=False).exists()


def is_guided(person: Person) -> bool:
    return person.has_perm(Permission.ADMINISTER) and is_unfinished()


def first_usable_revision() -> Revision | None:
    """A released revision, or else the newest that could still be released."""
    if template := Template.objects.filter(released__isnull=False).order_by("pk").first():
        return template.released
    hopeful = [
        revision
        for revision in status.latest_revisions()
        if not revision.is_withdrawn and revision.verdict not in (Meaning.REJECTED, Meaning.CHANGES_REQUESTED)
    ]
    return max(hopeful, key=lambda revision: revision.pk, default=None)


def approver_is_invited() -> bool:
    return open_invitations().filter(roles__contains=[Role.APPROVER]).exists()


def steps(person: Person, revision: Revision | None) -> list[Step]:
    taken = Attempt.objects.filter(notice__is_test=True, state__in=[State.ACCEPTED, State.DELIVERED])
    keys = ApiKey.objects.filter(Q(expires_at=None) | Q(expires_at__gt=clock.now()), revoked_at=None)
    verified = OwnAddress.objects.filter(person=person, verified=True)
    has_approver = bool(revision and reviewers.eligible(revision)) or approver_is_invited()
    released = revision is not None and revision.template.released_id == revision.pk
    table = [
        ("provider", "Connect a provider", bool(provider_registry.providers())),
        ("template", "Submit a template", revision is not None),
        ("address", "Verify your own address", verified.exists()),
        ("test", "Send yourself a test", taken.exists()),
        ("approver", "Invite an approver", has_approver or released),
        ("key", "Create an API key", keys.exists()),
        ("release", "Have the template approved and released", released),
        ("notice", "Post the first notice", not is_unfinished()),
    ]
    first_open = next((name for name, _, done in table if not done), "")
    return [Step(name, title, done, name == first_open) for name, title, done in table]
