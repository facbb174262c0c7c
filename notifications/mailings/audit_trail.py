"""Mailings on the audit trail."""

from collections.abc import Collection, Iterator
from functools import reduce
from operator import or_
from uuid import UUID

from django.db.models import Q
from django.urls import reverse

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
from notifications.ledger import history
from notifications.mailings.models import Mailing, MailingRow, Upload

register_sentences(
    {
        "mailing.created": "created {object}[ for {template:template}]",
        "mailing.file_added": "added a file to {object}",
        "mailing.value_given": "gave {field} one value for every row of a file of {object}",
        "mailing.file_discarded": "discarded a file of {object}",
        "mailing.file_taken_on": "took on a file of {object} as its preparer",
        "mailing.confirmed": "confirmed a file of {object}[, with {revision:revision}]",
        "mailing.paused": "paused {object}",
        "mailing.resumed": "resumed {object}",
        "mailing.cancelled": "cancelled {object}",
        "mailing.stopped": "emptied the queue of {object} after its cancellation",
        "mailing.pace_set": "set the pace of {object}",
        "mailing.finished": "finished {object}",
        "mailing.followed_up": "recorded what was done for those whom {object} did not reach",
        "mailing.purged": "purged the {what} of a file of {object}",
    }
)
register_sentences(
    {
        "mailing.previewed": "previewed the first notices of a file of {object}",
        "mailing.report_exported": "exported the report of {object}",
        "mailing.unreached_exported": "exported the list of those whom {object} did not reach",
    },
    are_looks=True,
)


def _mailings(ids: Collection[str]) -> dict[UUID, Name]:
    mailings = list(Mailing.objects.filter(pk__in=uuids(ids)))
    Mailing.read_names(mailings)
    return {
        mailing.id: Name(f"the mailing “{mailing.name}”", reverse("mailing", args=[mailing.id]))
        for mailing in mailings
    }


def _of_rows(subject: history.Subject) -> Iterator[Q]:
    """What was done to the files that hold their rows, and to those files' mailings from then on."""
    sent = MailingRow.objects.filter(key__in=subject.notices.values("key_hash"), notice_id__isnull=False)
    rows = dict(sent.values_list("id", "upload_id"))
    if subject.recipient:
        keys = subject.recipient.own_keys
        rows |= dict(
            MailingRow.objects.filter(reduce(or_, [Q(email_key__in=keys), Q(sms_key__in=keys)])).values_list(
                "id", "upload_id"
            )
        )
    for upload in Upload.objects.filter(pk__in=set(rows.values())).only("mailing_id", "created_at", "counts"):
        on_file = Q(detail__file=str(upload.id))
        # A preview shows one row in each language.
        if not any(UUID(each["sample"]) in rows for each in upload.counts.get("languages", {}).values()):
            on_file &= ~Q(action="mailing.previewed")
        on_mailing = Q(at__gte=upload.created_at) & ~Q(detail__has_key="file")
        yield events_on("mailing", [upload.mailing_id]) & (on_file | on_mailing)


def _of_template(key: str) -> list[Q]:
    return [events_on("mailing", Mailing.objects.filter(template__key=key).values_list("pk", flat=True))]


KINDS.register("mailing", ObjectKind("a mailing that is gone", _mailings))
RELATED.register("template's mailings", RelatedEvents("template", _of_template))
history.PARTS.register("mailings", _of_rows)
