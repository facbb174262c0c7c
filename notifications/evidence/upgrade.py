"""Gives a database from version 0.1.0 the proofs that later versions keep: of its templates, and of being a test.

It runs at every start, not as a migration, since anyone with the database can make a migration look unapplied. Forged
rows get no proof, because only rows under 0.1.0's own seals count. Rows that 0.1.0 had not yet sealed count only on
the first start, while neither the data folder nor the seals show that a later version has run.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeVar
from uuid import UUID

import orjson
import structlog
from django.conf import settings
from django.db import models, transaction
from django.db.models import QuerySet

from notifications.accounts.models import Instance, proof_of_test
from notifications.content import proofs
from notifications.content.models import Meaning, Proof, Revision, Template, Withdrawal
from notifications.content.proofs import AcceptedRefusals, Release, Statement
from notifications.content.services.templates import RESERVED_PREFIX
from notifications.core import sql
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption import keyring
from notifications.evidence.models import Seal, UnsealedRows
from notifications.evidence.seals import sealed_rows, signatures
from notifications.evidence.seals.sealed_rows import read_with_seals
from notifications.evidence.verification import seal_checks
from notifications.evidence.verification.seal_checks import seal_problem

log = structlog.get_logger()

RowT = TypeVar("RowT", bound=models.Model)

# Only the seals of later versions have it.
_LATER_SEAL = "software"
_SUBMITTED, _OVERRIDDEN = "revision.submitted", "release.overridden"
_ACTIONS = (*proofs.RELEASE_ACTIONS, _SUBMITTED, _OVERRIDDEN, *(f"revision.{each}" for each in Meaning))


def adopt_templates() -> None:
    """Call under the start-up lock, before anything is sealed."""
    with sql.one_snapshot():
        statements = list(_statements())
    with transaction.atomic():
        for statement in statements:
            proofs.store(statement)
    with suppress(OSError):
        settings.PROOFS_FOLDER.mkdir(mode=0o700, exist_ok=True)


def _statements() -> Iterator[Statement]:
    unproven = Template.objects.exclude(pk__in=Proof.objects.values("template_id")).only("key", "built_in")
    if not unproven:
        return
    record = _OldRecord()
    for template in unproven:
        try:
            statement = _statement(template, record)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
            # A row that 0.1.0 cannot have written. It must not keep the other templates from starting.
            statement = None
        if statement:
            yield statement
        else:
            log.error("template_not_adopted", template=template.key)


class _OldRecord:
    """Tells which rows are as 0.1.0 wrote them."""

    def __init__(self) -> None:
        last = Seal.objects.only("statement").order_by("number").last()
        self._is_first_start = not settings.PROOFS_FOLDER.exists() and not (
            last and _LATER_SEAL in last.payload
        )
        self._keys = {signatures.public_key(keyring.in_force("signing"))}
        self._sound: dict[tuple[str, bytes], bool] = {}
        for seal in Seal.objects.filter(kind=signatures.TAKEOVER).order_by("-number"):
            if seal.payload.get("key") in self._keys and not seal_problem(seal, len(seal.ids)):
                self._keys.add(seal.payload["previous_key"])

    def supported(self, kind: str, rows: QuerySet[RowT]) -> list[RowT]:
        """Those that 0.1.0 wrote, oldest first, each made from the very text that was checked."""
        found = sealed_rows.read(kind, "id", list(rows.values_list("pk", flat=True)))
        sealed_rows.locate(found)
        good = [_from_sealed_text(rows.model, row.text) for row in found if self._supports(row)]
        return sorted(good, key=lambda row: row.pk)

    def _supports(self, row: sealed_rows.SealedRow) -> bool:
        if (seal := row.seal) is None:
            waiting = UnsealedRows.objects.filter(kind=row.kind.name, ids__contains=[row.key])
            return self._is_first_start and waiting.exists()
        whole = (seal.statement, bytes(seal.leaves))
        if whole not in self._sound:
            is_old = seal.payload.get("key") in self._keys and _LATER_SEAL not in seal.payload
            self._sound[whole] = is_old and not seal_problem(seal, len(seal.ids))
        return self._sound[whole] and row.is_as_sealed


def _from_sealed_text(model: type[RowT], text: str) -> RowT:
    values = orjson.loads(text)
    for field in model._meta.concrete_fields:
        if isinstance(field, models.DateTimeField):
            values[field.attname] = datetime.fromisoformat(values[field.attname]).replace(tzinfo=UTC)
        elif isinstance(field, models.UUIDField):
            values[field.attname] = UUID(values[field.attname])
    return model(**values)


def _statement(template: Template, record: _OldRecord) -> Statement | None:
    """The template's proof, from the rows that 0.1.0 wrote. None unless 0.1.0 wrote its whole audit history."""
    trail = AuditEvent.objects.filter(object_kind="template", object_id=template.key, action__in=_ACTIONS)
    events = [event for event in record.supported("audit_event", trail) if event.object_id == template.key]
    if len(events) < trail.count():
        return None
    statement = Statement.blank(template)
    statement.built_in = template.key.startswith(RESERVED_PREFIX)
    for revision in record.supported("revision", template.revisions.all()):
        own = [each for each in events if each.detail.get("revision") == f"{template.key}@{revision.number}"]
        # The instance's own mail was stored with no event.
        is_ours = revision.template_id == template.pk and _is_readable(revision)
        if is_ours and (statement.built_in or _was_submitted(revision, own)):
            statement.add_revision(revision)
            _add_decisions(statement, revision, own, record)
    _replay_releases(statement, events)
    statement.at = max((event.at for event in events), default=statement.at)
    return statement


