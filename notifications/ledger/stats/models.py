from django.db import models


class Delta(models.Model):
    """What one transaction adds to the tallies. Writers only append, so none waits for another."""

    # Each is [measure, start in Unix time, template id, channel, provider, key, count, seconds].
    lines = models.JSONField()


class Tally(models.Model):
    pk = models.CompositePrimaryKey("span", "measure", "start", "template_id", "channel", "provider", "key")
    span = models.IntegerField()
    measure = models.TextField()
    start = models.DateTimeField()
    # Zero or empty where the measure is not split that way.
    template_id = models.BigIntegerField()
    channel = models.TextField()
    provider = models.TextField()
    key = models.TextField()
    count = models.BigIntegerField()
    # The sum of what was timed, for the measures that count times.
    seconds = models.FloatField()


class Mark(models.Model):
    """Says that a notice is counted under a key that no column of the ledger holds, so that lists can filter by it."""

    pk = models.CompositePrimaryKey("measure", "key", "notice_id")
    measure = models.TextField()
    key = models.TextField()
    notice_id = models.UUIDField()
