"""What `ActionView` remembers between requests: each form's token, its outcome, and text that waits for a sign-in."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from datetime import timedelta
from typing import Any, Self
from uuid import UUID

from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings
from django.core import signing
from django.db import Error, models
from django.http import HttpRequest, QueryDict

from notifications.core import clock, sql, wall_clock
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.encryption.keys import derive
from notifications.core.models import Submission

TOKEN_FIELD = "form_token"
# How long an outcome or typed text can be read back.
CONTENT_LIFETIME = timedelta(minutes=30)
# An older form is refused, since the record that it has acted may be gone.
TOKEN_LIFETIME = timedelta(days=7)
_LOCK_CLASS = 7_480
_NONCE_BYTES = 12


@dataclass(frozen=True)
class Token:
    """A signed hidden field that tells one copy of a form from every other."""

    nonce: str
    issued_at: float
    person_id: int | None
    # Hashes of the state that the page showed. With a `path`, they hold only for a post to that path.
    seen: dict[str, str]
    path: str

    @classmethod
    def issue(cls, request: HttpRequest, seen: dict[str, str], path: str = "") -> Self:
        return cls(secrets.token_urlsafe(12), wall_clock.now().timestamp(), request.user.pk, seen, path)

    @classmethod
    def read(cls, data: QueryDict) -> Self | None:
        try:
            return cls(*signing.Signer(salt=TOKEN_FIELD).unsign_object(data.get(TOKEN_FIELD, "")))
        except signing.BadSignature:
            return None

    def __str__(self) -> str:
        return signing.Signer(salt=TOKEN_FIELD).sign_object(astuple(self))

    def has_expired(self) -> bool:
        return wall_clock.now().timestamp() - self.issued_at > TOKEN_LIFETIME.total_seconds()

    def submission_id(self, request: HttpRequest) -> UUID:
        return _hash([self.nonce, request.path])


def _jsonable(value: object) -> object:
    if isinstance(value, models.Model):
        return value.pk
    if isinstance(value, Set):
        return sorted(map(str, value))
    return list(value) if isinstance(value, models.QuerySet) else str(value)


def _hash(value: object) -> UUID:
    return keyed_hash("forms", json.dumps(value, sort_keys=True, default=_jsonable).encode())


def hash_state(state: object) -> dict[str, str]:
    """A mapping is hashed by key, so that a refusal can name the fields that have changed."""
    if state is None:
        return {}
    parts = state if isinstance(state, Mapping) else {"": state}
    return {str(name): _hash(value).hex[:16] for name, value in parts.items()}


def hash_input(request: HttpRequest) -> UUID:
    files = hashlib.sha256()
    for _, uploads in request.FILES.lists():
        for upload in uploads:
            for chunk in upload.chunks():
                files.update(chunk)
            upload.seek(0)
    fields = {name: values for name, values in request.POST.lists() if name != "csrfmiddlewaretoken"}
    return _hash([request.get_full_path(), fields, files.hexdigest()])


@contextmanager
def locked(name: str) -> Iterator[None]:
    """A lock of the database session, so that no transaction stays open while an action calls the network."""
    key = [_LOCK_CLASS, _hash(name).int % 2**31]
    sql.execute("SELECT pg_advisory_lock(%s, %s)", key)
    try:
        yield
    finally:
        # A lost connection has released it already.
        with suppress(Error):
            sql.execute("SELECT pg_advisory_unlock(%s, %s)", key)


def _cipher() -> AESGCM:
    return AESGCM(derive(settings.KEYS.hash, "submissions"))


def _encrypt(content: object, pk: UUID) -> bytes:
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + _cipher().encrypt(nonce, json.dumps(content).encode(), pk.bytes)


def read_content(submission: Submission) -> Any:
    if submission.content is None or clock.now() - submission.at > CONTENT_LIFETIME:
        return None
    stored = bytes(submission.content)
    return json.loads(_cipher().decrypt(stored[:_NONCE_BYTES], stored[_NONCE_BYTES:], submission.id.bytes))


def begin(pk: UUID, digest: UUID) -> None:
    """Committed before the action, so that not even a crash lets the form act again."""
    Submission.objects.create(id=pk, at=clock.now(), digest=digest)


def finish(pk: UUID, outcome: object) -> None:
    Submission.objects.filter(id=pk).update(is_finished=True, content=_encrypt(outcome, pk))


def cancel(pk: UUID) -> None:
    Submission.objects.filter(id=pk).delete()


def store(pk: UUID, content: object) -> None:
    """Keep content that uses no form up. It is deleted with its row."""
    Submission.objects.update_or_create(id=pk, defaults={"at": clock.now(), "content": _encrypt(content, pk)})


def keep_input(request: HttpRequest, token: Token) -> None:
    """Keep it until the token's person next opens this address. Files and passwords are not kept."""
    if token.person_id is None or token.has_expired():
        return
    pk = _hash([token.person_id, request.path, dict(request.GET.lists())])
    fields = {name: values for name, values in request.POST.lists() if "password" not in name}
    store(pk, fields)


def take_input(request: HttpRequest) -> QueryDict | None:
    pk = _hash([request.user.pk, request.path, dict(request.GET.lists())])
    kept = Submission.objects.filter(id=pk).first()
    if kept is None:
        return None
    fields, data = read_content(kept), QueryDict(mutable=True)
    kept.delete()
    for name, values in (fields or {}).items():
        data.setlist(name, values)
    return data or None


def forget_content() -> None:
    """For an erasure: any outcome or typed text may mention the person. The forms stay used up."""
    Submission.objects.exclude(content=None).update(content=None)


def prune() -> None:
    now = clock.now()
    Submission.objects.filter(at__lt=now - TOKEN_LIFETIME - timedelta(days=1)).delete()
    old = Submission.objects.filter(at__lt=now - CONTENT_LIFETIME)
    old.filter(digest=None).delete()
    old.exclude(content=None).update(content=None)
