"""What is sealed. A column list never changes once released: to seal another column, add a version."""

from dataclasses import dataclass
from uuid import UUID

from django.apps import apps
from django.db import models


@dataclass(frozen=True)
class SealKind:
    name: str
    model_label: str
    # The column that dates a row.
    time: str
    versions: tuple[str, ...]
    # True if its columns are filled in later, once, together with `time`.
    set_later: bool = False
    # SQL that holds for a row sealed under an older version: how the newer columns follow from the older.
    implied: str = ""

    @property
    def model(self) -> type[models.Model]:
        return apps.get_model(self.model_label)

    @property
    def table(self) -> str:
        return self.model._meta.db_table

    @property
    def version(self) -> int:
        return len(self.versions)

    @property
    def _numbered(self) -> bool:
        return not isinstance(self.model._meta.pk, models.UUIDField)

    @property
    def key(self) -> str:
        """SQL for a row's id as a UUID, which is how seals list rows of any table."""
        column = f"item.{self.model._meta.pk.column}"
        return f"lpad(to_hex({column}), 32, '0')::uuid" if self._numbered else column

    @property
    def rows(self) -> str:
        """SQL that a further condition can follow."""
        return f"{self.table} item WHERE item.{self.time} IS NOT NULL"

    def text(self, version: int) -> str:
        """SQL for the JSON that is hashed. No setting of the server or the session changes it."""
        fields = {field.column: field for field in self.model._meta.concrete_fields}
        values = (f'{_spelled(fields[name])} AS "{name}"' for name in self.versions[version - 1].split())
        return f"(SELECT row_to_json(sealed)::text FROM (SELECT {', '.join(values)}) sealed)"

    def lookup(self, version: int) -> str:
        """SQL that joins each `listed.key` to its row's `leaf` and time, `at`."""
        return (
            f"LEFT JOIN LATERAL (SELECT sha256('\\x00'::bytea || convert_to({self.text(version)}, 'UTF8')) AS leaf,"
            f" item.{self.time} AS at FROM {self.rows} AND {self.key} = listed.key LIMIT 1) found ON true"
        )

    def describe(self, key: UUID) -> str:
        return f"{self.name} {key.int if self._numbered else key} ({self.table})"


def _spelled(field: "models.Field[object, object]") -> str:
    column = f'item."{field.column}"'
    if isinstance(field, models.DateTimeField):
        return f"{column} AT TIME ZONE 'UTC'"
    return f"encode({column}, 'hex')" if isinstance(field, models.BinaryField) else column


