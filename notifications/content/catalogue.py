"""Revisions ready to render, cached in each process. A row is used only if it matches its template's proof."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Self

from django.db import DataError

from notifications.content import attachment_storage, image_storage, integrity
from notifications.content.document import Document, digest
from notifications.content.engine.rendering import Renderer
from notifications.content.integrity import IntegrityReport
from notifications.content.models import Revision
from notifications.content.policy import Policy
from notifications.content.proofs import Statement
from notifications.core import clock, sql
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.locks import Lock

_MAX_CACHED = 512
_REMOVED = "The revision was removed from the database."
# Replaces the policy of an altered revision: no fallback, and a person decides each doubtful outcome.
_CAUTIOUS_POLICY = Policy(category="legal", on_failure="stop")


@dataclass(frozen=True, slots=True)
class CompiledRevision:
    id: int
    template_id: int
    label: str
    policy: Policy
    channels: tuple[Channel, ...]
    renderer: Renderer
    contract_hash: str
    hash: str
    reviewed: bool
    row_digest: str = ""
    # Set on the placeholder for a revision that was altered in the database. Pages can list one, but not render it.
    fault: str = ""

    def usable(self) -> Self:
        if self.fault:
            raise refusal(self.fault)
        return self


def refusal(fault: str) -> Refused:
    return Refused(
        f"{fault} Nothing is sent with it until an approver has dealt with that.", field="template"
    )


class _RefusingRenderer(Renderer):
    def __init__(self, fault: str) -> None:
        super().__init__(Document(policy=_CAUTIOUS_POLICY))
        self._fault = fault

    def render(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        raise refusal(self._fault)


def _placeholder(revision_id: int, report: IntegrityReport | None, fault: str) -> CompiledRevision:
    template_id, label = 0, "unknown@0"
    if report:
        template_id = report.statement.template_id
        label = report.statement.label(revision_id) or f"{report.key}@0"
    return CompiledRevision(
        revision_id,
        template_id,
        label,
        _CAUTIOUS_POLICY,
        tuple(Channel),
        _RefusingRenderer(fault),
        "",
        "",
        False,
        "",
        fault,
    )


_compiled: dict[int, CompiledRevision] = {}


def _compile(revision_id: int, report: IntegrityReport | None) -> CompiledRevision:
    """The wording that was submitted, whether or not it may be used now."""
    if report is None:
        return _placeholder(revision_id, None, _REMOVED)
    statement = report.statement
    if not (facts := statement.revisions.get(revision_id)):
        return _placeholder(revision_id, report, report.fault_of(revision_id))
    if (known := _compiled.get(revision_id)) and known.row_digest == facts.digest:
        return known
    try:
        revision = Revision.objects.get(pk=revision_id)
    except (Revision.DoesNotExist, DataError):
        return _placeholder(revision_id, report, report.fault_of(revision_id) or _REMOVED)
    if not report.is_as_submitted(revision):
        return _placeholder(revision_id, report, report.fault_of_row(revision))
    if len(_compiled) >= _MAX_CACHED:
        _compiled.clear()
    document = revision.document
    _compiled[revision_id] = known = CompiledRevision(
        revision_id,
        statement.template_id,
        statement.label(revision_id),
        document.policy,
        document.channels,
        Renderer(document),
        digest(document.contract),
        revision.hash,
        revision.approvals_needed > 0,
        facts.digest,
    )
    return known


def compiled(revision_id: int) -> CompiledRevision:
    """A revision by id, released or not. An altered revision gives a placeholder, never an error."""
    return _compiled.get(revision_id) or _look_up(revision_id, int(time.monotonic()))


@lru_cache(maxsize=64)
def _look_up(revision_id: int, second: int) -> CompiledRevision:
    """`second` caches a placeholder for a second: a list queries once, and a restored row is soon noticed."""
    return _compile(revision_id, integrity.of_revisions([revision_id]).get(revision_id))


def fault_in_sending(revision_id: int, report: IntegrityReport) -> str:
    """Why nothing may be sent with this revision, or an empty string."""
    if fault := report.fault_of(revision_id):
        return fault
    revision = _compile(revision_id, report)
    for file in revision.renderer.document.attachments:
        if not attachment_storage.is_intact(revision.template_id, file.sha256):
            return (
                f"The attachment “{file.name}” of {revision.label} is damaged or gone."
                " Attaching the same file to a draft mends it."
            )
    if image := image_storage.first_damaged(revision.renderer.images.values()):
        return (
            f"The image “{image.name}” of {revision.label} is damaged or gone."
            " Uploading the same file to a draft mends it."
        )
    return revision.fault


def altered_among(revision_ids: Collection[int]) -> dict[int, str]:
    """The revisions whose notices must wait, each with the reason."""
    found = integrity.of_revisions(revision_ids)
    faults = {key: fault_in_sending(key, found[key]) if key in found else _REMOVED for key in revision_ids}
    return {key: fault for key, fault in faults.items() if fault}


def block_releases() -> None:
    """Until this transaction ends, no template changes its released revision."""
    sql.execute("SELECT pg_advisory_xact_lock_shared(%s)", [Lock.RELEASES.value])


def wait_for_intake() -> None:
    """Wait for the notices being accepted now, and block further ones until this transaction ends."""
    Lock.RELEASES.acquire()


def released(keys: Collection[str], now: datetime | None = None) -> dict[str, CompiledRevision | None]:
    """The released revision of each template that exists, or a placeholder if the template was altered.

    A scheduled release counts from its time, even if no worker has recorded it yet, unless it is held back.
    """
    now = now or clock.now()
    return {report.key: _in_use(report, now) for report in integrity.of_keys(keys)}


def _in_use(report: IntegrityReport, now: datetime) -> CompiledRevision | None:
    release = report.statement.release
    if fault := report.fault_at(now):
        return _placeholder(0, report, fault)
    revision_id = release.released_id
    if report.is_due(now) and not _is_held_back(report.statement.model_dump_json()):
        revision_id = release.scheduled_id
    if revision_id is None:
        return None
    fault = fault_in_sending(revision_id, report)
    return _placeholder(0, report, fault) if fault else _compile(revision_id, report)


_release_checks: set[Callable[[Statement], str]] = set()


def register_release_check(check: Callable[[Statement], str]) -> None:
    """`check` runs when a scheduled release falls due, and returns the reason to hold it back or an empty string.

    The ledger registers one, since it has the notices on which a release is tried.
    """
    _release_checks.add(check)


def reason_to_hold_back(statement: Statement) -> str:
    """Why a scheduled release that is due must not happen. A release that nothing can check is held back."""
    if not _release_checks:
        return "It could not be tried on recent notices."
    return next(filter(None, (check(statement) for check in _release_checks)), "")


@lru_cache(maxsize=16)
def _is_held_back(statement_json: str) -> bool:
    """Cached, because intake asks for every notice until a worker has recorded the outcome."""
    return bool(reason_to_hold_back(Statement.model_validate_json(statement_json)))
