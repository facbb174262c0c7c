"""Queries about mailings, their files and their progress."""

from collections import Counter
from collections.abc import Collection
from functools import partial
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Subquery, TextField, Value, When
from django.db.models.functions import Concat
from django.db.models.lookups import Exact

from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import parse_id
from notifications.jobs.models import LongJob
from notifications.ledger.models import Notice
from notifications.ledger.routing import queues
from notifications.ledger.routing.models import PausedMailing
from notifications.ledger.rules.enums import StopReason
from notifications.mailings.models import Mailing, MailingRow, Upload
from notifications.mailings.reports import progress

# The statuses of a row that has no notice.
WAITING, UNSENT = "waiting", "unsent"
# A large mailing's counts are cached, for one second per this many rows.
_ROWS_A_SECOND = 20_000
_BEST_FIRST = ("delivered", "review_required", "pending", "accepted", "closed")


def get_mailing(typed_id: str) -> Mailing:
    if (key := parse_id(typed_id)) and (mailing := Mailing.objects.filter(pk=key).first()):
        return mailing
    raise Refused("There is no mailing with this id. `mailings list` shows them.")


def row_counts(mailing: Mailing) -> Counter[str]:
    """Count each row of the confirmed files once: under its duty's status, or as why it has no notice."""
    files = list(mailing.files)
    running = [] if mailing.is_cancelled else [f.id for f in files if f.revision_id == mailing.revision_id]
    count = partial(_count_rows, [file.id for file in files], running)
    if seconds := sum(file.total for file in files) // _ROWS_A_SECOND:
        return Counter(cache.get_or_set(f"mailing:{mailing.id}:{mailing.state}:{len(files)}", count, seconds))
    return count()


@sql.one_snapshot()
def _count_rows(files: list[UUID], running: list[UUID]) -> Counter[str]:
    rows = MailingRow.objects.filter(upload__in=files)
    row_status = Case(
        When(standing__in=("repeat", "rejected", "replaced"), then="standing"),
        When(due_at__isnull=False, upload__in=running, then=Value(WAITING)),
        default=Value(UNSENT),
        output_field=TextField(),
    )
    counts = Counter(dict(rows.values_list(row_status).annotate(number=Count("*"))))
    notices = Notice.objects.filter(id__in=rows.values("notice_id"))
    status = Case(When(duty_id=None, then="status"), default=_duty_status())
    by_status = Counter(dict(notices.values_list(status).annotate(number=Count("*"))))
    # A row with a notice was counted as unsent above. It stays so if retention has removed the notice.
    return counts - Counter({UNSENT: by_status.total()}) + by_status


def _duty_status() -> Subquery:
    """The best status among a duty's notices, leaving out those to an address that was later corrected."""
    notices = Notice.objects.annotate(to=Concat("email_key", Value(" "), "sms_key", output_field=TextField()))
    members = notices.filter(duty_id=OuterRef("duty_id"))
    corrections = members.filter(id__gt=OuterRef("id")).exclude(to=OuterRef("to"))
    rank = Case(*(When(status=status, then=place) for place, status in enumerate(_BEST_FIRST)))
    best = members.filter(~Exists(corrections)).order_by(rank, Exact(F("stopped"), "copy_cancelled"), "-id")
    return Subquery(best.values("status")[:1])


def named(mailings: QuerySet[Mailing], text: str) -> QuerySet[Mailing]:
    """Those with the text in their name. Names are encrypted, so each is read. What is masked matches nothing."""
    every, wanted = list(mailings.select_related(None).only("clear_name", "created_at")), text.casefold()
    Mailing.read_names(every)
    likely = (each for each in every if wanted in each.name_note.text.casefold())
    return mailings.filter(id__in=[each.id for each in likely if wanted in each.name.casefold()])