_KINDS = (
    SealKind(
        "revision",
        "content.Revision",
        "submitted_at",
        (
            "id template_id number hash document_json editor_ids approvals_needed summary submitted_by_id submitted_at",
        ),
    ),
    SealKind(
        "signature",
        "content.Signature",
        "at",
        ("id revision_id revision_hash person_id name meaning comment tie at",),
    ),
    SealKind("comment", "content.Comment", "at", ("id revision_id name text at",)),
    SealKind("withdrawal", "content.Withdrawal", "at", ("id revision_id name note_id at",)),
    SealKind("rendered_samples", "content.RenderedSamples", "at", ("id revision_id parts_json name at",)),
    SealKind(
        "notice",
        "ledger.Notice",
        "created_at",
        (
            "id key_hash fingerprint template_id revision_id created_at actor_id actor_name locale time_zone priority"
            " send_at expires_at replaces_id follows_id email_key sms_key email_hash sms_hash reference_key"
            " recipient_id_key made_up is_test",
        ),
    ),
    SealKind(
        "attempt",
        "ledger.Attempt",
        "created_at",
        ("id notice_id number channel why revision_id content_hash priority created_at",),
    ),
    SealKind(
        "submission", "ledger.Attempt", "sent_at", ("id notice_id provider proof sent_at",), set_later=True
    ),
    SealKind(
        "observation",
        "ledger.Observation",
        "at",
        (
            "id notice_id attempt_id at source answer state reason external_id provider_time status code weak"
            " inferred raw_hash",
        ),
    ),
    SealKind(
        "decision",
        "ledger.Decision",
        "at",
        ("id notice_id attempt_id at act cause detail actor_name note_id",),
    ),
    SealKind("stoppage", "ledger.SendingPause", "since", ("id provider template_id cause since by",)),
    SealKind(
        "stoppage_end",
        "ledger.SendingPause",
        "ended_at",
        ("id ended_at ended_by end_event_id",),
        set_later=True,
    ),
    SealKind("mailing", "mailings.Mailing", "created_at", ("id name template_id created_at made_up",)),
    SealKind(
        "confirmation",
        "mailings.Confirmation",
        "at",
        ("id upload_id mailing_id number digest preparer_name person_id name at",),
    ),
    SealKind("row_hashes", "mailings.RowHashes", "at", ("id last_id upload_id hashes at",)),
    SealKind("letter", "mailings.Letter", "at", ("id row_id sent_on name at",)),
    SealKind("removal", "evidence.Removal", "at", ("id notice_id at cause",)),
    SealKind("deletion", "evidence.Deletion", "at", ("id at",)),
    SealKind("hold", "evidence.Hold", "placed_at", ("id scope target placed_at placed_by event_id",)),
    SealKind("hold_release", "evidence.Hold", "released_at", ("id released_at released_by",), set_later=True),
    SealKind(
        "verification", "evidence.Verification", "at", ("id at actor_name seals rows problem_count problems",)
    ),
    SealKind("recovery", "recovery.Recovery", "noticed_at", ("id sign lost_from noticed_at search_from",)),
    SealKind(
        "recovery_end",
        "recovery.Recovery",
        "resumed_at",
        ("id resumed_at resumed_by watch_until",),
        set_later=True,
    ),
    SealKind(
        "suppression",
        "suppression.Suppression",
        "created_at",
        (
            "id recipient_key channel reason scope created_at notice_id observation_id import_id import_row as_of"
            " added_by rules_version",
            "id recipient_key channel reason scope created_at notice_id observation_id import_id import_row as_of"
            " added_by rules_version kind origin",
        ),
        implied="""
            origin = coalesce(import_id, notice_id, '00000000-0000-0000-0000-000000000000') AND item.kind = CASE
                WHEN import_id IS NOT NULL THEN 'import' WHEN notice_id IS NOT NULL THEN 'notice'
                WHEN added_by <> 'Notice Ledger' THEN 'hand' WHEN channel = 'sms' THEN 'text' ELSE 'provider'
            END
        """,
    ),
    SealKind(
        "lift",
        "suppression.Suppression",
        "lifted_at",
        ("id lifted_at lifted_by lift_note_id", "id lifted_at lifted_by lift_note_id undone"),
        set_later=True,
        implied="NOT undone OR import_id IS NOT NULL",
    ),
    SealKind(
        "rules", "suppression.Rules", "proposed_at", ("version reasons proposed_by_id proposed_at event_id",)
    ),
    SealKind(
        "rules_decision", "suppression.RulesDecision", "at", ("rules_id approved person_id at event_id",)
    ),
    SealKind(
        "audit_event",
        "audit.AuditEvent",
        "at",
        ("id at actor_kind actor_id actor_name action object_kind object_id detail has_note",),
    ),
)
KINDS = {kind.name: kind for kind in _KINDS}
# The kinds that make up one notice's record, each with the column that names the notice.
OF_A_NOTICE = {"notice": "id"} | dict.fromkeys(
    ("attempt", "submission", "observation", "decision", "removal"), "notice_id"
)

# Protected by a trigger and not sealed, each with the reason.
LEFT_OUT = {
    "evidence_seal": "Each is signed, and chained to the one before.",
    "content_template": "Sealed audit events give its key and name, and verification compares them.",
    "ledger_case": "Sealed decisions open and resolve each case, and verification compares the two.",
}
