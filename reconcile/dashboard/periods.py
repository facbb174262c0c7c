"""The periods that the dashboard shows, cut into bars."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.contrib.postgres.fields import ArrayField
from django.db.models import DateTimeField, Func, IntegerField, Value
from django.utils import timezone

from notifications.ledger.stats import tallies
from notifications.ledger.stats.enums import Span


@dataclass(frozen=True)
class Period:
    label: str
    bars: int
    step: timedelta
    # How a bar is named under the chart, and in the table.
    short_format: str
    long_format: str

    @property
    def span(self) -> Span:
        return Span.FIVE_MINUTES if self.step < timedelta(hours=1) else Span.HOUR

    def edges(self, now: datetime) -> list[datetime]:
        """Where each bar starts, and where the last one ends."""
        offsets = range(1 - self.bars, 2)
        if self.step == timedelta(days=1):
            today = timezone.localdate(now)
            # Where midnight falls between whole hours of UTC, a day starts at the hour before it.
            ahead = [_midnight(today + offset * self.step) for offset in (*offsets, 2)]
            return ahead[1:] if ahead[-2] <= now else ahead[:-1]
        latest = _floor(now, self.span)
        return [latest + offset * self.step for offset in offsets]


def _floor(moment: datetime, span: Span) -> datetime:
    return datetime.fromtimestamp(tallies.start_of(moment, span), UTC)


def _midnight(day: date) -> datetime:
    return _floor(datetime.combine(day, time(), timezone.get_current_timezone()), Span.HOUR)


def bar_number(edges: list[datetime]) -> Func:
    """Which bar a tally belongs to, counted from 1."""
    bounds = Value(edges, output_field=ArrayField(DateTimeField()))
    return Func("start", bounds, function="width_bucket", output_field=IntegerField())


PERIODS = {
    "2h": Period("2 hours", 24, timedelta(minutes=5), "H:i", "H:i T"),
    "24h": Period("24 hours", 24, timedelta(hours=1), "H:i", "j M, H:i T"),
    "7d": Period("7 days", 7, timedelta(days=1), "j M", "D j M"),
    "30d": Period("30 days", 30, timedelta(days=1), "j M", "D j M"),
}
DEFAULT = "24h"
