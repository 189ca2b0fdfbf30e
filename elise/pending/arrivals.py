"""Reports counted in bins of time, and how many would usually have come.

Where labels follow the week, a row's usual delays are those of rows from the same time of earlier
weeks. Otherwise every weekend would be a shortfall, and a real one would not stand out.
"""

import math
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.core.seeds import Seeds
from elise.pending.batches import LONGER_THAN_USUAL, draw_ready, ready_between
from elise.pending.clock import A_PATTERN, weekly_strength
from elise.pending.log import Known, Log

BINS_IN_A_WINDOW = 14  # so that whole days fill whole bins
_MOST_WINDOWS_IN_A_HORIZON = 5  # with more, the bins are longer
_SPANS_OF_HISTORY, _WEEKS_OF_HISTORY = 8, 6  # a span is a horizon or two windows
_MOST_SPANS_IN_A_WEEK = 4  # or else the bins are too short to count back so many weeks
_FEWEST_WEEKS = 2
_BORROWED = 2  # reports: what the delays of all rows weigh in those of a part of the week
_FEWEST_BATCHES = 3
_QUIET = 0.2  # of the reports in a mean bin
_IN_FILES = 0.8  # of the reports
_A_LONG_WAIT = 0.9  # a quantile: a weekend counts, and a single outage does not


class Usual(NamedTuple):
    """The reports of the rows that were mature by some bin."""

    n_reports: int
    delays: Floats  # [part of the week, age]: as if all those rows had come in that part
    error: float  # what the weekly pattern adds to the variance of a count, as a share of it

    def parts(self, cohorts: Ints) -> Ints:
        return cohorts % len(self.delays)


def count_arrivals(known: Known, of_class: int | None, window: float) -> "Arrivals":
    """Count the reports of a class, or of all.

    Files that the week does not explain are counted by when their labels were ready. That count
    ends with the last file, unless the next is overdue.
    """
    log = known.log
    reports = known.reported if of_class is None else known.reported & (log.classes == of_class)
    times, came = log.times[reports], log.label_times[reports]
    arrivals = Arrivals(log, times, came, known.as_of, window)
    if arrivals.in_a_batch <= arrivals.came.mean():
        return arrivals
    ready = ready_between(came, opened=log.times[0])
    waits = ready[:, 1] - ready[:, 0]
    if np.mean(waits > 0) < _IN_FILES:
        return arrivals
    is_overdue = known.as_of - came.max() > LONGER_THAN_USUAL * np.quantile(waits, _A_LONG_WAIT)
    until = known.as_of if is_overdue else float(came.max())
    arrivals = Arrivals(log, times, draw_ready(times, ready, Seeds(0).rng("ready")), until, window)
    arrivals.date_by(np.unique(ready[:, 1]))
    return arrivals


