"""A template's proof: a signed statement of its revisions, signatures and release.

The signature is a keyed hash, which someone with access to the database alone cannot make. It does not show that a
statement is the latest, so each machine also keeps a copy of the latest in its data folder, and the later one counts.
"""

import fcntl
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any, Self
from uuid import UUID

import structlog
from django.conf import settings
from django.db import transaction
from pydantic import BaseModel

from notifications.content.document import digest
from notifications.content.models import Meaning, Proof, Revision, Signature, Template, Withdrawal
from notifications.core import clock
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.encryption.keys import write_private
from notifications.core.errors import Refused

log = structlog.get_logger()

# The audit events that come with a change of release.
RELEASE_ACTIONS = (
    "revision.released",
    "revision.withdrawn",
    "release.scheduled",
    "release.cancelled",
    "release.held_back",
    "template.retired",
)
# Stored digests depend on these lists, so they never change. Each ends with the row's time.
_COLUMNS = {
    Revision: "id template_id number hash document_json editor_ids approvals_needed summary submitted_by_id"
    " submitted_at",
    Signature: "id revision_id revision_hash person_id name meaning comment tie at",
    Withdrawal: "id revision_id name note_id at",
}
_NEVER = datetime(1970, 1, 1, tzinfo=UTC)


def digest_of_columns(model: type[Revision | Signature | Withdrawal], row: Mapping[str, Any]) -> str:
    """The digest of a row given as JSON. A revision's `document_json` must be given as its SHA-256."""
    *values, at = (row[column] for column in _COLUMNS[model].split())
    with suppress(ValueError, OverflowError):
        at = datetime.fromisoformat(str(at)).astimezone(UTC)
    return digest([*values, at])


def digest_of(row: Revision | Signature | Withdrawal) -> str:
    values = {column: getattr(row, column) for column in _COLUMNS[type(row)].split()}
    if isinstance(row, Revision):
        values["document_json"] = hashlib.sha256(row.document_json.encode()).hexdigest()
    return digest_of_columns(type(row), values)


class Release(BaseModel):
    """The template's columns that say what new notices use."""

    released_id: int | None = None
    scheduled_id: int | None = None
    scheduled_at: datetime | None = None
    held_back_id: int | None = None
    retired_at: datetime | None = None

    def apply_to(self, template: Template) -> None:
        for column, value in self:
            setattr(template, column, value)


class AcceptedRefusals(BaseModel):
    """The refusals of recent notices that the approver accepted when scheduling a release."""

    share: float = 0
    # None for any, where only the share was recorded.
    fields: list[str] | None = []


class RevisionFacts(BaseModel):
    number: int
    digest: str
    approvals_needed: int
    # By signer: the meaning, and the row's digest.
    signatures: dict[int, tuple[str, str]] = {}
    # The row's digest, if it was withdrawn.
    withdrawal: str = ""
    # A change set made it, so it has the rule on approvers of an earlier revision.
    in_change_set: bool = False

    @property
    def is_approved(self) -> bool:
        meanings = [meaning for meaning, _ in self.signatures.values()]
        return len(meanings) >= self.approvals_needed and set(meanings) <= {Meaning.APPROVED}


class Statement(BaseModel):
    template_id: int
    key: str
    built_in: bool
    at: datetime = _NEVER
    release: Release = Release()
    accepted_refusals: AcceptedRefusals = AcceptedRefusals()
    # How many of `RELEASE_ACTIONS` the audit trail had. More show that this statement is not the latest.
    release_events: int = 0
    # How many approvers the latest approved revision asks of the next.
    approvers: int = 1
    revisions: dict[int, RevisionFacts] = {}

    @classmethod
    def blank(cls, template: Template) -> Self:
        return cls(template_id=template.pk, key=template.key, built_in=template.built_in)

    def label(self, revision_id: int | None) -> str:
        facts = self.revisions.get(revision_id or 0)
        return f"{self.key}@{facts.number}" if facts else ""

    def add_revision(self, revision: Revision, *, in_change_set: bool = False) -> None:
        self.revisions[revision.pk] = RevisionFacts(
            number=revision.number,
            digest=digest_of(revision),
            approvals_needed=revision.approvals_needed,
            in_change_set=in_change_set,
        )
        self._note_approval(revision)

    def add_signature(self, signature: Signature, revision: Revision) -> None:
        self.revisions[revision.pk].signatures[signature.person_id] = signature.meaning, digest_of(signature)
        self._note_approval(revision)

    def _note_approval(self, revision: Revision) -> None:
        facts = self.revisions[revision.pk]
        if facts.is_approved and not facts.in_change_set:
            self.approvers = revision.document.approvers


def _mac(text: str) -> UUID:
    return keyed_hash("template's proof", text.encode())


def authentic(text: str | None, mac: object) -> Statement | None:
    return Statement.model_validate_json(text) if text and str(mac) == str(_mac(text)) else None


def _copy_path(key: str) -> Path:
    # The key comes from the database, so it is not fit to be part of a path.
    return Path(settings.PROOFS_FOLDER, hashlib.sha256(key.encode()).hexdigest()[:32])


def read_copy(key: str) -> bytes:
    try:
        return _copy_path(key).read_bytes()
    except OSError:
        return b""


def from_copy(copy: bytes) -> Statement | None:
    mac, _, text = copy.decode(errors="replace").strip().partition(" ")
    return authentic(text, mac)


def keep_copy(statement: Statement) -> None:
    """Write the copy when the transaction commits, unless this machine has a later one by then."""
    transaction.on_commit(partial(_write_copy, statement.key, statement.at, statement.model_dump_json()))


def _write_copy(key: str, at: datetime, text: str) -> None:
    try:
        settings.PROOFS_FOLDER.mkdir(mode=0o700, exist_ok=True)
        with Path(settings.PROOFS_FOLDER, "lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (kept := from_copy(read_copy(key))) or kept.at < at:
                write_private(_copy_path(key), f"{_mac(text)} {text}")
    except OSError:
        log.exception("proof_not_copied", template=key)


def latest(stored: Statement | None, copied: Statement | None) -> Statement | None:
    return max(filter(None, (stored, copied)), key=lambda each: each.at, default=None)


def _stored(template: Template) -> Statement | None:
    row = Proof.objects.filter(template=template).values_list("statement", "mac").first()
    return authentic(*row) if row else None


def store(statement: Statement) -> None:
    text = statement.model_dump_json()
    Proof(template_id=statement.template_id, statement=text, mac=_mac(text)).save()
    keep_copy(statement)


def store_as_latest(statement: Statement) -> None:
    copied = from_copy(read_copy(statement.key))
    before = max(statement.at, copied.at if copied else _NEVER)
    statement.at = max(clock.now(), before + timedelta(microseconds=1))
    store(statement)


@contextmanager
def editing(template: Template) -> Iterator[Statement]:
    """Change the statement and store it. The caller locks the template, and adds only rows that it made or checked."""
    statement = latest(_stored(template), from_copy(read_copy(template.key))) or Statement.blank(template)
    if (statement.template_id, statement.key) != (template.pk, template.key):
        raise Refused("This template's key was changed in the database, and must be put back there.")
    yield statement
    store_as_latest(statement)


@transaction.atomic
def accept_loss(*, since: datetime) -> None:
    """After a person has confirmed a restore to `since`, make the restored statements count as the latest."""
    for template in Template.objects.select_for_update(no_key=True).order_by("pk"):
        stored, copied = _stored(template), from_copy(read_copy(template.key))
        # Even where this machine has no later copy, since another may.
        if stored and stored.template_id == template.pk and not (copied and stored.at < copied.at < since):
            store_as_latest(stored)
