"""Notices, their cases and recipients, and providers on the audit trail."""

from collections.abc import Collection, Iterator
from uuid import UUID

from django.urls import reverse

from notifications.core import sql
from notifications.core.addresses import mask
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.registry import (
    KINDS,
    RELATED,
    Name,
    ObjectKind,
    RelatedEvents,
    events_on,
    register_sentences,
    uuids,
)
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import IdOrNumber
from notifications.core.ids import parse_id
from notifications.ledger import history, recipients, selectors
from notifications.ledger.models import Case, Notice
from notifications.suppression.models import Suppression

_ERASED = "a recipient (now erased)"

register_sentences(
    {
        "notice.cancelled": "cancelled {object}",
        "notice.copy_sent": "sent a copy of {object}",
        "case.opened": "opened a case on {object}",
        "case.taken": "took the case of {object}",
        "case.assigned": lambda detail: (
            "assigned the case of {object} to {to}"
            if detail.get("to")
            else "left the case of {object} with no owner"
        ),
        "case.noted": "added a note to the case of {object}",
        "case.checked_again": "asked for another check of {object}",
        "case.id_attached": "attached a provider's id to {object}",
        "case.sent_again": "chose to send {object} again",
        "case.sent_fallback": "chose to send {object} on another channel",
        "case.attested_delivered": "attested that {object} was delivered",
        "case.attested_not_delivered": "attested that {object} was not delivered",
        "case.attested_not_delivered_and_sent_again": (
            "attested that {object} was not delivered, and chose to send it again"
        ),
        "case.contact_recorded": "recorded a {means}[ on {on}] in place of {object}",
        "case.address_corrected": "corrected the address of {object}[, which gave {linked_notice:notice}]",
        "case.closed": "closed the case of {object}",
        "template.paused": "paused the notices of {object}",
        "template.resumed": "resumed the notices of {object}",
        "template.routed": "chose the providers for {object}",
        "provider.paused": "paused {object}",
        "provider.resumed": "resumed {object}",
        "provider.adjusted": "adjusted {object}",
        "provider.observed": "put {object} in observation mode",
        "provider.enforced": "took {object} out of observation mode",
        "provider.lookups_paused": "paused lookups with {object}",
        "provider.lookups_resumed": "resumed lookups with {object}",
    }
)
register_sentences(
    {
        "notice.revealed": "revealed the addresses and content of {object}",
        "notice.attachment_opened": "opened attachment {attachment} of {object}",
        "provider.shown_exported": "exported what observation mode held back for {object}",
    },
    are_looks=True,
)


def _notices(ids: Collection[str]) -> dict[UUID, Name]:
    found = Notice.objects.filter(id__in=sql.among(uuids(ids)))
    rows = list(found.values_list("id", "template__name", "tried_email", "tried_sms"))
    plaintexts = decrypt_records([row[0] for row in rows])
    names = {}
    for pk, template, tried_email, tried_sms in rows:
        to = plaintexts[pk].metadata["to"] if pk in plaintexts else {}
        address = to.get("sms" if tried_sms and not tried_email else "email") or next(iter(to.values()), "")
        text = f"the notice “{template}” to {mask(address) if address else _ERASED}"
        names[pk] = Name(text, reverse("notice", args=[pk]))
    return names


def _find_notices(text: str) -> Iterator[tuple[UUID, str]]:
    found = selectors.all_identified_by(text)
    if pk := parse_id(text):
        found += Case.objects.filter(pk=pk).values_list("notice_id", flat=True)
        # A purged notice leaves its events.
        found = found or [pk] * AuditEvent.objects.filter(events_on("notice", [pk])).exists()
    return ((each, f"Its id is {each}") for each in found)


def _recipients(ids: Collection[str]) -> dict[UUID, Name]:
    keys = set(uuids(ids))
    texts = {
        key: f"the recipient with the id {recipients.mask_id(text)}"
        for key, text in recipients.read_ids(keys).items()
    }
    texts |= {key: mask(text) for key, text in recipients.read_addresses(keys - texts.keys()).items()}
    if unread := keys - texts.keys():
        texts |= dict.fromkeys(_on_record(unread), _ERASED)
    return {key: Name(text, reverse("recipient", args=[key])) for key, text in texts.items()}


def _on_record(keys: set[UUID]) -> set[UUID]:
    """Those of these keys that a notice, a suppression or an erasure has."""
    erasures = AuditEvent.objects.filter(events_on("recipient", keys), action="recipient.erased")
    found = {*recipients.known_ids(keys), *uuids(erasures.values_list("object_id", flat=True))}
    for model, column in ((Notice, "email_key"), (Notice, "sms_key"), (Suppression, "recipient_key")):
        rows = model._default_manager.filter(**{f"{column}__in": sql.among(keys)})
        found.update(rows.values_list(column, flat=True).distinct())
    return found


def _find_recipients(text: str) -> Iterator[tuple[UUID, str]]:
    """Any text could be an id, so one counts only if something is on record for it."""
    try:
        key = recipients.find(text).key
    except IdOrNumber:
        yield recipients.find(text, "id").key, "If you typed a recipient's id"
        yield recipients.find(text, "address").key, "If you typed a phone number"
        return
    is_id = key == recipients.find(text, "id").key
    if (
        not is_id
        or recipients.known_ids([key])
        or AuditEvent.objects.filter(events_on("recipient", [key])).exists()
    ):
        yield key, "A recipient"


KINDS.register("notice", ObjectKind("a notice that has been purged", _notices, _find_notices))
KINDS.register("recipient", ObjectKind("a recipient of whom nothing is held", _recipients, _find_recipients))
KINDS.register("provider", ObjectKind("the provider “{}”"))
RELATED.register("recipient", RelatedEvents("recipient", history.of_recipient))
RELATED.register("notice", RelatedEvents("notice", history.of_notice))
