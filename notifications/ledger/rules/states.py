"""An attempt's state is the highest that its evidence supports.

An attempt keeps the set of states that it has evidence for, as bits. Adding to a set is the same in any order
and any number of times, so the state is too.
"""

from notifications.core.enums import Channel, Reason, State

ORDER = tuple(state for state in State if state is not State.CANCELLED)
BIT: dict[str, int] = {state: 1 << rank for rank, state in enumerate(ORDER)}
FAILURES = (State.TRANSIENT_FAILURE, State.PERMANENT_FAILURE)
_REASON_RANK: dict[str, int] = {reason: rank for rank, reason in enumerate(Reason)}


def highest(seen: int) -> State:
    return ORDER[seen.bit_length() - 1]


def merge(seen: int, reason: str, state: str, new_reason: str | None) -> tuple[int, str]:
    """Add one piece of evidence. The reason is the most telling one given for the highest state."""
    bit = BIT[state]
    offered = (new_reason or Reason.UNKNOWN) if state in FAILURES else ""
    if bit > seen:
        return seen | bit, offered
    if offered and state == highest(seen):
        return seen, min(reason, offered, key=_REASON_RANK.__getitem__)
    return seen | bit, reason


def in_conflict(seen: int, channel: str) -> bool:
    """Delivery and final failure were both reported, and not as the hard bounce of a delivered email."""
    if not seen & BIT[State.DELIVERED]:
        return False
    if seen & BIT[State.PERMANENT_FAILURE]:
        return channel != Channel.EMAIL
    return bool(seen & BIT[State.TRANSIENT_FAILURE])


def conflicts_on(channel: str) -> list[int]:
    """Every set of states that is in conflict on this channel."""
    return [seen for seen in range(1 << len(ORDER)) if in_conflict(seen, channel)]
