"""A mailing has uploaded files, and a file has rows. A row's cells are encrypted under its id."""

from collections.abc import Collection
from functools import cached_property
from typing import Any
from uuid import UUID

import pgtrigger
from django.db import models
from django.db.models import Q

from notifications.content.models import Revision, Template
from notifications.core.audit.models import AuditEvent
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import read_ciphertexts
from notifications.core.notes.masking import mask_text
from notifications.core.notes.selectors import Note, clear_note_id, note_of_each
from notifications.core.triggers import append_only, refuse
from notifications.mailings.uploads.choices import Choices, EarlierFiles

USUAL_PACE = 3000
ERASED = "Its data had been erased before it could be sent."
DUPLICATE = "It repeats the recipient of row"
_REFUSE = "RAISE integrity_constraint_violation USING MESSAGE ="


class MailingState(models.TextChoices):
    DRAFT = "draft"
    SENDING = "sending"
    PAUSED = "paused"
    FINISHED = "finished"
    CANCELLING = "cancelling"
    CANCELLED = "cancelled"


class Mailing(models.Model):
    """One template, sent to the rows of one or more confirmed files."""

    State = MailingState

    class Pause(models.TextChoices):
        BY_PERSON = "by_person", "A person paused it."
        BOUNCES = "bounces", "It paused itself because too many notices bounced."
        COMPLAINTS = "complaints", "It paused itself because too many recipients complained."
        REVISION = (
            "revision",
            "It paused itself because the confirmed revision is no longer the released one, or fails its checks.",
        )
        FAULT = "fault", "It paused itself because of a fault, which is in the log."

    id = models.UUIDField(primary_key=True)
    # Only version 0.1.0 wrote this. A name is now the note of the audit event that created the mailing.
    clear_name = models.CharField(max_length=150, db_column="name")
    template = models.ForeignKey(Template, models.PROTECT, related_name="+")
    created_at = models.DateTimeField()
    made_up = models.BooleanField(default=False)
    state = models.TextField(choices=State, default=State.DRAFT)
    pause = models.TextField(choices=Pause, blank=True)
    # The revision of the file that was confirmed last.
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    # Only version 0.1.0 set this. Its notices were sealed with it, in place of the mailing's id.
    priority = models.SmallIntegerField(null=True, unique=True)
    # Notices a minute, or none for as fast as the provider takes them.
    pace = models.IntegerField(null=True, default=USUAL_PACE)
    paced_until = models.DateTimeField(null=True)
    # The counts behind the automatic pause, since it last started or resumed.
    running_since = models.DateTimeField(null=True)
    watched_until = models.DateTimeField(null=True)
    queued = models.IntegerField(default=0)
    bounces = models.IntegerField(default=0)
    complaints = models.IntegerField(default=0)
    # The last notice that a cancellation has reached.
    cancelled_until = models.UUIDField(null=True)

    class Meta:
        indexes = [models.Index(fields=["state"], name="mailing_by_state")]

    @cached_property
    def name_note(self) -> Note:
        return self.read_names([self])[self.id]

    @property
    def name(self) -> str:
        """As pages show it, with any address masked."""
        return mask_text(self.name_note.text)

    @staticmethod
    def read_names(mailings: Collection["Mailing"]) -> dict[UUID, Note]:
        """Read all their names at once. Each mailing keeps its own, for `name`."""
        encrypted = [str(each.id) for each in mailings if not each.clear_name]
        events = AuditEvent.objects.filter(object_id__in=encrypted, action="mailing.created")
        notes = {note.object_id: note for note in note_of_each(events).values()}
        for each in mailings:
            key, text = str(each.id), each.clear_name or "Unnamed"
            place = f"The name of the mailing “{mask_text(text)}”" if each.clear_name else ""
            each.name_note = notes.get(key) or Note(
                clear_note_id(each.id), text, "", each.created_at, "mailing", key, place
            )
        return {each.id: each.name_note for each in mailings}

    @property
    def is_cancelled(self) -> bool:
        return self.state in (self.State.CANCELLING, self.State.CANCELLED)

    @property
    def files(self) -> models.QuerySet["Upload"]:
        """The confirmed uploads, in order of confirmation."""
        confirmed = self.uploads.filter(confirmation__isnull=False)
        return confirmed.select_related("confirmation", "prepared_by").order_by("confirmation__number")

    def files_to_feed(self) -> list["Upload"]:
        """The files with rows still to be queued. The newest is first, since it corrects the others."""
        return [
            upload
            for upload in self.files.filter(revision=self.revision_id).reverse()
            if upload.rows.filter(due_at__isnull=False).order_by("due_at").values("id")[:1]
        ]

    @property
    def draft(self) -> "Upload | None":
        """The upload that is being prepared or awaits confirmation."""
        return self.uploads.filter(confirmation=None, discarded=False).first()


