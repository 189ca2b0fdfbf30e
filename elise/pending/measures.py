"""The metrics of one set of rows, for many drawn classes at once.

Each metric is a function of a few sums over the rows, and a row adds to them according to its
class. That holds for ROC AUC too, by Mann and Whitney's U = Σ ranks of positives - P (P + 1) / 2.
So hundreds of draws cost one product of matrices, where a `Tally` would sort the rows for each.
"""

from dataclasses import dataclass

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.metrics.tally import LEAST_PROBABILITY

METRICS = ("positive_rate", "accuracy", "precision", "recall", "roc_auc", "log_loss", "cost")
_N_SUMS = 8
_ROWS, _FLAGGED, _POSITIVES, _CAUGHT, _RANKS, _RIGHT, _LOSS, _COST = range(_N_SUMS)


@dataclass(frozen=True)
class Decisions:
    """What the model decided for each row of a log. Its cost is reported per row."""

    predicted: Ints
    positive: int = 1  # the class of positive_rate, precision, recall and roc_auc
    costs: Floats | None = (
        None  # [row, class]: the cost of the row's decision, if that is its class
    )

    @property
    def metrics(self) -> tuple[str, ...]:
        return METRICS[:-1] if self.costs is None else METRICS


class Measures:
    """The metrics of some rows, along a last axis in the order of METRICS. NaN is undefined."""

    def __init__(self, probabilities: Floats, decisions: Decisions, rows: Ints) -> None:
        probabilities, predicted = probabilities[rows], decisions.predicted[rows]
        positive = self._positive = decisions.positive
        adds = np.zeros((probabilities.shape[1], _N_SUMS, len(rows)))  # [class, sum, row]
        adds[:, _ROWS] = 1
        adds[:, _FLAGGED] = adds[positive, _CAUGHT] = predicted == positive
        adds[positive, _POSITIVES] = 1
        adds[positive, _RANKS] = _middle_ranks(probabilities[:, positive])
        adds[predicted, _RIGHT, np.arange(len(rows))] = 1
        adds[:, _LOSS] = -np.log(np.maximum(probabilities.T, LEAST_PROBABILITY))
        if decisions.costs is not None:
            adds[:, _COST] = decisions.costs[rows].T
        self._adds = adds

    def sums(self, classes: Ints, at: Ints | slice = slice(None)) -> Floats:
        """Return the sums over the rows `at`, whose classes are [row] or [draw, row]."""
        by_class = [(classes == code) @ adds[:, at].T for code, adds in enumerate(self._adds)]
        return np.sum(by_class, axis=0)

    def expected_sums(self, chances: Floats) -> Floats:
        """Return the mean of the sums, for chances as [row, class]."""
        return np.einsum("rc,csr->s", chances, self._adds)

    def bounds(self, classes: Ints) -> tuple[Floats, Floats]:
        """Return the least and the most that each metric can be, whatever the classes at -1 are."""
        unknown = np.flatnonzero(classes < 0)
        adds, settled = self._adds[:, :, unknown], self.sums(classes)
        # Recall is highest if just the flagged rows are positive; the rest need one sum extreme.
        aims = [adds[:, index] for index in (_POSITIVES, _RIGHT, _LOSS, _COST)]
        aims.append(2 * adds[:, _CAUGHT] - adds[:, _POSITIVES])
        choices = [choose(aim, axis=0) for aim in aims for choose in (np.argmin, np.argmax)]
        extremes = [settled + self.sums(np.array(choices), unknown)]
        # ROC AUC is extreme with the positives all at the top, or all at the bottom.
        positive, other = adds[self._positive], adds[self._positive - 1]
        gains = (positive - other).T[positive[_RANKS].argsort()]
        for ordered in (gains, gains[::-1]):
            extremes.append(settled + other.sum(axis=1) + ordered.cumsum(axis=0))
        values = from_sums(np.vstack(extremes))
        return np.fmin.reduce(values), np.fmax.reduce(values)


def from_sums(sums: Floats) -> Floats:
    rows, flagged, positives, caught, ranks, right, loss, cost = sums.T
    pairs_in_order = ranks - positives * (positives + 1) / 2
    parts = np.array([positives, right, caught, caught, pairs_in_order, loss, cost])
    wholes = np.array([rows, rows, flagged, positives, positives * (rows - positives), rows, rows])
    return (parts / np.where(wholes > 0, wholes, np.nan)).T


def _middle_ranks(scores: Floats) -> Floats:
    _, which, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[which]
