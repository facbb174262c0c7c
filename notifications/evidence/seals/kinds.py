"""Which columns of which tables are sealed. The apps above this one register theirs in `seals.py`.

A released column list never changes: to seal another column, add a version.
"""

from dataclasses import dataclass
from uuid import UUID

from django.db import models

from notifications.content.models import Comment, RenderedSamples, Revision, Signature, Withdrawal
from notifications.content.shared.models import ChangeSet, ChangeSetDecision, ChangeSetRevision, SharedVersion
from notifications.core.audit.models import AuditEvent
from notifications.core.registry import Registry
from notifications.evidence.models import Deletion, Hold, Removal, Verification
from notifications.ledger.models import Attempt, Decision, Notice, Observation
from notifications.ledger.routing.models import SendingPause
from notifications.suppression.models import Rules, RulesDecision, Suppression


@dataclass(frozen=True)
class SealKind:
    """Some columns of a table that are sealed together. A seal holds rows of one kind."""

    name: str
    model: type[models.Model]
    # The column that dates a row.
    time: str
    # For each version, its column names, separated by spaces.
    versions: tuple[str, ...]
    # True if its columns are filled in later, once, together with `time`.
    set_later: bool = False
    # SQL that holds for a row sealed under an older version: how the newer columns follow from the older.
    implied: str = ""

    @property
    def table(self) -> str:
        return self.model._meta.db_table

    @property
    def version(self) -> int:
        return len(self.versions)

    @property
    def _has_integer_id(self) -> bool:
        return not isinstance(self.model._meta.pk, models.UUIDField)

    @property
    def key(self) -> str:
        """SQL for a row's id as a UUID, which is how seals list rows of any table."""
        column = f"item.{self.model._meta.pk.column}"
        return f"lpad(to_hex({column}), 32, '0')::uuid" if self._has_integer_id else column

    @property
    def rows(self) -> str:
        """SQL for the rows of this kind, as `item`. It ends in a WHERE clause, which AND can extend."""
        return f"{self.table} item WHERE item.{self.time} IS NOT NULL"

    def text(self, version: int) -> str:
        """SQL for the JSON that is hashed. No setting of the server or the session changes it."""
        fields = {field.column: field for field in self.model._meta.concrete_fields}
        values = (f'{_column_sql(fields[name])} AS "{name}"' for name in self.versions[version - 1].split())
        return f"(SELECT row_to_json(sealed)::text FROM (SELECT {', '.join(values)}) sealed)"

    def leaf(self, version: int) -> str:
        """SQL for the row's hash, as a seal lists it."""
        return f"sha256('\\x00'::bytea || convert_to({self.text(version)}, 'UTF8'))"

    def lookup(self, version: int) -> str:
        """SQL that joins each `listed.key` to its row's `leaf` and time, `at`."""
        return (
            f"LEFT JOIN LATERAL (SELECT {self.leaf(version)} AS leaf,"
            f" item.{self.time} AS at FROM {self.rows} AND {self.key} = listed.key LIMIT 1) found ON true"
        )

    def describe(self, key: UUID) -> str:
        return f"{self.name} {key.int if self._has_integer_id else key} ({self.table})"


def _column_sql(field: "models.Field[object, object]") -> str:
    column = f'item."{field.column}"'
    if isinstance(field, models.DateTimeField):
        return f"{column} AT TIME ZONE 'UTC'"
    return f"encode({column}, 'hex')" if isinstance(field, models.BinaryField) else column


KINDS = Registry[SealKind](
    "seals", required=("mailing", "confirmation", "row_hashes", "letter", "recovery", "recovery_end")
)


def register(*kinds: SealKind) -> None:
    for kind in kinds:
        KINDS.register(kind.name, kind)


