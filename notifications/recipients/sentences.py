"""What to tell a recipient about a notice. A sentence never claims more than the evidence shows."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from django.db.models import Min
from django.db.models.functions import Coalesce

from notifications.core import clock, times
from notifications.core.enums import Channel, Reason, State, Status
from notifications.ledger.actions.preconditions import last_sent, possibly_arrived
from notifications.ledger.models import Observation
from notifications.ledger.rules import duties, status
from notifications.ledger.rules.enums import Resolution, StopReason, Told
from notifications.ledger.rules.records import Attempt, Notice

_MEANS: dict[str, str] = {Channel.EMAIL: "email", Channel.SMS: "text message"}
_FAILURES: dict[str, str] = {
    Reason.INVALID_RECIPIENT: "we were told that the address or number does not exist. Can we check it together?",
    Reason.OPT_OUT: "you had asked us to stop these messages.",
    Reason.COMPLAINT: "one of our messages had been reported as spam.",
    Reason.MAILBOX_FULL: "your mailbox was full.",
    Reason.TEMPORARY: "it could not be passed on to you at the time.",
    Reason.POLICY_BLOCK: "a filter blocked it on its way to you.",
    Reason.SENDER_FAULT: "there was a fault on our side.",
    Reason.PROVIDER_SUPPRESSED: "the service that sends our messages has blocked the address or number.",
}
_ON_A_PERSONS_WORD: dict[str, str] = {
    Resolution.ATTESTED_DELIVERED: "A colleague recorded that it reached you; we have no delivery report of our own.",
    Resolution.ATTESTED_NOT_DELIVERED: "A colleague recorded that it did not reach you.",
    Resolution.TOLD_BY_LETTER: "A colleague recorded that we also sent you a letter.",
    Resolution.TOLD_BY_CALL: "A colleague recorded that we told you in a call.",
    Resolution.ADDRESS_CORRECTED: "We then made a new notice for a corrected address.",
}
_NEVER_SENT: dict[str, str] = {
    StopReason.SUPPRESSED: "because messages to your address or number were blocked on our side",
    StopReason.NOT_ALLOWED: "because this is a test system",
    StopReason.EXPIRED: "because it was out of date before it could go",
    StopReason.SUPERSEDED: "because another notice took its place",
    StopReason.WITHDRAWN: "because its wording had to be corrected",
}


def delivery_times(notice_ids: Collection[UUID]) -> dict[UUID, datetime]:
    """When each delivered attempt of these notices arrived, by the provider's clock where it gave a time."""
    reports = Observation.objects.filter(notice_id__in=notice_ids, state=State.DELIVERED)
    return dict(reports.values_list("attempt_id").annotate(first=Min(Coalesce("provider_time", "at"))))


def _spoken(moment: datetime | None) -> str:
    return times.format_time(moment, r"\o\n j F Y \a\t H:i") if moment else ""


def sentence(notice: Notice, name: str, delivered_at: dict[UUID, datetime]) -> str:
    what = f"your “{name}” notice"
    delivered = [a for a in notice.attempts if a.state == State.DELIVERED and not a.in_conflict]
    best = max(delivered, key=lambda attempt: notice.is_complete_on(attempt.channel), default=None)
    if best is None:
        parts = [_so_far(what, notice)]
    else:
        parts = [_delivered(what, best, delivered_at.get(best.id, notice.created_at))]
        if duties.told_by(notice, best) == Told.DELIVERED:
            return parts[0]
        if not notice.is_complete_on(best.channel):
            parts.append("A text message cannot carry the attached documents, so they were not in it.")
    if not any(attempt.live for attempt in notice.attempts):
        latest = notice.attempts[-1].created_at
        resolutions = [c.resolution for c in notice.cases if c.resolved_at and c.resolved_at > latest]
        parts += [
            _ON_A_PERSONS_WORD[each] for each in dict.fromkeys(resolutions) if each in _ON_A_PERSONS_WORD
        ]
    if notice.open_cases:
        parts.append("It is with our team to look into.")
    elif notice.status == Status.PENDING and not notice.attempts[-1].live:
        parts.append("We are still checking.")
    if duties.told(notice) == Told.DELIVERED:
        parts.append("Another message with the same notice was reported as delivered.")
    return " ".join(parts)


def _delivered(what: str, attempt: Attempt, moment: datetime) -> str:
    tip = "your spam folder" if attempt.channel == Channel.EMAIL else "messages from unknown senders"
    return (
        f"We sent {what} by {_MEANS[attempt.channel]}, and it was reported as delivered {_spoken(moment)}."
        f" If you cannot find it, please look in {tip}."
    )


def _so_far(what: str, notice: Notice) -> str:
    current, sent = status.current_attempt(notice), last_sent(notice)
    if any(attempt.sent_at is None for attempt in possibly_arrived(notice)[-1:]):
        return f"We cannot tell whether we sent {what}: that part of our records was lost."
    if current.live:
        again = "again " if current.number > 1 and sent and sent.number < current.number else ""
        when = _spoken(current.due_at) if current.state == State.QUEUED else "now"
        if current.due_at and current.due_at < clock.now():
            when = "as soon as we can"
        return f"We are due to send {what} {again}by {_MEANS[current.channel]} {when}."
    if sent is None:
        return f"We did not send {what}, {_NEVER_SENT.get(current.reason, 'because it was cancelled')}."
    # A later failure does not show that an earlier attempt failed too.
    sent = (possibly_arrived(notice) or [sent])[-1]
    how = f"{what} by {_MEANS[sent.channel]} {_spoken(sent.sent_at)}"
    if sent.in_conflict:
        return f"We sent {how}, but the reports disagree about whether it reached you."
    if sent.state == State.ACCEPTED:
        return f"We sent {how}. We have had no report of a problem, but no confirmation that it reached you."
    if sent.state == State.SUBMISSION_UNKNOWN:
        return f"We tried to send {how}, but we cannot confirm whether it went out."
    why = _FAILURES.get(sent.reason, "we were not told why.")
    return f"We tried to send {how}, but it did not reach you: {why}"
