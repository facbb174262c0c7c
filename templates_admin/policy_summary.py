"""Describes a document's delivery policy in plain sentences."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from notifications.content.document import Document
from notifications.content.policy import Policy, format_duration

_UNITS = {"s": "second", "min": "minute", "h": "hour", "d": "day"}
_CHANNELS = {"email": "email", "sms": "SMS"}
_CATEGORIES = {
    "legal": "This is a legal notice: if it cannot be delivered, a person is asked to look at it.",
    "transactional": "This is a transactional notice: recipients cannot unsubscribe from it.",
    "optional": "This is an optional notice: it is not sent to people who have unsubscribed.",
}
_PRIORITIES = {
    "urgent": "It goes ahead of other notices.",
    "normal": "It has normal priority, so urgent notices go before it.",
    "bulk": "It waits for other notices.",
}
OUTCOMES = {
    "review": "a person decides",
    "resend": "it is sent once more, and may arrive twice",
    "fallback": "it goes by the next channel, and may arrive twice",
    "give_up": "nothing more is sent",
    "settle": "it is recorded as accepted, without proof",
}


class Waits(str):
    """A sentence that lists waits, which pages fold away."""

    lists_waits = True


def _span(duration: timedelta) -> str:
    count, unit = format_duration(duration).split()
    return f"{count} {_UNITS[unit]}{'' if count == '1' else 's'}"


def _steps(durations: Sequence[timedelta]) -> str:
    return ", then ".join(map(_span, durations))


def describe(document: Document) -> list[str]:
    policy = document.policy
    channels = [_CHANNELS[channel] for channel in document.channels]
    approvers = "Two people approve" if document.approvers == 2 else "One person approves"
    return [
        _CATEGORIES[policy.category],
        *_route(policy, channels),
        *_attachments(document),
        _PRIORITIES[policy.priority],
        *_times(policy),
        *_checking(policy, has_fallback=len(channels) > 1),
        f"{approvers} each change.",
        *([f"Its named approvers are {', '.join(names)}."] if (names := document.named_approvers) else []),
    ]


def waits(document: Document) -> list[str]:
    return [sentence for sentence in describe(document) if isinstance(sentence, Waits)]


def _route(policy: Policy, channels: list[str]) -> Iterator[str]:
    if len(channels) == 1:
        yield f"It is sent by {channels[0]}."
    elif channels:
        first, second = channels
        yield f"It is sent by {first}, or by {second} to people with no address for {first}."
        then = f"it goes by {second}" if policy.on_failure == "fallback" else "nothing more is sent"
        yield f"If {first} fails for good, {then}."


def _attachments(document: Document) -> Iterator[str]:
    if document.caller_attachments != "refused":
        verb = "must" if document.caller_attachments == "required" else "may"
        yield f"Callers {verb} attach files of their own to the email. No approver sees those files."
    if document.may_have_attachments and "sms" in document.channels:
        yield "The SMS goes without the attachments, also when it is sent in place of the email."


def _times(policy: Policy) -> Iterator[str]:
    if quiet := policy.quiet_hours:
        yield f"From {quiet.start:%H:%M} to {quiet.end:%H:%M} in the recipient's time zone, it waits."
    if policy.expires_after:
        yield f"If it has not gone out within {_span(policy.expires_after)}, it is not sent."
    if policy.deliver_within:
        yield f"If delivery is not proved within {_span(policy.deliver_within)}, a person is asked to look."


def _checking(policy: Policy, *, has_fallback: bool) -> Iterator[str]:
    def outcome(choice: str) -> str:
        return OUTCOMES["review" if choice == "fallback" and not has_fallback else choice]

    retry = (
        f"it is tried again after {_steps(policy.retry_after)}" if policy.retry_after else "it is not retried"
    )
    yield Waits(f"If the provider certainly did not take it, {retry}.")
    yield Waits(f"The provider is asked about it after {_steps(policy.poll_after)}.")
    yield f"If it is still unknown whether the provider took it, {outcome(policy.on_unknown)}."
    if policy.watch_after:
        yield Waits(
            f"Without a delivery report, the provider is asked again after {_steps(policy.watch_after)}."
        )
    yield f"If no delivery report ever comes, {outcome(policy.on_unconfirmed)}."
