"""Pauses in the arrival of all labels, where the weekly clock expects none.

After a pause, a backlog comes in a rush, or work goes on where it had stopped, or neither.

- A backlog is a batch (see `batches`). While it is still coming, a silent row may be in it or not,
  so the model goes by the labels from before.
- Without a backlog, as after a holiday, the pause is lost time, in which no row has aged.
- If its labels do not come even so, as when a file is mislaid, it is a gap. A silent row from
  before its end may have had its label in it, so those rows go by the labels from before.

Otherwise a day's silence of the quicker class would pass for a flood of the slower.
"""

from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.pending.batches import BURST
from elise.pending.clock import Clock, fit_clock
from elise.pending.log import Gap, Known

_MOST_REPORTS = 20_000  # the newest mature ones, which show the usual delays
_MOST_PAUSES = 50
_N_POINTS = 50  # of the delays, and of the time after a pause
_FEWEST_DUE = 15  # reports; a Poisson count with this mean is 0 once in three million times
_FEWEST_BEFORE, _PAUSES_BEFORE = 100, 3  # reports and lengths of the pause, to take a rate from
_RUSH, _LONGEST_RUSH = 2.0, 0.25  # times the usual rate, and times the pause
_AT_ONCE, _LEAST_IN_A_FILE = 0.003, 0.25  # of the pause, and of the reports due in it
_BEYOND_CHANCE = 3.3  # standard errors
_MUCH_OF_A_PAUSE, _MUCH_OF_WHAT_IS_OWED = 0.25, 0.15  # of their reports
_WORTH_A_WORD = 0.05  # of the horizon, in working time
_NEARLY_AS_LONG = 0.7
_USUAL = 0.15  # of all time, in other pauses nearly as long, as with weekends and weekly files


class Pauses(NamedTuple):
    lost: Floats  # [pause, 2]: the start and the end of each stretch of lost time, in order
    backlog_since: float | None  # the last arrival before a backlog that is still coming
    gap: Gap | None  # from the first to the last, of those that ended within the horizon
    holiday: tuple[float, float] | None  # the last long stretch of `lost` within the horizon


def find_pauses(known: Known, since: float, rng: np.random.Generator) -> Pauses:
    """Look at the reports of the rows from `since` on, some of which must be mature."""
    log = known.log
    reports = np.flatnonzero(known.reported & (log.times >= since))
    mature = reports[known.mature[reports]][-_MOST_REPORTS:]
    arrivals = np.sort(log.label_times[reports])
    clock = fit_clock(log.times[mature], log.label_times[mature], arrivals, log.week, rng)
    feed = _Feed(known, since, clock, arrivals, mature)

    starts, lengths = feed.lost_time()
    lost = np.column_stack([arrivals[starts], clock.after(arrivals[starts], lengths)])
    last = feed.last_before_a_backlog()
    gaps = feed.lasts_before_gaps()
    gap = Gap(float(arrivals[gaps[0]]), float(arrivals[gaps[-1] + 1])) if gaps else None
    if gap:
        outside = (lost[:, 0] < gap.since) | (lost[:, 0] > gap.until)
        lost, lengths = lost[outside], lengths[outside]
    long = lost[(lengths > _WORTH_A_WORD * log.horizon) & (lost[:, 1] > known.as_of - log.horizon)]
    holiday = (float(long[-1, 0]), float(long[-1, 1])) if len(long) else None
    return Pauses(lost, None if last is None else float(arrivals[last]), gap, holiday)


class _Rush(NamedTuple):
    missing: float  # the time of the pause before it that it has not made up
    is_over: bool


