"""Wording as one text with marks for its branches, and following every way through it without trying each."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

# Control characters, which wording cannot hold. One of several is written OPEN a OR b CLOSE.
OPEN, OR, CLOSE = "\x01", "\x02", "\x03"
# A value that the caller supplies, and one that is a whole link.
DATA, LINK = "\x04", "\x05"
# Around the key of a clause, where that clause stands.
CLAUSE = "\x06"
MAX_WAYS = 500

_RUN = re.compile(f"[{OPEN}{OR}{CLOSE}]|{CLAUSE}[^{CLAUSE}]*{CLAUSE}|[^{OPEN}{OR}{CLOSE}{CLAUSE}\n]+\n?|\n")


class TooInvolved(Exception):
    """The wording has more text or more ways through it than can be followed."""


class Run(NamedTuple):
    """A mark, or text within one line and one branch."""

    text: str
    offset: int


def runs_of(text: str, offset: int) -> Iterator[Run]:
    return (Run(found[0], offset + found.start()) for found in _RUN.finditer(text))


def follow(runs: Iterable[Run], step: Callable[[Run, Run], Run], start: str = "") -> list[Run]:
    """Return what each way through the branches ends with.

    `step` takes what a way still has to remember and the next run, and returns what to remember then. Ways that
    remember the same go on as one.
    """
    ways = {start: 0}
    # For each open set of branches: the ways into it, and those out of its finished branches.
    opened: list[tuple[dict[str, int], dict[str, int]]] = []
    for run in runs:
        if run.text == OPEN:
            opened.append((ways, {}))
        elif run.text not in (OR, CLOSE):
            ways = dict(step(Run(*way), run) for way in ways.items())
        elif opened:
            into, out = opened[-1]
            out.update(ways)
            ways = into if run.text == OR else opened.pop()[1]
            if len(out) > MAX_WAYS:
                raise TooInvolved
    for _, out in opened:
        ways = out | ways
    return [Run(*way) for way in ways.items()]
