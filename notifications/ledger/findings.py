"""Stores what providers report, and applies it. Nothing else moves an attempt beyond `sending`.

A `Report` is one statement by a provider. A `Finding` ties reports to an attempt. An `Observation` is a stored report.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from notifications.core import sql
from notifications.core.batches import run_batch_or_each
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.enums import Source, State
from notifications.core.ids import new_id
from notifications.ledger import auto_suppression
from notifications.ledger.locked_notices import LockedNotices
from notifications.ledger.rules import cases, provider_reports, states, transitions
from notifications.ledger.rules.enums import Cause
from notifications.ledger.rules.provider_reports import Finding
from notifications.ledger.rules.records import Attempt, Notice, Observation
from notifications.providers.base import Report

ProviderId = tuple[str | None, str]
DKIM_SIGNED = "dkim_signed"
# The code of a webhook that would suppress, from a provider whose signature does not cover the body.
UNVERIFIED = "unverified"


def record_findings(findings: Sequence[Finding]) -> list[Finding]:
    """Apply findings from whatever source, and return those that could not be recorded."""
    return run_batch_or_each(_record_findings, findings)[1]


def _record_findings(findings: Sequence[Finding]) -> list[None]:
    locked = LockedNotices({finding.notice_id for finding in findings})
    apply_findings(locked, findings)
    locked.write()
    return []


def apply_findings(locked: LockedNotices, findings: Sequence[Finding]) -> None:
    """Keep each report, raise the states, suppress where due, and let the policy decide what follows."""
    notices = [locked.notices[finding.notice_id] for finding in findings]
    attempts = [notice.attempt(f.attempt_id) for f, notice in zip(findings, notices, strict=True)]
    owners = id_owners(
        [
            report.external_id
            for finding, attempt in zip(findings, attempts, strict=True)
            for report in finding.reports
            if report.external_id and report.external_id != attempt.external_id
        ]
    )
    replies: dict[UUID, list[Report]] = defaultdict(list)
    about_this_attempt = []
    for finding, notice, attempt in zip(findings, notices, attempts, strict=True):
        credible = []
        for report in finding.reports:
            if report.vague and attempt.seen >= states.BIT[State.TRANSIENT_FAILURE]:
                # Its outcome is known, and this may be an out-of-office reply or that failure without its cause.
                report = replace(report, state=None, reason=None)
            if report.inferred and not report.external_id:  # A bounce that names only the address.
                report = replace(report, state=None)
                cases.open_for_possible_bounce(notice, attempt, locked.now)
            if report.dkim:
                add_observation(locked, attempt, Source.SYSTEM, Report(status=DKIM_SIGNED)).code = report.dkim
            observation = add_observation(locked, attempt, finding.source, report)
            if _clashes(attempt, report, owners):
                transitions.open_case_once(notice, attempt, Cause.ID_CLASH, locked.now)
                credible.append(Report(state=_state_despite_clash(finding.source, report)))
            else:
                credible.append(report)
                about_this_attempt.append(observation)
        _apply(locked, notice, attempt, finding, credible)
        if finding.source == Source.SEND_REPLY:
            replies[notice.id].extend(credible)
    auto_suppression.suppress_where_due(locked, about_this_attempt)
    locked.apply_policy(replies)


def _apply(
    locked: LockedNotices, notice: Notice, attempt: Attempt, finding: Finding, reports: list[Report]
) -> None:
    if not provider_reports.apply(notice, attempt, finding.source, reports, locked.now):
        provider_reports.count_lookup(notice, attempt, finding, locked.now)


def raw_hash(raw: bytes) -> UUID | None:
    return keyed_hash("raw reply", raw) if raw else None


def add_observation(locked: LockedNotices, attempt: Attempt, source: Source, report: Report) -> Observation:
    observation = Observation(
        new_id(locked.now),
        attempt.notice_id,
        attempt.id,
        locked.now,
        source,
        report.answer,
        report.state or "",
        report.reason or "",
        report.external_id,
        report.provider_time,
        report.status,
        report.code,
        report.weak,
        report.inferred,
        raw_hash(report.raw),
    )
    locked.observations.append(observation)
    if report.raw:
        locked.encrypted.add_ciphertext(observation.id, attempt.notice_id, report.raw, is_content=True)
    return observation


def id_owners(external_ids: list[str]) -> dict[ProviderId, UUID]:
    """The attempts that already have these provider ids."""
    if not external_ids:
        return {}
    rows = sql.fetch(
        "SELECT provider, external_id, id FROM ledger_attempt WHERE external_id = ANY(%b::text[])",
        [external_ids],
    )
    return {(provider, external_id): attempt_id for provider, external_id, attempt_id in rows}


def _clashes(attempt: Attempt, report: Report, owners: dict[ProviderId, UUID]) -> bool:
    """A provider id belongs to one attempt, and an attempt has one provider id."""
    if not report.external_id:
        return False
    if attempt.external_id:
        return attempt.external_id != report.external_id
    return owners.setdefault((attempt.provider, report.external_id), attempt.id) != attempt.id


def _state_despite_clash(source: Source, report: Report) -> State | None:
    # The reply to our own request is about this attempt whatever id it gives; other evidence may not be.
    return report.state if source == Source.SEND_REPLY else None
