from django.db import models


class Submission(models.Model):
    """A form that has acted, or one that waits for its user to sign in again. See `submissions.py`."""

    id = models.UUIDField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    # A keyed hash of what was posted. Only a form that has begun to act has one.
    digest = models.UUIDField(null=True)
    is_finished = models.BooleanField(default=False)
    # Encrypted, and soon removed: the response, or the typed text.
    content = models.BinaryField(null=True)
