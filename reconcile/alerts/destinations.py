"""Adds, tests and removes the destinations that alerts go to."""

from django.db import transaction

from notifications.accounts.models import Instance
from notifications.core import clock
from notifications.core.addresses import mask, normalise_email
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import decrypt_records, destroy
from notifications.core.errors import Refused
from notifications.core.ids import new_id
from notifications.webhooks import credentials
from notifications.webhooks.models import Delivery
from reconcile.alerts import delivery, services, tasks
from reconcile.alerts.kinds import Kind, News
from reconcile.alerts.models import Alert, Destination

MOST_DESTINATIONS = 20


def add_webhook(*, url: str, by: Actor) -> str:
    """Return the secret that its requests are signed with."""
    secret = credentials.new_secret()
    _add(
        Destination.Route.WEBHOOK,
        {**credentials.address_metadata(url, delivery.allowed_networks()), "secret": secret},
        "url",
        by,
    )
    return secret


@transaction.atomic
def rotate_secret(destination: Destination, *, by: Actor) -> str:
    """Return a webhook's new secret. The one before it signs too, for a day."""
    services.lock_alerts()
    secret = credentials.rotate_secret(destination.id)
    _audit("secret_rotated", destination, by)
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
    services.lock_alerts()
    others = decrypt_records(list(Destination.objects.values_list("id", flat=True))).values()
    if any(other.metadata.get(address) == metadata[address] for other in others):
        raise Refused("Alerts already go there.", field=address)
    if len(others) >= MOST_DESTINATIONS:
        raise Refused(f"Alerts go to at most {MOST_DESTINATIONS} places. Remove one, or use a mailing list.")
    now = clock.now()
    destination = Destination.objects.create(id=new_id(now), route=route, lease_until=now)
    credentials.write(destination.id, metadata)
    delivery.enqueue(services.open_alerts(), [destination], News.RAISED, now)
    tasks.deliver_alerts.queue()
    _audit("added", destination, by)


@transaction.atomic
def remove(destination: Destination, *, by: Actor) -> None:
    services.lock_alerts()
    _audit("removed", destination, by)
    destroy([destination.id])
    Delivery.objects.filter(endpoint_id=destination.id).delete()
    delivery.DELIVERING.forget(str(destination.id))
    destination.delete()


@transaction.atomic
def send_test(destination: Destination, *, by: Actor) -> None:
    now = clock.now()
    alert = Alert.objects.create(
        id=new_id(now), kind=Kind.TEST, summary=f"{by.name} asked for it.", raised_at=now, cleared_at=now
    )
    delivery.enqueue([alert], [destination], News.RAISED, now)
    tasks.deliver_alerts.queue()
    _audit("tested", destination, by)


def _audit(verb: str, destination: Destination, by: Actor) -> None:
    entry = audit.Entry(
        f"alert_destination.{verb}", "alert_destination", destination.id, {"route": destination.route}
    )
    audit.record(by, [entry])
