"""Stops the rows that a further file replaces or drops, and decides under locks which of its own are sent."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db.models import Case, Q, QuerySet, Value, When
from more_itertools import chunked

from notifications.core import clock, sql
from notifications.core.enums import Status
from notifications.ledger import actions
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.models import Notice
from notifications.ledger.rules import duties
from notifications.ledger.rules.enums import StopReason
from notifications.mailings.models import MailingRow, Upload
from notifications.mailings.uploads import conditions
from notifications.mailings.uploads.conditions import ROW, holds

_STANDING = MailingRow.Standing
_BATCH = 500
_IS_IN_FILE = conditions.has_row(ROW, "(other.upload_id = %s) IS TRUE")
# The file has the same words for the same address, so the notice that is on its way may go on.
_IS_KEPT = conditions.has_row(
    ROW,
    f"""(other.upload_id = %s AND other.standing <> 'rejected'
        AND (other.key = {ROW}.key OR other.fingerprint = {ROW}.fingerprint)) IS TRUE""",
)
# Nothing more is sent for these, unless a person asks for it.
_ENDED = Q(duty_id=None) & (
    Q(status__in=(Status.FAILED, Status.SUPPRESSED, Status.EXPIRED, Status.CLOSED))
    | Q(stopped__in=(StopReason.BY_REQUEST, StopReason.SUPERSEDED))
    # On two channels, a late bounce would start a fallback.
    | Q(status__in=(Status.DELIVERED, Status.ACCEPTED)) & (Q(email_hash=None) | Q(sms_hash=None))
)


def owed(upload: Upload) -> Q:
    return holds(conditions.is_owed(ROW, upload.chosen.send_again))


def take_over(upload: Upload, now: datetime) -> None:
    """Call it as the file is confirmed, under its mailing's lock."""
    if not (earlier := [file.id for file in upload.mailing.files if file.id != upload.id]):
        return
    replaced = MailingRow.objects.filter(upload__in=earlier)
    if not upload.replaces:
        replaced = replaced.filter(holds(_IS_IN_FILE, upload.id))
    replaced.exclude(due_at=None).update(standing=_STANDING.REPLACED, due_at=None)
    _stop_notices(upload, replaced.filter(~holds(_IS_KEPT, upload.id), notice_id__isnull=False))
    # Since the file was checked, someone may have been told, and a notice may have bounced.
    own = upload.rows.exclude(earlier_id=None)
    own.filter(~owed(upload), due_at__isnull=False).update(standing=_STANDING.REPEAT, due_at=None)
    as_checked = Case(
        When(problem="", then=Value(_STANDING.READY.value)), default=Value(_STANDING.SUPPRESSED.value)
    )
    own.filter(owed(upload), standing=_STANDING.REPEAT).update(standing=as_checked, due_at=now)


def _stop_notices(upload: Upload, rows: QuerySet[MailingRow]) -> None:
    sent = sql.among(filter(None, rows.values_list("notice_id", flat=True)))
    ids = Notice.objects.filter(id__in=sent).exclude(_ENDED).order_by("id").values_list("id", flat=True)
    for batch in chunked(ids, _BATCH):
        notices = LockedNotices(batch, whole_duties=True).notices.values()
        # One that is known to have failed keeps its case, until a new notice takes its place.
        _cancel(upload, [n.id for n in notices if not duties.is_missed(n) or duties.was_withdrawn(n)])


def owed_among(upload: Upload, people: dict[UUID, UUID]) -> set[UUID]:
    """Those of these rows, given with their people, that are to become notices now.

    The people's earlier notices are locked first, and those that a row takes the place of are stopped for good.
    """
    sent = MailingRow.objects.filter(person_key__in=sql.among(people.values()), notice_id__isnull=False)
    earlier = {key: person for key, person in sent.values_list("notice_id", "person_key") if key}
    notices = LockedNotices(earlier, whole_duties=True).notices if earlier else {}
    wanted = set(
        MailingRow.objects.filter(owed(upload), id__in=sql.among(people)).values_list("id", flat=True)
    )
    their_people = {people[key] for key in wanted}
    replaced = [notice for key, notice in notices.items() if earlier.get(key) in their_people]
    _cancel(upload, [n.id for n in replaced if duties.told(n) not in duties.TOLD or duties.is_under_way(n)])
    # Nobody need follow up an address that bounced, once the person has a new notice.
    if cases := [case.id for n in replaced if duties.is_missed(n) for case in duties.open_cases(n)]:
        actions.close.where_possible(
            cases, note=_note(upload), by=upload.confirmation.actor, as_of=clock.now()
        )
    return wanted


def _cancel(upload: Upload, notice_ids: Collection[UUID]) -> None:
    if notice_ids:
        actions.cancel(notice_ids, by=upload.confirmation.actor, note=_note(upload))


def _note(upload: Upload) -> str:
    return f"File {upload.confirmation.number} of its mailing replaced or dropped its row."
