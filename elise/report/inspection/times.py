"""A run's times as people give and read them."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, TypeAlias

from elise.core.errors import EliseError

Moment: TypeAlias = float | datetime
Span: TypeAlias = float | timedelta
GivenMoment: TypeAlias = float | str | date

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LAST_SECOND = 253_402_300_799  # of the year 9999, which a heavy-tailed delay can pass


@dataclass(frozen=True)
class TimeScale:
    """Gives date-times and durations for a dated run, and numbers for any other.

    None and NaN, which stand for an event that never happened, become None.
    """

    dated: bool

    def moment(self, time: float | None) -> Any:
        span = self.span(time)
        return _EPOCH + span if isinstance(span, timedelta) else span

    def span(self, length: float | None) -> Any:
        if length is None or math.isnan(length):
            return None
        return timedelta(seconds=min(length, LAST_SECOND)) if self.dated else float(length)

    def parse(self, given: GivenMoment | None, key: str = "The time") -> float | None:
        """Return a time in the stream's units. A date-time without a zone is in UTC.

        >>> TimeScale(dated=True).parse("1970-01-02"), TimeScale(dated=False).parse("3,001")
        (86400.0, 3001.0)
        """
        if given is None:
            return None
        text = str(given).strip()
        with suppress(ValueError, OverflowError):
            if self.dated:
                moment = datetime.fromisoformat(text.removesuffix("UTC").strip())
                return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            number = float(text.replace(",", ""))
            # A comma is only taken where we would print one, since "1,5" may mean one and a half.
            if math.isfinite(number) and ("," not in text or _grouped(text)):
                return number
        kind = "date-times, such as 2024-03-01 or '2024-03-01 14:30'"
        kind = kind if self.dated else "plain numbers, such as 3001 or 2.5"
        raise EliseError(f"{key} is {text[:80]!r}, but the run's times are {kind}. Give the same.")


def _grouped(text: str) -> bool:
    whole = text.partition(".")[0]
    return whole == f"{int(whole.replace(',', '')):,}"
