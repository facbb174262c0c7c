"""What verification reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from uuid import UUID

from notifications.evidence.seals.kinds import SealKind


@dataclass(frozen=True, slots=True)
class Problem:
    # One word: changed, removed, inserted, unsupported or broken.
    what: str
    subject: str
    explanation: str

    @classmethod
    def of_row(cls, what: str, kind: SealKind, key: UUID, explanation: str) -> "Problem":
        return cls(what, kind.describe(key), explanation)

    @classmethod
    def of_seal(cls, number: int, explanation: str, what: str = "broken") -> "Problem":
        return cls(what, f"seal {number}", explanation)

    def __str__(self) -> str:
        return f"{self.what}: {self.subject}: {self.explanation}"


def found_twice(check: Callable[[], Iterable[Problem]]) -> list[Problem]:
    """The problems that two runs of a check both find. A change that commits during one run misleads only that."""
    first = set(check())
    return [problem for problem in check() if problem in first] if first else []
