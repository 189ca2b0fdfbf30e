"""Scores of predictions, added up block by block. docs/metrics.md defines each."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.metrics.ranking import EXACT_SCORES, Ranking

PER_CLASS = ("precision", "recall", "f1")
FROM_PROBABILITIES = ("roc_auc", "average_precision", "log_loss")
FROM_COSTS = ("cost", "total_cost")
BOUNDS = ("accuracy_low", "accuracy_high")
OVERALL = ("accuracy", "balanced_accuracy", "kappa", "kappa_temporal")
METRICS = (*OVERALL, *BOUNDS, *PER_CLASS, *FROM_PROBABILITIES, *FROM_COSTS)
LOWER_IS_BETTER = ("log_loss", *FROM_COSTS)

_LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn's log loss
_NO_CLASS = "no row has a known class"
_ONE_CLASS = "only one class occurs"


class Score(NamedTuple):
    """One metric. An undefined one has no value, and says why."""

    metric: str
    class_name: str | None  # for precision, recall and F1
    value: float | None
    coverage: float  # the share of rows that it was computed from
    reason: str | None = None


class Tally:
    """Everything needed to score the rows added so far, in stream order.

    ROC AUC and average precision are those of the `positive` class. Without one they are those of
    the second of two classes, or the mean over more. `previous` is the class before the first row.
    """

    def __init__(
        self, classes: Sequence[str], positive: int | None = None, previous: int = -1
    ) -> None:
        self.previous = previous
        self._names = tuple(classes)
        n_classes = len(classes)
        if positive is None and n_classes == 2:
            positive = 1
        ranked = range(n_classes) if positive is None else [positive]
        self._rankings = {code: Ranking(EXACT_SCORES // len(ranked)) for code in ranked}
        self._n_rows = self._n_known = self._n_right = 0
        self._wrong_and_right = np.zeros(2 * n_classes)  # for each true class in turn
        self._predicted = np.zeros(n_classes)
        self._changes = 0.0  # rows whose class differs from the one before
        self._log_loss = _Sum()
        self._cost: _Sum | None = None

    def add(
        self,
        classes: Ints,
        predicted: Ints,
        probabilities: Floats | None = None,
        weights: Floats | None = None,
        costs: Floats | None = None,
    ) -> None:
        """Add rows. Those whose class is -1 are not known, and lower the coverage.

        So does NaN among `probabilities` or `costs`, for the metrics that need them.
        """
        self._n_rows += len(classes)
        if costs is not None and self._cost is None:
            self._cost = _Sum()
        classes, predicted, probabilities, weights, costs = _only(
            classes >= 0, classes, predicted, probabilities, weights, costs
        )
        if not len(classes):
            return
        classes = classes.astype(np.intp, copy=False)
        self._count(classes, predicted, weights)
        if probabilities is not None:
            self._rank(classes, probabilities.astype(float, copy=False), weights)
        if costs is not None and self._cost is not None:
            costs, weights = _only(~np.isnan(costs), costs, weights)
            self._cost.add(costs, weights, len(costs))

    def scores(self) -> list[Score]:
        """Return every metric. Bounds come only where a class is unknown, and costs if given."""
        return [
            *self._overall(),
            *self._bounds(),
            *self._by_class(),
            *self._ranks(),
            *self._costs(),
        ]

    def _count(self, classes: Ints, predicted: Ints, weights: Floats | None) -> None:
        n_classes = len(self._names)
        right = classes == predicted
        self._n_known += len(classes)
        self._n_right += int(np.count_nonzero(right))
        self._wrong_and_right += np.bincount(2 * classes + right, weights, 2 * n_classes)
        self._predicted += np.bincount(predicted, weights, n_classes)
        changed = np.empty(len(classes), bool)
        changed[0] = classes[0] != self.previous
        np.not_equal(classes[1:], classes[:-1], out=changed[1:])
        self._changes += np.count_nonzero(changed) if weights is None else (weights * changed).sum()
        self.previous = int(classes[-1])

    def _rank(self, classes: Ints, probabilities: Floats, weights: Floats | None) -> None:
        classes, probabilities, weights = _only(
            ~np.isnan(probabilities[:, 0]), classes, probabilities, weights
        )
        n_rows = len(classes)
        if not n_rows:
            return
        classes, probabilities, weights = _without_runs(classes, probabilities, weights)
        of_truth = probabilities.take(np.arange(0, probabilities.size, len(self._names)) + classes)
        self._log_loss.add(-np.log(np.maximum(of_truth, _LEAST_PROBABILITY)), weights, n_rows)
        for code, ranking in self._rankings.items():
            ranking.add(probabilities[:, code].copy(), classes == code, weights)

    def _overall(self) -> Iterator[Score]:
        right, true = self._right_and_true()
        total, errors = true.sum(), self._wrong_and_right[::2].sum()
        occurs = true > 0
        n_occurring = int(occurs.sum())
        yield self._ratio("accuracy", right.sum(), total, _NO_CLASS)
        recalls = (right[occurs] / true[occurs]).sum()
        yield self._ratio("balanced_accuracy", recalls, n_occurring * (n_occurring > 1), _ONE_CLASS)
        by_chance = (true * (self._predicted.sum() - self._predicted)).sum() / (total or 1)
        yield self._ratio("kappa", by_chance - errors, by_chance, _ONE_CLASS + " or is predicted")
        changes = self._changes * (n_occurring > 1)
        yield self._ratio("kappa_temporal", changes - errors, changes, _ONE_CLASS)

    def _bounds(self) -> Iterator[Score]:
        if n_unknown := self._n_rows - self._n_known:
            yield Score("accuracy_low", None, self._n_right / self._n_rows, 1.0)
            yield Score("accuracy_high", None, (self._n_right + n_unknown) / self._n_rows, 1.0)

    def _by_class(self) -> Iterator[Score]:
        columns = [column.tolist() for column in (*self._right_and_true(), self._predicted)]
        for name, right, true, predicted in zip(self._names, *columns, strict=True):
            yield self._ratio("precision", right, predicted, "the class is never predicted", name)
            yield self._ratio("recall", right, true, "the class never occurs", name)
            reason = "the class neither occurs nor is predicted"
            yield self._ratio("f1", 2 * right, true + predicted, reason, name)

    def _ranks(self) -> Iterator[Score]:
        losses = self._log_loss
        areas = [pair for ranking in self._rankings.values() if (pair := ranking.areas())]
        if not losses.n_rows:
            reason = "the learner gave no probabilities"
        elif np.count_nonzero(self._right_and_true()[1]) > 1:
            reason = "the rows with probabilities lack the positive class, or all others"
        else:
            reason = _ONE_CLASS
        for index, metric in enumerate(("roc_auc", "average_precision")):
            total = sum(pair[index] for pair in areas)
            yield self._ratio(metric, total, len(areas), reason, n_rows=losses.n_rows)
        yield self._ratio("log_loss", losses.total, losses.weight, reason, n_rows=losses.n_rows)

    def _costs(self) -> Iterator[Score]:
        if (cost := self._cost) is not None:
            reason = "no row has a cost"
            yield self._ratio("cost", cost.total, cost.weight, reason, n_rows=cost.n_rows)
            yield self._ratio("total_cost", cost.total, cost.n_rows > 0, reason, n_rows=cost.n_rows)

    def _right_and_true(self) -> tuple[Floats, Floats]:
        right = self._wrong_and_right[1::2]
        return right, right + self._wrong_and_right[::2]

    def _ratio(
        self,
        metric: str,
        part: float,
        whole: float,
        reason: str,
        class_name: str | None = None,
        n_rows: int | None = None,
    ) -> Score:
        if not self._n_known:
            return Score(metric, class_name, None, 0.0, _NO_CLASS)
        coverage = (self._n_known if n_rows is None else n_rows) / self._n_rows
        if whole <= 0:
            return Score(metric, class_name, None, coverage, reason)
        if not math.isfinite(value := float(part) / float(whole)):
            return Score(metric, class_name, None, coverage, "a weight or a cost is infinite")
        return Score(metric, class_name, value, coverage)


class _Sum:
    """A weighted sum, and the rows behind it."""

    def __init__(self) -> None:
        self.total = self.weight = 0.0
        self.n_rows = 0

    def add(self, values: Floats, weights: Floats | None, n_rows: int) -> None:
        self.total += float((values if weights is None else values * weights).sum())
        self.weight += len(values) if weights is None else float(weights.sum())
        self.n_rows += n_rows


def _only(keep: Mask, *columns: Array | None) -> tuple:
    if keep.all():
        return columns
    rows = keep.nonzero()[0]
    return tuple(None if column is None else column.take(rows, axis=0) for column in columns)


def _without_runs(
    classes: Ints, probabilities: Floats, weights: Floats | None
) -> tuple[Ints, Floats, Floats | None]:
    """Fold each run of equal probabilities into a weighted row for each class, if that pays."""
    n_rows, n_classes = probabilities.shape
    starts = np.zeros(n_rows, bool)
    starts[0] = True
    for column in probabilities.T:
        starts[1:] |= column[1:] != column[:-1]
        if np.count_nonzero(starts) * n_classes * 4 > n_rows:
            return classes, probabilities, weights
    firsts = starts.nonzero()[0]
    offsets = (np.arange(len(firsts)) * n_classes).repeat(np.diff(firsts, append=n_rows))
    totals = np.bincount(offsets + classes, weights).astype(float)
    cells = totals.nonzero()[0]
    return cells % n_classes, probabilities[firsts[cells // n_classes]], totals[cells]
