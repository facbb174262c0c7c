"""Leads a new instance's admin to the first notice. Progress is read from the instance, and nothing is stored."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q

from notifications.accounts.models import ApiKey, Person
from notifications.accounts.roles import Role
from notifications.accounts.services import open_invitations
from notifications.content.document import Document, Sender
from notifications.content.models import Meaning, Revision, Template
from notifications.content.services import templates
from notifications.core import clock
from notifications.core.enums import Channel, State
from notifications.core.errors import Refused
from notifications.core.permissions import Permission
from notifications.ledger import provider_registry
from notifications.ledger.intake import staff_mail
from notifications.ledger.models import Attempt, Notice
from templates_admin import reviewers, status
from templates_admin.models import OwnAddress

STARTER_KEY, _STARTER_NAME = "first-notice", "First notice"
_SENTENCE = "This notice shows that our messages reach you. You need not do anything."
STARTER_WORDING = {
    Channel.EMAIL: {"subject": "A first notice for {{ name }}", "body": "Dear {{ name }},\n\n" + _SENTENCE},
    Channel.SMS: {"body": "Dear {{ name }}: " + _SENTENCE},
}


@dataclass(frozen=True)
class SetupStep:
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
    usable = [
        revision
        for revision in status.latest_revisions()
        if not revision.is_withdrawn and revision.verdict not in (Meaning.REJECTED, Meaning.CHANGES_REQUESTED)
    ]
    return max(usable, key=lambda revision: revision.pk, default=None)


def approver_is_invited() -> bool:
    return open_invitations().filter(roles__contains=[Role.APPROVER]).exists()


def steps(person: Person, revision: Revision | None) -> list[SetupStep]:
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
    return [SetupStep(name, title, done, name == first_open) for name, title, done in table]


def starter_channel() -> Channel:
    """Email, unless the instance can only send texts."""
    return next(filter(staff_mail.has_provider, STARTER_WORDING), Channel.EMAIL)


@transaction.atomic
def submit_starter(sender: Sender, *, by: Person) -> Revision:
    """Create a small template to try the instance with. Whoever takes it is its author, so cannot approve it."""
    document = Document.parse(
        {
            "wording": {"en": {starter_channel().value: STARTER_WORDING[starter_channel()]}},
            "sender": sender,
            "contract": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
            "samples": {"Typical": {"name": "Sample Customer"}},
        }
    )
    template = templates.create_template(key=STARTER_KEY, name=_STARTER_NAME, by=by)
    try:
        return templates.submit(template, document, summary="The starter template.", by=by, editor_ids=[])
    except templates.NotReady as refusal:
        # The rest is fixed, so the fault is in the sender.
        raise Refused(" ".join(problem.message for problem in refusal.problems)) from None
