"""Long jobs (bulk actions, imports, exports): starting, running and stopping them, and their encrypted files.

A kind of job is a generator function, which its app passes to `register` in its `tasks` module:

    def run(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
        for chunk in chunks_after(job.position):
            apply(chunk)
            job.position, job.done = ..., job.done + len(chunk)
            yield

What it does between two yields is one transaction, which also saves the job, so each step takes effect once.
A step should last about a second and may make no network call. The generator can be dropped at any yield and
started again in another process, so it carries on from `job.position`. Raising `Refused` ends the job with
that message.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO, Any
from uuid import UUID

import structlog
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from notifications.accounts.models import Person
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.batches import collecting_item_errors, ids_in_batches
from notifications.core.encryption.models import Ciphertext, EncryptedRecord
from notifications.core.encryption.records import EncryptedBatch, decrypt_records, read_ciphertexts
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.permissions import Permission
from notifications.jobs import registry
from notifications.jobs.leases import Lease
from notifications.jobs.models import FilePart, LongJob
from notifications.jobs.slices import Job

log = structlog.get_logger()
JobFunction = Callable[[LongJob, dict[str, Any]], Iterator[None]]

SCHEDULE = "long_jobs"
KEPT_FOR = timedelta(days=7)
# The parameter that holds the starter's time zone, so that a filter's days are those of their preview.
ZONE = "starters_zone"
_UPLOAD = "file"
_PIECE_BYTES = 1 << 20
_LEASE = Lease("lease_until", timedelta(seconds=10))
# A job's turn ends if another job is waiting, and its slice ends in any case.
SHORTEST_TURN_SECONDS, LONGEST_TURN_SECONDS = 3, 10
LONGEST_SLICE_SECONDS = 120
MOST_STARTS_WITHOUT_PROGRESS = 5
_FAULT = "It stopped because of a fault, which is in the log. What it had done by then stays done."
_KINDS: dict[str, JobFunction] = {}


def register(kind: str, function: JobFunction) -> None:
    """The kind is stored with each job, so it must never change."""
    _KINDS[kind] = function


@transaction.atomic
def start(kind: str, parameters: dict[str, Any], *, title: str, by: Person, **progress: Any) -> LongJob:
    """Queue a job; `progress` presets fields such as `total`. Add its parts in the same transaction."""
    now = clock.now()
    job = LongJob.objects.create(
        id=new_id(now), kind=kind, title=title, started_by=by, started_at=now, lease_until=now, **progress
    )
    encrypted = EncryptedBatch()
    encrypted.add_record(job.id, {**parameters, ZONE: str(timezone.get_current_timezone())})
    encrypted.store()
    registry.run_now(SCHEDULE)
    return job


def parameters_of(job: LongJob) -> dict[str, Any]:
    return decrypt_records([job.id])[job.id].metadata


def acting_for(job: LongJob, permission: Permission) -> Actor:
    """Whoever started it. Ask at each step that acts in their name, so that it ends when their access does."""
    person = Person.objects.get(pk=job.started_by_id)
    if not person.has_perm(permission):
        raise Refused("It stopped, because you no longer had the permission. What it had done stays done.")
    return person.actor


def steps(job: LongJob, rows: QuerySet[Any], size: int) -> Iterator[list[UUID]]:
    """The ids of these rows from where the job stands, each batch counted as done."""
    for ids in ids_in_batches(rows, size, job.position.get("after")):
        job.position["after"], job.done = ids[-1].hex, job.done + len(ids)
        yield ids


@transaction.atomic
def end(job_id: UUID, status: LongJob.Status, summary: str) -> None:
    """End a job that is still running. A step that is under way commits first."""
    running().filter(pk=job_id).update(status=status, summary=summary, ended_at=clock.now())
    drop_parts(job_id, _UPLOAD)


def running() -> QuerySet[LongJob]:
    return LongJob.objects.filter(status=LongJob.Status.RUNNING)


def any_waiting() -> bool:
    return _LEASE.due(running()).exists()


def add_parts(job: LongJob, name: str, pieces: Iterable[bytes]) -> None:
    """Append to one of the job's files. Keep each piece to a megabyte or so."""
    last = FilePart.objects.filter(job=job, name=name).aggregate(last=Max("number", default=-1))["last"]
    encrypted = EncryptedBatch()
    for number, piece in enumerate(pieces, last + 1):
        part = FilePart.objects.create(id=new_id(job.started_at), job=job, name=name, number=number)
        encrypted.add_ciphertext(part.id, job.id, piece)
        encrypted.store()


