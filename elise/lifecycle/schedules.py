"""When periodic episodes fall: evenly spaced, by the calendar, or only once."""

from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from math import inf, nextafter
from typing import Protocol

from elise.core.time import DAY, WEEK

_MEAN_MONTH = 365.25 / 12 * DAY


class Schedule(Protocol):
    @property
    def gap(self) -> float:
        """The mean time between two episodes."""

    def after(self, time: float) -> float:
        """Return the first episode strictly after a time."""


@dataclass(frozen=True)
class Months:
    """Midnight on the first of every so many months. They count from January, as quarters do."""

    count: int
    zone: tzinfo

    @property
    def gap(self) -> float:
        return self.count * _MEAN_MONTH

    def after(self, time: float) -> float:
        now = datetime.fromtimestamp(time, self.zone)
        months = (12 * now.year + now.month - 1) // self.count * self.count + self.count
        return datetime(months // 12, months % 12 + 1, 1, tzinfo=self.zone).timestamp()


@dataclass(frozen=True)
class Weeks:
    """Midnight at the start of a weekday, every so many weeks from the first after `first_at`."""

    count: int
    weekday: int  # Monday is 0
    first_at: float
    zone: tzinfo

    @property
    def gap(self) -> float:
        return self.count * WEEK

    def after(self, time: float) -> float:
        first, today = (datetime.fromtimestamp(t, self.zone).date() for t in (self.first_at, time))
        first += timedelta(days=(self.weekday - first.weekday()) % 7)
        n_periods = (today - first).days // (7 * self.count) + 1
        day = first + timedelta(weeks=n_periods * self.count)
        return datetime(day.year, day.month, day.day, tzinfo=self.zone).timestamp()


@dataclass(frozen=True)
class Once:
    """One episode, and never another."""

    at: float
    gap: float  # the length of the stream

    def after(self, time: float) -> float:
        return self.at if time < self.at else inf


@dataclass(frozen=True)
class Postponed:
    """Another schedule, without its episodes before a moment."""

    schedule: Schedule
    start: float

    @property
    def gap(self) -> float:
        return self.schedule.gap

    def after(self, time: float) -> float:
        return self.schedule.after(max(time, nextafter(self.start, -inf)))
