"""Starting, pausing, pacing and cancelling a mailing. Each takes effect at the sender's next claim."""

from typing import Any
from uuid import UUID

from django.db import transaction

from notifications.content import catalogue
from notifications.core import clock
from notifications.core.audit import services as audit
from notifications.core.audit.services import SYSTEM, Actor
from notifications.core.errors import Refused
from notifications.ledger.routing.models import CancelledMailing, PausedMailing
from notifications.mailings import selectors
from notifications.mailings.models import Mailing, Upload

FASTEST_PACE = 600_000
_NOTHING_LEFT = "It has finished, and nothing of it can still leave."


def record_event(by: Actor, verb: str, mailing: Mailing, note: str = "", **detail: Any) -> None:
    """Put `mailing.VERB` on the audit trail."""
    audit.record(by, [audit.Entry(f"mailing.{verb}", "mailing", mailing.id, detail, note)])


def lock_mailing(mailing_id: UUID) -> Mailing:
    return Mailing.objects.select_for_update(no_key=True).get(pk=mailing_id)


def is_released(revision_id: int | None) -> bool:
    """Whether this is its template's released revision."""
    if revision_id is None:
        return False
    key = catalogue.compiled(revision_id).label.partition("@")[0]
    current = catalogue.released([key])[key]
    return current is not None and current.id == revision_id


def start(mailing: Mailing, revision_id: int | None) -> None:
    """Start sending after a file is confirmed. A paused mailing resumes only if its revision caused the
    pause.
    """
    mailing.revision_id = revision_id
    if (
        mailing.state in (Mailing.State.DRAFT, Mailing.State.FINISHED)
        or mailing.pause == Mailing.Pause.REVISION
    ):
        _set_sending(mailing)
    mailing.save()


def _set_sending(mailing: Mailing) -> None:
    mailing.state, mailing.pause = Mailing.State.SENDING, ""
    mailing.running_since = mailing.watched_until = clock.now()
    mailing.queued = mailing.bounces = mailing.complaints = 0
    unblock_queue(mailing)


def reopen(mailing: Mailing) -> None:
    """A finished mailing, which the caller has locked, is sending again while its reissues go out."""
    _set_sending(mailing)
    record_event(SYSTEM, "resumed", mailing, because="reissue")


def _block_queue(mailing: Mailing) -> None:
    PausedMailing.objects.get_or_create(mailing_id=mailing.id)


def unblock_queue(mailing: Mailing) -> None:
    PausedMailing.objects.filter(mailing_id=mailing.id).delete()


def pause_locked(
    mailing: Mailing, cause: Mailing.Pause, *, by: Actor, reason: str = "", **detail: Any
) -> None:
    """Pause a mailing that the caller has locked."""
    mailing.state, mailing.pause = Mailing.State.PAUSED, cause
    mailing.save()
    _block_queue(mailing)
    record_event(by, "paused", mailing, reason, cause=cause.value, **detail)


def can_still_send(mailing: Mailing) -> bool:
    """Whether anything of it could still leave. After it has finished, that is a retry, a fallback or the like."""
    if mailing.state == Mailing.State.FINISHED:
        return bool(selectors.unfinished_notices(mailing).order_by("id").values("id")[:1])
    return not mailing.is_cancelled


def obstacle_to_pausing(mailing: Mailing) -> str:
    if mailing.state not in (Mailing.State.SENDING, Mailing.State.FINISHED):
        return f"It is not being sent: its state is {mailing.state}."
    return "" if can_still_send(mailing) else _NOTHING_LEFT


def _wording_fault(mailing: Mailing) -> str:
    current = catalogue.released([mailing.template.key])[mailing.template.key]
    return catalogue.refusal(current.fault).message if current and current.fault else ""


def obstacle_to_resuming(mailing: Mailing) -> str:
    if mailing.state != Mailing.State.PAUSED:
        return "It is not paused."
    if not is_released(mailing.revision_id) and mailing.files_to_feed():
        return _wording_fault(mailing) or (
            "The revision that it was confirmed for is no longer released. Upload the file again:"
            " once that is confirmed, the unsent rows get the released wording."
        )
    return ""


def obstacle_to_cancelling(mailing: Mailing) -> str:
    if mailing.is_cancelled:
        return "It has already been cancelled."
    return "" if can_still_send(mailing) else _NOTHING_LEFT


@transaction.atomic
def pause(mailing_id: UUID, *, reason: str, by: Actor) -> None:
    if obstacle := obstacle_to_pausing(mailing := lock_mailing(mailing_id)):
        raise Refused(obstacle)
    pause_locked(mailing, Mailing.Pause.BY_PERSON, by=by, reason=reason)


@transaction.atomic
def resume(mailing_id: UUID, *, reason: str, by: Actor) -> None:
    if obstacle := obstacle_to_resuming(mailing := lock_mailing(mailing_id)):
        raise Refused(obstacle)
    _set_sending(mailing)
    mailing.save()
    record_event(by, "resumed", mailing, reason)


@transaction.atomic
def resume_own(mailing_id: UUID, *, reason: str, by: Actor) -> None:
    """Resume, for the API, unless someone else paused it or it paused itself."""
    mailing = lock_mailing(mailing_id)
    if mailing.pause and (event := selectors.last_event(mailing, "paused")) and event.actor_id != by.id:
        raise Refused(
            f"{event.actor_name} paused it, so it stays paused. A person can resume it in the console."
        )
    resume(mailing_id, reason=reason, by=by)


@transaction.atomic
def cancel(mailing_id: UUID, *, reason: str, by: Actor) -> None:
    """Stop the mailing's queue at once. `cancellation` then cancels its notices in the background."""
    if obstacle := obstacle_to_cancelling(mailing := lock_mailing(mailing_id)):
        raise Refused(obstacle)
    if draft := mailing.draft:
        Upload.objects.filter(pk=draft.pk).update(discarded=True)
    if mailing.revision_id:
        _block_queue(mailing)
    CancelledMailing.objects.create(mailing_id=mailing.id)
    mailing.state = Mailing.State.CANCELLING if mailing.revision_id else Mailing.State.CANCELLED
    mailing.pause = ""
    mailing.save()
    record_event(by, "cancelled", mailing, reason)


def check_pace(pace: int | None) -> None:
    if pace is not None and not 1 <= pace <= FASTEST_PACE:
        raise Refused(f"The pace is 1 to {FASTEST_PACE:,} notices a minute.", field="pace")


@transaction.atomic
def set_pace(mailing_id: UUID, pace: int | None, *, by: Actor) -> None:
    check_pace(pace)
    mailing = lock_mailing(mailing_id)
    mailing.pace, mailing.paced_until = pace, None
    mailing.save()
    record_event(by, "pace_set", mailing, pace=pace or "full speed")
