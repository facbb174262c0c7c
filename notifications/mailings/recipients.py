"""A mailing's rows show that a recipient exists before any notice does, and are listed on their page."""

from functools import reduce
from operator import or_

from django.db.models import Q
from django.urls import reverse

from notifications.ledger.recipients import TABLES, KeyedTable, Recipient
from notifications.mailings.models import Mailing, MailingRow
from notifications.recipients.overview import MOST_LISTED, UNSENT, Unsent

# A file that nobody has confirmed may be matched wrongly, and a replaced row's address may be a stranger's.
_BINDING = Q(upload__confirmation__isnull=False) & ~Q(standing=MailingRow.Standing.REPLACED)


def _rows_without_a_notice(recipient: Recipient) -> list[Unsent]:
    rows = MailingRow.objects.filter(
        reduce(or_, recipient.conditions), notice_id=None, upload__discarded=False
    )
    unsent = rows.exclude(standing=MailingRow.Standing.REPEAT).select_related(
        "upload__mailing", "upload__confirmation"
    )
    newest = list(unsent.order_by("-upload__created_at", "number")[: MOST_LISTED + 1])
    Mailing.read_names([row.upload.mailing for row in newest])
    return [
        Unsent(row.upload.mailing.name, reverse("mailing", args=[row.upload.mailing_id]), _status(row))
        for row in newest
    ]


def _status(row: MailingRow) -> str:
    if not row.upload.is_confirmed:
        return f"Row {row.number:,} of a file that has not been confirmed."
    if row.standing in (MailingRow.Standing.REJECTED, MailingRow.Standing.REPLACED):
        return f"Row {row.number:,}: {row.get_standing_display().lower()}."
    is_waiting = row.due_at and not row.upload.mailing.is_cancelled
    return f"Row {row.number:,}: {'waiting' if is_waiting else 'not sent'}."


TABLES.register("mailing rows", KeyedTable(MailingRow.objects.all(), _BINDING))
UNSENT.register("mailings", _rows_without_a_notice)
