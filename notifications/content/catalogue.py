"""Revisions, compiled once for each process, and only from a row that matches its template's proof."""

import time
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any, Self

from django.conf import settings
from django.db import DataError
from django.utils.module_loading import import_string

from notifications.content import fixed_files, integrity
from notifications.content.document import Document, digest
from notifications.content.engine.rendering import Renderer
from notifications.content.integrity import Findings
from notifications.content.models import Revision
from notifications.content.policy import Policy
from notifications.content.proofs import Statement
from notifications.core import clock, sql
from notifications.core.enums import Channel
from notifications.core.errors import Refused
from notifications.core.locks import Lock

_MOST_COMPILED = 512
_GONE = "The revision was removed from the database."
# For the notices of a revision whose own policy cannot be trusted: nothing follows by itself, and a person decides.
_CAUTIOUS = Policy(category="legal", on_failure="stop")


@dataclass(frozen=True, slots=True)
class Compiled:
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
    # Set on a stand-in for what was altered in the database. Lists and pages can use one, and it renders nothing.
    fault: str = ""

    def usable(self) -> Self:
        if self.fault:
            raise refusal(self.fault)
        return self


def refusal(fault: str) -> Refused:
    return Refused(
        f"{fault} Nothing is sent with it until an approver has dealt with that.", field="template"
    )


class _NoWording(Renderer):
    def __init__(self, fault: str) -> None:
        super().__init__(Document(policy=_CAUTIOUS))
        self._fault = fault

    def render(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        raise refusal(self._fault)


def _stand_in(revision_id: int, findings: Findings | None, fault: str) -> Compiled:
    template_id, label = 0, "unknown@0"
    if findings:
        template_id = findings.statement.template_id
        label = findings.statement.label(revision_id) or f"{findings.key}@0"
    return Compiled(
        revision_id,
        template_id,
        label,
        _CAUTIOUS,
        tuple(Channel),
        _NoWording(fault),
        "",
        "",
        False,
        "",
        fault,
    )


_compiled: dict[int, Compiled] = {}


def _compile(revision_id: int, findings: Findings | None) -> Compiled:
    """The wording that was submitted, whether or not it may be used now."""
    if findings is None:
        return _stand_in(revision_id, None, _GONE)
    statement = findings.statement
    if not (facts := statement.revisions.get(revision_id)):
        return _stand_in(revision_id, findings, findings.fault_of(revision_id))
    if (known := _compiled.get(revision_id)) and known.row_digest == facts.digest:
        return known
    try:
        revision = Revision.objects.get(pk=revision_id)
    except (Revision.DoesNotExist, DataError):
        return _stand_in(revision_id, findings, findings.fault_of(revision_id) or _GONE)
    if not findings.is_as_submitted(revision):
        return _stand_in(revision_id, findings, findings.fault_of_row(revision))
    if len(_compiled) >= _MOST_COMPILED:
        _compiled.clear()
    document = revision.document
    _compiled[revision_id] = known = Compiled(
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


def compiled(revision_id: int) -> Compiled:
    """For what has been accepted already, and for previews. An altered revision gives a stand-in, never an error."""
    return _compiled.get(revision_id) or _look_up(revision_id, int(time.monotonic()))


@lru_cache(maxsize=64)
def _look_up(revision_id: int, second: int) -> Compiled:
    """A stand-in is kept for a second, so that a list asks once and a row that is put back soon counts again."""
    return _compile(revision_id, integrity.of_revisions([revision_id]).get(revision_id))


def fault_in_sending(revision_id: int, findings: Findings) -> str:
    """Why nothing may be sent with this revision, if it may not."""
    if fault := findings.fault_of(revision_id):
        return fault
    revision = _compile(revision_id, findings)
    for file in revision.renderer.document.attachments:
        if not fixed_files.is_whole(revision.template_id, file.sha256):
            return (
                f"The attachment “{file.name}” of {revision.label} is damaged or gone."
                " Attaching the same file to a draft mends it."
            )
    return revision.fault


def altered_among(revision_ids: Collection[int]) -> dict[int, str]:
    """The revisions whose notices must wait, each with the reason."""
    found = integrity.of_revisions(revision_ids)
    faults = {key: fault_in_sending(key, found[key]) if key in found else _GONE for key in revision_ids}
    return {key: fault for key, fault in faults.items() if fault}


def hold_releases() -> None:
    """Until this transaction ends, no template changes its released revision."""
    sql.execute("SELECT pg_advisory_xact_lock_shared(%s)", [Lock.RELEASES.value])


def wait_for_intake() -> None:
    """Wait for the notices being accepted now, and hold further ones until this transaction ends."""
    Lock.RELEASES.hold()


def released(keys: Collection[str], now: datetime | None = None) -> dict[str, Compiled | None]:
    """The released revision of each template that exists, or a stand-in if the template was altered.

    A timed release counts from its very moment, unless it must be held back.
    """
    now = now or clock.now()
    return {findings.key: _in_use(findings, now) for findings in integrity.of_keys(keys)}


def _in_use(findings: Findings, now: datetime) -> Compiled | None:
    release = findings.statement.release
    if fault := findings.fault_at(now):
        return _stand_in(0, findings, fault)
    revision_id = release.released_id
    if findings.is_due(now) and not _is_held_back(findings.statement.model_dump_json()):
        revision_id = release.scheduled_id
    if revision_id is None:
        return None
    fault = fault_in_sending(revision_id, findings)
    return _stand_in(0, findings, fault) if fault else _compile(revision_id, findings)


def reason_to_hold_back(statement: Statement) -> str:
    """Tries a scheduled release that has fallen due on the notices that came before it."""
    reason: str = import_string(settings.RELEASE_TRIAL)(statement)
    return reason


@lru_cache(maxsize=16)
def _is_held_back(statement_json: str) -> bool:
    """Until a worker has put the outcome on the record, each process finds it out once for itself."""
    return bool(reason_to_hold_back(Statement.model_validate_json(statement_json)))
