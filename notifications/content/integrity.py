"""Finds changes made directly in the database, by comparing a template's rows with its proof."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from notifications.content import proofs
from notifications.content.models import Revision, Signature, Template, Withdrawal
from notifications.content.proofs import Release, RevisionFacts, Statement
from notifications.core import sql

_NOT_SUBMITTED = "The instance has no proof that this revision was submitted to it."

# A row's xmin and ctid change whenever it is written, so an unchanged template costs this query alone. Someone who
# could fake them would hide an edit, and still only what the proof names would be sent.
_STAMPS = """
    SELECT template.id, key, concat(template.xmin, template.ctid, proof.xmin, proof.ctid, proof.mac, (
        SELECT md5(string_agg(concat(r.xmin, r.ctid, s.xmin, s.ctid, w.xmin, w.ctid), ' ' ORDER BY r.id, s.id))
        FROM content_revision r
        LEFT JOIN content_signature s ON s.revision_id = r.id LEFT JOIN content_withdrawal w ON w.revision_id = r.id
        WHERE r.template_id = template.id
    )) FROM content_template template LEFT JOIN content_proof proof ON proof.template_id = template.id WHERE
"""
# One statement, so that all the rows come from one snapshot.
_ROWS = """
    SELECT to_json(template), proof.statement, proof.mac, ARRAY(
        SELECT to_jsonb(r) || jsonb_build_object(
            'document_json', encode(sha256(convert_to(document_json, 'UTF8')), 'hex'),
            'signatures', ARRAY(SELECT to_jsonb(s) FROM content_signature s WHERE revision_id = r.id),
            'withdrawals', ARRAY(SELECT to_jsonb(w) FROM content_withdrawal w WHERE revision_id = r.id)
        ) FROM content_revision r WHERE r.template_id = template.id
    ), ARRAY(
        SELECT json_build_array(action, detail ->> 'revision') FROM audit_auditevent
        WHERE object_id = template.key AND action = ANY(%s)
    ) FROM content_template template LEFT JOIN content_proof proof ON proof.template_id = template.id
    WHERE template.id = %s
"""


@dataclass(frozen=True, slots=True)
class IntegrityReport:
    """One template's faults, each as a sentence. These objects are cached, so never change one."""

    # As the database has it.
    key: str
    statement: Statement
    template_fault: str
    revision_faults: dict[int, str]
    key_is_altered: bool

    def fault_of(self, revision_id: int) -> str:
        # Under another key, neither the copy of the proof nor the audit trail would show a withdrawal.
        if self.key_is_altered:
            return self.template_fault
        unknown = "" if revision_id in self.statement.revisions else _NOT_SUBMITTED
        return self.revision_faults.get(revision_id, unknown)

    def is_as_submitted(self, revision: Revision) -> bool:
        """Checks this instance's values, since the row may have been altered, read, and then put back."""
        facts = self.statement.revisions.get(revision.pk)
        return facts is not None and proofs.digest_of(revision) == facts.digest

    def fault_of_row(self, revision: Revision) -> str:
        if fault := self.fault_of(revision.pk):
            return fault
        return (
            ""
            if self.is_as_submitted(revision)
            else f"Revision {revision.number} was changed in the database."
        )

    def is_due(self, now: datetime) -> bool:
        at = self.statement.release.scheduled_at
        return at is not None and at <= now

    def in_use_at(self, now: datetime) -> int | None:
        release = self.statement.release
        return release.scheduled_id if self.is_due(now) else release.released_id

    def fault_at(self, now: datetime) -> str:
        """Why the template refuses notices, or an empty string."""
        in_use = self.in_use_at(now)
        return self.template_fault or (self.fault_of(in_use) if in_use else "")


def _where(condition: str, *parameters: object) -> list[IntegrityReport]:
    rows = sql.fetch(f"{_STAMPS} {condition}", parameters, keep_plan=True)
    found = (_compare(template_id, key, stamp, proofs.read_copy(key)) for template_id, key, stamp in rows)
    return list(filter(None, found))


def of_keys(keys: Collection[str]) -> list[IntegrityReport]:
    return _where("key = ANY(%s::text[])", list(keys))


def of_template(template_id: int) -> IntegrityReport:
    return _where("template.id = %s", template_id)[0]


def of_all() -> list[IntegrityReport]:
    return _where("true ORDER BY key")


