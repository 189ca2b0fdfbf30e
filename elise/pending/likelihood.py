"""The likelihood of one class against the rest, and its first two derivatives.

    a reported positive     p φ(r₁ - δ₁)
    a reported negative     (1 - p) φ(r₀ - δ₀)
    known without a report  p, or 1 - p
    not yet known           D = p S₁ + (1 - p) S₀

Similar rows are pooled into cells, so the cost of a fit does not grow with the log.
"""

import numpy as np
from scipy.special import expit

from elise.core.arrays import Floats, Ints
from elise.pending.delays import silence
from elise.pending.drift import N_BLOCKS, N_PARAMETERS
from elise.pending.labels import N_TERMS, terms

_CELL_WIDTHS = np.array([0.3, 0.75, 1.0, 0.6, 0.5, 0.75])  # of z, w₁, w₀, u, r₁ and r₀
_CELLS_ACROSS = 64  # in each of those


class Likelihood:
    """`outcomes` are 1, 0, or -1 if not known. `r` is [row, side] at the ages of unknown rows.

    `reports` holds the blocks and the r of the reports of each side. The positive side comes first.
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
        self._n_reports = np.column_stack([np.bincount(at, None, N_BLOCKS) for at, _ in reports])
        self._sum_of_r = np.column_stack([np.bincount(*each, N_BLOCKS) for each in reports])

        columns = [*covariates.T, *r.T]
        keys = blocks * 3 + outcomes + 1
        for column, width in zip(columns, _CELL_WIDTHS, strict=True):
            keys = keys * _CELLS_ACROSS + (column / width + _CELLS_ACROSS / 2 + 0.5).astype(
                np.int64
            )
        keys, cells, self._counts = np.unique(keys, return_inverse=True, return_counts=True)
        means = np.column_stack([np.bincount(cells, column) / self._counts for column in columns])
        self._blocks, outcome_codes = np.divmod(keys // _CELLS_ACROSS ** len(columns), 3)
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
            of_delays = counts @ curvatures[cells] + self._n_reports[block]
            information[block, :N_TERMS, :N_TERMS] = (x.T * with_classes[cells]) @ x
            information[block, N_TERMS:, N_TERMS:] = np.diag(of_delays)
            information[block] -= (v.T * missing[cells]) @ v
        gradient[:, N_TERMS:] += self._sum_of_r - self._n_reports * parameters[:, N_TERMS:]
        return gradient, information


def posterior(p: Floats, silence_1: Floats, silence_0: Floats) -> Floats:
    """Return q = p S₁ / (p S₁ + (1 - p) S₀), the chance that a silent row is positive.

    >>> posterior(np.array([0.2]), np.array([0.5]), np.array([1.0])).round(3).tolist()
    [0.111]
    """
    positive = p * silence_1
    return positive / (positive + (1 - p) * silence_0)
