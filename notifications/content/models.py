"""Templates, with their drafts, revisions, signatures and withdrawals."""

from functools import cached_property

import orjson
import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models

from notifications.accounts.models import Person
from notifications.content.document import Document, digest
from notifications.core.triggers import append_only, frozen_columns

_REFUSE = "RAISE integrity_constraint_violation USING MESSAGE ="


def _only_approved(column: str) -> pgtrigger.Trigger:
    return pgtrigger.Trigger(
        name=f"only_approved_is_{column}",
        when=pgtrigger.Before,
        operation=pgtrigger.Insert | pgtrigger.UpdateOf(f"{column}_id"),
        condition=pgtrigger.Condition(f"NEW.{column}_id IS NOT NULL"),
        func=f"""
            IF NOT EXISTS (
                SELECT FROM content_revision revision
                LEFT JOIN content_signature signature ON signature.revision_id = revision.id
                WHERE revision.id = NEW.{column}_id AND revision.template_id = NEW.id
                GROUP BY revision.id
                HAVING bool_and(signature.meaning = 'approved') IS NOT FALSE
                    AND count(signature.id) >= revision.approvals_needed
            ) THEN
                {_REFUSE} 'Only an approved revision of this template can be released';
            END IF;
            IF EXISTS (SELECT FROM content_withdrawal WHERE revision_id = NEW.{column}_id) THEN
                {_REFUSE} 'A withdrawn revision cannot be released';
            END IF;
            RETURN NEW;
        """,
    )


def _on_insert(name: str, refused_if: str, message: str) -> pgtrigger.Trigger:
    return pgtrigger.Trigger(
        name=name,
        when=pgtrigger.Before,
        operation=pgtrigger.Insert,
        func=f"IF {refused_if} THEN {_REFUSE} '{message}'; END IF; RETURN NEW;",
    )


class Template(models.Model):
    key = models.SlugField(max_length=64, unique=True)
    name = models.CharField(max_length=150)
    released = models.OneToOneField("Revision", null=True, on_delete=models.PROTECT, related_name="+")
    scheduled = models.OneToOneField("Revision", null=True, on_delete=models.PROTECT, related_name="+")
    scheduled_at = models.DateTimeField(null=True)
    # A scheduled release that did not happen, until an approver has dealt with it.
    held_back = models.OneToOneField("Revision", null=True, on_delete=models.PROTECT, related_name="+")
    retired_at = models.DateTimeField(null=True)
    # One of the console's own messages.
    built_in = models.BooleanField(default=False)
    # The installed software renders the samples of a revision in use differently than they were approved.
    rendering_changed = models.BooleanField(default=False, db_default=False)

    class Meta:
        triggers = [frozen_columns("key"), _only_approved("released"), _only_approved("scheduled")]

    def __str__(self) -> str:
        return self.key


class Proof(models.Model):
    """A template's `proofs.Statement` as JSON, with its keyed hash."""

    template = models.OneToOneField(Template, primary_key=True, on_delete=models.PROTECT, related_name="+")
    statement = models.TextField()
    mac = models.UUIDField()


class DocumentModel(models.Model):
    """A row that holds a document."""

    # JSON as text: jsonb would reorder the contract's fields and respell its numbers.
    document_json = models.TextField()
    # Everyone who changed this wording since it was last approved. None of them may approve it.
    editor_ids = ArrayField(models.BigIntegerField())

    class Meta:
        abstract = True

    @cached_property
    def document(self) -> Document:
        return Document.model_validate_json(self.document_json)


class Draft(DocumentModel):
    template = models.OneToOneField(Template, on_delete=models.PROTECT)
    # The number of its newest `DraftVersion`.
    version = models.IntegerField(default=1)
    saved_by = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    saved_at = models.DateTimeField()


