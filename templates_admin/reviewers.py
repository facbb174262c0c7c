"""Who can review a revision, and the mail that asks them to."""

from notifications.accounts.models import Person
from notifications.content import built_in, named_approvers
from notifications.content.models import Revision
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Channel
from notifications.core.permissions import Permission
from notifications.ledger.intake import staff_mail
from templates_admin import own_addresses


def eligible(revision: Revision) -> list[Person]:
    if (awaited := named_approvers.awaited(revision)) is not None:
        return awaited
    people = Person.objects.filter(is_active=True).exclude(pk__in=revision.editor_ids)
    return [person for person in people if person.has_perm(Permission.APPROVE_TEMPLATES)]


def notify(revision: Revision, url: str) -> int:
    """Mail each reviewer who has verified an address, and return how many that is."""
    recipients = own_addresses.verified(eligible(revision), Channel.EMAIL)
    if not recipients or not staff_mail.has_provider(Channel.EMAIL):
        return 0
    data = {"revision": revision.title, "author": str(revision.submitted_by), "url": url or None}
    wording = built_in.compiled(built_in.REVIEW_REQUEST, Channel.EMAIL)
    return len(staff_mail.send(wording, Channel.EMAIL, recipients, data, by=SYSTEM))
