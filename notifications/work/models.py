from django.db import models


class Chain(models.Model):
    """One line of tasks for a job. Only the task that holds the lease works and queues a successor."""

    job = models.TextField()
    lane = models.IntegerField()
    holder = models.UUIDField(null=True)
    successor = models.UUIDField(null=True)
    lease_until = models.DateTimeField()
    last_beat = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "lane"], name="one_chain_in_a_lane")]


class Cluster(models.Model):
    """A running `worker`. Each job gets as many lanes as there are clusters."""

    id = models.UUIDField(primary_key=True)
    alive_until = models.DateTimeField()
