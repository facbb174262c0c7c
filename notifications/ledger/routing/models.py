from django.db import models
from django.db.models import Q

from notifications.content.models import Template
from notifications.core.triggers import frozen_columns, never_deleted

USUAL_PACE = 20


class SendingPause(models.Model):
    """A period in which a provider or a template sends nothing. Timelines read the past ones."""

    class Cause(models.TextChoices):
        BY_PERSON = "by_person"
        ACCOUNT_REFUSED = "account_refused"
        FAILING = "failing"
        ADDS_FOOTER = "adds_footer"

    # The audit event that began it, which holds the person's reason.
    id = models.UUIDField(primary_key=True)
    # One of these two is set.
    provider = models.TextField()
    template = models.ForeignKey(Template, models.PROTECT, null=True, db_index=False, related_name="+")
    cause = models.TextField(choices=Cause)
    since = models.DateTimeField()
    by = models.TextField()
    # When one notice may next try the provider. A person's pause is never probed.
    probe_at = models.DateTimeField(null=True)
    probed = models.BooleanField(default=False)
    ended_at = models.DateTimeField(null=True)
    # Empty where a probe ended it.
    ended_by = models.TextField()
    end_event_id = models.UUIDField(null=True)

    class Meta:
        db_table = "ledger_stoppage"
        constraints = [
            models.UniqueConstraint(
                fields=["provider", "template", "cause"],
                condition=Q(ended_at=None),
                nulls_distinct=False,
                name="one_open_stoppage",
            )
        ]
        indexes = [models.Index(fields=["ended_at"], name="stoppage_by_end")]
        triggers = [frozen_columns("id", "provider", "template_id", "cause", "since", "by"), never_deleted()]

    @property
    def automatic(self) -> bool:
        return self.cause != self.Cause.BY_PERSON

    @property
    def subject(self) -> str:
        """The provider's name or the template's key."""
        return self.template.key if self.template else self.provider

    @property
    def name(self) -> str:
        return self.template.name if self.template else self.provider


class ProviderControl(models.Model):
    """One provider's settings in the console, and its run of failures. With no row it has the defaults."""

    provider = models.TextField(primary_key=True)
    failures_in_a_row = models.IntegerField(db_default=0)
    # Requests a second when sending resumes.
    pace = models.IntegerField(db_default=USUAL_PACE, default=USUAL_PACE)
    resumed_at = models.DateTimeField(null=True)
    takes_over = models.BooleanField(db_default=True, default=True)
    observing_since = models.DateTimeField(null=True)
    enforced_since = models.DateTimeField(null=True)

    class Meta:
        db_table = "ledger_control"


class Route(models.Model):
    """An admin's choice of provider for one template on one channel."""

    template = models.ForeignKey(Template, models.PROTECT, db_index=False, related_name="+")
    channel = models.TextField()
    provider = models.TextField()
    # No other provider ever takes over.
    only = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["template", "channel"], name="one_route")]


class PausedMailing(models.Model):
    """The sender leaves this mailing's queues alone: it is paused, or its notices are being cancelled."""

    mailing_id = models.UUIDField(primary_key=True)


class CancelledMailing(models.Model):
    """No notice of this mailing is ever sent again."""

    mailing_id = models.UUIDField(primary_key=True)
