"""Scores of predictions, added up batch by batch. docs/metrics.md defines each."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Array, Floats, Ints, Mask
from elise.metrics.formulas import RANKED, part_and_whole
from elise.metrics.ranking import EXACT_SCORES, Ranking

PER_CLASS = ("precision", "recall", "f1")
FROM_PROBABILITIES = (*RANKED, "log_loss")
FROM_COSTS = ("cost", "total_cost")
BOUNDS = ("accuracy_low", "accuracy_high")
OVERALL = ("accuracy", "balanced_accuracy", "kappa", "kappa_temporal")
METRICS = (*OVERALL, *BOUNDS, *PER_CLASS, *FROM_PROBABILITIES, *FROM_COSTS)
LOWER_IS_BETTER = ("log_loss", *FROM_COSTS)

LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn's log loss
_NO_CLASS = "no row has a known class"
_ONE_CLASS = "only one class occurs"


class Score(NamedTuple):
    """One metric. An undefined one has no value, and says why."""

    metric: str
    class_name: str | None  # for precision, recall and F1
    value: float | None
    coverage: float  # the share of rows that it was computed from
    reason: str | None = None


class _Measure(NamedTuple):
    """What one metric is computed from."""

    metric: str
    sums: Floats  # as its formula takes them, with a column for each block
    reason: str  # if it turns out to be undefined
    class_name: str | None = None
    n_rows: int | None = None  # behind it, where that is not all the known rows


class Tally:
    """Everything needed to score the rows added so far, in stream order.

    ROC AUC and average precision are those of the `positive` class. Without one they are those of
    the second of two classes, or the mean over more. `previous` is the class before the first row.
    With several blocks of time, the sums of each are kept apart.
    """

    def __init__(
        self,
        classes: Sequence[str],
        positive: int | None = None,
        previous: int = -1,
        n_blocks: int = 1,
    ) -> None:
        self.previous = previous
        self._names, self._n_blocks = tuple(classes), n_blocks
        n_classes = len(classes)
        if positive is None and n_classes == 2:
            positive = 1
        ranked = range(n_classes) if positive is None else [positive]
        self._rankings = {code: Ranking(EXACT_SCORES // len(ranked), n_blocks) for code in ranked}
        self._n_rows = self._n_known = 0
        self._n_right, self._n_wrong, self._n_unknown = np.zeros((3, n_blocks))  # never weighted
        self._wrong_and_right = np.zeros((2 * n_classes, n_blocks))  # for each true class in turn
        self._predicted = np.zeros((n_classes, n_blocks))
        self._changes = np.zeros(n_blocks)  # rows whose class differs from the one before
        self._log_loss = _Sum(n_blocks)
        self._cost: _Sum | None = None

    def add(
        self,
        classes: Ints,
        predicted: Ints,
        probabilities: Floats | None = None,
        weights: Floats | None = None,
        costs: Floats | None = None,
        blocks: Ints | None = None,
    ) -> None:
        """Add rows. Those whose class is -1 are not known, and lower the coverage.

        So does NaN among `probabilities` or `costs`, for the metrics that need them.
        `blocks` holds each row's block of time, in ascending order.
        """
        self._n_rows += len(classes)
        if costs is not None and self._cost is None:
            self._cost = _Sum(self._n_blocks)
        known = classes >= 0
        self._n_unknown += _in_blocks(~known, blocks, self._n_blocks)
        classes, predicted, probabilities, weights, costs, blocks = _only(
            known, classes, predicted, probabilities, weights, costs, blocks
        )
        if not len(classes):
            return
        classes = classes.astype(np.intp, copy=False)
        self._count(classes, predicted, weights, blocks)
        if probabilities is not None:
            self._rank(classes, probabilities.astype(float, copy=False), weights, blocks)
        if costs is not None and self._cost is not None:
            costs, weights, blocks = _only(~np.isnan(costs), costs, weights, blocks)
            self._cost.add(costs, weights, blocks, len(costs))

    def scores(self) -> list[Score]:
        """Return every metric. Bounds come only where a class is unknown, and costs if given."""
        areas = [pair for ranking in self._rankings.values() if (pair := ranking.areas())]
        scores = []
        for measure in self._measures():
            if measure.metric in RANKED:
                total = sum(pair[RANKED.index(measure.metric)] for pair in areas)
                scores.append(self._score(measure, total, len(areas)))
            else:
                sums = measure.sums.sum(axis=1)
                scores.append(self._score(measure, *part_and_whole(measure.metric, sums)))
        return scores

    def by_block(self) -> list[Floats]:
        """Return the sums behind each of the `scores`, with a column for each block of time."""
        areas = [sums for each in self._rankings.values() if (sums := each.by_block()) is not None]
        ranked = dict(zip(RANKED, np.mean(areas, axis=0), strict=True)) if areas else {}
        return [ranked.get(measure.metric, measure.sums) for measure in self._measures()]

    def _count(
        self, classes: Ints, predicted: Ints, weights: Floats | None, blocks: Ints | None
    ) -> None:
        right = classes == predicted
        self._n_known += len(classes)
        self._n_right += _in_blocks(right, blocks, self._n_blocks)
        self._n_wrong += _in_blocks(~right, blocks, self._n_blocks)
        _count_into(self._wrong_and_right, 2 * classes + right, weights, blocks)
        _count_into(self._predicted, predicted, weights, blocks)
        changed = np.empty(len(classes), bool)
        changed[0] = classes[0] != self.previous
        np.not_equal(classes[1:], classes[:-1], out=changed[1:])
        changes = changed if weights is None else weights * changed
        self._changes += _in_blocks(changes, blocks, self._n_blocks)
        self.previous = int(classes[-1])

    def _rank(
        self, classes: Ints, probabilities: Floats, weights: Floats | None, blocks: Ints | None
    ) -> None:
        rows = _only(~np.isnan(probabilities[:, 0]), classes, probabilities, weights, blocks)
        n_rows = len(rows[0])
        if not n_rows:
            return
        classes, probabilities, weights, blocks = _without_runs(*rows)
        of_truth = probabilities.take(np.arange(0, probabilities.size, len(self._names)) + classes)
        losses = -np.log(np.maximum(of_truth, LEAST_PROBABILITY))
        self._log_loss.add(losses, weights, blocks, n_rows)
        for code, ranking in self._rankings.items():
            ranking.add(probabilities[:, code].copy(), classes == code, weights, blocks)

    def _measures(self) -> Iterator[_Measure]:
        wrong, right = self._wrong_and_right[::2], self._wrong_and_right[1::2]
        true, errors = right + wrong, wrong.sum(axis=0)
        several_occur = int(true.any(axis=1).sum()) > 1
        yield _Measure("accuracy", np.array([right.sum(axis=0), true.sum(axis=0)]), _NO_CLASS)
        yield _Measure("balanced_accuracy", np.vstack([right, true]), _ONE_CLASS)
        counts = np.vstack([errors, true, self._predicted])
        yield _Measure("kappa", counts, _ONE_CLASS + " or is predicted")
        changes = self._changes if several_occur else np.zeros_like(errors)
        yield _Measure("kappa_temporal", np.array([changes - errors, changes]), _ONE_CLASS)
        yield from self._bounds()
        yield from self._by_class(right, true)
        yield from self._of_probabilities(several_occur)
        if (cost := self._cost) is not None:
            for metric in FROM_COSTS:
                yield _Measure(metric, cost.sums, "no row has a cost", n_rows=cost.n_rows)

    def _bounds(self) -> Iterator[_Measure]:
        if self._n_rows > self._n_known:
            at_most = self._n_right + self._n_unknown
            for metric, n_right in zip(BOUNDS, (self._n_right, at_most), strict=True):
                sums = np.array([n_right, at_most + self._n_wrong])
                yield _Measure(metric, sums, "", n_rows=self._n_rows)

    def _by_class(self, right: Floats, true: Floats) -> Iterator[_Measure]:
        pairs = [(right, self._predicted), (right, true), (2 * right, true + self._predicted)]
        by_class = np.array(pairs).transpose(2, 0, 1, 3)
        for name, (precision, recall, f1) in zip(self._names, by_class, strict=True):
            yield _Measure("precision", precision, "the class is never predicted", name)
            yield _Measure("recall", recall, "the class never occurs", name)
            yield _Measure("f1", f1, "the class neither occurs nor is predicted", name)

    def _of_probabilities(self, several_occur: bool) -> Iterator[_Measure]:
        losses = self._log_loss
        if not losses.n_rows:
            reason = "the learner gave no probabilities"
        elif several_occur:
            reason = "the rows with probabilities lack the positive class, or all others"
        else:
            reason = _ONE_CLASS
        for metric in RANKED:  # the rankings hold what they need
            yield _Measure(metric, np.empty((0, self._n_blocks)), reason, n_rows=losses.n_rows)
        yield _Measure("log_loss", losses.sums, reason, n_rows=losses.n_rows)

    def _score(self, measure: _Measure, part: float, whole: float) -> Score:
        metric, _, reason, class_name, n_rows = measure
        if not self._n_known and metric not in BOUNDS:
            return Score(metric, class_name, None, 0.0, _NO_CLASS)
        coverage = (self._n_known if n_rows is None else n_rows) / self._n_rows
        if whole <= 0:
            return Score(metric, class_name, None, coverage, reason)
        if not math.isfinite(value := float(part) / float(whole)):
            return Score(metric, class_name, None, coverage, "a weight or a cost is infinite")
        return Score(metric, class_name, value, coverage)


class _Sum:
    """A weighted sum and its weight in each block, and the rows behind them."""

    def __init__(self, n_blocks: int) -> None:
        self.sums = np.zeros((2, n_blocks))
        self.n_rows = 0

    def add(self, values: Floats, weights: Floats | None, blocks: Ints | None, n_rows: int) -> None:
        n_blocks = self.sums.shape[1]
        counts = np.ones(len(values), bool) if weights is None else weights
        self.sums[0] += _in_blocks(
            values if weights is None else values * weights, blocks, n_blocks
        )
        self.sums[1] += _in_blocks(counts, blocks, n_blocks)
        self.n_rows += n_rows


def _in_blocks(values: Array, blocks: Ints | None, n_blocks: int) -> Floats | float:
    """Return the sum of each block's values."""
    if blocks is None:
        return float(np.count_nonzero(values) if values.dtype == bool else values.sum())
    edges = blocks.searchsorted(np.arange(n_blocks + 1))
    filled = edges[1:] > edges[:-1]
    sums = np.zeros(n_blocks)
    sums[filled] = np.add.reduceat(values, edges[:-1][filled], dtype=float)
    return sums


