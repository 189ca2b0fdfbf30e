"""Scores of predictions, added up batch by batch. docs/metrics.md defines each."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.metrics.counts import NO_CLASS, ONE_CLASS, Counts, FadedCounts
from elise.metrics.formulas import part_and_whole
from elise.metrics.names import AT_RATE, BOUNDS, FADED, FROM_COSTS, RANKED
from elise.metrics.own import HeldRows, OwnMetric
from elise.metrics.ranking import EXACT_SCORES, Ranking
from elise.metrics.sums import Summed, WeightedSum, in_blocks, only

LEAST_PROBABILITY = float(np.finfo(float).eps)  # as in scikit-learn's log loss


class Score(NamedTuple):
    """One metric. An undefined one has no value, and says why."""

    metric: str
    class_name: str | None  # for precision, recall and F1
    value: float | None
    coverage: float  # the share of rows that it was computed from
    reason: str | None = None


class Extras(NamedTuple):
    """The metrics that are given only on request."""

    fading: float | None = None
    false_positive_rate: float | None = None
    own: tuple[OwnMetric, ...] = ()


NO_EXTRAS = Extras()


class Tally:
    """Everything needed to score the rows added so far, in stream order.

    The ranking metrics are those of the `positive` class. Without one they are those of the second
    of two classes, or the mean over more. With several blocks of time, the sums of each are kept
    apart. A tally that comes `after` another takes over its last class and its faded counts.
    """

    def __init__(
        self,
        classes: Sequence[str],
        positive: int | None = None,
        after: "Tally | None" = None,
        n_blocks: int = 1,
        extras: Extras = NO_EXTRAS,
    ) -> None:
        self._names, self._n_blocks, self._extras = tuple(classes), n_blocks, extras
        if positive is None and len(classes) == 2:
            positive = 1
        ranked = range(len(classes)) if positive is None else [positive]
        size, rate = EXACT_SCORES // len(ranked), extras.false_positive_rate
        self._rankings = {code: Ranking(size, n_blocks, rate) for code in ranked}
        self._n_rows = self._n_known = 0
        self._n_right, self._n_wrong, self._n_unknown = np.zeros((3, n_blocks))  # never weighted
        self._counts: Counts = Counts(classes, after._counts.previous if after else -1, n_blocks)
        self._faded: FadedCounts | None = None
        if extras.fading is not None:
            self._faded = after._faded if after else FadedCounts(classes, extras.fading)
        self._log_loss = WeightedSum(n_blocks)
        self._cost: WeightedSum | None = None
        self._held: list[HeldRows] = []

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
            self._cost = WeightedSum(self._n_blocks)
        known = classes >= 0
        self._n_unknown += in_blocks(~known, blocks, self._n_blocks)
        classes, predicted, probabilities, weights, costs, blocks = only(
            known, classes, predicted, probabilities, weights, costs, blocks
        )
        if not len(classes):
            return
        if self._extras.own:
            self._held.append(HeldRows(classes, predicted, probabilities, weights, blocks))
        classes = classes.astype(np.intp, copy=False)
        self._count(classes, predicted, weights, blocks)
        if probabilities is not None:
            self._rank(classes, probabilities.astype(float, copy=False), weights, blocks)
        if costs is not None and self._cost is not None:
            costs, weights, blocks = only(~np.isnan(costs), costs, weights, blocks)
            self._cost.add(costs, weights, blocks, len(costs))

    def scores(self) -> list[Score]:
        """Return every metric. Bounds come only where a class is unknown, and costs if given."""
        found = [values for ranking in self._rankings.values() if (values := ranking.values())]
        scores = []
        for summed in self._summed():
            if summed.metric in RANKED:
                total = sum(values[RANKED.index(summed.metric)] for values in found)
                scores.append(self._score(summed, total, len(found)))
            else:
                sums = summed.sums.sum(axis=1)
                scores.append(self._score(summed, *part_and_whole(summed.metric, sums)))
        return scores + [self._own_score(metric) for metric in self._extras.own]

    def by_block(self) -> list[Floats | None]:
        """Return the sums behind each of the `scores`, with a column for each block of time.

        A faded metric speaks of the end alone, and has none.
        """
        found = [sums for each in self._rankings.values() if (sums := each.by_block()) is not None]
        known: dict[str, Floats | None] = dict.fromkeys(FADED)
        if found:
            known |= zip(RANKED, np.mean(found, axis=0), strict=False)
        by_block = [known.get(summed.metric, summed.sums) for summed in self._summed()]
        for metric in self._extras.own:
            if self._held and not metric.why_not(self._rows()):
                rows = metric.usable(self._rows())
                by_block.append(metric.by_block(rows, self._names, self._n_blocks))
            else:
                by_block.append(None)
        return by_block

    def _count(
        self, classes: Ints, predicted: Ints, weights: Floats | None, blocks: Ints | None
    ) -> None:
        right = classes == predicted
        self._n_known += len(classes)
        self._n_right += in_blocks(right, blocks, self._n_blocks)
        self._n_wrong += in_blocks(~right, blocks, self._n_blocks)
        self._counts.add(classes, predicted, weights, blocks)
        if self._faded is not None:
            self._faded.add(classes, predicted, weights)

    def _rank(
        self, classes: Ints, probabilities: Floats, weights: Floats | None, blocks: Ints | None
    ) -> None:
        rows = only(~np.isnan(probabilities[:, 0]), classes, probabilities, weights, blocks)
        n_rows = len(rows[0])
        if not n_rows:
            return
        classes, probabilities, weights, blocks = _without_runs(*rows)
        of_truth = probabilities.take(np.arange(0, probabilities.size, len(self._names)) + classes)
        losses = -np.log(np.maximum(of_truth, LEAST_PROBABILITY))
        self._log_loss.add(losses, weights, blocks, n_rows)
        for code, ranking in self._rankings.items():
            ranking.add(probabilities[:, code].copy(), classes == code, weights, blocks)

    def _summed(self) -> Iterator[Summed]:
        yield from self._counts.overall()
        yield from self._bounds()
        yield from self._counts.by_class()
        yield from self._of_probabilities()
        if (cost := self._cost) is not None:
            for metric in FROM_COSTS:
                yield Summed(metric, cost.sums, "no row has a cost", n_rows=cost.n_rows)
        if self._faded is not None:
            yield from self._faded.faded()

    def _bounds(self) -> Iterator[Summed]:
        if self._n_rows > self._n_known:
            at_most = self._n_right + self._n_unknown
            for metric, n_right in zip(BOUNDS, (self._n_right, at_most), strict=True):
                sums = np.array([n_right, at_most + self._n_wrong])
                yield Summed(metric, sums, "", n_rows=self._n_rows)

    def _of_probabilities(self) -> Iterator[Summed]:
        losses = self._log_loss
        if not losses.n_rows:
            reason = "the learner gave no probabilities"
        elif self._counts.several_occur:
            reason = "the rows with probabilities lack the positive class, or all others"
        else:
            reason = ONE_CLASS
        for metric in RANKED:  # the rankings hold what they need
            if metric != AT_RATE or self._extras.false_positive_rate is not None:
                yield Summed(metric, np.empty((0, self._n_blocks)), reason, n_rows=losses.n_rows)
        yield Summed("log_loss", losses.sums, reason, n_rows=losses.n_rows)

    def _score(self, summed: Summed, part: float, whole: float) -> Score:
        metric, _, reason, class_name, n_rows = summed
        if not self._n_known and metric not in BOUNDS:
            return Score(metric, class_name, None, 0.0, NO_CLASS)
        coverage = (self._n_known if n_rows is None else n_rows) / self._n_rows
        if whole <= 0:
            return Score(metric, class_name, None, coverage, reason)
        if not math.isfinite(value := float(part) / float(whole)):
            return Score(metric, class_name, None, coverage, "a weight or a cost is infinite")
        return Score(metric, class_name, value, coverage)

    def _own_score(self, metric: OwnMetric) -> Score:
        if reason := metric.why_not(self._rows()) if self._held else NO_CLASS:
            return Score(metric.name, None, None, 0.0, reason)
        rows = metric.usable(self._rows())
        value, coverage = metric.value(rows, self._names), len(rows.classes) / self._n_rows
        if not math.isfinite(value):
            return Score(metric.name, None, None, coverage, "the function gave no finite number")
        return Score(metric.name, None, value, coverage)

    def _rows(self) -> HeldRows:
        if len(self._held) > 1:
            self._held = [HeldRows.joined(self._held, len(self._names))]
        return self._held[0]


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
