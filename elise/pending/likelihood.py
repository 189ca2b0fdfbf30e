"""The likelihood of one class against the rest, and its first two derivatives.

    a reported positive     p (Φ(most t₁) - Φ(least t₁)),  where t = r / e^γ - δ
    a reported negative     (1 - p) (Φ(most t₀) - Φ(least t₀))
    known without a report  p, or 1 - p
    not yet known           D = p S₁ + (1 - p) S₀

A report's r is an interval because of ties and batches; where it is a point, the difference is as a
density. Similar rows are pooled into cells, so that the cost of a step does not grow with the log.
"""

import numpy as np
from scipy.special import expit, ndtr

from elise.core.arrays import Floats, Ints
from elise.pending.delays import silence
from elise.pending.drift import N_BLOCKS, N_PARAMETERS, SLOWDOWNS, SPREADS
from elise.pending.labels import N_TERMS, terms

_CELL_WIDTHS = np.array([0.3, 0.75, 1.0, 0.6, 0.5, 0.75])  # of z, w₁, w₀, u, r₁ and r₀
_REPORT_WIDTHS = np.array([0.3, 0.3])  # of the least and the most r
_CELLS_ACROSS = 64  # in each of those


class Likelihood:
    """`outcomes` are 1, 0, or -1 if not known. `r` is [row, side] at the ages of unknown rows.

    `reports` holds, for each side, the blocks of its reports and the ends of their r. The positive
    side comes first. The logarithm is divided by the `dispersion` of `clumps`.
    """

    def __init__(
        self,
        blocks: Ints,
        outcomes: Ints,
        covariates: Floats,
        r: Floats,
        reports: list[tuple[Ints, Floats]],
        overdue: list[float],
        dispersion: float,
    ) -> None:
        self._overdue, self._dispersion = np.array(overdue), dispersion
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
        gradient, information = self._of_rows(parameters)
        for side, (blocks, counts, ends) in enumerate(self._reports):
            own = np.array([SLOWDOWNS[side], SPREADS[side]])
            slopes, curvatures = _of_reports(ends.T, *parameters[blocks][:, own].T)
            in_block = (blocks == np.arange(N_BLOCKS)[:, None]) * counts
            gradient[:, own] += in_block @ slopes.T
            information[:, own[:, None], own] += np.tensordot(in_block, curvatures.T, 1)
        return gradient / self._dispersion, information / self._dispersion

    def _of_rows(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The part that comes of the classes, and of silence."""
        own = parameters[self._blocks]
        p = expit(np.einsum("ij,ij->i", self._terms, own[:, :N_TERMS]))
        unknown = self._outcomes < 0
        slowdowns, spreads = own[:, SLOWDOWNS], own[:, SPREADS]
        s = silence(self._r, slowdowns, spreads, self._overdue)
        q = np.where(unknown, posterior(p, s[:, 0], s[:, 1]), self._outcomes)

        # h = d log S / dδ, and d log S / dγ = h r. A known row says nothing through S.
        r = self._r * np.exp(-spreads)
        h = unknown[:, None] * (1 - self._overdue) * _density(slowdowns - r) / s
        pulls = np.column_stack([q, 1 - q]) * h
        slopes = np.column_stack([self._terms * (q - p)[:, None], pulls, pulls * r])
        bends = pulls * (slowdowns - r + h)
        curvatures = np.column_stack([bends, bends * r, bends * r, (bends * r + pulls) * r])
        firsts, seconds = 2 * SLOWDOWNS + 2 * SPREADS, 2 * (SLOWDOWNS + SPREADS)
        # Louis (1982): the information with the classes known, less the variance of that score.
        contrast = np.column_stack([self._terms, h * [1, -1], h * r * [1, -1]])
        with_classes, missing = self._counts * p * (1 - p), self._counts * q * (1 - q)

        gradient = np.zeros((N_BLOCKS, N_PARAMETERS))
        information = np.zeros((N_BLOCKS, N_PARAMETERS, N_PARAMETERS))
        for block in range(N_BLOCKS):
            cells = slice(*self._starts[block : block + 2])
            counts, x, v = self._counts[cells], self._terms[cells], contrast[cells]
            gradient[block] = counts @ slopes[cells]
            information[block, :N_TERMS, :N_TERMS] = (x.T * with_classes[cells]) @ x
            information[block, firsts, seconds] = counts @ curvatures[cells]
            information[block] -= (v.T * missing[cells]) @ v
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


def _of_reports(ends: Floats, slowdowns: Floats, spreads: Floats) -> tuple[Floats, Floats]:
    """Return the slopes in δ and γ as [2, cell], and the information as [2, 2, cell].

    `ends` is [2, cell]: the least and the most r, which may meet.
    """
    r = (ends + np.array([[-1e-3], [1e-3]])) * np.exp(-spreads)
    low, high = t = r - slowdowns
    mass = np.where(low > 0, ndtr(-low) - ndtr(-high), ndtr(high) - ndtr(low))  # exact in the tails
    at_ends = _density(t) / mass * [[1], [-1]]
    falls = np.array([np.ones_like(r), r])  # of t, as δ and γ rise
    slopes = (falls * at_ends).sum(axis=1)
    information = slopes[:, None] * slopes - (falls[:, None] * falls * at_ends * t).sum(axis=2)
    information[1, 1] += slopes[1]
    return slopes, information


def _density(t: Floats) -> Floats:
    return np.exp(-(t**2) / 2) / np.sqrt(2 * np.pi)
