"""Additions and lifts that a person or an API caller asks for, and the undoing of imports.

After an import is undone, a corrected file adds its rows again. After any other lift, only newer evidence
suppresses the address.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from notifications.accounts.models import Instance, Person
from notifications.core import clock, sql
from notifications.core.addresses import keys_of_forms, normalise_any, recipient_key
from notifications.core.audit.services import Actor
from notifications.core.encryption.hashing import keyed_hash
from notifications.core.errors import Refused
from notifications.core.pagination import PAGE_SIZE
from notifications.core.permissions import Permission
from notifications.jobs import long_jobs
from notifications.jobs.models import LongJob
from notifications.suppression import rules, selectors, services
from notifications.suppression.models import Kind, Suppression
from notifications.suppression.services import Ground, Outcome

MAX_NOTE_LENGTH = 2000
AFTER_LIFTING_MANY = (
    f"{services.PROVIDER_MAY_STILL_BLOCK} To send what was missed, filter Notices by the status Suppressed."
)
NOTHING_LIFTED = "Nothing was lifted, because it had all been lifted already."
LIFT = "lift_suppressions"
_STEP = 2000


class AddRequest(NamedTuple):
    address: str
    reason: str
    note: str
    scope: str | None = None


class AddResult(NamedTuple):
    id: UUID
    is_new: bool


def checked_note(note: str) -> str:
    if not note.strip():
        raise Refused("Say why. It goes on the record.", field="note")
    if len(note) > MAX_NOTE_LENGTH:
        raise Refused(f"A note is at most {MAX_NOTE_LENGTH:,} characters.", field="note")
    return note.strip()


def keys_of(addresses: Sequence[str], *, field: str = "address") -> list[UUID]:
    """The recipient keys of every spelling of these addresses. One bad address refuses the whole list."""
    country = Instance.country()
    keys: list[UUID] = []
    for place, typed in enumerate(addresses, 1):
        try:
            keys += keys_of_forms(normalise_any(typed, country, field=field)[1])
        except Refused as refusal:
            where = f"Address {place:,}: " if len(addresses) > 1 else ""
            raise Refused(where + refusal.message, field=field) from None
    return keys


@transaction.atomic
def add(items: Sequence[AddRequest], *, by: Actor) -> list[AddResult | Refused]:
    """Add each that is valid, and return a result or a refusal for each. It overrules any earlier lift."""
    country, now, reasons = Instance.country(), clock.now(), rules.in_force().reasons

    def grounds_of(item: AddRequest) -> Ground | Refused:
        try:
            channel, address = normalise_any(item.address, country, field="address")
            if item.reason not in reasons:
                raise Refused(f"The reasons that suppress are {', '.join(reasons)}.", field="reason")
            scope = item.scope or services.usual_scope(channel, item.reason)
            note = checked_note(item.note)
            origin = keyed_hash("suppression request", f"{by.id}\n{address.lower()}\n{note}".encode())
            return Ground(address, channel, item.reason, now, scope, Kind.HAND, origin, note=note)
        except Refused as refusal:
            return refusal

    read = [grounds_of(item) for item in items]
    sound = [item for item in read if isinstance(item, Ground)]
    outcomes = iter(services.suppress(sound, by=by))
    # The caller is given their own oldest ground, so that they get one id however often they ask.
    own = selectors.active().filter(
        recipient_key__in=[recipient_key(item.address) for item in sound], kind=Kind.HAND, added_by=by.name
    )
    rows = own.order_by("-id").values_list("id", "recipient_key", "reason", "scope")
    ids = {tuple(row[1:]): row[0] for row in rows}

    def answer(item: Ground) -> AddResult | Refused:
        outcome, key = next(outcomes), ids.get((recipient_key(item.address), item.reason, item.scope))
        if key:
            return AddResult(key, outcome is Outcome.ADDED)
        return Refused("It was lifted, or the rules changed, at the same moment. Try again.")

    return [answer(item) if isinstance(item, Ground) else item for item in read]


@transaction.atomic
def add_all(addresses: Sequence[str], *, reason: str, scope: str | None, note: str, by: Actor) -> int:
    """Add all of them or none. Returns how many were not yet suppressed."""
    keys_of(addresses, field="addresses")
    new = 0
    for answer in add([AddRequest(address, reason, note, scope) for address in addresses], by=by):
        if isinstance(answer, Refused):
            raise answer
        new += answer.is_new
    return new


def active_ids(addresses: Sequence[str], reason: str | None = None) -> list[UUID]:
    rows = selectors.active().filter(recipient_key__in=keys_of(addresses, field="addresses"))
    return _ids(rows.filter(reason=reason) if reason else rows)


def _ids(rows: QuerySet[Suppression]) -> list[UUID]:
    return list(rows.values_list("id", flat=True))


def history(addresses: Sequence[str]) -> QuerySet[Suppression]:
    """Every ground of these addresses, lifted ones too, oldest first."""
    return Suppression.objects.filter(recipient_key__in=keys_of(addresses)).order_by("id")


def disclose_all(addresses: Sequence[str], *, by: Actor) -> list[dict[str, Any]]:
    return selectors.disclose(list(history(addresses)), by=by)


@transaction.atomic
def lift(
    *,
    ids: Sequence[UUID] = (),
    addresses: Sequence[str] = (),
    reason: str | None = None,
    note: str,
    by: Actor,
) -> list[UUID]:
    """Lift these grounds, and all of these addresses' that have the reason. Returns the ones lifted."""
    note, cleared = checked_note(note), active_ids(addresses, reason)
    lifted = services.lift_active(cleared, note=note, by=by)
    return lifted + lift_chosen(chosen_grounds(ids), note=note, by=by)


