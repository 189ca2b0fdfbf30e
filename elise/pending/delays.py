"""When the label of a class comes, given what is known of its row.

Among mature rows, the normal score of the delay is regressed on the attributes x:

    Φ⁻¹(F(delay)) = x'β + e,    r = Φ⁻¹(G(e)),

where F and G are the empirical distributions of the delays and of the residuals, the latter among
rows of similar x'β. So r is standard normal whatever the delays look like: fixed, in whole days, or
with a long tail. Over time it may change to e^γ (δ + a standard normal), where δ is the slowdown
and γ the spread. With r taken at a row's age, the class's chance of silence is

    S = overdue + (1 - overdue) Φ(δ - r / e^γ),

where `overdue` is the share of the class that is not reported within the horizon. Delays and ages
are in the working time of `clock`.
"""

import numpy as np
from scipy.special import ndtr

from elise.core.arrays import Floats, Mask, thinned
from elise.pending.batches import uncensored
from elise.pending.clock import Clock
from elise.pending.scores import NormalScores

_RIDGE = 10.0
_MOST_GROUPS = 8
_REPORTS_IN_A_GROUP = 300
_LEAST_SILENCE = 1e-9
_ROWS_FOR_A_MEDIAN = 1_000
PAST_THE_HORIZON = 8.0  # a value of r at which no label is still to come


class Delays:
    """The delays of one class, from a sample of its `n_reports` mature reports.

    `times` are those of their rows. `ready` is [report, 2]: the earliest and the latest time at
    which each can have been ready. See `batches`.
    """

    def __init__(
        self,
        times: Floats,
        ready: Floats,
        x: Floats,
        n_reports: int,
        clock: Clock,
        rng: np.random.Generator,
    ) -> None:
        self._clock = clock
        self._some_times = thinned(times, _ROWS_FOR_A_MEDIAN)
        delays = self._clock.between(times[:, None], ready)
        self._delays = NormalScores(uncensored(delays[:, 0], delays[:, 1], rng))
        scores = self._delays.between(delays[:, 0], delays[:, 1], rng)
        self.coefficients = shrunken_regression(x, scores)
        expected = x @ self.coefficients
        n_groups = min(_MOST_GROUPS, 1 + len(delays) // _REPORTS_IN_A_GROUP)
        # Equal-sized groups by x'β, which has fewer where it has ties.
        cuts = np.unique(np.quantile(expected, np.arange(n_groups) / n_groups, method="lower"))
        self._cuts = cuts[1:]
        self._residuals = [NormalScores((scores - expected)[at]) for at in self._groups(expected)]
        # The variance of the error in r. Wide censoring slows its fall to n^(-2/3).
        widths = ndtr(self._delays.up_to(delays[:, 1])) - ndtr(self._delays.up_to(delays[:, 0]))
        self.error = float(1 / n_reports + 5 * widths.mean() ** 2 / n_reports ** (2 / 3))
        self._typical = float(np.median(expected))

    def of_reports(self, times: Floats, ready: Floats, x: Floats) -> Floats:
        """Return the least and the most that each report's r can be, as [report, 2]."""
        least, most = self._clock.between(times[:, None], ready).T
        least = np.minimum(least, np.nextafter(most, -np.inf))
        return np.column_stack([self._at_ages(least, x), self._at_ages(most, x)])

    def of_silence(self, times: Floats, until: Floats | float, x: Floats) -> Floats:
        """Return the r that each row's label exceeds if it has not come by `until`."""
        return self._at_ages(self._clock.between(times, until), x)

    def median(self, r: float) -> float:
        """Return a typical row's median delay by the calendar, given the median of r."""
        residuals = self._residuals[self._cuts.searchsorted(self._typical, side="right")]
        delay = self._delays.value_at(self._typical + residuals.value_at(r))
        return float(np.median(self._clock.after(self._some_times, delay) - self._some_times))

    def _at_ages(self, ages: Floats, x: Floats) -> Floats:
        expected = x @ self.coefficients
        r = self._delays.up_to(ages) - expected
        for residuals, at in zip(self._residuals, self._groups(expected), strict=True):
            r[at] = residuals.up_to(r[at])
        return r

    def _groups(self, expected: Floats) -> list[Mask]:
        groups = self._cuts.searchsorted(expected, side="right")
        return [groups == group for group in range(len(self._cuts) + 1)]


def silence(r: Floats, slowdown: Floats, spread: Floats, overdue: Floats | float) -> Floats:
    """Return S = overdue + (1 - overdue) Φ(δ - r / e^γ).

    >>> silence(np.array([2.0]), np.array([1.0]), np.log([2.0]), overdue=0.2).round(6).tolist()
    [0.6]
    """
    return overdue + (1 - overdue) * ndtr(slowdown - r * np.exp(-spread)) + _LEAST_SILENCE


def shrunken_regression(x: Floats, y: Floats) -> Floats:
    """Return ridge coefficients times max(0, 1 - 1/F), which is 0 if x explains only noise."""
    x, y = x - x.mean(axis=0), y - y.mean()
    gram = x.T @ x
    penalised = gram + _RIDGE * np.eye(len(gram))
    coefficients = np.linalg.solve(penalised, x.T @ y)
    degrees = np.trace(np.linalg.solve(penalised, gram))
    unexplained = np.square(y - x @ coefficients).sum()
    explained = y @ y - unexplained
    if explained <= 0 or degrees <= 0 or len(y) <= degrees + 1:
        return np.zeros(len(gram))
    inverse_f = (unexplained / (len(y) - degrees - 1)) / (explained / degrees)
    return coefficients * max(0.0, 1 - inverse_f)
