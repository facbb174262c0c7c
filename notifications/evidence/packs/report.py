"""A pack's HTML report. It keeps apart what a provider accepted, what it delivered and what a person attested."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.template.loader import render_to_string
from django.utils import timezone

from notifications.content import image_display, images
from notifications.content.languages import language_name
from notifications.content.models import Meaning, Revision
from notifications.core.labels import STATES, STATUSES
from notifications.evidence.packs import layout, outcomes
from notifications.evidence.packs.pack_data import NoticeEvidence, of_kind, sealed_time
from notifications.evidence.seals.sealed_rows import SealedRow
from notifications.ledger.attachments import storage
from notifications.ledger.rules import duties
from notifications.ledger.rules.enums import Told
from notifications.ledger.timeline import entries, labels

# A pack may lack the linked notices, so these speak of one notice alone.
# Each report that shows an image holds a copy of it.
_MOST_IMAGE_BYTES = 200_000_000
_TOLD: dict[str, str] = {
    Told.DELIVERED: "A provider reported that this notice was delivered.",
    Told.ATTESTED: "A person attests that the recipient was told. No provider's report shows it.",
    Told.ACCEPTED: "A provider accepted this notice, and has reported no delivery.",
    Told.UNKNOWN: "It is not known whether this notice reached the recipient.",
    Told.INCOMPLETE: "Only a text message went, without this notice's attachments.",
    Told.NO: "This notice has not reached the recipient.",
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
    needs_approval: bool
    signatures: list[dict[str, Any]]
    withdrawal: dict[str, Any] | None
    warnings: list[str]

    @classmethod
    def of(cls, revision_id: int, rows: list[SealedRow], warnings: list[str]) -> "Wording":
        """`rows` are the revision's sealed rows that go into the pack, so the report says no more than they do."""
        revision = Revision.objects.get(pk=revision_id)
        signatures, withdrawals = (
            [row | {"at": sealed_time(row["at"])} for row in of_kind(rows, kind)]
            for kind in ("signature", "withdrawal")
        )
        return cls(
            str(revision),
            revision.template.name,
            revision.title,
            revision.hash,
            revision.approvals_needed > 0,
            [row | {"label": dict(Meaning.choices).get(str(row["meaning"]))} for row in signatures],
            next(iter(withdrawals), None),
            warnings,
        )

    @property
    def approvals(self) -> list[dict[str, Any]]:
        return [row for row in self.signatures if row["meaning"] == Meaning.APPROVED]


@dataclass(frozen=True)
class Summary:
    """What opens a notice's report, and is its line in the index of a pack of several."""

    id: UUID
    asked_at: datetime
    recipient_id: str
    told: str
    channels: list[outcomes.ChannelOutcome]
    attestations: list[outcomes.Attestation]
    # Each with its relation, and whether it is in the pack.
    links: list[tuple[UUID, str, bool]]
    wording: Wording
    last_sent_at: datetime | None
    # "a test" or "made up for a demonstration", if it is no real notice.
    caveat: str
    warnings: list[str]

    @classmethod
    def of(cls, evidence: NoticeEvidence, wording: Wording, in_pack: Collection[UUID]) -> "Summary":
        notice = evidence.notice
        return cls(
            notice.id,
            notice.created_at,
            evidence.metadata.get("recipient_id") or "",
            _TOLD[duties.told_by_notice(notice)],
            outcomes.of_channels(evidence, outcomes.of_attempts(evidence)),
            outcomes.attestations(evidence),
            [(key, relation, key in in_pack) for key, relation in outcomes.links(evidence).items()],
            wording,
            max(filter(None, (attempt.sent_at for attempt in notice.attempts)), default=None),
            "made up for a demonstration" if notice.made_up else "a test" if notice.is_test else "",
            evidence.warnings + wording.warnings,
        )

    @property
    def sent(self) -> list[outcomes.ChannelOutcome]:
        return [each for each in self.channels if each.was_sent]


def histories(batch: list[NoticeEvidence]) -> dict[UUID, list[entries.Entry]]:
    with timezone.override(UTC):
        return entries.build_all([evidence.notice for evidence in batch], with_raw=False)


def of_notice(
    cover: Cover,
    evidence: NoticeEvidence,
    summary: Summary,
    events: list[entries.Entry],
    notices_in_pack: int,
) -> bytes:
    notice, attempts = evidence.notice, outcomes.of_attempts(evidence)
    contents = [
        (each, evidence.contents[each.channel])
        for each in summary.channels
        if each.channel in evidence.contents
    ]
    with timezone.override(UTC):
        context = {
            "cover": cover,
            "notice": notice,
            "evidence": evidence,
            "summary": summary,
            "wording": summary.wording,
            "language": language_name(notice.locale),
            "status": STATUSES[notice.status],
            "accepted": [each.accepted for each in attempts if each.accepted],
            "delivered": [
                (each, notice.is_complete_on(each.attempt.channel)) for each in attempts if each.delivered
            ],
            "attempts": [(a, STATES[a.state], labels.WHYS[a.why]) for a in notice.attempts],
            "events": events,
            "sent": [pair for pair in contents if pair[0].was_sent],
            "unsent": [pair for pair in contents if not pair[0].was_sent],
            "attachments": [
                (file, layout.attachment(file, notice.id)) for file in storage.entries(evidence.contents)
            ],
            **_email_context(evidence.contents.get("email", {}), notices_in_pack),
            "removals": [(row["cause"], sealed_time(row["at"])) for row in evidence.of_kind("removal")],
        }
        return render_to_string("evidence/pack/notice.html", context).encode()


def _email_context(email: dict[str, Any], notices_in_pack: int) -> dict[str, Any]:
    html, listed = email.get("html", ""), images.entries(email)
    shows_images = sum(each["size"] for each in listed) * notices_in_pack <= _MOST_IMAGE_BYTES
    return {
        "html": image_display.with_images(html, listed) if shows_images else html,
        "images": [(each, layout.image(each)) for each in listed],
        "shows_images": shows_images,
        "remote_images": image_display.remote_in_html(html),
    }


def index(cover: Cover, summaries: list[Summary]) -> bytes:
    with timezone.override(UTC):
        return render_to_string("evidence/pack/index.html", {"cover": cover, "lines": summaries}).encode()
