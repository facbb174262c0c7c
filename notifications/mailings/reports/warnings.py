"""Verifies the rows and evidence behind a report while it is made, and collects what is wrong."""

from collections.abc import Iterable

from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.batches import ids_in_batches
from notifications.evidence.packs import pack_data
from notifications.evidence.seals import sealed_rows
from notifications.evidence.verification import contents, states
from notifications.ledger.models import Notice
from notifications.mailings import verification
from notifications.mailings.models import Mailing, Upload
from notifications.mailings.reports.lines import ReportLine

MOST_WARNINGS_LISTED = 100
_NOTES_SHOWN = ("mailing.created", "mailing.value_given")


class Warnings:
    def __init__(self, mailing: Mailing) -> None:
        self._count = 0
        self._first: list[str] = []
        self.add(verification.mailing_problems([mailing.id]))
        for revision_id in set(mailing.files.values_list("revision", flat=True)):
            self.add(pack_data.warnings_about_wording(revision_id, pack_data.revision_rows(revision_id)))
        self.add(sealed_rows.warnings_about(sealed_rows.read_with_seals("mailing", "id", [mailing.id])))
        noted = AuditEvent.objects.filter(object_id=str(mailing.id), action__in=_NOTES_SHOWN)
        self.add(contents.note_problems(list(noted.values_list("id", flat=True))))

    @property
    def listed(self) -> list[str]:
        more = self._count - len(self._first)
        return self._first + ([f"and {more:,} more"] if more else [])

    def add(self, problems: Iterable[object]) -> None:
        found = list(map(str, problems))
        self._count += len(found)
        self._first += found[: MOST_WARNINGS_LISTED - len(self._first)]

    def check_rows(self, file: Upload) -> None:
        """Compare a file's rows with their stored hashes."""
        for ids in ids_in_batches(file.row_hashes.all(), 10):
            self.add(sealed_rows.warnings_about(sealed_rows.read_with_seals("row_hashes", "id", ids)))
            self.add(verification.row_problems(ids))

    def check_lines(self, lines: list[ReportLine]) -> None:
        """Verify the notices and settlements that these lines are based on."""
        notice_ids = {key for line in lines for history in line.histories for key in history.notice_ids}
        # A copy that was taken out of its duty is on no line.
        copies = Notice.objects.filter(follows_id__in=sql.among(notice_ids)).values_list("id", flat=True)
        ids = list(notice_ids.union(copies))
        settlements = [each.id for line in lines for each in line.settlements]
        rows = sealed_rows.read_doubtful_rows(ids) + sealed_rows.read("letter", "id", settlements)
        sealed_rows.locate_or_seal(rows)
        self.add(sealed_rows.warnings_about(rows))
        self.add(states.problems(ids))