def read_parts(job: LongJob, name: str, first: int = 0) -> Iterator[bytes]:
    parts = FilePart.objects.filter(job=job, name=name, number__gte=first).order_by("number")
    for part_id in list(parts.values_list("id", flat=True)):
        yield read_ciphertexts([part_id])[part_id]


def drop_parts(job_id: UUID, name: str) -> None:
    parts = FilePart.objects.filter(job=job_id, name=name)
    Ciphertext.objects.filter(id__in=parts.values("id")).delete()
    parts.delete()


def keep_upload(job: LongJob, file: IO[bytes]) -> None:
    file.seek(0)
    add_parts(job, _UPLOAD, iter(lambda: file.read(_PIECE_BYTES), b""))


@contextmanager
def reading_upload(job: LongJob) -> Iterator[IO[bytes]]:
    """The upload is deleted once this block has run to its end, or the job is broken off."""
    with TemporaryFile() as file:
        file.writelines(read_parts(job, _UPLOAD))
        yield file
    drop_parts(job.id, _UPLOAD)


def prune() -> None:
    discard(LongJob.objects.filter(ended_at__lt=clock.now() - KEPT_FOR))


@transaction.atomic
def discard(old: QuerySet[LongJob]) -> None:
    """Delete these jobs, with their parameters and their files. A step that is under way commits first."""
    ids = list(old.select_for_update().order_by("id").values_list("id", flat=True))
    Ciphertext.objects.filter(id__in=FilePart.objects.filter(job__in=ids).values("id")).delete()
    EncryptedRecord.objects.filter(id__in=ids).delete()
    LongJob.objects.filter(id__in=ids).delete()


class LongJobRunner(Job):
    """One slice: it takes the job that has waited longest, and does one step of it in each turn."""

    lock_seconds = 0

    def __init__(self) -> None:
        registry.discover()
        self.job = next(iter(_LEASE.take(running().order_by("lease_until"), 1)), None)
        self._steps: Iterator[None] | None = None
        self._zone: str | None = None
        self._started, self._first_step_seconds = time.monotonic(), 0.0

    def should_hand_over(self, seconds_worked: float) -> bool:
        return self.job is None

    def turn(self, *, take_work: bool) -> float:
        job, self.job = self.job, None
        if job is None:
            return 0
        try:
            # The job reports the rows that it skips to its starter. They are no fault of the instance.
            with collecting_item_errors():
                self._steps = self._steps or self._start(job)
                with timezone.override(self._zone):
                    self.job = job if self._step(job, self._steps) else None
        except Refused as refusal:
            end(job.id, LongJob.Status.FAILED, refusal.message)
        except (OperationalError, InterfaceError):
            # A lost connection or a deadlock: the job is taken again when its lease lapses.
            log.exception("long_job_interrupted", job=job.id.hex, kind=job.kind)
        except Exception:
            log.exception("long_job_failed", job=job.id.hex, kind=job.kind)
            end(job.id, LongJob.Status.FAILED, _FAULT)
        return 0

    def _start(self, job: LongJob) -> Iterator[None]:
        if job.starts_without_progress >= MOST_STARTS_WITHOUT_PROGRESS:
            log.error("long_job_keeps_dying", job=job.id.hex, kind=job.kind)
            raise Refused(_FAULT)
        _LEASE.renew(job, starts_without_progress=job.starts_without_progress + 1)
        parameters = parameters_of(job)
        self._zone = parameters.pop(ZONE, None)
        return _KINDS[job.kind](job, parameters)

    @transaction.atomic
    def _step(self, job: LongJob, steps: Iterator[None]) -> bool:
        """Take one step, and say whether this slice should take another."""
        if not _LEASE.held(job).filter(status=LongJob.Status.RUNNING).select_for_update().exists():
            return False
        job.starts_without_progress = 0
        try:
            next(steps)
        except StopIteration:
            job.status, job.ended_at = LongJob.Status.FINISHED, clock.now()
        job.save()
        if job.is_running and not self._turn_is_over(job):
            return _LEASE.renew(job)
        _LEASE.release(job)
        return False

    def _turn_is_over(self, job: LongJob) -> bool:
        """A turn is as long as its first step, within limits, or a job that is slow to find its place would starve."""
        seconds = time.monotonic() - self._started
        if seconds > LONGEST_SLICE_SECONDS:
            return True
        self._first_step_seconds = first = self._first_step_seconds or seconds
        length = min(max(SHORTEST_TURN_SECONDS, first), LONGEST_TURN_SECONDS)
        return seconds - first >= length and running().exclude(pk=job.pk).exists()

    def close(self) -> None:
        if isinstance(self._steps, Generator):
            self._steps.close()
        if self.job:
            _LEASE.release(self.job)
