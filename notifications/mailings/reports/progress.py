"""Counts a mailing's people as things stand, and lists those behind each figure.

The database only groups the people whose records are alike. One of each group is then read as the report reads
everyone, so there is one rule for who was told.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import partial
from uuid import UUID

from django.core.cache import cache
from django.db import models
from more_itertools import chunked

from notifications.core import clock, sql
from notifications.ledger.rules.enums import Resolution
from notifications.mailings.models import DUPLICATE, Mailing
from notifications.mailings.reports.history import Outcome
from notifications.mailings.reports.lines import BATCH, LineReader, ReportLine


class Figure(models.TextChoices):
    TOTAL = "total", "Everyone"
    # Each person has one of these six.
    DELIVERED = "delivered", "Delivered"
    ACCEPTED = "accepted", "Accepted"
    ANOTHER_WAY = "reached_another_way", "Reached another way"
    NOT_REACHED = "not_reached", "Not reached"
    REJECTED = "rejected", "Rejected"
    DROPPED = "dropped", "Dropped"
    # Parts of those not reached.
    UNDER_WAY = "under_way", "Still being sent or checked"
    IN_REVIEW = "in_review", "In the review queue"
    # For the bar, and for whether the page refreshes itself.
    QUEUED = "queued", "Queued or sent"
    WAITING = "waiting", "Waiting to be queued"
    UNSENT = "unsent", "Never queued"
    UNSETTLED = "unsettled", "With a send or a check still to come"


OUTCOMES = {outcome: Figure[outcome.name] for outcome in Outcome}
PARTS_OF_NOT_REACHED = (Figure.UNDER_WAY, Figure.IN_REVIEW)
PUBLISHED = (Figure.TOTAL, *OUTCOMES.values(), *PARTS_OF_NOT_REACHED)
# A large mailing's counts are cached, for one second per this many rows.
_ROWS_A_SECOND = 10_000


def _shape_of(notice: str) -> str:
    """SQL for all that the rules read of one notice. Where they compare times, an id makes it unique."""
    return f"""concat(
        {notice}.revision_id, {notice}.locale, (
            SELECT string_agg(
                concat_ws(' ', number, channel, state, seen, reason, owed_at IS NULL, sent_at IS NULL), ','
            ) FROM ledger_attempt WHERE notice_id = {notice}.id
        ), (
            SELECT string_agg(concat_ws(
                ' ', cause, resolution, CASE WHEN resolution = '{Resolution.ATTESTED_NOT_DELIVERED}' THEN id END
            ), ',') FROM ledger_case WHERE notice_id = {notice}.id
        )
    )"""


_DUTY = f"""
    SELECT CASE WHEN duty_id IS NULL THEN {_shape_of("notice")} ELSE (
        SELECT string_agg(concat(
            {_shape_of("member")}, member.follows_id IS NULL,
            CASE WHEN (member.email_key, member.sms_key) IS DISTINCT FROM (notice.email_key, notice.sms_key)
                THEN member.id END
        ), '+' ORDER BY member.id) FROM ledger_notice member WHERE member.duty_id = notice.duty_id
    ) END FROM ledger_notice notice WHERE notice.id = item.notice_id
"""
_SETTLED = """
    SELECT string_agg(concat(means, (
        SELECT count(*) FROM mailings_confirmation WHERE upload_id = ANY(%(files)s::uuid[]) AND at > settlement.at
    )), ',') FROM mailings_letter settlement WHERE row_id = item.id
"""
# Someone with several addresses is a group alone.
_PEOPLE = f"""
    SELECT min(first_row), count(*), string_agg(first_row, ' ') FILTER (WHERE %(with_rows)s) FROM (
        SELECT min(id::text COLLATE "C") AS first_row, concat(
            string_agg(concat_ws(
                ' ', array_position(%(files)s::uuid[], upload_id), version, change = '', standing,
                starts_with(problem, %(duplicate)s), due_at IS NULL, email_key IS NULL, sms_key IS NULL,
                ({_SETTLED}), CASE WHEN notice_id IS NOT NULL THEN ({_DUTY}) END
            ), '|'),
            CASE WHEN min(email_key::text COLLATE "C") <> max(email_key::text COLLATE "C")
                OR min(sms_key::text COLLATE "C") <> max(sms_key::text COLLATE "C") THEN person_key END
        ) COLLATE "C" AS shape
        FROM mailings_row item WHERE upload_id = ANY(%(files)s::uuid[]) GROUP BY person_key
    ) people GROUP BY shape
"""


def figures_of(line: ReportLine) -> set[Figure]:
    """The figures in which this person is counted."""
    figures = {Figure.TOTAL, OUTCOMES[line.outcome]}
    if line.is_waiting:
        figures.add(Figure.WAITING)
    elif line.outcome != Outcome.DROPPED and (line.histories or line.current.was_to_be_sent):
        figures.add(Figure.QUEUED if line.histories else Figure.UNSENT)
    if any(history.is_under_way for history in line.histories):
        figures.add(Figure.UNSETTLED)
    if line.outcome == Outcome.NOT_REACHED:
        if line.in_review:
            figures.add(Figure.IN_REVIEW)
        elif line.is_under_way:
            figures.add(Figure.UNDER_WAY)
    return figures


def _groups(mailing: Mailing, *, with_rows: bool) -> Iterator[tuple[set[Figure], int, str]]:
    """Each group's figures and size and, if asked for, the ids of its people's first rows."""
    reader = LineReader(mailing, clock.now())
    terms = {"files": reader.file_ids, "duplicate": DUPLICATE, "with_rows": with_rows}
    for batch in chunked(sql.fetch(_PEOPLE, terms), BATCH):
        lines = reader.of_rows([UUID(sample) for sample, _, _ in batch])
        by_row = {row.id: line for line in lines for row in line.rows}
        for sample, size, rows in batch:
            if line := by_row.get(UUID(sample)):
                yield figures_of(line), size, rows


@sql.one_snapshot()
def _count(mailing: Mailing) -> dict[str, int]:
    counted = Counter[str]()
    for figures, size, _ in _groups(mailing, with_rows=False):
        counted.update(dict.fromkeys(figures, size))
    return {figure: counted[figure] for figure in Figure.values}


def count_people(mailing: Mailing) -> dict[str, int]:
    """Every `Figure`. Those of a large mailing may be some seconds old."""
    files = list(mailing.files)
    if seconds := sum(file.total for file in files) // _ROWS_A_SECOND:
        name = f"mailing-people:{mailing.id}:{mailing.state}:{len(files)}"
        return dict(cache.get_or_set(name, partial(_count, mailing), seconds) or {})
    return _count(mailing)


@sql.one_snapshot()
def first_rows(mailing: Mailing, wanted: Collection[Figure]) -> list[UUID]:
    """The first row of each person who is counted in one of these figures, in the order of the files."""
    groups = _groups(mailing, with_rows=True)
    found = [key for figures, _, rows in groups if figures.intersection(wanted) for key in rows.split()]
    return list(map(UUID, sorted(found)))


def tally(counts: dict[str, int]) -> list[tuple[Figure, int, bool]]:
    """The figures that a page shows, each with whether it is a part of the one above."""
    shown = []
    for figure in OUTCOMES.values():
        parts = PARTS_OF_NOT_REACHED if figure == Figure.NOT_REACHED else ()
        shown += [(each, counts[each], each in parts) for each in (figure, *parts) if counts.get(each)]
    return shown
