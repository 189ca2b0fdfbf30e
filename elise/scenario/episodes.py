"""The table [episodes]."""

import math
import re
from datetime import UTC
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, PlainValidator

from elise.core.errors import EliseError
from elise.core.time import MONTHS
from elise.lifecycle.schedules import Months, Once, Postponed, Schedule, Weeks
from elise.lifecycle.timetable import Ticks, Timetable, length_of
from elise.scenario.settings import Moment, Settings, Span, check_span, moment, span
from elise.streams.stream import Stream

_EPISODES_BY_DEFAULT = 50
_SHARE_BEFORE_THE_ONLY_EPISODE = 0.2
_ROUND_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 5760, 10080, 20160)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNT = "(?P<count>[1-9][0-9]{0,2})"
_BY_MONTH = re.compile(rf"{_COUNT} *({'|'.join(MONTHS)})", re.IGNORECASE)
_BY_WEEKDAY = re.compile(rf"({_COUNT} *w +)?(?P<day>{'|'.join(_WEEKDAYS)})", re.IGNORECASE)


def _check_every(value: Any) -> float | str:
    if not isinstance(value, str):
        return check_span(value)
    if value in ("label", "never") or _BY_MONTH.fullmatch(value) or _BY_WEEKDAY.fullmatch(value):
        return value
    if value.isalpha():
        raise ValueError(
            "should be 'label' or a length of time, such as '7d', '1mo', 'monday' or 'never'; "
            f"found {value!r}"
        )
    return check_span(value)


class Episodes(Settings):
    """When the learner learns, and is tested.

    >>> Episodes(every="1mo", start="2024-03-01").every
    '1mo'
    """

    every: (
        Annotated[float | Literal["label", "never"] | str, PlainValidator(_check_every)] | None
    ) = None
    """A span, `"3mo"`, `"monday"`, `"2w monday"`, `"label"`, or `"never"` for a single episode. By
    default about 50 episodes, or `"label"` with `[active]` or an incremental learner.

    Months start on the 1st and count from January. The calendar turns at midnight in
    `stream.timezone`, or else in UTC.
    """
    test: Annotated[int, Field(ge=0, le=10_000_000)] | None = None
    """The size of each concept's test set, where the stream has one. By default 10,000.

    0 turns tests off. A test file is used whole.
    """
    test_every: Span | None = None
    """The span between tests, with `"label"` or `"never"`. By default, about 50 tests."""
    start: Moment | None = None
    """Skip earlier episodes. With `"never"`, the moment of the only one.

    That is by default the first time if there are initial examples without times, and otherwise a
    fifth of the way through.
    """

    def schedule(
        self, on_every_label: bool, timetable: Timetable, stream: Stream, timezone: str | None
    ) -> Schedule:
        """Return when periodic episodes fall or, with one on every label, tests."""
        if self.every == "never":
            return Once(self._once_at(timetable, stream), length_of(timetable) or 1.0)
        if on_every_label:
            if self.start is not None:
                raise EliseError("episodes.start needs a period. Set episodes.every to one.")
            return self.tests(timetable, stream.dated)
        if self.test_every is not None:
            raise EliseError(
                "episodes.test_every is for every = 'label' or 'never'. "
                "Periodic episodes are all tested."
            )
        periodic = self._periodic("every", timetable, stream.dated, timezone)
        if self.start is None:
            return periodic
        return Postponed(periodic, moment(self.start, stream.dated, "episodes.start"))

    def tests(self, timetable: Timetable, dated: bool) -> Schedule:
        """Return when tests fall, where episodes have no period."""
        return self._periodic("test_every", timetable, dated, None)

    def _once_at(self, timetable: Timetable, stream: Stream) -> float:
        first_at = float(timetable[0])
        if self.start is not None:
            return max(first_at, moment(self.start, stream.dated, "episodes.start"))
        if stream.n_initial and stream.times is None:  # their labels are there from the start
            return first_at
        return float(timetable[int(len(timetable) * _SHARE_BEFORE_THE_ONLY_EPISODE)])

    def _periodic(
        self, key: str, timetable: Timetable, dated: bool, timezone: str | None
    ) -> Schedule:
        first_at, given = float(timetable[0]), getattr(self, key)
        if given is None:
            return round_ticks(timetable, _EPISODES_BY_DEFAULT, dated)
        if dated and isinstance(given, str):
            zone = ZoneInfo(timezone) if timezone else UTC
            if months := _BY_MONTH.fullmatch(given):
                return Months(int(months["count"]), zone)
            if weeks := _BY_WEEKDAY.fullmatch(given):
                weekday = _WEEKDAYS.index(weeks["day"].lower())
                return Weeks(int(weeks["count"] or 1), weekday, first_at, zone)
        period = span(given, dated, f"episodes.{key}")
        if period == 0:
            raise EliseError(f"episodes.{key} is 0. Give a longer period, or every = 'label'.")
        return Ticks(first_at, period)


def round_ticks(timetable: Timetable, count: int, dated: bool) -> Ticks:
    """Return about so many times over a stream, a round period apart."""
    return Ticks(float(timetable[0]), round_period(_usual_length(timetable) / count, dated))


def _usual_length(timetable: Timetable) -> float:
    """Return the length of a stream, or of its bulk where a stray time lies far outside."""
    last = len(timetable) - 1
    bulk = float(timetable[last - last // 100] - timetable[last // 100])
    return bulk if 0 < 3 * bulk < length_of(timetable) else length_of(timetable)


def round_period(period: float, dated: bool) -> float:
    """Return the nearest period that a person would choose.

    >>> round_period(180, dated=False), round_period(7.3 * 86_400, dated=True) / 86_400
    (200.0, 7.0)
    """
    if period <= 0:
        return 1.0
    unit = 86_400 if dated and period >= 60 else 1
    power = 10.0 ** math.floor(math.log10(period / unit))
    choices = [step * power * unit for step in (1, 2, 5, 10)]
    if dated and 60 <= period < 20 * 86_400:
        choices = [60.0 * minutes for minutes in _ROUND_MINUTES]
    return min(choices, key=lambda choice: abs(math.log(choice / period)))
