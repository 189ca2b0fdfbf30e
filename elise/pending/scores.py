"""Normal scores: a variable of any distribution, put on the scale of a standard normal one."""

import numpy as np
from scipy.special import ndtr, ndtri

from elise.core.arrays import Floats

_MOST_VALUES = 2_000  # of a sample, evenly spread over its ranks


class NormalScores:
    """The map x -> Φ⁻¹(F(x)), where F is the distribution of a sample."""

    def __init__(self, sample: Floats) -> None:
        step = 1 + len(sample) // _MOST_VALUES
        self._sorted = np.sort(sample)[step // 2 :: step]
        size = len(self._sorted)
        self._by_rank = ndtri((np.arange(size + 1) + 0.5) / (size + 1))

    def up_to(self, values: Floats) -> Floats:
        """Return Φ⁻¹(P(X <= value)).

        >>> ndtr(NormalScores(np.array([1.0, 1, 1, 2])).up_to(np.array([0, 1, 2]))).round(1)
        array([0.1, 0.7, 0.9])
        """
        return self._by_rank[self._sorted.searchsorted(values, side="right")]

    def between(self, least: Floats, most: Floats, rng: np.random.Generator) -> Floats:
        """Return scores of values in (least, most], or at `most` if the two are equal.

        A rank is drawn among those that fit, so that tied and censored values come out normal too.
        """
        least = np.minimum(least, np.nextafter(most, -np.inf))
        below = self._sorted.searchsorted(least, side="right")
        up_to = self._sorted.searchsorted(most, side="right")
        return self._by_rank[rng.integers(below, up_to, endpoint=True)]

    def value_at(self, score: float) -> float:
        return float(np.quantile(self._sorted, ndtr(score)))


class Standardiser:
    """Puts each column on a normal scale by its ranks, so that no outlier has a say of its own."""

    def __init__(self, sample: Floats) -> None:
        self._knots = [_knots(column[np.isfinite(column)]) for column in sample.T]

    def __call__(self, columns: Floats) -> Floats:
        scores = np.empty(columns.shape, order="F")
        for index, knots in enumerate(self._knots):
            scores[:, index] = np.interp(columns[:, index], *knots)
        scores[np.isnan(scores)] = 0
        return scores


def _knots(column: Floats) -> tuple[Floats, Floats]:
    """Return some values of a column, and the normal scores of their middle ranks."""
    if not len(column):
        return np.zeros(1), np.zeros(1)
    column = np.sort(column)
    values = np.unique(np.quantile(column, ndtr(np.linspace(-3, 3, 13)), method="nearest"))
    ranks = column.searchsorted(values, side="left") + column.searchsorted(values, side="right")
    return values, ndtri(ranks / (2 * len(column)))