class Upload(models.Model):
    """One file with one matching of its columns. The file's name is encrypted under this id."""

    id = models.UUIDField(primary_key=True)
    mailing = models.ForeignKey(Mailing, models.PROTECT, related_name="uploads")
    created_at = models.DateTimeField()
    sha256 = models.TextField()
    columns = models.JSONField()
    # Empty for a file from the command line, until a person puts their name to it.
    prepared_by = models.ForeignKey("accounts.Person", models.PROTECT, null=True, related_name="+")
    # The long jobs that read it and check it.
    reading_id = models.UUIDField(null=True)
    checking_id = models.UUIDField(null=True)
    # A `Matching`, with a reference in place of each fixed value: see `notes`.
    stored_matching = models.JSONField(null=True, db_column="matching")
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    # The fields of `Choices`. A file that 0.1.0 checked has none.
    choices = models.JSONField(null=True)
    counts = models.JSONField(default=dict)
    # Set when the check ends. It is the hash of `validation.statement`.
    digest = models.TextField(blank=True)
    discarded = models.BooleanField(default=False)
    # What retention has removed: the data, some rows, and all rows.
    content_purged = models.BooleanField(default=False)
    rows_missing = models.BooleanField(default=False)
    purged = models.BooleanField(default=False)

    class Meta:
        triggers = [
            refuse(
                "checked_file_stays",
                "A file that has been checked keeps its matching and its revision",
                pgtrigger.Update,
                "OLD.digest <> '' AND"
                " (OLD.digest, OLD.mailing_id, OLD.sha256, OLD.matching, OLD.revision_id, OLD.counts)"
                " IS DISTINCT FROM (NEW.digest, NEW.mailing_id, NEW.sha256, NEW.matching, NEW.revision_id, NEW.counts)",
            ),
            refuse(
                "choices_stay",
                "A file that has been checked keeps its choices",
                pgtrigger.Update,
                "OLD.digest <> '' AND OLD.choices IS DISTINCT FROM NEW.choices",
            ),
            refuse(
                "preparer_stays",
                "A file keeps the person who prepared it",
                pgtrigger.Update,
                "OLD.prepared_by_id IS NOT NULL AND OLD.prepared_by_id IS DISTINCT FROM NEW.prepared_by_id",
            ),
        ]

    @property
    def matching(self) -> dict[str, Any] | None:
        """The fields of its `Matching`, with the fixed values decrypted."""
        if not self.stored_matching:
            return None
        return dict(self.stored_matching, fixed=self.clear_values | self.encrypted_values())

    @property
    def stored_values(self) -> dict[str, Any]:
        return dict((self.stored_matching or {}).get("fixed", {}))

    @property
    def clear_values(self) -> dict[str, str]:
        """The fixed values of a file from version 0.1.0. The digest that was confirmed covers their text."""
        return {target: each for target, each in self.stored_values.items() if isinstance(each, str)}

    @property
    def value_note_ids(self) -> dict[str, UUID]:
        stored = self.stored_values.items()
        return {target: UUID(each["note_id"]) for target, each in stored if isinstance(each, dict)}

    def encrypted_values(self) -> dict[str, str]:
        """One that has been deleted is empty."""
        texts = read_ciphertexts(self.value_note_ids.values())
        return {target: texts.get(key, b"").decode() for target, key in self.value_note_ids.items()}

    @property
    def total(self) -> int:
        return sum(self.counts.get("rows", {}).values())

    @property
    def to_send(self) -> int:
        return int(self.counts.get("rows", {}).get(MailingRow.Standing.READY, 0))

    @property
    def hidden_rows_left_out(self) -> int:
        return 0 if (self.matching or {}).get("include_hidden_rows") else int(self.counts.get("hidden", 0))

    @property
    def chosen(self) -> Choices:
        return Choices(**self.choices or {})

    @property
    def is_compared(self) -> bool:
        """Whether it is a further file, whose check compared it with the earlier ones."""
        return "changes" in self.counts

    @property
    def replaces(self) -> bool:
        """Whether it drops the people of earlier files who are not in it."""
        return self.chosen.earlier_files == EarlierFiles.REPLACE

    @property
    def is_confirmed(self) -> bool:
        return hasattr(self, "confirmation")


