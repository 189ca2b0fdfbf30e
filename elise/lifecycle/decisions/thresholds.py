"""Thresholds that are set from the past: for least cost, or for a rate of alerts or of mistakes."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elise.core.arrays import Floats, Ints, Mask, starts_of_runs
from elise.core.time import later

SHARE_BACK = 0.95  # of each class's labels, when rows count as settled
FEWEST_OF_A_CLASS = 30
# Without a window, a rule reads the latest rows that hold so many.
RECENT_OF_A_CLASS, RECENT_ALERTS = 300, 50


@dataclass(frozen=True)
class Evidence:
    """The examples classified before `now`, and nothing that was not known by then."""

    now: float
    positive: int
    times: Floats
    scores: Floats  # the chance of the positive class as first predicted; NaN where none was
    classes: Ints  # by the latest label back; negative where there is none
    delays: Floats  # of that label
    weights: Floats  # the inverse of the chance of being labelled
    miss: Floats  # what it costs not to flag the row if it is positive
    false_alarm: Floats  # and to flag it if it is not
    window: float | None = None
    wait: float | None = None

    @cached_property
    def scored(self) -> Ints:
        """The rows with a score, within the window."""
        return self._within_window(~np.isnan(self.scores), self.now)

    @cached_property
    def settled(self) -> Ints:
        """The labelled rows with a score that are old enough for all classes alike.

        Younger ones would be a biased sample wherever some class comes back sooner.
        """
        wait = self._slowest_wait() if self.wait is None else self.wait
        until = later(self.now, -wait)
        usable = (self.times <= until) & (self.classes >= 0) & ~np.isnan(self.scores)
        return self._within_window(usable, until)

    def _within_window(self, usable: Mask, until: float) -> Ints:
        if self.window is not None:
            usable &= self.times >= later(until, -self.window)
        return usable.nonzero()[0]

    def _slowest_wait(self) -> float:
        known, is_positive = self.classes >= 0, self.classes == self.positive
        sides = self.delays[is_positive], self.delays[known & ~is_positive]
        if not all(len(delays) for delays in sides):
            return math.inf
        wait = max(float(np.quantile(delays, SHARE_BACK, method="higher")) for delays in sides)
        # A short past has shown only the short delays.
        return wait if 2 * wait <= self.now - self.times[0] else math.inf


def of_least_cost(past: Evidence) -> float | None:
    """Return the threshold that would have cost least on the settled rows.

    While they are too few, it is the one that the mean costs call for.
    """
    rows = past.settled
    is_positive = past.classes[rows] == past.positive
    rarer = min(rows[is_positive], rows[~is_positive], key=len)
    if len(rarer) < FEWEST_OF_A_CLASS:
        return _of_mean_costs(past)
    if past.window is None and len(rarer) > RECENT_OF_A_CLASS:
        rows = rows[rows >= rarer[-RECENT_OF_A_CLASS]]

    rows = rows[(-past.scores[rows]).argsort()]
    saving = np.where(past.classes[rows] == past.positive, past.miss[rows], -past.false_alarm[rows])
    scores = past.scores[rows]
    firsts = starts_of_runs(scores)  # rows with one score are flagged together
    saved = np.add.reduceat(np.nan_to_num(saving) * past.weights[rows], firsts).cumsum()
    n_flagged = int(np.append(0.0, saved).argmax())
    if n_flagged == 0:
        return math.nextafter(scores[0], math.inf)
    if n_flagged == len(firsts):
        return 0.0
    lowest_flagged, highest_passed = scores[firsts[n_flagged - 1 : n_flagged + 1]].tolist()
    return max((lowest_flagged + highest_passed) / 2, math.nextafter(highest_passed, math.inf))


def for_alerts(past: Evidence, rate: float) -> float | None:
    """Return the threshold that flags at most this share of the rows. It needs no label."""
    rows = _recent(past, past.scored, rate)
    return _exceeded_by(rate, past.scores[rows], np.ones(len(rows)))


def for_false_positives(past: Evidence, rate: float) -> float | None:
    """Return the threshold that flags at most this share of the negative rows.

    While too few are settled, every row is taken to be negative.
    """
    rows = _recent(past, past.settled[past.classes[past.settled] != past.positive], rate)
    threshold = _exceeded_by(rate, past.scores[rows], past.weights[rows])
    return for_alerts(past, rate) if threshold is None else threshold


def _recent(past: Evidence, rows: Ints, rate: float) -> Ints:
    return rows[-math.ceil(RECENT_ALERTS / rate) :] if past.window is None else rows


def _exceeded_by(rate: float, scores: Floats, weights: Floats) -> float | None:
    """Return the least threshold that the next score reaches with at most this chance.

    It is as likely to fall into each of the n + 1 gaps that n scores leave.

    >>> round(_exceeded_by(0.2, np.arange(1, 10) / 10, np.ones(9)), 6)
    0.8
    """
    if not len(scores):
        return None
    order = np.lexsort((weights, -scores))
    allowed = rate * (weights.sum() + weights.mean())
    n_above = int(weights[order].cumsum().searchsorted(allowed * (1 + 1e-12), side="right"))
    return math.nextafter(scores[order[n_above - 1]], math.inf) if n_above else None


def _of_mean_costs(past: Evidence) -> float | None:
    priced = ~np.isnan(past.miss + past.false_alarm)
    miss, false_alarm = past.miss[priced].sum(), past.false_alarm[priced].sum()
    return max(0.0, float(false_alarm / (miss + false_alarm))) if miss + false_alarm > 0 else None
