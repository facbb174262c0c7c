from django.contrib.postgres.fields import ArrayField
from django.db import models

from notifications.content.models import Template


class RegisterEntry(models.Model):
    """A template without a row has an empty entry."""

    template = models.OneToOneField(
        Template, primary_key=True, on_delete=models.PROTECT, related_name="register_entry"
    )
    tags = ArrayField(models.TextField(), default=list)
