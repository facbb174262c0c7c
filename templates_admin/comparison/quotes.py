"""Finds the passage of a redline that a comment quotes."""

from collections.abc import Callable, Iterable
from itertools import accumulate

from notifications.content.notes import RevisionComment
from templates_admin.comparison.passage_diff import Line
from templates_admin.comparison.passages import Run
from templates_admin.comparison.redline import Part, Redline

_WORDS = ("text", "field")
# What may have been copied: the new words, the redline as it is shown, or the old words.
_VIEWS: tuple[Callable[[str, Run], bool], ...] = (
    lambda kind, run: kind != "removed" and run.kind in _WORDS,
    lambda kind, run: run.kind != "cell",
    lambda kind, run: kind != "removed" and run.kind != "cell",
    lambda kind, run: kind != "added" and run.kind in _WORDS,
)


def _squeezed(text: str) -> str:
    """Without spaces, since browsers differ in which they copy."""
    return "".join(text.casefold().split())


def _search(part: Part, wanted: str, view: Callable[[str, Run], bool], start: int) -> Line | None:
    lines = part.lines[start:]
    texts = [_squeezed("".join(run.shown for kind, run in line.pieces if view(kind, run))) for line in lines]
    if (found := "".join(texts).find(wanted)) < 0:
        return None
    return next(line for line, end in zip(lines, accumulate(map(len, texts)), strict=True) if end > found)


def find(redline: Redline, quote: str, near: str = "") -> tuple[Part, Line] | None:
    """Where the quote starts. `near` is the id of the line to try first, since words can occur twice."""
    wanted, parts = _squeezed(quote), [part for language in redline.languages for part in language.parts]
    starts = [(part, index) for part in parts for index, line in enumerate(part.lines) if line.id == near]
    for part, index in starts:
        if any(_search(part, wanted, view, index) is part.lines[index] for view in _VIEWS):
            return part, part.lines[index]
    # The message before its subject, which mostly repeats a few of its words.
    for part in sorted(parts, key=lambda each: each.key == "subject"):
        for view in _VIEWS:
            if line := _search(part, wanted, view, 0):
                return part, line
    return None


def locales_of(comments: Iterable[RevisionComment]) -> set[str]:
    """The locales that the comments quote from."""
    return {comment.locale for comment in comments if comment.quote}


def place(redline: Redline, comments: Iterable[RevisionComment]) -> dict[RevisionComment, str]:
    """Put each comment beside the line that it quotes, and return the ids of those lines."""
    placed = {}
    for comment in comments:
        if comment.quote and (found := find(redline, comment.quote, comment.passage)):
            part, line = found
            part.comments.setdefault(line.id, []).append(comment)
            placed[comment] = line.id
    return placed
