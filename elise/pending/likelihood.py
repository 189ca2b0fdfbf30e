"""The likelihood of one class against the rest, and its first two derivatives.

    a reported positive     p (Φ(most r₁ - δ₁) - Φ(least r₁ - δ₁))
    a reported negative     (1 - p) (Φ(most r₀ - δ₀) - Φ(least r₀ - δ₀))
    known without a report  p, or 1 - p
    not yet known           D = p S₁ + (1 - p) S₀

A report's r is an interval because of ties and batches; where it is a point, the difference is the
density φ(r - δ). Similar rows are pooled into cells, so that the cost of a step does not
grow with the log.
"""

import numpy as np
from scipy.special import expit, ndtr

from elise.core.arrays import Floats, Ints
from elise.pending.delays import silence
from elise.pending.drift import N_BLOCKS, N_PARAMETERS
from elise.pending.labels import N_TERMS, terms

_CELL_WIDTHS = np.array([0.3, 0.75, 1.0, 0.6, 0.5, 0.75])  # of z, w₁, w₀, u, r₁ and r₀
_REPORT_WIDTHS = np.array([0.3, 0.3])  # of the least and the most r
_CELLS_ACROSS = 64  # in each of those


class Likelihood:
    """`outcomes` are 1, 0, or -1 if not known. `r` is [row, side] at the ages of unknown rows.

    `reports` holds, for each side, the blocks of its reports and the ends of their r. The positive
    side comes first.
    """

    def __init__(
        self,
        blocks: Ints,
        outcomes: Ints,
        covariates: Floats,
        r: Floats,
        reports: list[tuple[Ints, Floats]],
        overdue: list[float],
    ) -> None:
        self._overdue = overdue
        self._reports = [_pooled(at, list(ends.T), _REPORT_WIDTHS) for at, ends in reports]
        kinds, self._counts, means = _pooled(
            blocks * 3 + outcomes + 1, [*covariates.T, *r.T], _CELL_WIDTHS
        )
        self._blocks, outcome_codes = np.divmod(kinds, 3)
        self._outcomes = outcome_codes - 1
        self._terms, self._r = terms(means[:, :-2]), means[:, -2:]
        self._starts = self._blocks.searchsorted(np.arange(N_BLOCKS + 1))

    def derivatives(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return each block's gradient and observed information, at [block, parameter]."""
        own = parameters[self._blocks]
        p = expit(np.einsum("ij,ij->i", self._terms, own[:, :N_TERMS]))
        unknown = self._outcomes < 0
        slowdowns, overdue = own[:, N_TERMS:], np.array(self._overdue)
        s = silence(self._r, slowdowns, overdue)
        q = np.where(unknown, posterior(p, s[:, 0], s[:, 1]), self._outcomes)

        # h = d log S / dδ, and -dh/dδ = h (δ - r + h). A known row says nothing through S.
        gap = slowdowns - self._r
        h = unknown[:, None] * (1 - overdue) * np.exp(-(gap**2) / 2) / np.sqrt(2 * np.pi) / s
        sides = np.column_stack([q, 1 - q])
        slopes = np.column_stack([self._terms * (q - p)[:, None], sides * h])
        curvatures = sides * h * (gap + h)
        # Louis (1982): the information with the classes known, less the variance of that score.
        contrast = np.column_stack([self._terms, h * [1, -1]])
        with_classes, missing = self._counts * p * (1 - p), self._counts * q * (1 - q)

        gradient = np.zeros((N_BLOCKS, N_PARAMETERS))
        information = np.zeros((N_BLOCKS, N_PARAMETERS, N_PARAMETERS))
        for block in range(N_BLOCKS):
            cells = slice(*self._starts[block : block + 2])
            counts, x, v = self._counts[cells], self._terms[cells], contrast[cells]
            gradient[block] = counts @ slopes[cells]
            information[block, :N_TERMS, :N_TERMS] = (x.T * with_classes[cells]) @ x
            information[block, N_TERMS:, N_TERMS:] = np.diag(counts @ curvatures[cells])
            information[block] -= (v.T * missing[cells]) @ v

        # A report's slope in δ is the mean of r - δ in its interval, and its information 1 - Var.
        for index, (blocks, counts, ends) in enumerate(self._reports, start=N_TERMS):
            mean, variance = _truncated_normal(*(ends.T - parameters[blocks, index]))
            gradient[:, index] += np.bincount(blocks, counts * mean, N_BLOCKS)
            information[:, index, index] += np.bincount(blocks, counts * (1 - variance), N_BLOCKS)
        return gradient, information


def posterior(p: Floats, silence_1: Floats, silence_0: Floats) -> Floats:
    """Return q = p S₁ / (p S₁ + (1 - p) S₀), the chance that a silent row is positive.

    >>> posterior(np.array([0.2]), np.array([0.5]), np.array([1.0])).round(3).tolist()
    [0.111]
    """
    positive = p * silence_1
    return positive / (positive + (1 - p) * silence_0)


def _pooled(kinds: Ints, columns: list[Floats], widths: Floats) -> tuple[Ints, Ints, Floats]:
    """Return the kind of each cell, in ascending order, its count, and the means of its rows."""
    keys = kinds.astype(np.int64)
    for column, width in zip(columns, widths, strict=True):
        keys = keys * _CELLS_ACROSS + (column / width + _CELLS_ACROSS / 2 + 0.5).astype(np.int64)
    keys, cells, counts = np.unique(keys, return_inverse=True, return_counts=True)
    means = np.column_stack([np.bincount(cells, column) / counts for column in columns])
    return keys // _CELLS_ACROSS ** len(columns), counts, means


def _truncated_normal(low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the variance of a standard normal between two ends, which may meet."""
    low, high = low - 1e-3, high + 1e-3
    mass = np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))  # exact in the tails
    at_low, at_high = (np.exp(-(end**2) / 2) / np.sqrt(2 * np.pi) / mass for end in (low, high))
    mean = at_low - at_high
    return mean, 1 + low * at_low - high * at_high - mean**2
