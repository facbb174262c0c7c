"""Makes evidence packs. A pack is streamed, and never stored."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

import orjson
from django.db.models import QuerySet
from more_itertools import chunked

from notifications.content import attachment_storage, catalogue, images
from notifications.content.image_storage import NO_TEMPLATE
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption import keyring
from notifications.core.errors import Refused
from notifications.evidence.packs import layout, pack_data, report
from notifications.evidence.packs.archive import Archive, as_json
from notifications.evidence.packs.pack_data import NoticeEvidence
from notifications.evidence.seals import chain
from notifications.ledger.attachments import storage
from notifications.ledger.models import Notice
from notifications.ledger.timeline.entries import Entry

MOST_NOTICES = 50_000
_AT_ONCE = 200


def _ids_of(notices: QuerySet[Notice]) -> list[UUID]:
    ids = list(notices.order_by("id").values_list("id", flat=True)[: MOST_NOTICES + 1])
    if len(ids) > MOST_NOTICES:
        raise Refused(f"A pack holds at most {MOST_NOTICES:,} notices. Narrow the dates, and make several.")
    return ids


def export(
    notices: QuerySet[Notice],
    *,
    by: Actor,
    more_files: dict[str, Any] | None = None,
    warnings: Sequence[str] = (),
) -> Iterator[bytes]:
    """The zip, in pieces. It goes on the audit trail now, before the first byte is asked for.

    `warnings` are about `more_files`.
    """
    ids = _ids_of(notices)
    if not ids and not more_files:
        raise Refused("No notice matches, so there is nothing to put in a pack.")
    audit.record(
        by, [audit.Entry("evidence.exported", "notice", key, {"notices_in_pack": len(ids)}) for key in ids]
    )
    return _Builder(by, ids, warnings).pieces(more_files or {})


def add_revision_files(archive: Archive, revision_id: int) -> Iterator[bytes]:
    """Add the revision's attachments and images that the pack lacks, and yield the zip's next pieces."""
    revision = catalogue.compiled(revision_id)
    document = revision.renderer.document
    files = [
        *(
            (layout.attachment(file.entry(fixed=True)), revision.template_id, file)
            for file in document.attachments
        ),
        *((layout.image(images.entry(file)), NO_TEMPLATE, file) for file in images.of_document(document)),
    ]
    for name, template_id, file in files:
        if name not in archive and (content := attachment_storage.read(template_id, file.sha256)):
            archive.add(name, content)
            yield archive.take()


class _Builder:
    def __init__(self, by: Actor, ids: list[UUID], warnings: Sequence[str]) -> None:
        self._ids = ids
        self._cover = report.Cover(clock.now(), by.name, chain.key_fingerprint(), warnings)
        self._archive = Archive(self._cover.made_at)
        self._proofs = pack_data.ProofWriter()
        self._wordings: dict[int, report.Wording] = {}

    def pieces(self, more_files: dict[str, Any]) -> Iterator[bytes]:
        lines, in_pack = [], set(self._ids)
        for ids in chunked(self._ids, _AT_ONCE):
            batch = pack_data.read_evidence(ids)
            histories = report.histories(batch)
            for evidence in batch:
                yield from self._attachments(evidence)
                wording = self._wording(evidence.notice.revision_id)
                lines.append(report.Summary.of(evidence, wording, in_pack))
                self._add_notice(evidence, lines[-1], histories[evidence.notice.id])
            yield self._archive.take()
        if len(self._ids) != 1:
            self._archive.add(layout.REPORT, report.index(self._cover, lines))
        for name, value in more_files.items():
            self._archive.add(name, as_json(value))
        self._archive.add(layout.SEALS, as_json(self._proofs.signed_seals()))
        yield self._archive.finish(
            keyring.in_force("signing"),
            made_by=self._cover.made_by,
            notices=len(lines),
            warnings=self._cover.warnings,
        )

    def _attachments(self, evidence: NoticeEvidence) -> Iterator[bytes]:
        """A revision's files go in once. Each file is handed out at once, so that memory stays flat."""
        notice, listed = evidence.notice, storage.entries(evidence.contents)
        if notice.revision_id not in self._wordings:
            yield from add_revision_files(self._archive, notice.revision_id)
        for name in map(layout.image, images.entries(evidence.contents.get("email", {}))):
            if name not in self._archive:
                evidence.warnings.append(f"image {name} can no longer be read")
        given = storage.given_files(notice.id, listed)
        for entry in listed:
            if (name := layout.attachment(entry, notice.id)) in self._archive:
                continue
            if content := None if entry["fixed"] else given.get(entry["sha256"]):
                self._archive.add(name, content)
                yield self._archive.take()
            else:
                evidence.warnings.append(f"attachment {name} can no longer be read")

    def _wording(self, revision_id: int) -> report.Wording:
        if revision_id not in self._wordings:
            rows = pack_data.revision_rows(revision_id)
            wording = self._wordings[revision_id] = report.Wording.of(
                revision_id, rows, pack_data.warnings_about_wording(revision_id, rows)
            )
            self._archive.add(
                f"revisions/{wording.label}.json", as_json(self._proofs.revision_file(revision_id, rows))
            )
        return self._wordings[revision_id]

    def _add_notice(self, evidence: NoticeEvidence, summary: report.Summary, events: list[Entry]) -> None:
        notice, folder = evidence.notice, layout.folder_of(evidence.notice.id)
        record = {
            "id": notice.id,
            "revision": summary.wording.label,
            "status": notice.status,
            "attempts": [
                {"id": a.id, "evidence_state": a.state, "reason": a.reason, "external_id": a.external_id}
                for a in notice.attempts
            ],
            "request": evidence.metadata or None,
            "data": evidence.contents.get("data"),
            "salt": evidence.contents.get("salt"),
            "notes": evidence.notes,
            "warnings": summary.warnings,
            "rows": self._proofs.entries(evidence.rows),
        }
        self._archive.add(f"{folder}/record.json", as_json(record))
        for channel in layout.CHANNELS:
            if content := evidence.contents.get(channel):
                self._archive.add(
                    f"{folder}/{channel}.json", orjson.dumps(content, option=orjson.OPT_SORT_KEYS)
                )
        for observation_id, raw in evidence.raw.items():
            self._archive.add(f"{folder}/raw/{observation_id}.txt", raw)
        name = layout.REPORT if len(self._ids) == 1 else f"{folder}/{layout.REPORT}"
        self._archive.add(name, report.of_notice(self._cover, evidence, summary, events, len(self._ids)))