class _Feed:
    """Rows and reports in working time. A pause is known by the `last` arrival before it."""

    def __init__(
        self, known: Known, since: float, clock: Clock, arrivals: Floats, mature: Ints
    ) -> None:
        log, start = known.log, np.array([since])
        self._rows = clock.between(start, log.times[log.times.searchsorted(since) :])
        self._came = clock.between(start, arrivals)
        self._now = max(clock.between(start, known.heard_until)[0], self._came[-1])
        self._lengths = np.diff(self._came)
        self._known, self._arrivals = known, arrivals
        delays = clock.between(log.times[mature], log.label_times[mature])
        self._delays = np.quantile(delays, (np.arange(_N_POINTS) + 0.5) / _N_POINTS)
        usual = np.median(self._lengths[self._lengths > 0]) if self._lengths.any() else 0.0
        self._beyond_usual = self._lengths - usual  # bare dates are a day apart anyway
        least = np.sort(self._beyond_usual)[-_MOST_PAUSES:].min(initial=np.inf)
        self._longest = np.flatnonzero(self._beyond_usual > max(least, 0)).tolist()

    def lost_time(self) -> tuple[Ints, Floats]:
        """Return the unusual pauses that left no backlog, and the time lost in each."""
        lasts = [
            last
            for last in self._longest
            if self._rush_after(last).missing > self._beyond_usual[last] / 2
            and not self._is_usual(last)
        ]
        return np.array(lasts, int), self._beyond_usual[lasts]

    def lasts_before_gaps(self) -> list[int]:
        return [
            last
            for last in self._longest
            if self._arrivals[last + 1] > self._known.as_of - self._known.log.horizon
            and self._is_a_gap(last)
            and not (self._is_usual(last) or self._recurs(last))  # last, as they read every pause
        ]

    def last_before_a_backlog(self) -> int | None:
        """Return the pause after which labels are still missing, and still come in a rush."""
        recent = self._now - self._came[1:] < (_LONGEST_RUSH + BURST) * self._lengths
        for last in np.flatnonzero(recent).tolist():
            rush = self._rush_after(last)
            if rush.missing and not rush.is_over:
                return last
        return None

    def _is_usual(self, last: int) -> bool:
        others = np.delete(self._lengths, last)
        alike = others[others >= _NEARLY_AS_LONG * self._lengths[last]]
        return alike.sum() >= _USUAL * self._lengths.sum()

    def _recurs(self, last: int) -> bool:
        """Return whether another was like it just before or since, as under a new schedule."""
        length = self._lengths[last]
        first = self._came.searchsorted(self._came[last] - _PAUSES_BEFORE * length)
        return int(np.count_nonzero(self._lengths[first:] >= _NEARLY_AS_LONG * length)) > 1

    def _is_a_gap(self, last: int) -> bool:
        """Return whether the rows up to a pause's end lack labels that they should have by now."""
        rush = self._rush_after(last)
        if not (rush.missing and rush.is_over):
            return False
        start, end = self._came[last : last + 2]
        rows = self._rows[: self._rows.searchsorted(end, side="right")]
        soon = min(end + BURST * (end - start), self._now)
        rate, by_start = self._rate_before(last), self._due_by(np.array([start]))
        in_pause, owed = rate * (self._due_by(np.array([end, self._now]), rows) - by_start)
        # After a holiday they come later, as no row has aged in it. A backlog comes at once.
        delayed = np.minimum(rows + (end - start), end)
        owed_soon, if_late = rate * (self._due_by(np.array([soon, self._now]), delayed) - by_start)
        came_soon = self._came.searchsorted(soon, side="right") - (last + 1)
        if came_soon - owed_soon < _MUCH_OF_A_PAUSE * in_pause:
            owed = if_late

        known, (since, until) = self._known, self._arrivals[last : last + 2]
        came = known.reported & (known.log.times <= until) & (known.log.label_times > since)
        by_chance = _BEYOND_CHANCE * np.sqrt(max(owed, 0))
        enough = max(by_chance, _MUCH_OF_A_PAUSE * in_pause, _MUCH_OF_WHAT_IS_OWED * owed)
        # A pause cannot have lost more than was due in it. Any further lack has another cause.
        return bool(min(owed - np.count_nonzero(came), in_pause) > enough)

    def _rush_after(self, last: int) -> _Rush:
        (start, end), length = self._came[last : last + 2], self._lengths[last]
        until = self._came[self._came.searchsorted(end + _LONGEST_RUSH * length, side="right") - 1]
        moments = np.linspace(end, until, _N_POINTS)
        due = self._rate_before(last) * (self._due_by(moments) - self._due_by(np.array([start])))
        came = self._came.searchsorted(moments, side="right") - (last + 1)
        peak = np.argmax(came - _RUSH * due)
        lack, in_pause = due[peak] - came[peak], due[0]
        is_short = in_pause >= _FEWEST_DUE and lack > _BEYOND_CHANCE * np.sqrt(in_pause)
        is_a_file = (
            moments[peak] - end < _AT_ONCE * length and came[peak] > _LEAST_IN_A_FILE * in_pause
        )
        has_ebbed = self._now - moments[peak] > BURST * length
        return _Rush(length * lack / in_pause if is_short else 0.0, is_a_file or has_ebbed)

    def _rate_before(self, last: int) -> float:
        """Return the reports for each row, just before a pause, since the outcomes may drift."""
        until = self._came[last]
        enough = self._came[max(last - _FEWEST_BEFORE, 0)]
        ends = np.array([min(until - _PAUSES_BEFORE * self._lengths[last], enough), until])
        n_came, n_rows = np.diff([self._came.searchsorted(ends, side="right"), self._due_by(ends)])
        return float(n_came[0] / max(n_rows[0], n_came[0], 1))

    def _due_by(self, moments: Floats, rows: Floats | None = None) -> Floats:
        """Return how many reports would have come by each moment, if every row had one."""
        rows = self._rows if rows is None else rows
        return rows.searchsorted(moments[:, None] - self._delays).mean(axis=1)