def summarise(mailing: Mailing) -> dict[str, Any]:
    """The mailing as the API and the command list it."""
    return {
        "id": mailing.id,
        "name": mailing.name_note.text,
        "template": mailing.template.key,
        "revision": str(mailing.revision) if mailing.revision else None,
        "created_at": mailing.created_at,
        "state": mailing.state,
        "paused_because": mailing.pause or None,
        "pace": mailing.pace,
    }


def describe(mailing: Mailing) -> dict[str, Any]:
    """The summary, with the confirmed files and the counts of people and of rows."""
    files = [
        {
            "number": file.confirmation.number,
            "sha256": file.sha256,
            "rows": file.total,
            "revision": str(file.revision),
            "prepared_by": file.confirmation.preparer_name,
            "confirmed_by": file.confirmation.name,
            "confirmed_at": file.confirmation.at,
        }
        for file in mailing.files
    ]
    counted = progress.count_people(mailing)
    people = {figure.value: counted[figure] for figure in progress.PUBLISHED}
    return {**summarise(mailing), "files": files, "people": people, "counts": dict(row_counts(mailing))}


def running_mailings() -> QuerySet[Mailing]:
    """Those with background work left. A cancelled one's queue stays paused until its notices are stopped."""
    being_stopped = Q(state=Mailing.State.CANCELLED, id__in=PausedMailing.objects.values("mailing_id"))
    reissued = Q(
        state=Mailing.State.FINISHED, id__in={q.mailing_id for q in queues.waiting() if q.awaits_pace}
    )
    return Mailing.objects.filter(
        Q(state__in=(Mailing.State.SENDING, Mailing.State.CANCELLING)) | being_stopped | reissued
    )


def paused_by_release(template_ids: Collection[int]) -> QuerySet[Mailing]:
    """The unfinished mailings that use the released revision of one of these templates."""
    return Mailing.objects.filter(
        template__in=template_ids,
        revision=F("template__released"),
        state__in=(Mailing.State.SENDING, Mailing.State.PAUSED),
    ).order_by("id")


def unfinished_notices(mailing: Mailing) -> QuerySet[Notice]:
    """Its notices that can still lead to a message: a late bounce starts a fallback, and staff can send again."""
    arrived = Q(status="delivered") & (Q(email_hash=None) | Q(sms_hash=None))
    ended = Q(stopped__in=(StopReason.BY_REQUEST, StopReason.SUPERSEDED, StopReason.COPY_CANCELLED))
    return Notice.objects.filter(mailing_id=mailing.id).exclude(arrived | ended)


def last_event(mailing: Mailing, verb: str) -> AuditEvent | None:
    return (
        AuditEvent.objects.filter(object_id=str(mailing.id), action=f"mailing.{verb}").order_by("id").last()
    )


def paused_automatically() -> QuerySet[Mailing]:
    return Mailing.objects.filter(state=Mailing.State.PAUSED).exclude(pause=Mailing.Pause.BY_PERSON)


def unconfirmed_uploads() -> QuerySet[Upload]:
    """The checked files that wait for a second person, the oldest first."""
    return Upload.objects.filter(confirmation=None, discarded=False, digest__gt="").order_by("id")


def rows_by_standing(upload: Upload) -> dict[str, int]:
    """How many rows of a checked file have each standing. The rows themselves are counted, while they are kept."""
    if upload.rows_missing:
        return dict(upload.counts["rows"])
    ready = MailingRow.Standing.READY
    others = dict(upload.rows.exclude(standing=ready).values_list("standing").annotate(Count("id")))
    return {ready: upload.total - sum(others.values()), **others}


def file_name(upload: Upload) -> str:
    plaintext = decrypt_records([upload.id]).get(upload.id)
    return str(plaintext.metadata["name"]) if plaintext else "A file"


def job_of(job_id: UUID | None) -> LongJob | None:
    """The long job, or None once it has been pruned or erased."""
    return LongJob.objects.filter(pk=job_id).first() if job_id else None
