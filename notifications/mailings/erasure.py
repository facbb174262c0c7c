"""Erases and exports a person's rows in uploaded files. A row holds personal data until it becomes a notice."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from notifications.core.encryption import records
from notifications.core.notes.masking import mask_text
from notifications.evidence import removal
from notifications.evidence.models import Hold
from notifications.mailings import verification
from notifications.mailings.models import ERASED, Mailing, MailingRow
from notifications.recipients import mentions
from notifications.recipients.data_subjects import DataSubject
from notifications.recipients.stores import (
    KEPT_UNDER_HOLD,
    STORES,
    Counts,
    ErasurePhase,
    Export,
    PersonalDataStore,
)

_TEMPLATE_KEY = "upload__mailing__template__key"


def _rows_of(subject: DataSubject) -> list[UUID]:
    """The rows with one of their addresses, and those that a corrected file sent to one."""
    sent = list(subject.notices.values_list("key_hash", flat=True))
    theirs = Q(email_key__in=subject.keys) | Q(sms_key__in=subject.keys) | Q(key__in=sent, notice_id=None)
    return sorted(MailingRow.objects.filter(theirs).values_list("id", flat=True))


def _erase_first(subject: DataSubject) -> Iterator[ErasurePhase]:
    # Before their notices, so that no row becomes a notice meanwhile.
    yield ErasurePhase("mailing rows", _rows_of(subject), _erase)


def _erase_last(subject: DataSubject) -> Iterator[ErasurePhase]:
    # A file that was being checked went on storing rows until the erasure deleted its job.
    yield ErasurePhase("newer mailing rows", _rows_of(subject), _erase)
    # A rejected row may have the address in a cell that could not be read, such as one that holds two.
    rejected = MailingRow.objects.filter(standing=MailingRow.Standing.REJECTED)
    yield ErasurePhase(
        "rejected mailing rows", rejected, lambda ids: _erase(mentions.in_records(ids, subject.keys))
    )


def _erase(ids: list[UUID]) -> Counts:
    """The rows themselves stay, so that a mailing's totals still equal its file."""
    held = _under_hold(ids)
    readable = list(records.decrypt_records([key for key in ids if key not in held]))
    rows = MailingRow.objects.filter(id__in=readable)
    rows.exclude(due_at=None).update(due_at=None, problem=ERASED)
    rows.update(email_key=None, sms_key=None, recipient_id_key=None)
    records.destroy(readable)
    removal.record_deletions(readable)
    return {"Rows of mailings erased": len(readable), KEPT_UNDER_HOLD: len(held)}


def _under_hold(ids: list[UUID]) -> set[UUID]:
    """The rows under a legal hold on their template or on one of their addresses."""
    targets = Hold.objects.targets()
    rows = MailingRow.objects.filter(id__in=ids if targets else ())
    named = rows.values_list("id", _TEMPLATE_KEY, "email_key", "sms_key")
    return {key for key, *names in named if not targets.isdisjoint(map(str, names))}


def _template_keys(subject: DataSubject) -> set[str]:
    return set(MailingRow.objects.filter(id__in=_rows_of(subject)).values_list(_TEMPLATE_KEY, flat=True))


def _export(subject: DataSubject) -> Export:
    ids = _rows_of(subject)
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


STORES.register("mailings", PersonalDataStore(_erase_first, _erase_last, _template_keys, _export))
