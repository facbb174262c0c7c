"""Erases and exports a person's rows in uploaded files."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from notifications.core import sql
from notifications.core.encryption import records
from notifications.core.notes.masking import mask_text
from notifications.evidence import removal
from notifications.evidence.models import Keyed
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger.models import Notice
from notifications.mailings import retention, verification
from notifications.mailings.models import ERASED, Mailing, MailingRow, Upload
from notifications.recipients.coverage import Coverage, still_readable
from notifications.recipients.mentions import MentionFinder
from notifications.recipients.stores import (
    JOBS_DELETED,
    KEPT_UNDER_HOLD,
    STORES,
    Counts,
    ErasurePhase,
    Export,
    PersonalDataStore,
)


def _with_ids(ids: list[UUID]) -> QuerySet[MailingRow]:
    return MailingRow.objects.filter(id__in=sql.among(ids))


def _ids(rows: list[Keyed]) -> list[UUID]:
    return sorted(row.id for row in rows)


def _of_the_same_people(ids: list[UUID]) -> QuerySet[MailingRow]:
    return MailingRow.objects.filter(
        person_key__in=sql.among(_with_ids(ids).values_list("person_key", flat=True))
    )


def _rows(coverage: Coverage) -> list[Keyed]:
    """A row that was sent goes with its notice. One with no usable address goes with the row that mended it."""
    unsent = retention.keyed(MailingRow.objects.filter(coverage.condition, notice_id=None))
    keys = coverage.notices.exclude(mailing_id=None).values_list("key_hash", flat=True)
    sent = MailingRow.objects.filter(key__in=sql.among(keys), notice_id__isnull=False)
    # Retention may remove a notice before its row.
    orphans = MailingRow.objects.filter(coverage.condition, notice_id__isnull=False).exclude(
        Exists(Notice.objects.filter(id=OuterRef("notice_id")))
    )
    ids = [
        *_ids(list(filter(coverage.covers, unsent + retention.keyed(orphans)))),
        *sent.values_list("id", flat=True),
    ]
    later = _with_ids(ids).filter(person_key=OuterRef("person_key"), id__gt=OuterRef("id"))
    mended = _of_the_same_people(ids).filter(Exists(later), email_key=None, sms_key=None, notice_id=None)
    return retention.keyed(_with_ids(still_readable([*ids, *mended.values_list("id", flat=True)])))


def _linked_keys(coverage: Coverage) -> set[UUID]:
    rows = retention.keyed(_of_the_same_people(_ids(coverage.rows)))
    return {key for row in rows for key in (row.recipient_id_key, *row.address_keys) if key}


def _erase_first(coverage: Coverage) -> Iterator[ErasurePhase]:
    # Before their notices, so that no row becomes a notice meanwhile.
    yield ErasurePhase("mailing rows", _ids(_rows(coverage)), _erase)


def _erase_last(coverage: Coverage, finder: MentionFinder) -> Iterator[ErasurePhase]:
    # A file that was being checked went on storing rows until the erasure deleted its job.
    yield ErasurePhase("newer mailing rows", _ids(_rows(coverage.fresh())), _erase)
    # A rejected row may have the address in a cell that could not be read, such as one that holds two.
    rejected = MailingRow.objects.filter(standing=MailingRow.Standing.REJECTED)
    yield ErasurePhase("rejected mailing rows", rejected, lambda ids: _erase(finder.in_records(ids)))


def _erase(ids: list[UUID]) -> Counts:
    """The rows themselves stay, so that a mailing's totals still equal its file."""
    held = retention.rows_under_hold(ids)
    readable = list(records.decrypt_records([key for key in ids if key not in held]))
    rows = _with_ids(readable)
    # Until a file is confirmed, the job that read it keeps all of it. A search would miss a short id there.
    unconfirmed = Upload.objects.filter(id__in=rows.values("upload"), confirmation=None)
    jobs = LongJob.objects.filter(id__in=unconfirmed.values("reading_id"))
    if deleted := len(jobs):
        long_jobs.discard(jobs)
    rows.exclude(due_at=None).update(due_at=None, problem=ERASED)
    rows.update(email_key=None, sms_key=None, recipient_id_key=None)
    records.destroy(readable)
    removal.record_deletions(readable)
    return {"Rows of mailings erased": len(readable), JOBS_DELETED: deleted, KEPT_UNDER_HOLD: len(held)}


def _noted_objects(ids: list[UUID]) -> list[Keyed]:
    return [Keyed(*each) for each in Mailing.objects.filter(id__in=ids).values_list("id", "template__key")]


def _export(coverage: Coverage) -> Export:
    ids = _ids(coverage.rows)
    plaintexts = records.decrypt_records(ids, contents=True)
    rows = MailingRow.objects.filter(id__in=plaintexts)
    names = Mailing.read_names(list(Mailing.objects.filter(id__in=rows.values("upload__mailing"))))
    described = [
        {"mailing": mask_text(names[mailing].text), "row": number, "problem": problem}
        | plaintexts[key].metadata
        | plaintexts[key].contents
        for key, mailing, number, problem in rows.values_list("id", "upload__mailing", "number", "problem")
    ]
    warnings = [str(problem) for problem in verification.problems_near_rows(ids)]
    return Export({"mailing-rows.json": described} if described else {}, warnings)


STORES.register(
    "mailings", PersonalDataStore(_erase_first, _erase_last, _rows, _linked_keys, _export, _noted_objects)
)
