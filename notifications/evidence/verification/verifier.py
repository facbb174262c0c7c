"""Verifies the whole record in short steps that can be resumed: for the command, a job or the schedule.

The apps above this one register their checks in their own `verification.py`.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields
from datetime import timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, Func, IntegerField, Max, Q, QuerySet, Sum
from django.db.models.functions import Length
from django.urls import reverse

from notifications.accounts.models import Instance, Person
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import SYSTEM, Actor
from notifications.core.batches import ids_in_batches
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.registry import Registry
from notifications.evidence.models import Seal, Verification
from notifications.evidence.seals.chain import seal_waiting
from notifications.evidence.seals.copies import check_copy
from notifications.evidence.seals.kinds import KINDS
from notifications.evidence.seals.merkle import HASH_BYTES
from notifications.evidence.verification import (
    configuration,
    contents,
    results,
    seal_checks,
    states,
)
from notifications.evidence.verification.problems import Problem
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.ledger.models import Notice
from notifications.suppression.models import Suppression

JOB = "verify_record"
PROBLEMS_KEPT = 500
_ROWS_IN_A_STEP = 20_000
_SEALS_IN_A_STEP = 1000


class BatchCheck(NamedTuple):
    """Checks something that no seal can cover, for all of these rows, `size` ids at a time."""

    rows: QuerySet[Any]
    size: int
    checks: tuple[Callable[[list[UUID]], list[Problem]], ...]


CHECKS = Registry[BatchCheck]("verification", required=("mailings", "mailing_rows"))
CHECKS.register(
    "notices", BatchCheck(Notice.objects.all(), 2000, (states.problems, contents.notice_problems))
)
CHECKS.register(
    "notes", BatchCheck(AuditEvent.objects.filter(has_note=True), 2000, (contents.note_problems,))
)
CHECKS.register("suppressions", BatchCheck(Suppression.objects.all(), 2000, (contents.address_problems,)))


@dataclass
class Progress:
    """How far a verification has come, and what it has found. It is stored as JSON between steps."""

    last_seal: int
    # Rows to compare with seals, and notices whose states are to be checked.
    total: int
    rows: int = 0
    notices: int = 0
    seals: int = 0
    at_seal: int = 0
    # The last id that each of `CHECKS` has checked.
    checked_to: dict[str, str] = field(default_factory=dict)
    checked_kinds: list[str] = field(default_factory=list)
    # For each kind, the time of the latest seal that left no row waiting.
    caught_up: dict[str, str] = field(default_factory=dict)
    problem_count: int = 0
    problems: list[dict[str, str]] = field(default_factory=list)

    @classmethod
    def begin(cls) -> "Progress":
        size = Length("leaves")
        found = Seal.objects.aggregate(
            last=Max("number", default=0),
            rows=Sum(size, default=0),
            notices=Sum(size, filter=Q(kind="notice"), default=0),
        )
        return cls(found["last"], (found["rows"] + found["notices"]) // HASH_BYTES)

    @classmethod
    def resume(cls, position: dict[str, Any] | None) -> "Progress":
        """A position that another version stored starts again, since that version's checks were not these."""
        is_ours = position and position.keys() == {each.name for each in fields(cls)}
        return cls(**position) if position and is_ours else cls.begin()

    @property
    def done(self) -> int:
        return min(self.rows + self.notices, self.total)


class Verifier:
    def __init__(self, progress: Progress, report: Callable[[Problem], object] = id) -> None:
        self.progress = progress
        self._report = report

    def steps(self, copies: Sequence[Path] = ()) -> Iterator[None]:
        """Yields whenever `progress` can be stored. `copies` are further files of seals to compare with."""
        while self._next_seals() or self._next_kind():
            yield
        for name in CHECKS:
            while self._next_batch(name):
                yield
        self._add(configuration.problems())
        self._add(contents.fixed_file_problems())
        self._add(seal_checks.start_problems())
        self._add(seal_checks.head_problems())
        self._add(seal_checks.fork_problems())
        for path in {*copies, *map(Path, filter(None, [settings.SEALS_FILE]))}:
            self._add(seal_checks.copy_problems(path))

    @transaction.atomic
    def conclude(self, by: Actor) -> Verification:
        """Store the result, and put it on the audit trail."""
        now, progress = clock.now(), self.progress
        facts = {"seals": progress.seals, "rows": progress.rows, "problem_count": progress.problem_count}
        audit.record(by, [audit.Entry(results.VERIFIED, "record", "record", facts)])
        transaction.on_commit(results.note_failure)
        return Verification.objects.create(
            id=new_id(now), at=now, actor_name=by.name, problems=progress.problems, **facts
        )

    def _add(self, problems: Iterable[Problem]) -> None:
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
        sizes = list(ahead.values_list(Length("leaves"), flat=True)[:_SEALS_IN_A_STEP])
        if not sizes:
            return False
        count = 1 + sum(size < _ROWS_IN_A_STEP * HASH_BYTES for size in accumulate(sizes[:-1]))
        before = Seal.objects.only("statement").filter(number=progress.at_seal).first()
        # A test instance's history is made up, and dated in the past.
        dates_are_real = not any(instance.is_test for instance in Instance.objects.all())
        sound: list[Seal] = []
        listed = Func(F("ids"), function="cardinality", output_field=IntegerField())
        for seal in ahead.defer("ids").annotate(listed=listed)[:count]:
            self._add(seal_checks.link_problems(seal, before))
            if problem := seal_checks.seal_problem(seal, seal.listed):
                self._add([problem])
            else:
                sound.append(seal)
                if dates_are_real:
                    self._add(seal_checks.backdated_problems(seal, progress.caught_up))
            before, progress.at_seal = seal, seal.number
            progress.seals += 1
            progress.rows += seal.listed
        self._add(seal_checks.sealed_row_problems(sound))
        return True

    @transaction.atomic
    def _next_kind(self) -> bool:
        checked = self.progress.checked_kinds
        if kind := next((kind for kind in KINDS.values() if kind.name not in checked), None):
            self._add(seal_checks.unlisted_row_problems(kind))
            self._add(seal_checks.premature_problems(kind))
            checked.append(kind.name)
        return bool(kind)

    def _next_batch(self, name: str) -> bool:
        batch = CHECKS[name]
        ids = next(ids_in_batches(batch.rows, batch.size, self.progress.checked_to.get(name)), [])
        if ids:
            for check in batch.checks:
                self._add(check(ids))
            self.progress.checked_to[name] = ids[-1].hex
            self.progress.notices += len(ids) if batch.rows.model is Notice else 0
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


def start_job(by: Person) -> LongJob:
    """Start a verification in the background, unless this person has one running."""
    running = long_jobs.running().filter(kind=JOB, started_by=by).first()
    return running or long_jobs.start(JOB, {}, title="Verify the record", by=by)


def run_job(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """The console's verification. The job fails if the record is not intact."""
    if not job.summary:
        progress = Progress.resume(job.position)
        verifier = Verifier(progress)
        for _ in verifier.steps():
            job.position, job.done, job.total = asdict(progress), progress.done, progress.total
            yield
        result = verifier.conclude(job.started_by.actor)
        job.summary = results.outcome(result)
        job.next_url, job.next_label = reverse("integrity"), "See the result"
        if not result.problem_count:
            return
        # The result has to commit first, since failing rolls the step back.
        yield
    raise Refused(job.summary)


def verify_if_due(position: dict[str, Any] | None, seconds: float) -> dict[str, Any] | None:
    """Verify for about so long, if nobody has lately. Returns the position to resume from, or None when done."""
    if not _is_due():
        return None
    verifier = Verifier(Progress.resume(position))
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
