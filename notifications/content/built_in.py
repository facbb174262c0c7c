"""The console's own messages to its staff. Their wording is fixed in this file, and callers cannot send them."""

import os
from typing import Any

from django.db import transaction

from notifications.content import catalogue, integrity, proofs
from notifications.content.document import Document, Sender
from notifications.content.models import Revision, Template
from notifications.content.services.base import lock_template
from notifications.content.services.templates import RESERVED_PREFIX, add_revision
from notifications.core.enums import Channel
from notifications.core.errors import Refused

ADDRESS_CODE = RESERVED_PREFIX + "address-code"
REVIEW_REQUEST = RESERVED_PREFIX + "review-request"

_CODE = "{{ code }} is your code to confirm this address in Notice Ledger. It works for 15 minutes."
_MESSAGES: dict[str, dict[str, Any]] = {
    ADDRESS_CODE: {
        "wording": {
            "en": {"email": {"subject": "Confirm your address", "body": _CODE}, "sms": {"body": _CODE}}
        },
        "policy": {"priority": "urgent", "expires_after": "15 min", "on_unknown": "give_up"},
    },
    REVIEW_REQUEST: {
        "wording": {
            "en": {
                "email": {
                    "subject": "{{ revision }}, waits for your review",
                    "body": "{{ author }} has submitted {{ revision }}, for approval.\n\n{% if url %}"
                    "[Review it]({{ url }}){% else %}It is under Approvals in Notice Ledger.{% endif %}",
                }
            }
        },
        "policy": {"expires_after": "1 d", "on_unknown": "give_up"},
    },
}


def _sender_address() -> str:
    """An address that the provider already sends from, unless one is set for the purpose."""
    if address := os.environ.get("NOTICELEDGER_MAIL_FROM"):
        return address
    revisions = Revision.objects.filter(template__built_in=False)
    released = revisions.filter(pk__in=Template.objects.values("released")).order_by("template_id")
    for candidates in (released, revisions.order_by("-pk")[:20]):
        for revision in map(catalogue.compiled, candidates.values_list("pk", flat=True)):
            if not revision.fault and "email" in revision.channels:
                return revision.renderer.document.sender.address
    return ""


@transaction.atomic
def compiled(key: str, channel: str) -> catalogue.CompiledRevision:
    address = _sender_address()
    if channel == Channel.EMAIL and not address:
        raise Refused("There is no address to send from yet. Submit a template with an email first.")
    name = key.removeprefix(RESERVED_PREFIX).replace("-", " ").capitalize()
    template, is_new = Template.objects.get_or_create(key=key, defaults={"name": name, "built_in": True})
    lock_template(template.pk)
    if is_new:
        proofs.store_as_latest(proofs.Statement.blank(template))
    document = Document.parse({**_MESSAGES[key], "sender": Sender(name="Notice Ledger", address=address)})
    report = integrity.of_template(template.pk)
    # A revision that was altered in the database is skipped, and the wording is stored again.
    same = (each for each in template.revisions.filter(hash=document.hash) if not report.fault_of_row(each))
    revision = next(same, None) or add_revision(template, document, editor_ids=[])
    return catalogue.compiled(revision.pk)