class Confirmation(models.Model):
    """A second person's consent to send a checked file."""

    id = models.UUIDField(primary_key=True)
    upload = models.OneToOneField(Upload, models.PROTECT, related_name="confirmation")
    mailing = models.ForeignKey(Mailing, models.PROTECT, related_name="+")
    number = models.IntegerField()
    digest = models.TextField()
    preparer_name = models.TextField()
    person = models.ForeignKey("accounts.Person", models.PROTECT, related_name="+")
    name = models.TextField()
    at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mailing", "number"], name="one_file_for_a_number")]
        triggers = [
            *append_only(),
            pgtrigger.Trigger(
                name="by_a_second_person",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert,
                func=f"""
                    IF NOT EXISTS (
                        SELECT FROM mailings_upload WHERE id = NEW.upload_id AND mailing_id = NEW.mailing_id
                        AND digest = NEW.digest AND digest <> '' AND NOT discarded AND prepared_by_id <> NEW.person_id
                    ) THEN
                        {_REFUSE} 'A file is confirmed as it was checked, and not by the person who prepared it';
                    END IF;
                    RETURN NEW;
                """,
            ),
        ]

    @property
    def actor(self) -> Actor:
        return Actor("person", str(self.person_id), self.name)


class MailingRow(models.Model):
    """One row of a file. A person's row in a later file replaces their earlier ones."""

    class Standing(models.TextChoices):
        READY = "ready", "To be sent"
        SUPPRESSED = "suppressed", "Suppressed"
        REPEAT = "repeat", "Already sent from another file"
        REJECTED = "rejected", "Rejected"
        # It was waiting when a later file replaced or dropped it.
        REPLACED = "replaced", "Replaced by a later file"

    class Change(models.TextChoices):
        """How it compares with the earlier files."""

        NEW = "new"
        UNCHANGED = "unchanged"
        CHANGED = "changed"
        SAME_PERSON = "same_person"
        OTHER_PERSON = "other_person"
        UNDECIDED = "undecided"

    CHECK_RESULTS = (Standing.READY, Standing.SUPPRESSED, Standing.REPEAT, Standing.REJECTED)
    LOOK_ALIKES = (Change.SAME_PERSON, Change.OTHER_PERSON, Change.UNDECIDED)

    id = models.UUIDField(primary_key=True)
    # A constraint would be checked for each of half a million rows.
    upload = models.ForeignKey(
        Upload, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="rows"
    )
    number = models.IntegerField()
    # Equal on all rows of one person, in every file. Someone with two distinct notices has two.
    person_key = models.UUIDField()
    # How often the person's row had changed. An unchanged row keeps it, and so keeps `key`.
    version = models.IntegerField(default=0)
    # The hash of its notice's idempotency key, so of the rows that share it only one is sent.
    key = models.UUIDField(null=True)
    # Empty for a row that 0.1.0 checked.
    change = models.TextField(choices=Change, blank=True)
    # The row of an earlier file that it was matched with, or looks like.
    earlier_id = models.UUIDField(null=True)
    # Keyed hashes for comparing: of its addresses with all that its notice says, and of its data columns alone.
    fingerprint = models.UUIDField(null=True)
    data_hash = models.UUIDField(null=True)
    standing = models.TextField(choices=Standing)
    # Why it is not sent. Neither quotes a cell.
    column = models.TextField()
    problem = models.TextField()
    locale = models.TextField()
    # Set while the row has its encrypted cells.
    email_key = models.UUIDField(null=True)
    sms_key = models.UUIDField(null=True)
    recipient_id_key = models.UUIDField(null=True)
    # Set while it waits to be queued.
    due_at = models.DateTimeField(null=True)
    notice_id = models.UUIDField(null=True)
    # Whether its bounce or complaint has been counted.
    counted = models.BooleanField()

    class Meta:
        db_table = "mailings_row"
        constraints = [
            models.UniqueConstraint(
                fields=["key"], condition=Q(notice_id__isnull=False), name="one_notice_for_a_row_key"
            )
        ]
        indexes = [
            models.Index(fields=["upload", "id"], name="row_by_upload"),
            models.Index(fields=["person_key"], name="row_by_person"),
            models.Index(fields=["key"], name="row_by_key", condition=Q(notice_id=None)),
            models.Index(
                fields=["upload", "standing", "id"], name="row_not_ready", condition=~Q(standing="ready")
            ),
            models.Index(
                fields=["upload", "due_at", "id"], name="row_waiting", condition=Q(due_at__isnull=False)
            ),
            models.Index(fields=["email_key"], name="row_by_email", condition=Q(email_key__isnull=False)),
            models.Index(fields=["sms_key"], name="row_by_phone", condition=Q(sms_key__isnull=False)),
            models.Index(
                fields=["recipient_id_key"],
                name="row_by_recipient_id",
                condition=Q(recipient_id_key__isnull=False),
            ),
        ]
        triggers = [
            pgtrigger.Trigger(
                name="sent_only_once_confirmed",
                when=pgtrigger.Before,
                operation=pgtrigger.Insert | pgtrigger.Update,
                condition=pgtrigger.Condition("NEW.notice_id IS NOT NULL"),
                func=f"""
                    IF NOT EXISTS (SELECT FROM mailings_confirmation WHERE upload_id = NEW.upload_id) THEN
                        {_REFUSE} 'A row is sent only after a second person has confirmed its file';
                    END IF;
                    RETURN NEW;
                """,
            )
        ]


class RowHashes(models.Model):
    """The hashes of up to 1,000 rows of a confirmed file. Rows change, so these are sealed in their place."""

    # The ids of the first row and the last.
    id = models.UUIDField(primary_key=True)
    last_id = models.UUIDField()
    upload = models.ForeignKey(Upload, models.PROTECT, related_name="row_hashes")
    hashes = models.BinaryField()
    at = models.DateTimeField()

    class Meta:
        triggers = append_only()


class Settlement(models.Model):
    """A named person's word about someone whom the mailing did not reach. It counts for all of their rows.

    A letter or a call to someone who has a notice is recorded on that notice's case instead.
    """

    class Means(models.TextChoices):
        LETTER = "letter"
        CALL = "call"
        # The notice that went to an address which a later file changed did reach them.
        ATTESTED = "attested"
        NOT_NEEDED = "not_needed"

    id = models.UUIDField(primary_key=True)
    row_id = models.UUIDField(db_index=True)
    means = models.TextField(choices=Means)
    # The day of the letter or the call, or else of the decision.
    on = models.DateField(db_column="sent_on")
    name = models.TextField()
    at = models.DateTimeField()

    class Meta:
        db_table = "mailings_letter"
        triggers = append_only()