class DraftVersion(DocumentModel):
    """One save of a template's draft."""

    template = models.ForeignKey(Template, on_delete=models.PROTECT, related_name="draft_versions")
    number = models.IntegerField()
    hash = models.TextField()
    # The hash of the version or revision that this save changed.
    previous_hash = models.TextField()
    # The boxes that differ from it, each as a `merge.Path`.
    changed_paths = models.JSONField(default=list)
    # The earlier version that this save restored, if any.
    restored_number = models.IntegerField(null=True)
    # What its draft was submitted as. Null for the versions of the present draft.
    revision = models.ForeignKey("Revision", null=True, on_delete=models.PROTECT, related_name="+")
    saved_by = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    saved_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["template", "number"], name="one_draft_version_for_a_number")
        ]


class Meaning(models.TextChoices):
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"
    REJECTED = "rejected"


class Revision(DocumentModel):
    template = models.ForeignKey(Template, on_delete=models.PROTECT, related_name="revisions")
    number = models.IntegerField()
    hash = models.TextField()
    # 0 marks a revision that a test instance released straight from a file.
    approvals_needed = models.SmallIntegerField(default=1)
    # Only version 0.1.0 wrote this, and `Signature.comment`. Each is now the note of an audit event: see `notes`.
    summary = models.TextField(blank=True)
    submitted_by = models.ForeignKey(Person, null=True, on_delete=models.PROTECT, related_name="+")
    submitted_at = models.DateTimeField()

    class Meta:
        triggers = [
            *append_only(),
            _on_insert(
                "approval_is_needed",
                "NEW.approvals_needed < 1 AND NOT EXISTS (SELECT FROM accounts_instance WHERE is_test)",
                "Only a test instance can do without approval",
            ),
        ]
        constraints = [
            models.UniqueConstraint(fields=["template", "number"], name="one_revision_for_a_number")
        ]

    def __str__(self) -> str:
        return f"{self.template.key}@{self.number}"

    @property
    def title(self) -> str:
        return f"{self.template.name}, revision {self.number}"

    @property
    def verdict(self) -> Meaning | None:
        """What its reviewers decided, or None while it waits for them."""
        meanings = [signature.meaning for signature in self.signatures.all()]
        if objections := set(meanings) - {Meaning.APPROVED}:
            return Meaning.CHANGES_REQUESTED if Meaning.CHANGES_REQUESTED in objections else Meaning.REJECTED
        return Meaning.APPROVED if len(meanings) >= self.approvals_needed else None

    @property
    def is_withdrawn(self) -> bool:
        return hasattr(self, "withdrawal")

    @property
    def is_intact(self) -> bool:
        return digest(orjson.loads(self.document_json)) == self.hash


class Signature(models.Model):
    revision = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="signatures")
    revision_hash = models.TextField()
    person = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    # The signer's name at the time.
    name = models.TextField()
    meaning = models.TextField(choices=Meaning)
    comment = models.TextField(blank=True)
    # Says so if the signer invited, or was invited by, an editor or an earlier signer.
    tie = models.TextField(blank=True, db_default="")
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "person"], name="one_signature_each")]
        triggers = [
            *append_only(),
            _on_insert(
                "signed_by_someone_else",
                "NOT EXISTS (SELECT FROM content_revision WHERE id = NEW.revision_id AND hash = NEW.revision_hash"
                " AND NEW.person_id <> ALL(editor_ids) AND NEW.person_id <> submitted_by_id)",
                "A signature needs the right hash and someone who did not change the revision",
            ),
        ]


class RenderedSamples(models.Model):
    """What a revision's samples rendered to when it was approved, or when an approver read them again."""

    revision = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="+")
    # A list of [sample, locale, channel, part, text].
    parts_json = models.TextField()
    name = models.TextField()
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()


class Comment(models.Model):
    """A comment that version 0.1.0 sealed in clear. A comment is now the note of an audit event."""

    revision = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="comments")
    name = models.TextField()
    text = models.TextField()
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()


class Withdrawal(models.Model):
    revision = models.OneToOneField(Revision, on_delete=models.PROTECT, related_name="withdrawal")
    name = models.TextField()
    # The audit event that holds the reason.
    note_id = models.UUIDField()
    at = models.DateTimeField()

    class Meta:
        triggers = [
            *append_only(),
            _on_insert(
                "no_longer_released",
                "EXISTS (SELECT FROM content_template WHERE NEW.revision_id IN (released_id, scheduled_id))",
                "A revision cannot be both released and withdrawn",
            ),
        ]
