"""A whole verification, in short steps that can be resumed, for the command and for the console's job."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, Func, IntegerField, Max, QuerySet
from django.urls import reverse

from notifications.accounts.models import Instance
from notifications.core import clock, sql
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import SYSTEM, Actor
from notifications.core.batches import ids_in_batches
from notifications.core.ids import new_id
from notifications.evidence.models import Seal, Verification
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.seals.copies import check_copy
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.seals.merkle import HASH_BYTES
from notifications.evidence.verification import (
    configuration,
    contents,
    mailing_rows,
    mailings,
    results,
    seal_checks,
    states,
)
from notifications.evidence.verification.findings import Problem
from notifications.evidence.verification.results import outcome
from notifications.jobs.models import LongJob
from notifications.ledger.models import Notice
from notifications.mailings.models import Mailing, RowHashes
from notifications.suppression.models import Suppression

PROBLEMS_KEPT = 500
_ROWS_IN_A_STEP = 20_000
_SEALS_IN_A_STEP = 1000


class _Sweep(NamedTuple):
    """Checks what no seal can hold, for every one of some rows."""

    position: str
    rows: QuerySet[Any]
    size: int
    checks: tuple[Callable[[list[UUID]], list[Problem]], ...]


_SWEEPS = (
    _Sweep("at_notice", Notice.objects.all(), 2000, (states.problems, contents.notice_problems)),
    _Sweep("at_note", AuditEvent.objects.filter(has_note=True), 2000, (contents.note_problems,)),
    _Sweep("at_suppression", Suppression.objects.all(), 2000, (contents.address_problems,)),
    _Sweep("at_mailing", Mailing.objects.all(), 10, (mailings.problems,)),
    _Sweep("at_rows", RowHashes.objects.all(), 10, (mailing_rows.problems,)),
)


@dataclass
class Progress:
    last_seal: int
    # Rows to compare with seals, and notices whose states are to be checked.
    total: int
    rows: int = 0
    notices: int = 0
    seals: int = 0
    at_seal: int = 0
    # The last id that each sweep has checked.
    at_notice: str = ""
    at_note: str = ""
    at_suppression: str = ""
    at_mailing: str = ""
    at_rows: str = ""
    kinds_done: int = 0
    caught_up: dict[str, str] = field(default_factory=dict)
    problem_count: int = 0
    problems: list[dict[str, str]] = field(default_factory=list)

    @classmethod
    def begin(cls) -> "Progress":
        last = Seal.objects.aggregate(last=Max("number", default=0))["last"]
        [(size,)] = sql.fetch(
            "SELECT coalesce(sum(length(leaves) * (1 + (kind = 'notice')::int)), 0) FROM evidence_seal"
        )
        return cls(last, size // HASH_BYTES)

    @property
    def done(self) -> int:
        return min(self.rows + self.notices, self.total)


class Verifier:
    def __init__(self, progress: Progress, report: Callable[[Problem], object] = id) -> None:
        self.progress = progress
        self._report = report

    def steps(self, copies: Sequence[Path] = ()) -> Iterator[None]:
        while self._next_seals() or self._next_kind():
            yield
        for sweep in _SWEEPS:
            while self._next_of(sweep):
                yield
        self._note(configuration.problems())
        self._note(contents.fixed_file_problems())
        self._note(seal_checks.start_problems())
        self._note(seal_checks.head_problems())
        self._note(seal_checks.fork_problems())
        for path in {*copies, *map(Path, filter(None, [settings.SEALS_FILE]))}:
            self._note(seal_checks.copy_problems(path))

    @transaction.atomic
    def conclude(self, by: Actor) -> Verification:
        now, progress = clock.now(), self.progress
        facts = {"seals": progress.seals, "rows": progress.rows, "problem_count": progress.problem_count}
        audit.record(by, [audit.Entry(results.VERIFIED, "record", "record", facts)])
        transaction.on_commit(results.note_failure)
        return Verification.objects.create(
            id=new_id(now), at=now, actor_name=by.name, problems=progress.problems, **facts
        )

    def _note(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self.progress.problem_count += 1
            if len(self.progress.problems) < PROBLEMS_KEPT:
                self.progress.problems.append(asdict(problem))
            self._report(problem)

    @transaction.atomic
    def _next_seals(self) -> bool:
        progress = self.progress
        ahead = Seal.objects.filter(number__gt=progress.at_seal, number__lte=progress.last_seal).order_by(
            "number"
        )
        sizes = list(
            ahead.values_list(Func(F("leaves"), function="length", output_field=IntegerField()), flat=True)[
                :_SEALS_IN_A_STEP
            ]
        )
        if not sizes:
            return False
        count = 1 + sum(size < _ROWS_IN_A_STEP * HASH_BYTES for size in accumulate(sizes[:-1]))
        before = Seal.objects.only("statement").filter(number=progress.at_seal).first()
        # A test instance's history is made up, and dated in the past.
        dates_are_real = not any(instance.is_test for instance in Instance.objects.all())
        sound: list[Seal] = []
        listed = Func(F("ids"), function="cardinality", output_field=IntegerField())
        for seal in ahead.defer("ids").annotate(listed=listed)[:count]:
            self._note(seal_checks.link_problems(seal, before))
            if problem := seal_checks.seal_problem(seal, seal.listed):
                self._note([problem])
            else:
                sound.append(seal)
                if dates_are_real:
                    self._note(seal_checks.backdated_problems(seal, progress.caught_up))
            before, progress.at_seal = seal, seal.number
            progress.seals += 1
            progress.rows += seal.listed
        self._note(seal_checks.sealed_row_problems(sound))
        return True

    @transaction.atomic
    def _next_kind(self) -> bool:
        remaining = list(KINDS.values())[self.progress.kinds_done :]
        if remaining:
            self._note(seal_checks.stray_problems(remaining[0]))
            self._note(seal_checks.premature_problems(remaining[0]))
            self.progress.kinds_done += 1
        return bool(remaining)

    def _next_of(self, sweep: _Sweep) -> bool:
        ids = next(ids_in_batches(sweep.rows, sweep.size, getattr(self.progress, sweep.position)), [])
        if ids:
            for check in sweep.checks:
                self._note(check(ids))
            setattr(self.progress, sweep.position, ids[-1].hex)
            self.progress.notices += len(ids) if sweep.rows.model is Notice else 0
        return bool(ids)


def verify_now(
    copies: Sequence[Path],
    *,
    by: Actor,
    on_problem: Callable[[Problem], object],
    on_step: Callable[[Progress], object],
) -> Verification:
    """Seal what is waiting, then verify everything, also against these copies of the seals."""
    seal_waiting()
    for path in copies:
        check_copy(path)
    verifier = Verifier(Progress.begin(), on_problem)
    for _ in verifier.steps(copies):
        on_step(verifier.progress)
    return verifier.conclude(by)


def run_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    verifier = Verifier(Progress(**job.position) if job.position else Progress.begin())
    for _ in verifier.steps():
        job.position, job.done, job.total = (
            asdict(verifier.progress),
            verifier.progress.done,
            verifier.progress.total,
        )
        yield
    job.summary = outcome(verifier.conclude(job.started_by.actor))
    job.next_url, job.next_label = reverse("integrity"), "See the result"


def verify_if_due(position: dict[str, Any] | None, seconds: float) -> dict[str, Any] | None:
    """Work for about so long, if a verification is due. Returns where to go on from, unless that is all."""
    if not _is_due():
        return None
    verifier = Verifier(Progress(**position) if position else Progress.begin())
    deadline = time.monotonic() + seconds
    for _ in verifier.steps():
        if time.monotonic() >= deadline:
            return asdict(verifier.progress)
    verifier.conclude(SYSTEM)
    return None


def _is_due() -> bool:
    first = Seal.objects.only("statement").order_by("number").first()
    if not (settings.VERIFY_DAYS and first):
        return False
    since = Verification.objects.order_by("id").values_list("at", flat=True).last() or first.made_at
    # A date in the future must not put it off.
    return since is None or abs(clock.now() - since) >= timedelta(days=settings.VERIFY_DAYS)
