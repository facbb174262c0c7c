"""Places, describes and releases legal holds. Placing one waits for a purge or erasure under way."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db import transaction

from notifications.content.models import Template
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import Actor
from notifications.core.encryption.records import EncryptedBatch, decrypt_records
from notifications.core.errors import Refused
from notifications.core.ids import new_id, parse_id
from notifications.evidence import removal
from notifications.evidence.models import Hold, Keyed
from notifications.ledger import recipients, selectors
from notifications.ledger.models import Notice
from notifications.ledger.recipients import Recipient
from notifications.recipients.coverage import NOBODY, Coverage, counted
from notifications.recipients.stores import STORES
from notifications.suppression.models import Suppression

ALREADY_RELEASED = "This hold has already been released."
_MOST_COUNTED = 10_000


def _target(scope: str, typed: str) -> str:
    if scope == Hold.Scope.EVERYTHING:
        if typed:
            raise Refused(
                "A hold on everything names nothing. Empty this, or choose what it is.", field="target"
            )
        return ""
    if scope == Hold.Scope.NOTICE and (notice_id := selectors.identified_by(typed)):
        return str(notice_id)
    if scope == Hold.Scope.TEMPLATE and Template.objects.filter(key=typed).exists():
        return typed
    raise Refused(f"There is no such {scope}.", field="target")


def _create(scope: str, target: str, reason: str, by: Actor, **more: object) -> Hold:
    if not reason.strip():
        raise Refused("Give a reason.")
    removal.lock()
    now = clock.now()
    hold_id = new_id(now)
    [event_id] = audit.record(
        by, [audit.Entry("hold.placed", "hold", hold_id, {"scope": scope, "on": target, **more}, reason)]
    )
    return Hold.objects.create(
        id=hold_id, scope=scope, target=target, placed_at=now, placed_by=by.name, event_id=event_id
    )


@transaction.atomic
def place(scope: str, typed: str, *, reason: str, by: Actor) -> Hold:
    if scope == Hold.Scope.RECIPIENT:
        return place_on(Coverage.of([typed]), reason=reason, by=by)[0]
    return _create(scope, _target(scope, typed.strip()), reason, by)


@transaction.atomic
def place_on(coverage: Coverage, *, reason: str, by: Actor) -> list[Hold]:
    """One hold for each recipient, and for each notice that was added."""
    if not coverage.recipients:
        raise Refused(NOBODY)
    more = {"left_out": sorted(map(str, coverage.left_out))} if coverage.left_out else {}
    placed = [
        _create(Hold.Scope.RECIPIENT, str(each.key), reason, by, **more) for each in coverage.recipients
    ]
    # Nothing else can name a recipient who is not on record yet.
    encrypted, labels = EncryptedBatch(), coverage.labels(coverage.typed)
    for hold in placed:
        if label := labels.get(hold.recipient.key):
            encrypted.add_record(hold.id, {"label": label})
    encrypted.store()
    added = sorted(coverage.added_notices.intersection(coverage.notice_ids))
    return placed + [_create(Hold.Scope.NOTICE, str(key), reason, by) for key in added]


@transaction.atomic
def release(hold_id: UUID, *, reason: str, by: Actor) -> None:
    if not reason.strip():
        raise Refused("Give a reason.")
    if not Hold.objects.active().filter(pk=hold_id).update(released_at=clock.now(), released_by=by.name):
        is_known = Hold.objects.filter(pk=hold_id).exists()
        raise Refused(ALREADY_RELEASED if is_known else "There is no such hold.")
    audit.record(by, [audit.Entry("hold.released", "hold", hold_id, note=reason)])


@dataclass(frozen=True)
class DescribedHold:
    hold: Hold
    # Masked.
    label: str
    # What it covers now. Empty if that is nothing.
    covers: str

    def __str__(self) -> str:
        if self.covers:
            return f"The hold on {self.label} is in force. It covers {self.covers}."
        check = " Check that it is spelled right." if self.hold.scope == Hold.Scope.RECIPIENT else ""
        return f"The hold on {self.label} covers nothing now, and will cover what comes later.{check}"


def labels(holds: Sequence[Hold]) -> dict[Hold, str]:
    """What each is on, masked."""
    keys = {hold: hold.recipient.key for hold in holds if hold.scope == Hold.Scope.RECIPIENT}
    on_record, typed = recipients.labels(keys.values()), decrypt_records([hold.id for hold in keys])
    return {
        hold: typed[hold.id].metadata["label"]
        if hold.id in typed
        else on_record[keys[hold]]
        if hold in keys
        else f"{hold.scope} {hold.target}".strip()
        for hold in holds
    }


def describe(holds: Sequence[Hold]) -> list[DescribedHold]:
    return [
        DescribedHold(hold, label, "" if hold.released_at else _covers(hold))
        for hold, label in labels(holds).items()
    ]


def _covers(hold: Hold) -> str:
    match hold.scope:
        case Hold.Scope.RECIPIENT:
            contents = Coverage((hold.recipient,), hold.left_out).contents
            return str(contents) if contents else ""
        case Hold.Scope.NOTICE:
            notices = Notice.objects.filter(id=hold.target)
        case Hold.Scope.TEMPLATE:
            notices = Notice.objects.filter(template__key=hold.target)
        case _:
            return "every notice, mailing and note"
    number = notices[: _MOST_COUNTED + 1].count()
    if number > _MOST_COUNTED:
        return f"more than {_MOST_COUNTED:,} notices"
    return counted(number, "notice") if number else ""


def on(recipient: Recipient) -> list[Hold]:
    """The holds that cover them or any notice of theirs, oldest first. It does not read every notice."""
    active = list(Hold.objects.active())
    if not active:
        return []
    held_notices = [hold.target for hold in active if hold.scope == Hold.Scope.NOTICE]
    keys = recipient.distinct_values("recipient_id_key", "email_key", "sms_key")
    # This reads the notices' rows, so it is done only if it can matter.
    any_template = any(hold.scope == Hold.Scope.TEMPLATE for hold in active)
    templates = recipient.distinct_values("template__key") if any_template else set()
    rows = [
        *(Keyed(recipient.key, None, *each) for each in keys),
        *(Keyed(recipient.key, *each) for each in templates),
        *(Keyed(key, email_key=key) for key in recipient.own_keys),
        *Keyed.read(recipient.notices.filter(id__in=held_notices)),
    ]
    found = {*Hold.objects.naming(recipient.keys), *Hold.objects.covering_rows(rows)}
    return sorted(found, key=lambda hold: hold.id)


def held_among(objects: Collection[tuple[str, str]]) -> set[str]:
    """Of these objects of audit events, by kind and id, the ids of those that are held, or are a hold in force."""
    active = list(Hold.objects.active()) if objects else []
    if not active:
        return set()
    ids = [key for _, text in objects if (key := parse_id(text))]
    suppressions = Suppression.objects.filter(id__in=ids).values_list("id", "recipient_key")
    people = [key for kind, text in objects if kind == "recipient" and (key := parse_id(text))]
    rows = [
        *Keyed.read(Notice.objects.filter(id__in=ids)),
        *(Keyed(key, email_key=address) for key, address in suppressions),
        *(Keyed(key, email_key=key) for key in people),
        *(row for store in STORES.values() for row in store.noted_objects(ids)),
    ]
    held = {str(key) for keys in Hold.objects.covering_rows(rows).values() for key in keys}
    return held.union(name for hold in active for name in (hold.target, str(hold.id)))
