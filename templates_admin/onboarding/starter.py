"""A small template to try the instance with. Whoever takes it is its author, and so cannot approve it."""

from django.db import transaction

from notifications.accounts.models import Person
from notifications.content.document import Document, Sender
from notifications.content.models import Revision
from notifications.content.services import templates
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.ledger.intake import staff_mail

KEY, NAME = "first-notice", "First notice"
_SENTENCE = "This notice shows that our messages reach you. You need not do anything."
STARTER_WORDING = {
    Channel.EMAIL: {"subject": "A first notice for {{ name }}", "body": "Dear {{ name }},\n\n" + _SENTENCE},
    Channel.SMS: {"body": "Dear {{ name }}: " + _SENTENCE},
}


def starter_channel() -> Channel:
    """Email, unless the instance can only send texts."""
    return next(filter(staff_mail.has_provider, STARTER_WORDING), Channel.EMAIL)


@transaction.atomic
def submit_starter(sender: Sender, *, by: Person) -> Revision:
    document = Document.parse(
        {
            "wording": {"en": {starter_channel().value: STARTER_WORDING[starter_channel()]}},
            "sender": sender,
            "contract": {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
            "samples": {"Typical": {"name": "Sample Customer"}},
        }
    )
    template = templates.create_template(key=KEY, name=NAME, by=by)
    try:
        return templates.submit(template, document, summary="The starter template.", by=by, editor_ids=[])
    except templates.NotReady as refusal:
        # The rest is fixed, so the fault is in the sender.
        raise Refused(" ".join(problem.message for problem in refusal.problems)) from None
