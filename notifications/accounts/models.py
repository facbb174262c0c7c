from typing import Any, Self
from uuid import UUID

import pgtrigger
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower, Now

from notifications.accounts.roles import PERMISSIONS, Role
from notifications.core import allow_list, sql
from notifications.core.audit.services import Actor
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.errors import SetupError
from notifications.core.triggers import refuse


def reserved_recipients() -> list[str]:
    return list(allow_list.RESERVED)


def proof_of_test() -> UUID:
    return keyed_hash("test instance", b"")


class Instance(models.Model):
    """The one row of instance-wide settings. It exists from the moment that the instance is set up."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    is_test = models.BooleanField()
    # A keyed hash, without which `is_test` reads as false: the database alone must not switch off approval.
    test_proof = models.UUIDField(null=True)
    allowed_recipients = ArrayField(models.TextField(), default=reserved_recipients)
    default_country = models.TextField(blank=True)
    time_zone = models.TextField(default="UTC")

    _is_in_doubt = False

    class Meta:
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_instance")]
        triggers = [
            refuse(
                "test_mark_stays",
                "An instance is a test instance, or not, for good",
                pgtrigger.Update,
                "OLD.is_test <> NEW.is_test",
            ),
            refuse("never_deleted", "The instance row cannot be deleted", pgtrigger.Delete),
        ]

    @classmethod
    def from_db(cls, *args: Any, **kwargs: Any) -> Self:
        instance = super().from_db(*args, **kwargs)
        is_proven = instance.test_proof == proof_of_test()
        instance._is_in_doubt = instance.is_test != is_proven
        instance.is_test = instance.is_test and is_proven
        return instance

    @classmethod
    def current(cls) -> "Instance":
        # Every intake and claim reads it, and building the query would cost more than running it.
        columns = ", ".join(field.column or "" for field in cls._meta.concrete_fields)
        if not (rows := sql.fetch(f"SELECT {columns} FROM accounts_instance")):
            raise SetupError(
                "This instance is not set up yet. Check --data, or run `noticeledger serve` first."
            )
        return cls.from_db("default", [], rows[0])

    @classmethod
    def country(cls) -> str:
        """The default country, or an empty string before the instance is set up."""
        return cls.objects.values_list("default_country", flat=True).first() or ""

    @property
    def limits_recipients(self) -> bool:
        """Whether the allow-list applies. It also does if `is_test` and its proof disagree."""
        return self.is_test or self._is_in_doubt

    def may_write_to(self, address: str) -> bool:
        return not self.limits_recipients or allow_list.is_listed(address, self.allowed_recipients)


class Person(AbstractBaseUser):
    username = models.CharField(max_length=150, unique=True)
    name = models.CharField(max_length=150)
    email = models.EmailField(blank=True)
    roles = ArrayField(models.CharField(max_length=20, choices=Role), default=list)
    is_active = models.BooleanField(default=True)
    invited_by = models.ForeignKey("self", null=True, on_delete=models.PROTECT, related_name="+")
    # A keyed hash of the issuer and subject, for someone who came through single sign-on.
    sso_subject = models.UUIDField(null=True, unique=True)
    # Raising it ends every session.
    session_epoch = models.IntegerField(default=0)
    # The console's times follow the instance's zone while this is empty.
    time_zone = models.TextField(blank=True, default="")

    objects = BaseUserManager()

    USERNAME_FIELD = "username"

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="one_person_for_a_username")]

    def __str__(self) -> str:
        return self.name

    @property
    def actor(self) -> Actor:
        return Actor("person", str(self.pk), self.name)

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}.{self.session_epoch}"

    def has_perm(self, permission: str) -> bool:
        return self.is_active and any(permission in PERMISSIONS[role] for role in self.roles)


class Invitation(models.Model):
    """A link that makes one account. With no inviter, it is the first admin's or came from the command line."""

    token_hash = models.TextField(unique=True)
    name = models.CharField(max_length=150, blank=True)
    roles = ArrayField(models.CharField(max_length=20, choices=Role))
    invited_by = models.ForeignKey(Person, null=True, on_delete=models.PROTECT, related_name="+")
    expires_at = models.DateTimeField()


class PasswordLink(models.Model):
    """A link, made on the command line, with which a person replaces a lost password."""

    person = models.OneToOneField(Person, on_delete=models.CASCADE, related_name="+")
    token_hash = models.TextField(unique=True)
    expires_at = models.DateTimeField()


class ApiKey(models.Model):
    name = models.CharField(max_length=100)
    # Enough of the key to recognise it by.
    prefix = models.TextField()
    token_hash = models.TextField(unique=True)
    created_at = models.DateTimeField(db_default=Now())
    scopes = ArrayField(models.TextField(), default=list)
    expires_at = models.DateTimeField(null=True)
    # Right to within a minute.
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
