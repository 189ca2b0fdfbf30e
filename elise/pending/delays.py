"""When the label of a class comes, given what is known of its row.

Among mature rows, the normal score of the delay is regressed on the attributes x:

    Φ⁻¹(F(delay)) = x'β + e,    r = Φ⁻¹(G(e)),

where F and G are the empirical distributions of the delays and of the residuals. So r is standard
normal whatever the delays look like: fixed, in whole days, or with a long tail. Over time its mean
may move to δ, the slowdown. With r taken at a row's age, the class's chance of silence is

    S = overdue + (1 - overdue) Φ(δ - r),

where `overdue` is the share of the class that is not reported within the horizon.
"""

import numpy as np
from scipy.special import ndtr

from elise.core.arrays import Floats
from elise.pending.scores import NormalScores

_RIDGE = 10.0
_MOST_ROWS = 20_000  # in the regression
_LEAST_SILENCE = 1e-9
PAST_THE_HORIZON = 8.0  # a value of r at which Φ(δ - r) is nothing


class Delays:
    """The delays of one class, from its mature reports."""

    def __init__(self, delays: Floats, x: Floats, rng: np.random.Generator) -> None:
        self.n_reports = len(delays)
        step = 1 + len(delays) // _MOST_ROWS
        delays, x = delays[::step], x[::step]
        self._delays = NormalScores(delays)
        scores = self._delays.spread(delays, rng)
        self.coefficients = shrunken_regression(x, scores)
        self._centre = float((x @ self.coefficients).mean())
        self._residuals = NormalScores(scores - self._expected(x))

    def of_reports(self, delays: Floats, x: Floats, rng: np.random.Generator) -> Floats:
        """Return r for labels that have come."""
        return self._residuals.spread(self._delays.spread(delays, rng) - self._expected(x), rng)

    def at_ages(self, ages: Floats, x: Floats) -> Floats:
        """Return the r that a label exceeds if it has not come by its row's age."""
        return self._residuals.up_to(self._delays.up_to(ages) - self._expected(x))

    def median(self, slowdown: float) -> float:
        """Return the median delay of a typical row."""
        return self._delays.value_at(self._residuals.value_at(slowdown))

    def _expected(self, x: Floats) -> Floats:
        return x @ self.coefficients - self._centre


def silence(r: Floats, slowdown: Floats, overdue: Floats | float) -> Floats:
    """Return S = overdue + (1 - overdue) Φ(δ - r).

    >>> silence(np.array([0.0]), np.array([0.0]), overdue=0.2).round(6).tolist()
    [0.6]
    """
    return overdue + (1 - overdue) * ndtr(slowdown - r) + _LEAST_SILENCE


def shrunken_regression(x: Floats, y: Floats) -> Floats:
    """Return ridge coefficients times max(0, 1 - 1/F), which is 0 if x explains only noise."""
    x, y = x - x.mean(axis=0), y - y.mean()
    gram = x.T @ x
    penalised = gram + _RIDGE * np.eye(len(gram))
    coefficients = np.linalg.solve(penalised, x.T @ y)
    degrees = np.trace(np.linalg.solve(penalised, gram))
    unexplained = np.square(y - x @ coefficients).sum()
    explained = y @ y - unexplained
    if explained <= 0 or len(y) <= degrees + 1:
        return np.zeros(len(gram))
    inverse_f = (unexplained / (len(y) - degrees - 1)) / (explained / degrees)
    return coefficients * max(0.0, 1 - inverse_f)
