"""Lays charts out. Widths are percentages, so that a chart fits any screen while its text keeps its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from django.utils.safestring import SafeString

PLOT_HEIGHT = 160
_GRID_LINES = 4
_MOST_LABELS = 7
# So that one failure among thousands can be seen and clicked.
_LOWEST_BAR = 2


@dataclass(frozen=True)
class Figure:
    """A number, and the list of what it counts."""

    key: str
    label: str
    count: int
    url: str

    @property
    def text(self) -> str:
        return f"{self.count:,}"


@dataclass(frozen=True)
class FigureRow:
    label: str
    figures: list[Figure]
    url: str = ""
    short_label: str = ""
    # For a row about a template.
    key: str = ""

    @cached_property
    def total(self) -> Figure:
        return Figure("all", "All", sum(figure.count for figure in self.figures), self.url)

    @property
    def cells(self) -> list[Figure]:
        return [*self.figures, self.total]


@dataclass(frozen=True)
class Bar:
    """A rectangle: `x` and `width` in per cent, `y` and `height` in pixels."""

    figure: Figure
    # The column's name, or a horizontal bar's share.
    caption: str
    x: float
    width: float
    y: float = 0
    height: float = 0

    # A page has hundreds of bars, and each value that a template prints costs more than joining them here.

    @property
    def attributes(self) -> SafeString:
        return SafeString(f'x="{self.x}%" width="{self.width}%" y="{self.y}" height="{self.height}"')

    @property
    def title(self) -> str:
        return f"{self.caption}. {self.figure.label}: {self.figure.text}"


@dataclass(frozen=True)
class ColumnChart:
    title: str
    legend: list[Figure]
    rows: list[FigureRow]
    bars: list[Bar]
    grid: list[tuple[int, str]]
    labels: list[tuple[float, str]]


def _round_step(tallest: int) -> int:
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    return int(next(step for step in steps if step * _GRID_LINES >= tallest))


def _short(number: int) -> str:
    for size, letter in ((1_000_000, "M"), (1000, "k")):
        if number >= size:
            return f"{number / size:g}{letter}"
    return str(number)


def columns(title: str, legend: list[Figure], rows: list[FigureRow]) -> ColumnChart:
    """Stacked columns, one for each row."""
    tallest = max(row.total.count for row in rows)
    step = _round_step(tallest)
    top = max(-(-tallest // step), 1) * step
    slot = 100 / len(rows)
    bars = []
    for place, row in enumerate(rows):
        y = float(PLOT_HEIGHT)
        for figure in (figure for figure in row.figures if figure.count > 0):
            height = max(PLOT_HEIGHT * figure.count / top, _LOWEST_BAR)
            y -= height
            box = (slot * (place + 0.12), slot * 0.76, y, height)
            bars.append(Bar(figure, row.label, *(round(value, 2) for value in box)))
    grid = [(round(PLOT_HEIGHT * (1 - value / top)), _short(value)) for value in range(0, top + 1, step)]
    every = -(-len(rows) // _MOST_LABELS)
    labels = [(round(slot * (n + 0.5), 2), rows[n].short_label) for n in range(len(rows) - 1, -1, -every)]
    return ColumnChart(title, legend, rows, bars, grid, labels)


def bars(figures: Sequence[Figure]) -> list[Bar]:
    """Horizontal bars, each as long as its share of the whole."""
    whole = sum(figure.count for figure in figures) or 1
    return [
        Bar(figure, _share(figure.count / whole), 0, round(max(100 * figure.count / whole, 0.6), 2))
        for figure in figures
    ]


def _share(part: float) -> str:
    """A percentage that is never rounded to 0% or 100%."""
    if 0 < part < 0.01:
        return "<1%"
    return ">99%" if 0.99 < part < 1 else f"{part:.0%}"
