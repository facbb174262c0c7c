from django.db import models


class EncryptedRecord(models.Model):
    """The data key and the personal data of one thing, such as a notice, whose id it shares.

    Deleting the row makes every `Ciphertext` under that key unreadable too.
    """

    id = models.UUIDField(primary_key=True)
    wrapped_key = models.BinaryField()
    # Two parts, so that a list can show addresses without reading content.
    metadata = models.BinaryField(db_column="label")
    contents = models.BinaryField()

    class Meta:
        db_table = "vault_locker"


class Ciphertext(models.Model):
    """Something encrypted later under an `EncryptedRecord`'s key: a raw reply, a note or a file."""

    id = models.UUIDField(primary_key=True)
    record_id = models.UUIDField(db_column="locker_id")
    body = models.BinaryField()


class KeyFingerprint(models.Model):
    """The fingerprint of each key in force, by which a process notices a wrong or rotated key."""

    name = models.TextField(primary_key=True)
    fingerprint = models.TextField()