def of_revisions(revision_ids: Collection[int]) -> dict[int, IntegrityReport]:
    """The result for each revision's template, by revision id. A revision that the database lacks may be left out."""
    if not revision_ids:
        return {}
    owners = "template.id = ANY(ARRAY(SELECT template_id FROM content_revision WHERE id = ANY(%s::bigint[])))"
    return {
        revision_id: report
        for report in _where(owners, list(revision_ids))
        for revision_id in revision_ids
        if revision_id in report.statement.revisions or revision_id in report.revision_faults
    }


def fault_of(revision: Revision) -> str:
    """Why this revision must not be shown as wording, signed or released, or an empty string."""
    return of_template(revision.template_id).fault_of_row(revision)


def problems() -> Iterator[tuple[str, str]]:
    """For verification: each template with each of its faults."""
    for report in of_all():
        subject = f"template {report.key} (content_template)"
        for fault in filter(None, (report.template_fault, *report.revision_faults.values())):
            yield subject, fault[0].lower() + fault[1:].rstrip(".")


@lru_cache(maxsize=2048)
def _compare(template_id: int, key: str, stamp: str, copy: bytes) -> IntegrityReport | None:
    """`stamp` is only a cache key. `copy` is read before the rows, so it is newer only if they were rolled back."""
    if not (found := sql.fetch(_ROWS, [list(proofs.RELEASE_ACTIONS), template_id])):
        return None
    [(row, text, mac, revision_rows, events)] = found
    stored, copied = proofs.authentic(text, mac), proofs.from_copy(copy)
    proven = proofs.latest(stored, copied)
    statement = proven or Statement.blank(Template(template_id, key, built_in=row["built_in"]))
    if stored and stored is proven and stored != copied:
        proofs.keep_copy(stored)
    if key_is_altered := (statement.template_id, statement.key) != (template_id, key):
        was = f" It was {statement.key}." if statement.template_id == template_id else ""
        fault = f"The template's key was changed in the database.{was}"
    elif not proven:
        fault = "The database has no valid proof of what was approved and released."
    elif len(events) > statement.release_events:
        fault = "The audit trail has a later change of release than the template's proof."
        statement.release = Release()
    elif stored is not proven:
        fault = "The template's proof was removed, changed or replaced with an older one in the database."
    else:
        fault = _release_fault(statement, row)
    withdrawn = {label for action, label in events if action == "revision.withdrawn"}
    faults = _revision_faults(statement, revision_rows, withdrawn)
    return IntegrityReport(key, statement, fault, faults, key_is_altered)


def _release_fault(statement: Statement, row: dict[str, Any]) -> str:
    if row["built_in"] != statement.built_in:
        return "The template's built-in mark was changed in the database."
    if row["released_id"] not in (None, *statement.revisions) and not statement.release.released_id:
        return "The released revision was changed or added in the database."
    try:
        is_same = Release.model_validate(row) == statement.release
    except ValidationError:
        is_same = False
    return "" if is_same else "The template's release was changed in the database."


def _revision_faults(statement: Statement, rows: list[dict[str, Any]], withdrawn: set[str]) -> dict[int, str]:
    by_id = {row["id"]: row for row in rows}
    faults = {
        key: f"The instance has no proof that revision {row['number']} was submitted to it."
        for key, row in by_id.items()
        if key not in statement.revisions
    }
    for key, facts in statement.revisions.items():
        if fault := _revision_fault(facts, by_id.get(key), statement.label(key) in withdrawn):
            faults[key] = fault
    return faults


def _revision_fault(facts: RevisionFacts, row: dict[str, Any] | None, was_withdrawn: bool) -> str:
    if row is None:
        return f"Revision {facts.number} was removed from the database."
    if proofs.digest_of_columns(Revision, row) != facts.digest:
        return f"Revision {facts.number} was changed in the database."
    signatures = sorted(proofs.digest_of_columns(Signature, each) for each in row["signatures"])
    if signatures != sorted(digest for _, digest in facts.signatures.values()):
        return f"The signatures of revision {facts.number} were changed in the database."
    withdrawal = "".join(proofs.digest_of_columns(Withdrawal, each) for each in row["withdrawals"])
    if withdrawal != facts.withdrawal or (was_withdrawn and not withdrawal):
        return f"A withdrawal of revision {facts.number} was added, changed or removed in the database."
    return ""
