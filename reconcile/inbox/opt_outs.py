"""Applies STOP, START, complaints and unsubscribes that name no attempt, or passes them to a person."""

from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from notifications.accounts.models import Instance
from notifications.core.addresses import forms_of, normalise_email, normalise_sender, recipient_key
from notifications.core.audit.services import SYSTEM
from notifications.core.enums import Channel, Reason
from notifications.core.errors import Refused
from notifications.providers import events
from notifications.providers.base import Event, Preference
from notifications.suppression import selectors
from notifications.suppression import services as suppressions
from notifications.suppression.models import Kind
from notifications.suppression.replies.classifier import MAX_LENGTH, Meaning, classify, names_another_channel
from notifications.suppression.services import Ground, Outcome
from reconcile.inbox.models import EventOutcome, Keyword, ReviewReason

# A provider's list and its webhook date the same text a little apart.
_SAME_TEXT = timedelta(seconds=5)
_FATES = {
    Outcome.ADDED: EventOutcome.HONOURED,
    Outcome.ALREADY_ACTIVE: EventOutcome.HONOURED,
    Outcome.LIFTED_SINCE: EventOutcome.OVERTAKEN,
    Outcome.NOT_A_SUPPRESSING_REASON: EventOutcome.IGNORED,
}


class Result(NamedTuple):
    """What to save on the `InboundEvent`."""

    fate: EventOutcome
    # Only for an event that needs review.
    review_reason: str = ""
    channel: str = ""
    recipient_key: UUID | None = None


def may_be_opt_out(event: Event) -> bool:
    return bool(event.preference) or events.is_inbound(event)


def channel_of(event: Event) -> Channel:
    return Channel.SMS if events.is_inbound(event) else Channel.EMAIL


def sender_of(event: Event) -> str:
    """Normalised, or empty for one that no notice could go to, such as a short code."""
    try:
        if "@" in event.address:
            return normalise_email(event.address)
        return normalise_sender(event.address, Instance.country())
    except Refused:
        return ""


def needs_review(review_reason: ReviewReason, channel: str, address: str) -> Result:
    return Result(EventOutcome.REVIEW, review_reason, channel, recipient_key(address) if address else None)


def honour(event: Event, event_id: UUID, at: datetime, *, trusted: bool = True) -> Result:
    """Suppress or lift as the event asks, if that is clear. `at` is when the recipient sent it."""
    channel, address = channel_of(event), sender_of(event)
    is_text = channel is Channel.SMS
    meaning = _meaning(event) if is_text else Meaning.STOP
    if meaning is Meaning.HARMLESS or (meaning is Meaning.START and not address):
        return Result(EventOutcome.IGNORED)
    if not address or ("@" in address) == is_text:
        return needs_review(
            ReviewReason.SENDER if event.address or event.text else ReviewReason.UNREADABLE, channel, ""
        )
    if meaning is Meaning.UNCLEAR or not trusted:
        return needs_review(ReviewReason.WORDS if trusted else ReviewReason.UNCONFIRMED, channel, address)
    if meaning is Meaning.START:
        return Result(_start(address, at))
    if is_text:
        return _stop(address, event.text, event_id, at)
    reason = Reason.COMPLAINT if event.preference is Preference.COMPLAINT else Reason.OPT_OUT
    scope = suppressions.usual_scope(channel, reason)
    grounds = Ground(address, channel, reason, at, scope, Kind.PROVIDER, event_id)
    return Result(_FATES[suppressions.suppress([grounds], by=SYSTEM)[0]])


def _meaning(event: Event) -> Meaning:
    """If either we or the provider read it as STOP, it is one."""
    ours = classify(event.text)
    if event.preference is Preference.STOP or ours is Meaning.STOP:
        return Meaning.STOP
    return Meaning.START if event.preference is Preference.START else ours


def _note_keyword(preference: Preference, number: str, at: datetime) -> Keyword | None:
    """Save the keyword if it is the number's latest, and return the one before. Of two at once, STOP wins."""
    key = recipient_key(forms_of(number)[0])
    last, first = Keyword.objects.select_for_update().get_or_create(
        recipient_key=key, defaults={"preference": preference, "at": at}
    )
    if first:
        return None
    if (at, preference == Preference.STOP) > (last.at, last.preference == Preference.STOP):
        Keyword.objects.filter(pk=key).update(preference=preference, at=at)
    return last


def _stop(number: str, text: str, event_id: UUID, at: datetime) -> Result:
    last = _note_keyword(Preference.STOP, number, at)
    if last and last.preference == Preference.START and last.at.replace(microsecond=0) == at:
        # A feed may give whole seconds, so a START in the same second is not known to be later.
        at = last.at
        _note_keyword(Preference.STOP, number, at)
    if last and last.preference == Preference.START and last.at > at:
        return Result(EventOutcome.OVERTAKEN)
    grounds = Ground(
        number, Channel.SMS, Reason.OPT_OUT, at, kind=Kind.TEXT, origin=event_id, note=text[:MAX_LENGTH]
    )
    [outcome] = suppressions.suppress([grounds], by=SYSTEM)
    was_known = last and last.preference == Preference.STOP and at <= last.at + _SAME_TEXT
    if outcome is Outcome.LIFTED_SINCE and not was_known:
        return needs_review(ReviewReason.LIFTED, Channel.SMS, number)
    if _FATES[outcome] is EventOutcome.HONOURED and names_another_channel(text, Channel.SMS):
        return needs_review(ReviewReason.CHANNEL, Channel.SMS, number)
    return Result(_FATES[outcome])


def _start(number: str, at: datetime) -> EventOutcome:
    """START lifts earlier opt-outs, apart from those that were added in the console or through the API."""
    last = _note_keyword(Preference.START, number, at)
    if last and last.preference == Preference.STOP and last.at >= at:
        return EventOutcome.OVERTAKEN
    active = selectors.active().filter(recipient_key__in=[recipient_key(form) for form in forms_of(number)])
    opt_outs = active.filter(reason=Reason.OPT_OUT).exclude(kind=Kind.HAND)
    earlier = [item.id for item in opt_outs if (item.as_of or item.created_at) <= at]
    lifted = suppressions.lift_active(earlier, note="The recipient texted START.", by=SYSTEM)
    return (
        EventOutcome.STILL_SUPPRESSED
        if active.exists()
        else EventOutcome.HONOURED
        if lifted
        else EventOutcome.IGNORED
    )