@transaction.atomic
def lift_chosen(rows: QuerySet[Suppression], *, note: str, by: Actor) -> list[UUID]:
    """Lift grounds that were chosen by id. Choosing all of an import's rows, or a page of them, undoes it."""
    ids = _ids(rows)
    undone = services.lift_active(undone_among(rows), note=note, by=by, undo=True)
    return undone + services.lift_active(ids, note=note, by=by)


def lift_grounds(rows: QuerySet[Suppression], *, note: str, by: Actor, undo: bool = False) -> list[UUID]:
    """Lift exactly these."""
    return services.lift_active(_ids(rows), note=checked_note(note), by=by, undo=undo)


def lift_one(key: UUID, *, note: str, by: Actor) -> list[UUID]:
    """Lift one ground with its repeats. It never counts as undoing an import, even for its last row."""
    return lift_grounds(chosen_grounds([key]), note=note, by=by)


def chosen_grounds(ids: Sequence[UUID]) -> QuerySet[Suppression]:
    """The active grounds with these ids, and their repeats."""
    return selectors.with_repeats(selectors.with_ids(ids).filter(lifted_at=None))


def undo_import(import_id: UUID, *, note: str, by: Actor, reason: str | None = None) -> list[UUID]:
    if not Suppression.objects.filter(import_id=import_id).exists():
        raise Refused("No import with this id added anything.", field="import_id")
    return lift_grounds(selectors.matching(import_id=import_id, reason=reason), note=note, by=by, undo=True)


def still_suppressed(lifted: Sequence[UUID]) -> str:
    """A sentence about the addresses that a lift did not free, or nothing."""
    number = selectors.count_addresses(selectors.left_by(selectors.with_ids(lifted)))
    subject = "1 address is" if number == 1 else f"{number:,} addresses are"
    return f"{subject} still suppressed on other grounds. " if number else ""


def liftable(filters: dict[str, Any], newest: UUID | str) -> QuerySet[Suppression]:
    """The suppressions that match, up to the newest that the person saw. A later opt-out is left out."""
    return selectors.matching(**{**filters, "state": ""}).filter(id__lte=newest)


def liftable_grounds(filters: dict[str, Any], newest: UUID | str) -> QuerySet[Suppression]:
    """Every ground of the suppressions in `liftable`. They share its channel and reason, so they match too."""
    return selectors.matching(**{**filters, "state": "all"}).filter(lifted_at=None, id__lte=newest)


def lift_matches(
    ids: Sequence[UUID], filters: dict[str, Any], newest: UUID | str, *, note: str, by: Actor
) -> list[UUID]:
    """Lift every ground of these suppressions, or only the import's own if the list is filtered by import."""
    rows, undo = selectors.with_ids(ids), bool(filters.get("import_id"))
    grounds = rows if undo else selectors.all_grounds(rows).filter(id__lte=newest)
    return lift_grounds(grounds, note=note, by=by, undo=undo)


def start_lift(filters: dict[str, Any], newest: UUID, *, note: str, by: Person) -> LongJob:
    parameters = {"filters": filters, "newest": newest, "note": checked_note(note)}
    return long_jobs.start(
        LIFT, parameters, title="Lift suppressions", by=by, total=liftable(filters, newest).count()
    )


def lift_matching(job: LongJob, parameters: dict[str, Any]) -> Iterator[None]:
    """The long job that lifts all that match, in batches."""
    filters, newest = parameters["filters"], parameters["newest"]
    for step in long_jobs.steps(job, liftable(filters, newest), _STEP):
        by = long_jobs.acting_for(job, Permission.CHANGE_SUPPRESSIONS)
        lifted = selectors.with_ids(lift_matches(step, filters, newest, note=parameters["note"], by=by))
        job.count("Lifted", selectors.count_suppressions(lifted))
        if left := selectors.count_suppressions(selectors.all_grounds(lifted)):
            job.count("Of those, still suppressed on other grounds", left)
        yield
    job.summary = AFTER_LIFTING_MANY if job.tally.get("Lifted") else NOTHING_LIFTED
    job.next_url, job.next_label = reverse("suppressions", query={"state": "lifted"}), "See what is lifted"


def undone_among(chosen: QuerySet[Suppression]) -> list[UUID]:
    """Those of these grounds whose lift counts as undoing their import."""
    by_import: dict[UUID, list[UUID]] = defaultdict(list)
    for import_id, key in chosen.order_by("id").values_list("import_id", "id"):
        if import_id:
            by_import[import_id].append(key)
    return [key for import_id, ids in by_import.items() if _is_undo(import_id, ids) for key in ids]


def _is_undo(import_id: UUID, ids: list[UUID]) -> bool:
    """True for all of an import's listed rows, or an unbroken page of them. A single row is an ordinary
    lift.
    """
    passed_over = selectors.matching().filter(import_id=import_id).exclude(id__in=ids)
    if len(ids) >= PAGE_SIZE:
        return not passed_over.filter(id__range=(ids[0], ids[-1])).exists()
    rows = Suppression.objects.filter(Q(lifted_at=None) | Q(undone=True), import_id=import_id)
    return not passed_over.exists() and rows.count() > 1


def imports_from(file: Mapping[int, str]) -> list[UUID]:
    """The imports that were made from this same file, given as its addresses by row. It needs two rows or
    more.
    """
    lines = {(row, key) for row, address in file.items() for key in keys_of_forms(address)}
    imported = Suppression.objects.filter(import_id__isnull=False)
    known = imported.filter(recipient_key__in=sql.among([key for _, key in lines]))
    found = Counter(
        import_id
        for import_id, row, key in known.values_list("import_id", "import_row", "recipient_key")
        if (row, key) in lines
    )
    return [
        import_id
        for import_id, number in found.items()
        if import_id and 1 < number == imported.filter(import_id=import_id).count()
    ]
