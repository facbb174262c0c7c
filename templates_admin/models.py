"""Staff members' own addresses."""

from django.db import models

from notifications.accounts.models import Person


class OwnAddress(models.Model):
    """Where a person gets tests and review requests. The address is in the encrypted record of the same id."""

    id = models.UUIDField(primary_key=True)
    person = models.ForeignKey(Person, on_delete=models.PROTECT, related_name="+")
    channel = models.TextField()
    code_hash = models.UUIDField()
    code_expires_at = models.DateTimeField()
    wrong_codes = models.SmallIntegerField(default=0)
    verified = models.BooleanField(default=False)

    class Meta:
        constraints = [
            # The verified one stays in use until its successor is confirmed.
            models.UniqueConstraint(fields=["person", "channel", "verified"], name="one_own_address")
        ]