class Arrivals:
    """`counts` is by the bin of the row, or cohort, and the bins that its report took.

    `sinces` dates a stall that begins in each bin. It shows only from the next labels on.
    """

    def __init__(self, log: Log, times: Floats, came: Floats, until: float, window: float) -> None:
        """`times` and `came` are of the reports. The last bin ends at `until`."""
        self.until = until
        n_windows = math.ceil(log.horizon / window / _MOST_WINDOWS_IN_A_HORIZON)
        self.width = n_windows * window / BINS_IN_A_WINDOW
        in_a_week, span = 1, max(log.horizon, 2 * window)
        if log.week and self.width < log.week < _MOST_SPANS_IN_A_WEEK * span:
            in_a_week = round(log.week / self.width)
            self.width = log.week / in_a_week
        n_ages = self.n_ages = math.ceil(log.horizon / self.width) + 1
        self.span = max(n_ages, 2 * BINS_IN_A_WINDOW)
        history = max(_SPANS_OF_HISTORY * self.span, _WEEKS_OF_HISTORY * in_a_week)
        n_bins = self.n_bins = min(int(self._bins_back(log.times[:1])[0]) + 1, history)

        cohorts, bins = (n_bins - 1 - self._bins_back(each) for each in (times, came))
        cohorts, bins = cohorts[cohorts >= 0], bins[cohorts >= 0]
        cells = cohorts * n_ages + np.clip(bins - cohorts, 0, n_ages - 1)
        self.counts = np.bincount(cells, minlength=n_bins * n_ages).reshape(n_bins, n_ages)
        self.came = np.bincount(bins, minlength=n_bins)
        self.rows, self.unlabelled = self._count(log.times), self._count(log.times[log.classes < 0])

        self._period = 1
        expected = self._expected()
        if self._follow(in_a_week, expected):
            self._period = in_a_week
            expected = self._expected()
        # The size of a regular batch that the week does not explain. A single backlog is none.
        beyond = self.came - expected - self.came.mean()
        self.in_a_batch = max(np.sort(beyond)[-_FEWEST_BATCHES:][0], 0)
        # A bin sooner, since it began somewhere within one.
        self.sinces = until - (n_bins + 1 - np.arange(n_bins)) * self.width
        if self._period > 1:
            busy = np.flatnonzero(expected >= _QUIET * expected.mean())
            self.sinces = np.append(self.sinces[busy], np.inf)[busy.searchsorted(np.arange(n_bins))]

    def date_by(self, files: Floats) -> None:
        """Move each of `sinces` to just before the file that brought the labels of its bin."""
        middles = self.until - (self.n_bins - 0.5 - np.arange(self.n_bins)) * self.width
        self.sinces = np.append(files, np.inf)[files.searchsorted(middles)] - self.width

    def usual(self, start: int) -> Usual:
        n_mature = max(start - self.n_ages + 1, 0)
        counts, period = self.counts[:n_mature], self._period
        if period > 1 and n_mature < period:
            return Usual(0, np.zeros((1, self.n_ages)), 0.0)
        pooled, n_reports = counts.sum(axis=0), int(counts.sum())
        borrowed = _BORROWED / max(n_reports, 1)
        rows = _by_part(self.rows[:n_mature], period)
        shares = rows / max(rows.sum(), 1)
        delays = (_by_part(counts, period) + borrowed * pooled) / (shares[:, None] + borrowed)
        error = (period - 1) / max(n_mature, 1)
        return Usual(n_reports, delays, error)

    def due(self, usual: Usual) -> Floats:
        """Return the reports in each bin at the usual delays, up to a factor."""
        parts = usual.parts(np.arange(self.n_bins))
        due = [np.convolve(self.rows * (parts == at), own) for at, own in enumerate(usual.delays)]
        return np.sum(due, axis=0)[: self.n_bins]

    def _expected(self) -> Floats:
        due = self.due(self.usual(self.n_bins))
        return due * self.came.sum() / max(due.sum(), 1)

    def _follow(self, in_a_week: int, expected: Floats) -> bool:
        """Return whether the reports follow the week, beyond what their rows do."""
        if in_a_week == 1 or self.n_bins - self.n_ages < _FEWEST_WEEKS * in_a_week:
            return False
        if not expected.any():
            return False
        in_week, n_weeks = np.arange(self.n_bins) % in_a_week, self.n_bins / in_a_week
        return weekly_strength(in_week, self.came, expected, n_weeks) > A_PATTERN

    def _bins_back(self, times: Floats) -> Ints:
        return np.floor((self.until - times) / self.width + 1e-6).astype(int)

    def _count(self, times: Floats) -> Ints:
        bins_back = self._bins_back(times)
        within = (bins_back >= 0) & (bins_back < self.n_bins)
        return np.bincount(bins_back[within], minlength=self.n_bins)[::-1]


def _by_part(counts: Ints, period: int) -> Ints:
    """Sum over the bins that are a whole number of periods apart."""
    n_periods = len(counts) // period
    whole, rest = counts[: n_periods * period], counts[n_periods * period :]
    sums = whole.reshape(n_periods, period, *counts.shape[1:]).sum(axis=0)
    sums[: len(rest)] += rest
    return sums
