from functools import cached_property

import pgtrigger
from django.contrib.postgres.fields import ArrayField
from django.db import models

from notifications.accounts.models import Person
from notifications.content.document import Document
from notifications.foundation.triggers import append_only, frozen_columns

_REFUSE = "RAISE integrity_constraint_violation USING MESSAGE ="


class Template(models.Model):
    key = models.SlugField(max_length=64, unique=True)
    name = models.CharField(max_length=150)
    released = models.OneToOneField("Revision", null=True, on_delete=models.PROTECT, related_name="+")

    class Meta:
        triggers = [
            frozen_columns("key"),
            pgtrigger.Trigger(
                name="only_approved_is_released",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert | pgtrigger.UpdateOf("released_id"),
                condition=pgtrigger.Condition("NEW.released_id IS NOT NULL"),
                func=f"""
                    IF NOT EXISTS (
                        SELECT FROM content_revision revision
                        JOIN content_signature signature ON signature.revision_id = revision.id
                        WHERE revision.id = NEW.released_id AND revision.template_id = NEW.id
                        GROUP BY revision.id
                        HAVING bool_and(signature.meaning = 'approved') AND count(*) >= revision.approvals_needed
                    ) THEN
                        {_REFUSE} 'Only an approved revision of this template can be released';
                    END IF;
                    RETURN NEW;
                """,
            ),
        ]

    def __str__(self) -> str:
        return self.key


class Worded(models.Model):
    # JSON as text: jsonb would reorder the contract's fields and respell its numbers.
    document_json = models.TextField()
    # Everyone who changed this wording since it was last approved. None of them may approve it.
    editor_ids = ArrayField(models.BigIntegerField())

    class Meta:
        abstract = True

    @cached_property
    def document(self) -> Document:
        return Document.model_validate_json(self.document_json)


class Draft(Worded):
    template = models.OneToOneField(Template, on_delete=models.PROTECT)
    # Counts saves, so that one editor cannot overwrite another unawares.
    version = models.IntegerField(default=1)
    saved_by = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    saved_at = models.DateTimeField()


class Meaning(models.TextChoices):
    APPROVED = "approved"
    CHANGES_REQUESTED = "changes_requested"
    REJECTED = "rejected"


class Revision(Worded):
    template = models.ForeignKey(Template, on_delete=models.PROTECT, related_name="revisions")
    number = models.IntegerField()
    hash = models.TextField()
    approvals_needed = models.SmallIntegerField(default=1)
    summary = models.TextField(blank=True)
    submitted_by = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    submitted_at = models.DateTimeField()

    class Meta:
        triggers = append_only()
        constraints = [
            models.UniqueConstraint(fields=["template", "number"], name="one_revision_for_a_number")
        ]

    def __str__(self) -> str:
        return f"{self.template.key}@{self.number}"

    @property
    def verdict(self) -> Meaning | None:
        """What its reviewers decided, or None while it waits for them."""
        meanings = [Meaning(signature.meaning) for signature in self.signatures.all()]
        objection = next((meaning for meaning in meanings if meaning != Meaning.APPROVED), None)
        return objection or (Meaning.APPROVED if len(meanings) >= self.approvals_needed else None)


class Signature(models.Model):
    revision = models.ForeignKey(Revision, on_delete=models.PROTECT, related_name="signatures")
    revision_hash = models.TextField()
    person = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    # The name as it then was.
    name = models.TextField()
    meaning = models.TextField(choices=Meaning)
    comment = models.TextField(blank=True)
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "person"], name="one_signature_each")]
        triggers = [
            *append_only(),
            pgtrigger.Trigger(
                name="signed_by_someone_else",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert,
                func=f"""
                    IF NOT EXISTS (
                        SELECT FROM content_revision
                        WHERE id = NEW.revision_id AND hash = NEW.revision_hash
                        AND NEW.person_id <> ALL(editor_ids) AND NEW.person_id <> submitted_by_id
                    ) THEN
                        {_REFUSE} 'A signature needs the right hash and someone who did not change the revision';
                    END IF;
                    RETURN NEW;
                """,
            ),
        ]
