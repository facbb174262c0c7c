from django.db import models


class JobLease(models.Model):
    """One worker's lease on one continuous job. Only the slice that has taken it starts new work."""

    job = models.TextField()
    # No foreign key: the row outlasts its worker, to say when the job last ran.
    worker_id = models.UUIDField()
    lease_until = models.DateTimeField()
    last_beat = models.DateTimeField(null=True)

    class Meta:
        db_table = "work_chain"
        constraints = [models.UniqueConstraint(fields=["job", "worker_id"], name="one_lease_of_a_job")]

    @property
    def is_being_handed_over(self) -> bool:
        """Whether its last slice released it, rather than died."""
        return self.last_beat is not None and self.last_beat >= self.lease_until


class Worker(models.Model):
    """A running `worker` command."""

    CLOCK_TOLERANCE_SECONDS = 5

    id = models.UUIDField(primary_key=True)
    host = models.TextField()
    version = models.TextField()
    # A digest of the settings that all machines must share.
    set_up = models.TextField()
    seconds_ahead = models.FloatField()
    started_at = models.DateTimeField()
    alive_until = models.DateTimeField()

    @property
    def has_wrong_clock(self) -> bool:
        return abs(self.seconds_ahead) > self.CLOCK_TOLERANCE_SECONDS


class StepFailure(models.Model):
    """A step of background work whose last try failed."""

    step = models.TextField()
    subject = models.TextField()
    label = models.TextField()
    cause = models.TextField()
    # As when a provider refuses to show a feed. The instance itself is sound.
    is_outside = models.BooleanField()
    since = models.DateTimeField()
    last_at = models.DateTimeField()
    # Set while the whole step backs off.
    retry_at = models.DateTimeField(null=True)
    # A failure that is not repeated by then is over, as when its mailing has ended or its machine has gone.
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["step", "subject"], name="one_failure_of_a_step")]


class LongJob(models.Model):
    """A bulk action, an import or an export. Its parameters are in the encrypted record that shares its id."""

    class Status(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        STOPPED = "stopped"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True)
    kind = models.TextField()
    title = models.TextField()
    started_by = models.ForeignKey("accounts.Person", on_delete=models.PROTECT, related_name="+")
    started_at = models.DateTimeField()
    status = models.TextField(choices=Status, default=Status.RUNNING)
    ended_at = models.DateTimeField(null=True)

    # What the job's own function keeps up to date. All of it is stored in clear.
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(null=True)
    position = models.JSONField(default=dict)
    tally = models.JSONField(default=dict)
    summary = models.TextField(blank=True)
    next_url = models.TextField(blank=True)
    next_label = models.TextField(blank=True)

    lease_until = models.DateTimeField()
    starts_without_progress = models.IntegerField(default=0)

    class Meta:
        indexes = [
            models.Index(fields=["lease_until"], condition=models.Q(status="running"), name="running_jobs")
        ]

    @property
    def is_running(self) -> bool:
        return self.status == self.Status.RUNNING

    def count(self, label: str, number: int = 1) -> None:
        if number:
            self.tally[label] = self.tally.get(label, 0) + number


class FilePart(models.Model):
    """A piece of a long job's input or output. Its bytes are the ciphertext that shares its id."""

    id = models.UUIDField(primary_key=True)
    job = models.ForeignKey(LongJob, on_delete=models.CASCADE, db_index=False)
    name = models.TextField()
    number = models.IntegerField()

    class Meta:
        db_table = "work_part"
        constraints = [models.UniqueConstraint(fields=["job", "name", "number"], name="one_part_in_a_place")]
