"""Finds a person's address in what belongs to no notice: stray webhooks and mail, jobs' files, people's notes."""

import re
from collections.abc import Collection, Iterator
from typing import Any
from urllib.parse import unquote
from uuid import UUID

import orjson
from django.conf import settings
from django.db.models import QuerySet
from django.utils.module_loading import import_string

from notifications.audit.models import AuditEvent
from notifications.foundation.batches import in_batches
from notifications.recipients.addresses import recipient_key
from notifications.vault.lockers import open_lockers, read_ciphertexts
from notifications.work.long import jobs
from notifications.work.models import LongJob, Part

_AT_ONCE = 500
_JSON_ESCAPE = re.compile(r"\\[nrt]")
_EMAIL = re.compile(r"(?<![\w.+-])[\w+-][\w.+'-]{0,63}@[\w-]+(?:\.[\w-]+)+")
_PHONE = re.compile(r"(?<!\d)\d(?:[ ().-]{0,2}\d){6,14}")


def mentions(text: bytes, keys: Collection[UUID]) -> bool:
    """Whether the text holds one of these recipients' addresses. A number counts only with its country code."""
    plain = unquote(_JSON_ESCAPE.sub(" ", text.decode(errors="replace")))
    numbers = ("+" + re.sub(r"\D", "", number).lstrip("0") for number in set(_PHONE.findall(plain)))
    return any(recipient_key(address) in keys for address in {*_EMAIL.findall(plain), *numbers})


def _ids_of(rows: QuerySet[Any]) -> Iterator[list[UUID]]:
    return ([row.id for row in batch] for batch in in_batches(rows.values_list("id", named=True), _AT_ONCE))


def _lockers_mentioning(ids: list[UUID], keys: Collection[UUID]) -> list[UUID]:
    opened = open_lockers(ids, contents=True)
    return [
        key for key, locker in opened.items() if mentions(orjson.dumps([locker.label, locker.contents]), keys)
    ]


def loose_lockers(keys: Collection[UUID]) -> Iterator[list[UUID]]:
    """A batch at a time, from each function in `settings.LOOSE_LOCKERS`, which gives rows that have a locker."""
    for source in settings.LOOSE_LOCKERS:
        for ids in _ids_of(import_string(source)()):
            yield _lockers_mentioning(ids, keys)


def notes(keys: Collection[UUID]) -> Iterator[list[UUID]]:
    for ids in _ids_of(AuditEvent.objects.filter(has_note=True)):
        yield [key for key, note in read_ciphertexts(ids).items() if mentions(note, keys)]


def job_mentions(job: LongJob, keys: Collection[UUID]) -> Iterator[bool]:
    """One answer for its parameters, and one for each piece of its files."""
    yield bool(_lockers_mentioning([job.id], keys))
    for name in list(Part.objects.filter(job=job).values_list("name", flat=True).distinct()):
        for piece in jobs.read_parts(job, name):
            yield mentions(piece, keys)
