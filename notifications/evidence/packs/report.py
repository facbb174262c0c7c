"""A pack's HTML report. It keeps apart what a provider accepted, what it delivered and what a person attested."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.template.loader import render_to_string
from django.utils import timezone

from notifications.content.languages import language_name
from notifications.content.models import Revision, Signature
from notifications.core.enums import State
from notifications.core.labels import STATES, STATUSES
from notifications.evidence.packs import layout
from notifications.evidence.packs.pack_data import NoticeEvidence
from notifications.evidence.verification.states import was_applied
from notifications.ledger.attachments import storage
from notifications.ledger.rules.enums import DecisionKind, Resolution
from notifications.ledger.rules.records import Attempt
from notifications.ledger.timeline import entries, labels

# The resolutions that attest to something. Closing a case or sending again does not.
_ATTESTATIONS: dict[str, str] = {
    Resolution.ATTESTED_DELIVERED: "it arrived",
    Resolution.ATTESTED_NOT_DELIVERED: "it did not arrive",
    Resolution.TOLD_BY_LETTER: "the recipient was told by letter",
    Resolution.TOLD_BY_CALL: "the recipient was told by telephone",
}


@dataclass(frozen=True)
class Cover:
    made_at: datetime
    made_by: str
    fingerprint: str
    # About the files that belong to no notice.
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Wording:
    label: str
    name: str
    title: str
    hash: str
    signatures: list[Signature]
    warnings: list[str]

    @classmethod
    def of(cls, revision_id: int, warnings: list[str]) -> "Wording":
        revision = Revision.objects.get(pk=revision_id)
        signatures = list(revision.signatures.order_by("at"))
        return cls(str(revision), revision.template.name, revision.title, revision.hash, signatures, warnings)


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def _claim(attempt: Attempt, observation: dict[str, Any]) -> dict[str, Any]:
    return {"attempt": attempt, "at": _time(observation["at"]), "inferred": observation["inferred"]}


def _claims(evidence: NoticeEvidence) -> dict[str, list[dict[str, Any]]]:
    """Each attempt's first evidence of acceptance and of delivery, and what people attested."""
    observations = evidence.of_kind("observation")
    claims: dict[str, list[dict[str, Any]]] = {"accepted": [], "delivered": []}
    for attempt in evidence.notice.attempts:
        own = [
            o
            for o in observations
            if o["attempt_id"] == str(attempt.id) and was_applied(attempt, o["source"], o["external_id"])
        ]
        taken = [o for o in own if o["external_id"] or o["state"] in (State.ACCEPTED, State.DELIVERED)]
        if taken:
            claims["accepted"].append(_claim(attempt, taken[0]))
        if delivered := [o for o in own if o["state"] == State.DELIVERED]:
            stands = attempt.state == State.DELIVERED and not attempt.in_conflict
            in_full = evidence.notice.is_complete_on(attempt.channel)
            claims["delivered"].append(_claim(attempt, delivered[0]) | {"stands": stands, "in_full": in_full})
    claims["attested"] = [
        {
            "name": decision["actor_name"],
            "at": _time(decision["at"]),
            "that": _ATTESTATIONS[decision["cause"]],
            "note": evidence.notes.get(decision["note_id"], ""),
        }
        for decision in evidence.of_kind("decision")
        if decision["act"] == DecisionKind.RESOLVED_CASE and decision["cause"] in _ATTESTATIONS
    ]
    return claims


def histories(batch: list[NoticeEvidence]) -> dict[UUID, list[entries.Entry]]:
    with timezone.override(UTC):
        return entries.build_all([evidence.notice for evidence in batch], with_raw=False)


def of_notice(cover: Cover, evidence: NoticeEvidence, wording: Wording, events: list[entries.Entry]) -> bytes:
    notice = evidence.notice
    with timezone.override(UTC):
        context = {
            "cover": cover,
            "notice": notice,
            "evidence": evidence,
            "wording": wording,
            "language": language_name(notice.locale),
            "warnings": evidence.warnings + wording.warnings,
            "status": STATUSES[notice.status],
            "claims": _claims(evidence),
            "attempts": [(a, STATES[a.state], labels.WHYS[a.why]) for a in notice.attempts],
            "events": events,
            "attachments": [
                (file, layout.attachment(file, notice.id)) for file in storage.entries(evidence.contents)
            ],
            "removals": [(row["cause"], _time(row["at"])) for row in evidence.of_kind("removal")],
        }
        return render_to_string("evidence/pack/notice.html", context).encode()


def line(evidence: NoticeEvidence, wording: Wording) -> dict[str, Any]:
    """A notice's line in the index of a pack of several."""
    claims = _claims(evidence)
    return {
        "id": evidence.notice.id,
        "at": evidence.notice.created_at,
        "to": ", ".join(evidence.metadata.get("to", {}).values()) or "Erased",
        "revision": wording.title,
        "status": STATUSES[evidence.notice.status].label,
        "doubtful": bool(evidence.warnings or wording.warnings),
        "accepted": bool(claims["accepted"]),
        "delivered": bool(standing := [claim for claim in claims["delivered"] if claim["stands"]]),
        "in_part": bool(standing) and not any(claim["in_full"] for claim in standing),
        "attested": "; ".join(dict.fromkeys(claim["that"] for claim in claims["attested"])),
    }


def index(cover: Cover, lines: list[dict[str, Any]]) -> bytes:
    with timezone.override(UTC):
        return render_to_string("evidence/pack/index.html", {"cover": cover, "lines": lines}).encode()
