"""Forks: seals which record that the database went back, and that the chain goes on from an earlier seal."""

from dataclasses import dataclass
from datetime import datetime

import orjson

from notifications.core.times import TimeFormatter
from notifications.evidence.models import Seal

FORK, CONFIRMATION = "fork", "fork_confirmed"


@dataclass(frozen=True, slots=True)
class CopiedSeal:
    """A seal as it is kept outside the database."""

    number: int
    at: datetime
    statement: str

    @classmethod
    def read(cls, line: bytes) -> "CopiedSeal":
        statement = orjson.loads(line)["statement"]
        payload = orjson.loads(statement)
        return cls(int(payload["number"]), datetime.fromisoformat(payload["at"]), statement)


@dataclass(frozen=True, slots=True)
class Fork:
    number: int
    # The last seal that both branches have, and how many of the lost branch's the file held.
    shared: int
    lost: int
    lost_from: datetime
    until: datetime
    confirmed: bool

    def describe(self, write_time: TimeFormatter) -> str:
        known = (
            f", with {self.lost:,} seal{'s' * (self.lost > 1)} that only the copy has" if self.lost else ""
        )
        return (
            f"the database went back to seal {self.shared}, and lost what was recorded between"
            f" {write_time(self.lost_from)} and {write_time(self.until)}{known}"
        )


def recorded() -> list[Fork]:
    """Every recorded fork. A damaged one is left out, and verification reports it."""
    seals = list(Seal.objects.filter(kind__in=[FORK, CONFIRMATION]).only("statement").order_by("number"))
    confirmed_to = max((seal.number for seal in seals if seal.payload.get("kind") == CONFIRMATION), default=0)
    forks = []
    for seal in seals:
        try:
            times = (datetime.fromisoformat(seal.payload[name]) for name in ("lost_from", "until"))
            counts = int(seal.payload["shared"]), int(seal.payload["lost"])
            forks.append(Fork(seal.number, *counts, next(times), next(times), seal.number < confirmed_to))
        except (KeyError, ValueError, TypeError):
            continue
    return forks


def explaining(seal: CopiedSeal, forks: list[Fork]) -> Fork | None:
    """The fork whose lost branch holds this seal, which the database lacks."""
    return next((fork for fork in forks if seal.number > fork.shared and seal.at <= fork.until), None)
