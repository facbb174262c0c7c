"""What a person or a program asks for outright: add these addresses, lift those, lift all that match."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse

from notifications.accounts.models import Instance, Person
from notifications.audit.services import Actor
from notifications.console.access import Permission
from notifications.foundation import clock
from notifications.foundation.errors import Refused
from notifications.recipients.addresses import normalise_any, recipient_key
from notifications.suppression import reading, rules, services
from notifications.suppression.models import Suppression
from notifications.suppression.services import Grounds, Outcome
from notifications.work.long import jobs
from notifications.work.models import LongJob

MAX_NOTE_LENGTH = 2000
AFTER_LIFTING_MANY = (
    f"{services.PROVIDER_MAY_STILL_BLOCK} To send what was missed, filter Notices by the status Suppressed."
)
LIFT = "lift_suppressions"
_STEP = 2000


class Wanted(NamedTuple):
    address: str
    reason: str
    note: str
    scope: str | None = None


class Added(NamedTuple):
    id: UUID
    is_new: bool


def checked_note(note: str) -> str:
    if not note.strip():
        raise Refused("Say why. It goes on the record.", field="note")
    if len(note) > MAX_NOTE_LENGTH:
        raise Refused(f"A note is at most {MAX_NOTE_LENGTH:,} characters.", field="note")
    return note.strip()


def keys_of(addresses: Sequence[str], *, field: str = "address") -> list[UUID]:
    """Refuses the whole list at its first bad address, which it names by place."""
    country = Instance.country()
    keys = []
    for place, typed in enumerate(addresses, 1):
        try:
            keys.append(recipient_key(normalise_any(typed, country, field=field)[1]))
        except Refused as refusal:
            where = f"Address {place:,}: " if len(addresses) > 1 else ""
            raise Refused(where + refusal.message, field=field) from None
    return keys


@transaction.atomic
def add(items: Sequence[Wanted], *, by: Actor) -> list[Added | Refused]:
    """A refusal of one holds up no other. It is as of now, so it overrules any earlier lift."""
    country, now, reasons = Instance.country(), clock.now(), rules.in_force().reasons

    def grounds_of(item: Wanted) -> Grounds | Refused:
        try:
            channel, address = normalise_any(item.address, country, field="address")
            if item.reason not in reasons:
                raise Refused(f"The reasons that suppress are {', '.join(reasons)}.", field="reason")
            scope = item.scope or services.usual_scope(channel, item.reason)
            return Grounds(address, channel, item.reason, now, scope, note=checked_note(item.note))
        except Refused as refusal:
            return refusal

    read = [grounds_of(item) for item in items]
    sound = [item for item in read if isinstance(item, Grounds)]
    outcomes = iter(services.suppress(sound, by=by))
    active = reading.matching().filter(recipient_key__in=[recipient_key(item.address) for item in sound])
    ids = {tuple(row[1:]): row[0] for row in active.values_list("id", "recipient_key", "reason", "scope")}

    def answer(item: Grounds) -> Added | Refused:
        outcome, key = next(outcomes), ids.get((recipient_key(item.address), item.reason, item.scope))
        if key:
            return Added(key, outcome is Outcome.ADDED)
        return Refused("It was lifted, or the rules changed, at the same moment. Try again.")

    return [answer(item) if isinstance(item, Grounds) else item for item in read]


@transaction.atomic
def add_all(addresses: Sequence[str], *, reason: str, scope: str | None, note: str, by: Actor) -> int:
    """All of them or none. Returns how many were not yet suppressed."""
    keys_of(addresses, field="addresses")
    new = 0
    for answer in add([Wanted(address, reason, note, scope) for address in addresses], by=by):
        if isinstance(answer, Refused):
            raise answer
        new += answer.is_new
    return new


def active_ids(addresses: Sequence[str], reason: str | None = None) -> list[UUID]:
    rows = reading.matching(reason=reason).filter(recipient_key__in=keys_of(addresses, field="addresses"))
    return list(rows.values_list("id", flat=True))


def disclose_all(addresses: Sequence[str], *, by: Actor) -> list[dict[str, Any]]:
    """Every suppression of these addresses, lifted ones too, oldest first."""
    rows = reading.matching(state="all").filter(recipient_key__in=keys_of(addresses))
    return reading.disclose(list(rows.order_by("id")), by=by)


def lift(
    *,
    ids: Sequence[UUID] = (),
    addresses: Sequence[str] = (),
    reason: str | None = None,
    note: str,
    by: Actor,
) -> list[UUID]:
    """Lift these suppressions, and those of these addresses that have the reason. Returns the ones lifted."""
    return services.lift_active([*ids, *active_ids(addresses, reason)], note=checked_note(note), by=by)


def liftable(filters: dict[str, Any], newest: UUID | str) -> QuerySet[Suppression]:
    """What matched when the person looked. An opt-out that arrives afterwards is not among them."""
    return reading.matching(**{**filters, "state": ""}).filter(id__lte=newest)


def start_lift(filters: dict[str, Any], newest: UUID, *, note: str, by: Person) -> LongJob:
    parameters = {"filters": filters, "newest": newest, "note": checked_note(note)}
    return jobs.start(
        LIFT, parameters, title="Lift suppressions", by=by, total=liftable(filters, newest).count()
    )


def lift_matching(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    for step in jobs.steps(job, liftable(parameters["filters"], parameters["newest"]), _STEP):
        by = jobs.acting_for(job, Permission.CHANGE_SUPPRESSIONS)
        job.count("Lifted", len(services.lift_active(step, note=parameters["note"], by=by)))
        yield
    job.summary = AFTER_LIFTING_MANY
    job.next_url, job.next_label = reverse("suppressions", query={"state": "lifted"}), "See what is lifted"
