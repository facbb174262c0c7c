"""The short answer to "was everyone told?", and the rows that it leaves open."""

from collections import Counter, defaultdict

from notifications.mailings.results.outcomes import UNREACHED, Line
from notifications.mailings.results.stories import Outcome
from notifications.mailings.uploads import checking

MOST_LISTED = 200
_WORST_FIRST = (*UNREACHED, Outcome.ANOTHER_WAY, Outcome.ACCEPTED)


class Summary:
    def __init__(self) -> None:
        self.repeats = 0
        self._counted = Counter[Outcome]()
        self._listed = defaultdict[Outcome, list[tuple[int, Line]]](list)

    def add(self, file_number: int, line: Line) -> Line:
        if line.outcome == Outcome.REJECTED and line.problem.startswith(checking.DUPLICATE):
            # Its recipient is accounted for by the row that it repeats.
            self.repeats += 1
            return line
        self._counted[line.outcome] += 1
        if line.outcome in _WORST_FIRST and self._counted[line.outcome] <= MOST_LISTED:
            self._listed[line.outcome].append((file_number, line))
        return line

    @property
    def rows(self) -> int:
        return self._counted.total()

    @property
    def unreached(self) -> int:
        return sum(self._counted[outcome] for outcome in UNREACHED)

    @property
    def accepted(self) -> int:
        return self._counted[Outcome.ACCEPTED]

    @property
    def listed(self) -> list[tuple[int, Line]]:
        return [each for outcome in _WORST_FIRST for each in self._listed[outcome]]

    @property
    def unlisted(self) -> int:
        return self.rows - self._counted[Outcome.DELIVERED] - len(self.listed)
