"""The table [episodes]."""

import math
import re
from datetime import UTC
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import Field, PlainValidator

from elise.core.errors import EliseError
from elise.core.time import MONTHS
from elise.lifecycle.schedules import Months, Schedule, Weeks
from elise.lifecycle.timetable import Ticks, Timetable, length_of
from elise.scenario.settings import Settings, Span, check_span, span

_EPISODES_BY_DEFAULT = 50
_ROUND_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440, 2880, 5760, 10080, 20160)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNT = "(?P<count>[1-9][0-9]{0,2})"
_BY_MONTH = re.compile(rf"{_COUNT} *({'|'.join(MONTHS)})", re.IGNORECASE)
_BY_WEEKDAY = re.compile(rf"({_COUNT} *w +)?(?P<day>{'|'.join(_WEEKDAYS)})", re.IGNORECASE)


def _check_every(value: Any) -> float | str:
    if not isinstance(value, str):
        return check_span(value)
    if value == "label" or _BY_MONTH.fullmatch(value) or _BY_WEEKDAY.fullmatch(value):
        return value
    if value.isalpha():
        raise ValueError(
            "should be 'label' or a length of time, such as '7d', '1mo' or 'monday'; "
            f"found {value!r}"
        )
    return check_span(value)


class Episodes(Settings):
    """When the learner learns, and on how many held-out examples it is tested."""

    every: Annotated[float | Literal["label"] | str, PlainValidator(_check_every)] | None = None
    test: Annotated[int, Field(ge=0, le=10_000_000)] | None = None
    test_every: Span | None = None  # with an episode on every label

    def schedule(
        self, on_every_label: bool, timetable: Timetable, dated: bool, timezone: str | None
    ) -> Schedule:
        """Return when periodic episodes fall or, failing those, tests."""
        if self.test_every is not None and not on_every_label:
            raise EliseError(
                "episodes.test_every is for every = 'label'. Periodic episodes are all tested."
            )
        first_at = float(timetable[0])
        key, given = ("test_every", self.test_every) if on_every_label else ("every", self.every)
        if given is None:
            return Ticks(
                first_at, round_period(_usual_length(timetable) / _EPISODES_BY_DEFAULT, dated)
            )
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
