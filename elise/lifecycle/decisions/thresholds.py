"""Thresholds that are set from the past: for least cost, or for a rate of alerts or of mistakes.

Where filters keep only a share of the labels, each is weighted by its chance of being kept.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from elise.core.arrays import Floats, Ints, Mask, starts_of_runs
from elise.core.time import later

SHARE_BACK = 0.95  # of each class's labels, when rows count as settled
FEWEST_OF_A_CLASS = 30
CLEAR = 2  # standard errors
# Without a window, a rule reads the latest rows that hold so many.
RECENT_OF_A_CLASS, RECENT_ALERTS, SETTLED_ALERTS = 300, 25, 200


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
        wait = max(
            float(np.quantile(delays, SHARE_BACK, method="higher", overwrite_input=True))
            for delays in sides
        )
        # A short past has shown only the short delays.
        return wait if 2 * wait <= self.now - self.times[0] else math.inf


def of_least_cost(past: Evidence) -> float | None:
    """Return the threshold that would have cost least on the settled rows.

    The mean costs call for false alarm / (false alarm + miss). That threshold stands until 30 rows
    of each class are settled and another beats it by two standard errors.
    """
    rows, usual = past.settled, _of_mean_costs(past)
    is_positive = past.classes[rows] == past.positive
    rarer = min(rows[is_positive], rows[~is_positive], key=len)
    if usual is None or len(rarer) < FEWEST_OF_A_CLASS:
        return usual
    if past.window is None and len(rarer) > RECENT_OF_A_CLASS:
        rows = rows[rows >= rarer[-RECENT_OF_A_CLASS]]

    saving = np.where(past.classes[rows] == past.positive, past.miss[rows], -past.false_alarm[rows])
    scores, saving = past.scores[rows], np.nan_to_num(saving) * past.weights[rows]
    best = _saving_most(scores, saving, usual)
    gains = np.where(scores >= best, saving, 0) - np.where(scores >= usual, saving, 0)
    return best if gains.sum() > CLEAR * math.sqrt(gains @ gains) else usual


def _saving_most(scores: Floats, saving: Floats, usual: float) -> float:
    """Of the thresholds that flag the best rows, return the nearest to the usual one."""
    order = (-scores).argsort()
    firsts = starts_of_runs(scores[order])  # rows with one score are flagged together
    saved = np.add.reduceat(saving[order], firsts).cumsum()
    n_flagged = int(np.append(0.0, saved).argmax())
    distinct = np.concatenate([[np.inf], scores[order[firsts]], [-np.inf]])
    lowest_flagged, highest_passed = distinct[n_flagged : n_flagged + 2].tolist()
    return float(min(max(usual, math.nextafter(highest_passed, math.inf)), lowest_flagged))


def for_alerts(past: Evidence, rate: float) -> float | None:
    """Return the threshold that flags at most this share of the rows. It needs no label."""
    rows = _latest(past, past.scored, RECENT_ALERTS / rate)
    return _reached_by(rate, past.scores[rows], np.ones(len(rows)))


def for_false_positives(past: Evidence, rate: float, refitted: bool) -> float | None:
    """Return the threshold that flags at most this share of the negative rows.

    While too few are settled, every row is taken to be negative. If the learner is `refitted`,
    settled rows were scored by older fits on another scale. They then only tell what share of all
    rows to flag, and the latest scores give the threshold for that.
    """
    rows = _latest(past, past.settled, SETTLED_ALERTS / rate)
    scores, weights = past.scores[rows], past.weights[rows]
    negative = past.classes[rows] != past.positive
    threshold = _reached_by(rate, scores[negative], weights[negative])
    if threshold is None:
        return for_alerts(past, rate)
    if not refitted:
        return threshold
    flagged = np.where(negative, rate, scores >= threshold)
    return for_alerts(past, float(np.average(flagged, weights=weights)))


def _latest(past: Evidence, rows: Ints, count: float) -> Ints:
    return rows[-math.ceil(count) :] if past.window is None else rows


def _reached_by(rate: float, scores: Floats, weights: Floats) -> float | None:
    """Return a threshold that the next score reaches with at most this chance.

    That is as likely to fall into each of the n + 1 gaps that n scores leave. The threshold lies
    in the middle of a gap, so that a slight shift cannot lift many equal scores over it.

    >>> _reached_by(0.3, np.array([0.25] * 8 + [0.75]), np.ones(9))
    0.5
    """
    if not len(scores):
        return None
    order = np.lexsort((weights, -scores))
    allowed = rate * (weights.sum() + weights.mean()) * (1 + 1e-12)  # 0.29 * 100 is under 29
    n_gaps = int(weights[order].cumsum().searchsorted(allowed, side="right"))
    if not n_gaps:
        return None
    highest_passed = float(scores[order[n_gaps - 1]])
    lowest_flagged = float(scores[scores > highest_passed].min(initial=1.0))
    return max((highest_passed + lowest_flagged) / 2, math.nextafter(highest_passed, math.inf))


def _of_mean_costs(past: Evidence) -> float | None:
    priced = ~(np.isnan(past.miss) | np.isnan(past.false_alarm))
    miss, false_alarm = past.miss.sum(where=priced), past.false_alarm.sum(where=priced)
    return max(0.0, float(false_alarm / (miss + false_alarm))) if miss + false_alarm > 0 else None
