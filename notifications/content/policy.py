"""The delivery policy, which is approved with the wording."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer, model_validator

from notifications.core.enums import Channel

_UNITS = {"d": 86400, "h": 3600, "min": 60, "s": 1}
_DURATION = re.compile(
    r"(\d{1,8})\s*(?:(d)(?:ays?)?|(h)(?:ours?|rs?)?|(m)(?:in(?:ute)?s?)?|(s)(?:ec(?:ond)?s?)?)"
)
_LONGEST = timedelta(days=366)


def parse_duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        return value
    match = _DURATION.fullmatch(str(value).strip().lower())
    if not match:
        raise ValueError("Write a duration as a whole number and a unit, such as 30 s, 10 min, 2 h or 3 d")
    unit = next(filter(None, match.groups()[1:])).replace("m", "min")
    duration = timedelta(seconds=int(match[1]) * _UNITS[unit])
    if not timedelta(0) < duration <= _LONGEST:
        raise ValueError("A duration is at least 1 s and at most 366 d")
    return duration


def format_duration(duration: timedelta) -> str:
    seconds = int(duration.total_seconds())
    unit = next(unit for unit, size in _UNITS.items() if seconds % size == 0)
    return f"{seconds // _UNITS[unit]} {unit}"


Duration = Annotated[timedelta, BeforeValidator(parse_duration), PlainSerializer(format_duration)]


def _durations(*texts: str) -> tuple[timedelta, ...]:
    return tuple(parse_duration(text) for text in texts)


class DocumentPart(BaseModel):
    """Base class for the parts of a document: immutable, and refusing unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class QuietHours(DocumentPart):
    start: time
    end: time

    @model_validator(mode="after")
    def _is_a_span(self) -> Self:
        if self.start.tzinfo or self.end.tzinfo:
            raise ValueError("Quiet hours are in the recipient's zone, so write them without an offset")
        if self.start == self.end:
            raise ValueError("Quiet hours must end at another time than they start")
        return self

    def first_allowed(self, moment: datetime, zone: str) -> datetime:
        """This moment, or the end of the quiet hours that it falls in."""
        local = moment.astimezone(ZoneInfo(zone))
        clock = local.time()
        overnight = self.start > self.end
        if not (clock >= self.start or clock < self.end if overnight else self.start <= clock < self.end):
            return moment
        day = local.date() + timedelta(days=1 if clock >= self.end else 0)
        # An end in the hour that repeats when clocks go back is the first one still ahead.
        ends = (datetime.combine(day, self.end.replace(fold=fold), local.tzinfo) for fold in (0, 1))
        return next(end for end in (end.astimezone(moment.tzinfo) for end in ends) if end > moment)


class Policy(DocumentPart):
    category: Literal["legal", "transactional", "optional"] = "transactional"
    priority: Literal["urgent", "normal", "bulk"] = "normal"
    # Empty means every channel that has wording, email first.
    channels: tuple[Channel, ...] = ()
    poll_after: tuple[Duration, ...] = Field(
        default=_durations("30 s", "2 min", "10 min", "30 min"), min_length=1, max_length=20
    )
    watch_after: tuple[Duration, ...] = Field(default=_durations("2 h", "8 h", "24 h"), max_length=20)
    on_unknown: Literal["review", "resend", "fallback", "give_up"] = "review"
    on_unconfirmed: Literal["review", "fallback", "settle"] = Field(
        default_factory=lambda chosen: "review" if chosen.get("category") == "legal" else "settle"
    )
    on_failure: Literal["fallback", "stop"] = "fallback"
    retry_after: tuple[Duration, ...] = Field(
        default=_durations("2 s", "30 s", "2 min", "10 min", "1 h", "4 h"), max_length=20
    )
    expires_after: Duration | None = None
    deliver_within: Duration | None = None
    quiet_hours: QuietHours | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if len(set(self.channels)) < len(self.channels):
            raise ValueError("A channel is listed twice")
        if self.category == "legal" and self.on_unknown == "give_up":
            raise ValueError("A legal notice cannot be given up on; send its unknowns to review")
        return self


# For test messages to one's own address: no quiet hours, and no review case if the outcome stays unknown.
FOR_TESTS = Policy(on_unknown="give_up")