def _is_readable(revision: Revision) -> bool:
    try:
        return revision.is_intact and bool(revision.document)
    except ValueError:
        return False


def _was_submitted(revision: Revision, events: list[AuditEvent]) -> bool:
    return any(
        (event.action, event.detail.get("hash")) == (_SUBMITTED, revision.hash)
        and (revision.approvals_needed >= revision.document.approvers or event.detail.get("approval_skipped"))
        for event in events
    )


def _add_decisions(
    statement: Statement, revision: Revision, events: list[AuditEvent], record: _OldRecord
) -> None:
    decided = {(event.action, event.actor_id, event.detail.get("hash")) for event in events}
    for signature in record.supported("signature", revision.signatures.all()):
        decision = (f"revision.{signature.meaning}", str(signature.person_id), revision.hash)
        if signature.revision_id == revision.pk and decision in decided:
            statement.add_signature(signature, revision)
    for withdrawal in record.supported("withdrawal", Withdrawal.objects.filter(revision=revision)):
        if any(event.id == withdrawal.note_id for event in events):
            statement.revisions[revision.pk].withdrawal = proofs.digest_of(withdrawal)


def _replay_releases(statement: Statement, events: list[AuditEvent]) -> None:
    """The release that the audit trail leads to, whatever the template's row payload."""
    approved = {statement.label(key): key for key, facts in statement.revisions.items() if facts.is_approved}
    release = Release()
    for event in events:
        revision_id = approved.get(event.detail.get("revision"))
        if event.action == "revision.released":
            release = Release(released_id=revision_id)
        elif event.action == "release.scheduled" and revision_id:
            release.scheduled_id, release.scheduled_at = (
                revision_id,
                datetime.fromisoformat(event.detail["at"]),
            )
            statement.accepted_refusals = AcceptedRefusals()
        elif event.action == _OVERRIDDEN:
            share = event.detail["refused"] / event.detail["tried"]
            statement.accepted_refusals = AcceptedRefusals(share=share, fields=None)
        elif event.action == "release.cancelled":
            release.scheduled_id = release.scheduled_at = None
        elif event.action == "template.retired":
            # The row's time was taken just after the event's.
            retired = Template.objects.filter(pk=statement.template_id).values_list("retired_at", flat=True)
            release = Release(retired_at=retired.get() or event.at)
        elif event.action == "revision.withdrawn" and revision_id == release.released_id:
            release.released_id = None
    statement.release = release
    statement.release_events = sum(event.action in proofs.RELEASE_ACTIONS for event in events)


def adopt_test_instance() -> None:
    """Only the sealed event of its set-up decides, since anyone with the database can set the flag."""
    unproven = Instance.objects.filter(is_test=True, test_proof=None)
    if not unproven.exists():
        return
    events = list(AuditEvent.objects.filter(action="instance.set_up"))
    if len(events) == 1 and events[0].detail.get("test_instance"):
        [row] = read_with_seals("audit_event", "id", [events[0].id])
        if row.seal and row.is_as_sealed and not seal_checks.seal_problem(row.seal, len(row.seal.ids)):
            unproven.update(test_proof=proof_of_test())
