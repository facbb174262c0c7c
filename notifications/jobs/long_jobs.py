"""Starting and stopping long jobs, and the encrypted files that they read and write."""

import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO, Any
from uuid import UUID, uuid4

import structlog
from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import F, Max, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.tasks import async_task

from notifications.accounts.models import Person
from notifications.core import clock
from notifications.core.audit.services import Actor
from notifications.core.batches import ids_in_batches
from notifications.core.encryption.models import Ciphertext, EncryptedRecord
from notifications.core.encryption.records import EncryptedBatch, decrypt_records, read_ciphertexts
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.core.permissions import Permission
from notifications.jobs import slices
from notifications.jobs.models import LongJob, Part

QUEUE = "long"
LEASE = timedelta(seconds=10)
KEPT_FOR = timedelta(days=7)
# The parameter that holds the starter's time zone, so that a filter's days are those of their preview.
ZONE = "starters_zone"
_UPLOAD = "file"
_PIECE_BYTES = 1 << 20
_RUN_SLICE = "notifications.jobs.tasks.run_long_slice"


@transaction.atomic
def start(kind: str, parameters: dict[str, Any], *, title: str, by: Person, **progress: Any) -> LongJob:
    """Queue a job; `progress` presets fields such as `total`. Add its parts in the same transaction."""
    now = clock.now()
    job = LongJob(
        id=new_id(now), kind=kind, title=title, started_by=by, started_at=now, token=uuid4(), **progress
    )
    encrypted = EncryptedBatch()
    encrypted.add_record(job.id, {**parameters, ZONE: timezone.get_current_timezone_name()})
    encrypted.store()
    queue_slice(job)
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


def queue_slice(job: LongJob) -> None:
    job.lease_until = clock.now() + LEASE
    job.save()
    async_task(_RUN_SLICE, job.id.hex, job.token.hex, cluster=QUEUE, group=job.kind, ack_failure=True)


@transaction.atomic
def end(job_id: UUID, status: LongJob.Status, summary: str) -> None:
    """End a job that is still running. A step that is under way commits first."""
    running().filter(pk=job_id).update(status=status, summary=summary, ended_at=clock.now())
    drop_parts(job_id, _UPLOAD)


def running() -> QuerySet[LongJob]:
    return LongJob.objects.filter(status=LongJob.Status.RUNNING)


@transaction.atomic
def revive() -> bool:
    """Queue again each job whose task was lost. True if one was left alone, being locked by a step under way."""
    lapsed = running().filter(lease_until__lte=clock.now())
    for job in lapsed.select_for_update(skip_locked=True):
        queue_slice(job)
    return lapsed.exists()


def add_parts(job: LongJob, name: str, pieces: Iterable[bytes]) -> None:
    """Append to one of the job's files. Keep each piece to a megabyte or so."""
    last = Part.objects.filter(job=job, name=name).aggregate(last=Max("number", default=-1))["last"]
    encrypted = EncryptedBatch()
    for number, piece in enumerate(pieces, last + 1):
        part = Part.objects.create(id=new_id(job.started_at), job=job, name=name, number=number)
        encrypted.add_ciphertext(part.id, job.id, piece)
        encrypted.store()


def read_parts(job: LongJob, name: str, first: int = 0) -> Iterator[bytes]:
    parts = Part.objects.filter(job=job, name=name, number__gte=first).order_by("number")
    for part_id in list(parts.values_list("id", flat=True)):
        yield read_ciphertexts([part_id])[part_id]


def drop_parts(job_id: UUID, name: str) -> None:
    parts = Part.objects.filter(job=job_id, name=name)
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
    Ciphertext.objects.filter(id__in=Part.objects.filter(job__in=ids).values("id")).delete()
    EncryptedRecord.objects.filter(id__in=ids).delete()
    LongJob.objects.filter(id__in=ids).delete()


log = structlog.get_logger()

# A turn ends if another job is waiting, and a slice ends in any case.
SHORTEST_TURN_SECONDS, LONGEST_TURN_SECONDS = 3, 10
LONGEST_SLICE_SECONDS = 120
MOST_STARTS_WITHOUT_PROGRESS = 5
_FAULT = "It stopped because of a fault, which is in the log. What it had done by then stays done."


class _Turn:
    """It is as long as its first step, within limits, or a job that is slow to find its place would starve."""

    def __init__(self) -> None:
        self._started, self._first_step = time.monotonic(), 0.0

    def is_over(self, job: LongJob) -> bool:
        seconds = time.monotonic() - self._started
        if slices.stopping.value or seconds > LONGEST_SLICE_SECONDS:
            return True
        self._first_step = self._first_step or seconds
        length = min(max(SHORTEST_TURN_SECONDS, self._first_step), LONGEST_TURN_SECONDS)
        return seconds - self._first_step >= length and running().exclude(pk=job.pk).exists()


def run_slice(job_id: UUID, token: UUID) -> None:
    # Taking the job changes its token, so a second delivery of this task finds nothing to do.
    mine = uuid4()
    taken = running().filter(pk=job_id, token=token)
    if not taken.update(
        token=mine,
        lease_until=clock.now() + LEASE,
        starts_without_progress=F("starts_without_progress") + 1,
    ):
        return
    job = LongJob.objects.get(pk=job_id)
    if job.starts_without_progress > MOST_STARTS_WITHOUT_PROGRESS:
        log.error("long_job_keeps_dying", job=job_id.hex, kind=job.kind)
        end(job_id, LongJob.Status.FAILED, _FAULT)
        return
    try:
        run, parameters = import_string(settings.LONG_JOBS[job.kind]), parameters_of(job)
        with timezone.override(parameters.pop(ZONE, None)), closing(run(job, parameters)) as steps:
            turn = _Turn()
            while _step(job, steps, turn):
                pass
    except Refused as refusal:
        end(job_id, LongJob.Status.FAILED, refusal.message)
    except (OperationalError, InterfaceError):
        # A lost connection or a deadlock: the job is queued again when its lease lapses.
        log.exception("long_job_interrupted", job=job_id.hex, kind=job.kind)
    except Exception:
        log.exception("long_job_failed", job=job_id.hex, kind=job.kind)
        end(job_id, LongJob.Status.FAILED, _FAULT)


@transaction.atomic
def _step(job: LongJob, steps: Generator[None], turn: _Turn) -> bool:
    """Take one step, and say whether this slice should take another."""
    if not running().select_for_update().filter(pk=job.pk, token=job.token).exists():
        return False
    job.starts_without_progress = 0
    try:
        next(steps)
    except StopIteration:
        job.status, job.ended_at = LongJob.Status.FINISHED, clock.now()
        job.save()
        return False
    if turn.is_over(job):
        queue_slice(job)
        return False
    job.lease_until = clock.now() + LEASE
    job.save()
    return True