register(
    SealKind(
        "revision",
        Revision,
        "submitted_at",
        (
            "id template_id number hash document_json editor_ids approvals_needed summary submitted_by_id submitted_at",
        ),
    ),
    SealKind(
        "signature",
        Signature,
        "at",
        ("id revision_id revision_hash person_id name meaning comment tie at",),
    ),
    SealKind("comment", Comment, "at", ("id revision_id name text at",)),
    SealKind("withdrawal", Withdrawal, "at", ("id revision_id name note_id at",)),
    SealKind("rendered_samples", RenderedSamples, "at", ("id revision_id parts_json name at",)),
    SealKind("change_set", ChangeSet, "at", ("id editor_ids submitted_by_id pushed at",)),
    SealKind("shared_version", SharedVersion, "at", ("id change_set_id key number wording_json hash at",)),
    SealKind("change_set_revision", ChangeSetRevision, "at", ("id change_set_id revision_id base_id at",)),
    SealKind("change_set_decision", ChangeSetDecision, "at", ("id change_set_id outcome name at",)),
    SealKind(
        "notice",
        Notice,
        "created_at",
        (
            "id key_hash fingerprint template_id revision_id created_at actor_id actor_name locale time_zone priority"
            " send_at expires_at replaces_id follows_id email_key sms_key email_hash sms_hash reference_key"
            " recipient_id_key made_up is_test",
            "id key_hash fingerprint template_id revision_id created_at actor_id actor_name locale time_zone priority"
            " send_at expires_at replaces_id follows_id email_key sms_key email_hash sms_hash reference_key"
            " recipient_id_key made_up is_test mailing_id",
        ),
        # 0.1.0 gave each mailing a priority of its own. A reissue had none, and is compared with what it replaces.
        implied="""
            CASE WHEN item.priority > 2
                THEN mailing_id IS NOT DISTINCT FROM (SELECT id FROM mailings_mailing WHERE priority = item.priority)
                    AND mailing_id IS NOT NULL
                ELSE mailing_id IS NULL OR (duty_id <> item.id) IS TRUE
            END
        """,
    ),
    SealKind(
        "attempt",
        Attempt,
        "created_at",
        ("id notice_id number channel why revision_id content_hash priority created_at",),
    ),
    SealKind("submission", Attempt, "sent_at", ("id notice_id provider proof sent_at",), set_later=True),
    SealKind(
        "observation",
        Observation,
        "at",
        (
            "id notice_id attempt_id at source answer state reason external_id provider_time status code weak"
            " inferred raw_hash",
        ),
    ),
    SealKind(
        "decision",
        Decision,
        "at",
        ("id notice_id attempt_id at act cause detail actor_name note_id",),
    ),
    SealKind("stoppage", SendingPause, "since", ("id provider template_id cause since by",)),
    SealKind(
        "stoppage_end",
        SendingPause,
        "ended_at",
        ("id ended_at ended_by end_event_id",),
        set_later=True,
    ),
    SealKind("removal", Removal, "at", ("id notice_id at cause",)),
    SealKind("deletion", Deletion, "at", ("id at",)),
    SealKind("hold", Hold, "placed_at", ("id scope target placed_at placed_by event_id",)),
    SealKind("hold_release", Hold, "released_at", ("id released_at released_by",), set_later=True),
    SealKind("verification", Verification, "at", ("id at actor_name seals rows problem_count problems",)),
    SealKind(
        "suppression",
        Suppression,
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
        Suppression,
        "lifted_at",
        ("id lifted_at lifted_by lift_note_id", "id lifted_at lifted_by lift_note_id undone"),
        set_later=True,
        implied="NOT undone OR import_id IS NOT NULL",
    ),
    SealKind("rules", Rules, "proposed_at", ("version reasons proposed_by_id proposed_at event_id",)),
    SealKind("rules_decision", RulesDecision, "at", ("rules_id approved person_id at event_id",)),
    SealKind(
        "audit_event",
        AuditEvent,
        "at",
        ("id at actor_kind actor_id actor_name action object_kind object_id detail has_note",),
    ),
)
# The kinds that make up one notice's record, each with the column that names the notice.
OF_A_NOTICE = {"notice": "id"} | dict.fromkeys(
    ("attempt", "submission", "observation", "decision", "removal"), "notice_id"
)

# Protected by a trigger and not sealed, each with the reason.
LEFT_OUT = {
    "evidence_seal": "Each is signed, and chained to the one before.",
    "content_template": "Sealed audit events give its key and name, and verification compares them.",
    "ledger_attempt": "Its mailing is its notice's, which is sealed, and verification compares the two.",
    "ledger_case": "Sealed decisions open and resolve each case, and verification compares the two.",
}
