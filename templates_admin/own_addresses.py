"""Staff members' own addresses: verifying one with a code, and sending a test message to it."""

import secrets
from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from notifications.accounts.models import Instance, Person
from notifications.content import built_in, catalogue
from notifications.content.models import Revision
from notifications.content.services import base
from notifications.core import clock
from notifications.core.addresses import normalise_any
from notifications.core.audit import services as audit
from notifications.core.audit.models import AuditEvent
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.encryption.records import EncryptedBatch, decrypt_records
from notifications.core.enums import Status
from notifications.core.errors import Refused
from notifications.core.ids import first_id_at, new_id
from notifications.ledger import models as ledger
from notifications.ledger.intake import staff_mail
from templates_admin.models import OwnAddress

CODE_LIFETIME = timedelta(minutes=15)
MAX_WRONG_CODES = 5
MAX_CODES_AN_HOUR = 5
CODE_SENT = "address.code_sent"


def read(rows: QuerySet[OwnAddress]) -> list[tuple[OwnAddress, str]]:
    plaintexts = decrypt_records([row.id for row in rows])
    return [(row, plaintexts[row.id].metadata["address"]) for row in rows if row.id in plaintexts]


def verified(people: Collection[Person], channel: str) -> list[str]:
    rows = OwnAddress.objects.filter(person__in=people, channel=channel, verified=True)
    return [address for _, address in read(rows)]


def _hash(row_id: UUID, code: str) -> UUID:
    return keyed_hash("address code", row_id.bytes + code.encode())


def _delete(rows: QuerySet[OwnAddress]) -> None:
    EncryptedRecord.objects.filter(id__in=[row.id for row in rows]).delete()
    rows.delete()


def _lock(person: Person) -> QuerySet[OwnAddress]:
    Person.objects.select_for_update(no_key=True).get(pk=person.pk)
    return OwnAddress.objects.filter(person=person)


def _check_sendable(channel: str, address: str) -> None:
    if not staff_mail.has_provider(channel):
        raise Refused(f"No provider is set up for {channel}, so nothing can be sent. See Providers.")
    if not Instance.current().may_write_to(address):
        raise Refused(
            "This test instance sends only to its allow-list. An admin can add you.", field="address"
        )


def _check_not_suppressed(notice_id: UUID) -> None:
    if ledger.Notice.objects.get(id=notice_id).status == Status.SUPPRESSED:
        raise Refused("This address is suppressed. An operator can lift that.", field="address")


@transaction.atomic
def send_code(person: Person, typed: str) -> None:
    channel, address = normalise_any(typed, Instance.current().default_country, field="address")
    _check_sendable(channel, address)
    own, now = _lock(person), clock.now()
    recent = AuditEvent.objects.filter(
        action=CODE_SENT, object_id=person.pk, id__gte=first_id_at(now - timedelta(hours=1))
    )
    if recent.count() >= MAX_CODES_AN_HOUR:
        raise Refused(f"You have asked for {MAX_CODES_AN_HOUR} codes within an hour. Try again later.")
    _delete(own.filter(verified=False))
    row_id, code = new_id(now), f"{secrets.randbelow(10**6):06}"
    OwnAddress.objects.create(
        id=row_id,
        person=person,
        channel=channel,
        code_hash=_hash(row_id, code),
        code_expires_at=now + CODE_LIFETIME,
    )
    encrypted = EncryptedBatch()
    encrypted.add_record(row_id, {"address": address})
    encrypted.store()
    wording = built_in.compiled(built_in.ADDRESS_CODE, channel)
    [notice_id] = staff_mail.send(wording, channel, [address], {"code": code}, by=person.actor)
    _check_not_suppressed(notice_id)
    detail = {"channel": channel, "notice": str(notice_id)}
    audit.record(person.actor, [audit.Entry(CODE_SENT, "person", person.pk, detail)])


def confirm(person: Person, code: str) -> None:
    with transaction.atomic():
        own = _lock(person)
        row = own.filter(
            verified=False, wrong_codes__lt=MAX_WRONG_CODES, code_expires_at__gt=clock.now()
        ).first()
        if row is None:
            raise Refused("That code no longer works. Ask for a new one.", field="code")
        if _hash(row.id, "".join(code.split())) == row.code_hash:
            _delete(own.filter(channel=row.channel, verified=True))
            row.verified = True
            audit.record(
                person.actor, [audit.Entry("address.verified", "person", person.pk, {"channel": row.channel})]
            )
        else:
            row.wrong_codes += 1
        row.save()
    # Outside the transaction, so that the wrong guess stays counted.
    if not row.verified:
        raise Refused("This is not the code that was sent.", field="code")


@transaction.atomic
def send_test(revision: Revision, *, channel: str, sample: str, locale: str, by: Person) -> UUID:
    """The caller names no recipient: a test can only reach the person who asks for it."""
    own = verified([by], channel)
    if not own:
        raise Refused(f"Verify your own address for {channel} first, under My addresses.")
    if revision.is_withdrawn:
        raise Refused("This revision was withdrawn, so it is not sent, even as a test.")
    _check_sendable(channel, own[0])
    data = revision.document.samples[sample]
    wording = catalogue.compiled(revision.pk)
    [notice_id] = staff_mail.send(wording, channel, own, data, by=by.actor, locale=locale, is_test=True)
    _check_not_suppressed(notice_id)
    base.record_event(
        by.actor, "revision.tested", revision.template, revision=str(revision), notice=str(notice_id)
    )
    return notice_id
