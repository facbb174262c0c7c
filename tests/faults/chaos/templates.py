"""Run inside the instance: a released template for each provider, routed to it alone."""

from notifications.accounts.models import Person
from notifications.accounts.roles import Role
from notifications.content.document import Document
from notifications.content.models import Meaning
from notifications.content.services import approvals, drafts, releases, templates
from notifications.core.audit.services import COMMAND_LINE
from notifications.ledger.routing.services import set_route
from tests.faults.chaos.workload import MAIL_TABLES, TEXT_TABLES

_BODY = "Your account has changed. Quote {{ mark }} if you write to us."
DOCUMENT = {
    "sender": {"name": "Example Market", "address": "notices@example.com"},
    "wording": {"en": {"email": {"subject": "Your account", "body": _BODY}, "sms": {"body": _BODY}}},
    "contract": {"type": "object", "properties": {"mark": {"type": "string"}}, "required": ["mark"]},
    "caller_attachments": "optional",
    "samples": {"Typical": {"mark": "sample"}},
    "policy": {
        "on_unknown": "review",
        "poll_after": ["2 s", "3 s", "6 s"],
        "watch_after": [],
        "retry_after": ["1 s", "2 s", "3 s", "5 s"],
    },
}


def install():
    author, approver = (Person.objects.get(roles=[role]) for role in (Role.AUTHOR, Role.APPROVER))
    for position, table in enumerate(MAIL_TABLES + TEXT_TABLES):
        template = templates.create_template(key=table, name=table, by=author)
        draft = drafts.save_draft(template, Document.parse(DOCUMENT), version=0, by=author)
        revision = drafts.submit_draft(template, version=draft.version, summary="First.", by=author)
        approvals.sign(revision, meaning=Meaning.APPROVED, seen_hash=revision.hash, by=approver)
        releases.release(revision, by=approver)
        routes = (
            {"sms": table} if table in TEXT_TABLES else {"email": table, "sms": TEXT_TABLES[position % 2]}
        )
        set_route(template, routes, only=True, reason="One template for each provider.", by=COMMAND_LINE)