def _count_into(counts: Floats, codes: Ints, weights: Floats | None, blocks: Ints | None) -> None:
    """Add the rows to `counts`, which is indexed by code and block."""
    cells = codes if blocks is None else codes.astype(np.intp) * counts.shape[1] + blocks
    counts += np.bincount(cells, weights, counts.size).reshape(counts.shape)


def _only(keep: Mask, *columns: Array | None) -> tuple:
    if keep.all():
        return columns
    rows = keep.nonzero()[0]
    return tuple(None if column is None else column.take(rows, axis=0) for column in columns)


def _without_runs(
    classes: Ints, probabilities: Floats, weights: Floats | None, blocks: Ints | None
) -> tuple[Ints, Floats, Floats | None, Ints | None]:
    """Fold each run of equal probabilities into a weighted row for each class, if that pays."""
    n_rows, n_classes = probabilities.shape
    starts = np.zeros(n_rows, bool)
    starts[0] = True
    if blocks is not None:
        starts[1:] = blocks[1:] != blocks[:-1]
    for column in probabilities.T:
        starts[1:] |= column[1:] != column[:-1]
        if np.count_nonzero(starts) * n_classes * 4 > n_rows:
            return classes, probabilities, weights, blocks
    firsts = starts.nonzero()[0]
    offsets = (np.arange(len(firsts)) * n_classes).repeat(np.diff(firsts, append=n_rows))
    totals = np.bincount(offsets + classes, weights).astype(float)
    cells = totals.nonzero()[0]
    rows = firsts[cells // n_classes]
    folded_blocks = None if blocks is None else blocks[rows]
    return cells % n_classes, probabilities[rows], totals[cells], folded_blocks
