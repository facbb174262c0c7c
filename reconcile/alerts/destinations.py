"""Adds, tries and removes the places that alerts go to."""

from dataclasses import dataclass

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.core import clock
from notifications.core.addresses import mask, normalise_email
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.models import EncryptedRecord
from notifications.core.encryption.records import decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.webhooks import credentials
from reconcile.alerts import delivering, delivery, services
from reconcile.alerts.kinds import Kind
from reconcile.alerts.models import Alert, Destination, Dispatch

MOST_DESTINATIONS = 20


@dataclass(frozen=True)
class Listed:
    destination: Destination
    name: str
    latest: Dispatch | None


def names(destinations: list[Destination]) -> list[str]:
    """Enough to recognise each by. A webhook's path is often its password."""
    plaintexts = decrypt_records([destination.id for destination in destinations])
    return [plaintexts[d.id].metadata["name"] if d.id in plaintexts else "Unreadable" for d in destinations]


def listed() -> list[Listed]:
    found = list(Destination.objects.order_by("id"))
    rows = []
    for destination, name in zip(found, names(found), strict=True):
        dispatches = destination.dispatch_set.order_by("id")
        # The first that waits is the one being tried.
        latest = dispatches.filter(outcome=Dispatch.Outcome.WAITING).first() or dispatches.last()
        rows.append(Listed(destination, name, latest))
    return rows


def add_webhook(*, url: str, by: Actor) -> str:
    """Return the secret that its requests are signed with."""
    secret = credentials.new_secret()
    _add(
        Destination.Route.WEBHOOK,
        {**credentials.address_metadata(url, delivery.networks()), "secret": secret},
        "url",
        by,
    )
    return secret


@transaction.atomic
def rotate_secret(destination: Destination, *, by: Actor) -> str:
    """Return a webhook's new secret. The one before it signs too, for a day."""
    services.take_turn()
    secret = credentials.rotate_secret(destination.id)
    _record("secret_rotated", destination, by)
    return secret


def add_mail(*, to: str, sender: str, by: Actor) -> None:
    to, sender = normalise_email(to, field="to"), normalise_email(sender, field="sender")
    if not Instance.current().may_write_to(to):
        raise Refused(
            "This test instance writes only to its allow-list, which is under Settings.", field="to"
        )
    _add(Destination.Route.MAIL, {"name": mask(to), "to": to, "sender": sender}, "to", by)


@transaction.atomic
def _add(route: Destination.Route, metadata: dict[str, str], address: str, by: Actor) -> None:
    services.take_turn()
    others = decrypt_records(list(Destination.objects.values_list("id", flat=True))).values()
    if any(other.metadata.get(address) == metadata[address] for other in others):
        raise Refused("Alerts already go there.", field=address)
    if len(others) >= MOST_DESTINATIONS:
        raise Refused(f"Alerts go to at most {MOST_DESTINATIONS} places. Remove one, or use a mailing list.")
    now = clock.now()
    destination = Destination.objects.create(id=new_id(now), route=route, free_at=now)
    credentials.write(destination.id, metadata)
    services.queue(services.open_alerts(), [destination], Dispatch.Event.RAISED, now)
    delivering.start()
    _record("added", destination, by)


@transaction.atomic
def remove(destination: Destination, *, by: Actor) -> None:
    services.take_turn()
    _record("removed", destination, by)
    EncryptedRecord.objects.filter(id=destination.id).delete()
    delivering.PASSING_ON.forget(str(destination.id))
    destination.delete()


@transaction.atomic
def send_test(destination: Destination, *, by: Actor) -> None:
    now = clock.now()
    alert = Alert.objects.create(
        id=new_id(now), kind=Kind.TEST, summary=f"{by.name} asked for it.", raised_at=now, cleared_at=now
    )
    services.queue([alert], [destination], Dispatch.Event.RAISED, now)
    delivering.start()
    _record("tested", destination, by)


def _record(verb: str, destination: Destination, by: Actor) -> None:
    entry = audit.Entry(
        f"alert_destination.{verb}", "alert_destination", destination.id, {"route": destination.route}
    )
    audit.record(by, [entry])
