"""Sets the passages of two versions side by side, and marks the words that differ."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from django.utils.safestring import SafeString
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel

from templates_admin.comparison import styling, word_diff
from templates_admin.comparison.passages import Passage, Run

# Less alike than this, in percent, two passages are shown as one removed and one added.
_ALIKE = 45
_LOOK_AHEAD = 10
_COMPARED_CHARACTERS = 600
_TAGS = {"same": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}


@dataclass(frozen=True)
class Line:
    """A passage as the redline shows it."""

    # Its place in the later version, or else in the earlier.
    id: str
    pieces: tuple[tuple[word_diff.Kind, Run], ...]
    depth: int

    @cached_property
    def is_changed(self) -> bool:
        return any(kind != "same" for kind, _ in self.pieces)

    @cached_property
    def html(self) -> SafeString:
        """Not done in a template, whose loop is too slow for the thousands of pieces of a long text."""
        cells = [""]
        for (kind, is_cell), pieces in groupby(
            self.pieces, lambda piece: (piece[0], piece[1].kind == "cell")
        ):
            if is_cell:
                cells += ["" for _ in pieces]
            else:
                cells[-1] += _TAGS[kind].format(_html([run for _, run in pieces], kind != "same"))
        row = " ".join(f'<span class="cell">{cell}</span>' for cell in cells) if cells[1:] else cells[0]
        classes = (
            f"passage depth-{min(self.depth, 4)}{' row' * bool(cells[1:])}{' changed' * self.is_changed}"
        )
        return SafeString(f'<p class="{classes}" id="{self.id}" dir="auto">{row}</p>')


def _html(runs: list[Run], is_changed: bool) -> str:
    spans = []
    for (kind, formats), alike in groupby(runs, lambda run: (run.kind, run.formats)):
        classes = " ".join(f"as-{name}" for name in f"{'' if kind == 'text' else kind} {formats}".split())
        if kind == "text":
            text = html.escape("".join(run.text for run in alike), quote=False)
            spans.append(f'<span class="{classes}">{text}</span>' if classes else text)
            continue
        for run in alike:
            label = html.escape(run.text if is_changed else run.name)
            data = f' data-field="{label}"' if run.example else ""
            spans.append(f'<span class="{classes}"{data}>{html.escape(run.shown)}</span>')
    return "".join(spans)


def _whole(kind: word_diff.Kind, passage: Passage) -> tuple[tuple[word_diff.Kind, Run], ...]:
    return tuple((kind, run) for run in passage.runs)


def _words(passage: Passage) -> list[Run]:
    return [
        each
        for run in passage.runs
        for each in (
            [Run("text", word, run.formats, run.look) for word in word_diff.words(run.text)]
            if run.kind == "text"
            else [run]
        )
    ]


def _marked(before: Passage, after: Passage, looks: styling.Changes) -> Iterator[tuple[word_diff.Kind, Run]]:
    old, new = _words(before), _words(after)
    old_keys, new_keys = (
        [" " if run.text == " " else (run.kind, run.text, run.formats) for run in runs] for runs in (old, new)
    )
    for kind, old_span, new_span in word_diff.stretches(old_keys, new_keys):
        yield from ((kind, run) for run in (old[old_span] if kind == "removed" else new[new_span]))
        if kind == "same":
            pairs = zip(old[old_span], new[new_span], strict=True)
            for (was, now), group in groupby(pairs, lambda pair: (pair[0].look, pair[1].look)):
                if was != now and (words := "".join(run.shown for _, run in group).strip()):
                    looks.add(was, now, words)


def _paired(
    before: Sequence[Passage], after: Sequence[Passage], old: range, new: range
) -> Iterator[tuple[int | None, int | None]]:
    """Within a stretch that differs, each earlier passage with the later one that it became."""

    def likeness(one: int, other: int) -> float:
        texts = (each.text[:_COMPARED_CHARACTERS].split() for each in (before[one], after[other]))
        return max(fuzz.ratio(*texts), 100 * (len(old) == len(new) == 1))

    start = new.start
    for one in old:
        nearby = range(start, min(start + _LOOK_AHEAD, new.stop))
        best = max(nearby, key=lambda other: likeness(one, other), default=None)
        if best is None or likeness(one, best) < _ALIKE:
            yield one, None
            continue
        yield from ((None, other) for other in range(start, best))
        yield one, best
        start = best + 1
    yield from ((None, other) for other in range(start, new.stop))


def _aligned(before: Sequence[Passage], after: Sequence[Passage]) -> Iterator[tuple[int | None, int | None]]:
    old_done = new_done = 0
    keys = word_diff.numbered([each.text for each in before], [each.text for each in after])
    for old, new, size in Indel.opcodes(*keys).as_matching_blocks():
        yield from _paired(before, after, range(old_done, old), range(new_done, new))
        yield from zip(range(old, old + size), range(new, new + size), strict=True)
        old_done, new_done = old + size, new + size


def compare(
    before: Sequence[Passage], after: Sequence[Passage], name: str, looks: styling.Changes
) -> list[Line]:
    """Each line's id starts with `name`. Changes to the look of words that stayed go to `looks`."""
    lines = []
    for old, new in _aligned(before, after):
        if new is None:
            assert old is not None
            lines.append(Line(f"{name}-was-{old}", _whole("removed", before[old]), before[old].depth))
            continue
        passage = after[new]
        if old is None or before[old].runs == passage.runs:
            marked = _whole("added" if old is None else "same", passage)
        else:
            marked = tuple(_marked(before[old], passage, looks))
        if old is not None and before[old].depth != passage.depth:
            was, now = ((("list level", str(each.depth)),) for each in (before[old], passage))
            looks.add(was, now, passage.text)
        lines.append(Line(f"{name}-{new}", marked, passage.depth))
    return lines
