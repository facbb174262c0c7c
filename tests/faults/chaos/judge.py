"""Compares what a sender says with what the providers really received. It imports nothing of the product.

A notice is known by its mark, a word in its text, and never by a reference that the sender gave it.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

_MARK = re.compile(r"mark\d+x")
# What became of a message that a provider took, as the sandbox names it.
FAILURES = ("hard-bounce", "soft-bounce", "mailbox-full", "blocked", "unknown-code")
# What shows that an address is dead or that its owner objects, and the reason that a suppression may then give.
GROUNDS = {
    "hard-bounce": "invalid_recipient",
    "invalid-recipient": "invalid_recipient",
    "opted-out": "opt_out",
    "complaint": "complaint",
}
# A plain relay reports no delivery and cannot be asked.
MUTE = "smtp"
LEAST_SETTLED = 0.99


def mark(number):
    return f"mark{number}x"


def mark_in(text):
    return found[0] if (found := _MARK.search(text)) else ""


@dataclass(slots=True)
class Copy:
    """A message that a provider took."""

    mark: str
    to: str
    protocol: str
    id: str
    at: float
    # Each event's name and time.
    events: list[tuple[str, float]]
    # False if the sender was given no sound reply in time.
    answered: bool = True

    def failed_by(self, moment):
        return any(name in FAILURES and at <= moment for name, at in self.events)

    @property
    def outcome(self):
        if self.failed_by(float("inf")):
            return "failed"
        return "delivered" if any(name == "delivered" for name, _ in self.events) else "open"


@dataclass(slots=True)
class Promise:
    """A notice that the sender acknowledged, with the id that it first gave."""

    id: str
    addresses: tuple[str, ...]


@dataclass(slots=True)
class Claim:
    """What the sender says of a notice at the end."""

    mark: str
    id: str
    status: str
    # Each attempt's state and the provider's id for it.
    attempts: list[tuple[str, str | None]] = field(default_factory=list)


@dataclass
class Verdict:
    """Each list holds a line for each violation."""

    duplicates: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)
    wrong_suppressions: list[str] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)
    # Of the notices that arrived unanswered at a provider that can tell: how many, and those left to a person.
    unknowns: int = 0
    left_to_a_person: list[str] = field(default_factory=list)

    @property
    def settled_share(self):
        return 1 - len(self.left_to_a_person) / self.unknowns if self.unknowns else 1

    @property
    def violations(self):
        found = self.duplicates + self.lost + self.contradictions + self.wrong_suppressions + self.unsettled
        return found + (self.left_to_a_person if self.settled_share < LEAST_SETTLED else [])


def judge(promises, copies, refusals, claims, suppressions):
    """`promises` are by mark. `refusals` and `suppressions` are pairs of an address and a cause."""
    verdict = Verdict()
    copies_of, claims_of = _by_mark(sorted(copies, key=lambda copy: copy.at)), _by_mark(claims)
    said = [*refusals, *((copy.to, name) for copy in copies for name, _ in copy.events)]
    grounds = {(address, GROUNDS[name]) for address, name in said if name in GROUNDS}
    verdict.wrong_suppressions = [
        f"{address} is suppressed as {reason}, which no provider said"
        for address, reason in suppressions
        if (address, reason) not in grounds
    ]
    excuses = {
        "failed": {address for address, _ in refusals},
        "suppressed": {address for address, _ in grounds},
    }
    for name in sorted((copies_of.keys() | claims_of.keys()) - promises.keys()):
        verdict.contradictions.append(
            f"{name or 'A message with no mark'} exists, and was never acknowledged"
        )
    for name, promise in promises.items():
        taken = copies_of[name]
        verdict.duplicates += [f"{name} {fault}" for fault in _duplicates(taken, claims_of[name])]
        claim = next((claim for claim in claims_of[name] if claim.id == promise.id), None)
        if claim is None:
            verdict.lost.append(f"{name} was acknowledged, and is not in the record")
            continue
        is_excused = not excuses.get(claim.status, set()).isdisjoint(promise.addresses)
        if claim.status == "pending":
            verdict.unsettled.append(f"{name} is still pending: {claim.attempts}")
        elif not (taken or claim.status == "review_required" or is_excused):
            verdict.lost.append(f"{name} is {claim.status}, and no provider took or refused it")
        if fault := next(_contradictions(promise, taken, claim), None):
            truth = [(copy.protocol, [event for event, _ in copy.events]) for copy in taken]
            verdict.contradictions.append(f"{name} {fault}: {claim.attempts}, in truth {truth}")
        _count_unknown(verdict, taken, claim)
    return verdict


def _by_mark(items):
    grouped = defaultdict(list)
    for item in items:
        grouped[item.mark].append(item)
    return grouped


def _duplicates(taken, claims):
    """Another copy, on any channel, is in order only once every earlier one has really failed."""
    for position, copy in enumerate(taken):
        if not all(earlier.failed_by(copy.at) for earlier in taken[:position]):
            yield f"was sent again through {copy.protocol}"
    for _ in claims[1:]:
        yield "is in the record twice"


def _contradictions(promise, taken, claim):
    if any(copy.to not in promise.addresses for copy in taken):
        yield "went to someone else"
    outcomes = {copy.outcome for copy in taken}
    fits = {
        "delivered": "delivered" in outcomes,
        "accepted": any(_is_unproven(copy) for copy in taken),
        # The peer's word for a message that a provider has.
        "sent": bool(taken),
        "failed": outcomes <= {"failed"},
        "suppressed": outcomes <= {"failed"},
        # These two say nothing of the outcome. Nobody closes or cancels a notice in a run.
        "pending": True,
        "review_required": True,
    }
    if not fits.get(claim.status):
        yield f"is {claim.status}"
    unclaimed = {copy.id: copy for copy in taken}
    for state, external_id in claim.attempts:
        copy = unclaimed.pop(external_id, None)
        if external_id and not copy:
            yield "has an id that is not its message's"
        elif not _supports(copy, state):
            yield f"has an attempt that is {state}"
    if claim.attempts and len(unclaimed) > sum(state in _DOUBTS for state, _ in claim.attempts):
        yield "arrived, and no attempt allows for that"


_DOUBTS = ("sending", "submission_unknown")


def _is_unproven(copy):
    return copy.outcome == "open" or copy.protocol == MUTE


def _supports(copy, state):
    if state in ("accepted", "delivered"):
        return copy is not None and (state == "accepted" or copy.outcome == "delivered")
    return copy is None or (state.endswith("_failure") and copy.outcome == "failed")


def _count_unknown(verdict, taken, claim):
    """The sandbox cannot see that a reply died with its worker, so such an unknown counts only if it stays one."""
    known = {external_id for _, external_id in claim.attempts}
    can_tell = [copy for copy in taken if copy.protocol != MUTE]
    stays = any(state in _DOUBTS for state, _ in claim.attempts) and any(c.id not in known for c in can_tell)
    verdict.unknowns += stays or any(not copy.answered for copy in can_tell)
    if stays:
        verdict.left_to_a_person.append(f"{claim.mark} reached {can_tell[-1].protocol}, and is still unknown")
