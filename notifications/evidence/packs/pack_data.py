"""Reads everything that a pack holds about some notices, with the proof that each row was sealed."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

import orjson
from django.db.models import Q

from notifications.content import integrity, notes
from notifications.content.models import Revision, Template
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.records import decrypt_records, read_ciphertexts
from notifications.evidence.models import Seal
from notifications.evidence.seals import sealed_rows, signatures
from notifications.evidence.seals.merkle import Tree
from notifications.evidence.seals.sealed_rows import (
    SealedRow,
    locate_or_seal,
    read_with_seals,
    warnings_about,
)
from notifications.evidence.verification import configuration, contents, states
from notifications.ledger.locked_notices import read_notices
from notifications.ledger.routing.models import SendingPause
from notifications.ledger.rules.records import Notice

_TREES_KEPT = 32


@dataclass
class NoticeEvidence:
    """What a pack holds about one notice."""

    notice: Notice
    metadata: dict[str, Any]
    contents: dict[str, Any]
    rows: list[SealedRow]
    raw: dict[UUID, bytes] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def of_kind(self, name: str) -> list[dict[str, Any]]:
        return of_kind(self.rows, name)


def of_kind(rows: list[SealedRow], name: str) -> list[dict[str, Any]]:
    return [orjson.loads(row.text) for row in rows if row.kind.name == name]


def sealed_time(text: str) -> datetime:
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def _noted_events(revision_id: int) -> list[AuditEvent]:
    """The events whose notes are a revision's summary and its signers' comments."""
    revision = Revision.objects.filter(pk=revision_id).defer("document_json")
    return list(notes.events_with_notes(list(revision)).exclude(action=notes.COMMENTED))


def warnings_about_wording(revision_id: int, rows: list[SealedRow]) -> list[str]:
    """What is wrong with a revision, whose sealed `rows` are given, or with its signatures or its name."""
    findings = integrity.of_revisions([revision_id]).get(revision_id)
    fault = findings.fault_of(revision_id) if findings else ""
    names = configuration.name_problems(Template.objects.filter(revisions=revision_id))
    lost = contents.note_problems([event.id for event in _noted_events(revision_id)])
    return [*warnings_about(rows), *filter(None, [fault]), *map(str, [*names, *lost])]


def revision_rows(revision_id: int) -> list[SealedRow]:
    columns = {"revision": "id", "signature": "revision_id", "withdrawal": "revision_id"}
    rows = [row for kind, column in columns.items() for row in sealed_rows.read(kind, column, [revision_id])]
    locate_or_seal(rows)
    return rows


def _warnings_about_pauses(since: datetime | None) -> list[str]:
    """A notice's timeline shows the pauses that delayed it, with their reasons, so those are checked too."""
    if not since:
        return []
    pauses = dict(SendingPause.objects.exclude(ended_at__lte=since).values_list("id", "end_event_id"))
    rows = [row for kind in ("stoppage", "stoppage_end") for row in read_with_seals(kind, "id", list(pauses))]
    return [
        *warnings_about(rows),
        *map(str, contents.note_problems([*pauses, *filter(None, pauses.values())])),
    ]


def read_evidence(notice_ids: list[UUID]) -> list[NoticeEvidence]:
    # Read before the rows, so that the pack holds the evidence for every state that it shows.
    notices = read_notices(notice_ids)
    # Likewise, so that the rows include any purge that explains missing content.
    plaintexts = decrypt_records(notice_ids, contents=True)
    rows = sealed_rows.read_notices_rows(notice_ids) + sealed_rows.read(
        "audit_event", "object_id", [*map(str, notice_ids)]
    )
    locate_or_seal(rows)
    texts = read_ciphertexts(row.key for row in rows if row.kind.name in ("observation", "audit_event"))
    by_notice = defaultdict(list)
    for row in rows:
        by_notice[str(row.owner)].append(row)
    problems = states.problems(notice_ids) + contents.notice_problems(notice_ids)
    problems += contents.note_problems([row.key for row in rows if row.kind.name == "audit_event"])
    pauses = _warnings_about_pauses(min((notice.created_at for notice in notices.values()), default=None))
    found = []
    for notice_id in filter(notices.__contains__, notice_ids):
        plaintext, own = plaintexts.get(notice_id), by_notice[str(notice_id)]
        evidence = NoticeEvidence(
            notices[notice_id],
            plaintext.metadata if plaintext else {},
            plaintext.contents if plaintext else {},
            own,
        )
        for row in own:
            if row.key in texts and row.kind.name == "observation":
                evidence.raw[row.key] = texts[row.key]
            elif row.key in texts:
                evidence.notes[str(row.key)] = texts[row.key].decode()
        subjects = {row.kind.describe(row.key) for row in own} if problems else set()
        evidence.warnings = warnings_about(own) + [
            str(problem) for problem in problems if problem.subject in subjects
        ]
        evidence.warnings += pauses
        found.append(evidence)
    return found


class ProofWriter:
    """Writes inclusion proofs, and remembers the seals that they lead to."""

    def __init__(self) -> None:
        self.seal_numbers: set[int] = set()
        self._tree = lru_cache(_TREES_KEPT)(self._build_tree)

    @staticmethod
    def _build_tree(seal: Seal) -> Tree:
        return Tree(bytes(seal.leaves))

    def signed_seals(self) -> list[Any]:
        """Those that the proofs lead to, and those that hand one signing key over to the next."""
        wanted = Q(number__in=self.seal_numbers) | Q(kind__in=(signatures.HANDOVER, signatures.TAKEOVER))
        seals = Seal.objects.filter(wanted).only("statement", "signature").order_by("number")
        return [seal.signed for seal in seals]

    def revision_file(self, revision_id: int, rows: list[SealedRow]) -> dict[str, Any]:
        """A revision's sealed `rows`, with its summary and its signers' comments under their audit events' ids."""
        ids = [event.id for event in _noted_events(revision_id)]
        return {
            "rows": self.entries([*rows, *read_with_seals("audit_event", "id", ids)]),
            "notes": {str(key): text.decode() for key, text in read_ciphertexts(ids).items()},
        }

    def entries(self, rows: list[SealedRow]) -> list[dict[str, Any]]:
        self.seal_numbers.update(row.seal.number for row in rows if row.seal)
        return [
            {
                "kind": row.kind.name,
                "row": row.text,
                "seal": row.seal and row.seal.number,
                "index": row.index,
                "proof": [node.hex() for node in self._tree(row.seal).proof(row.index)] if row.seal else [],
            }
            for row in rows
        ]
