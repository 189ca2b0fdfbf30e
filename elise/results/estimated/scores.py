"""The metrics of a run under each draw of its unknown classes, as a median and an interval."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints, Mask
from elise.metrics.formulas import part_and_whole
from elise.metrics.names import FROM_COSTS
from elise.metrics.ranges import range_of
from elise.metrics.tally import Score
from elise.pending.measures import METRICS, Decisions, Measures, from_sums
from elise.pending.selfcheck import UNCHECKED_WIDENING
from elise.pending.windows import quantiles
from elise.results.estimated.classes import fit_classes
from elise.results.estimated.view import NoEstimate, OwnersView

_UNDEFINED = "a class that it needs does not occur, or is never predicted"
# The model's own intervals leave out what it has wrong, which is more on a real log, and
# where reports past a fitted horizon go unseen.
_SIMULATED_WIDENING = 1.5


class EstimatedScore(NamedTuple):
    score: Score
    low: float | None = None  # of a 90% interval
    high: float | None = None


class EstimatedRun:
    """One fit, for the scores of any of its rows. It raises `NoEstimate` if there can be none."""

    def __init__(
        self, view: OwnersView, names: Sequence[str], positive: int | None, seed: int
    ) -> None:
        self.view, self._names, self._positive = view, names, positive
        self._classes = fit_classes(view, seed)
        self._is_settled = view.scored & (self._classes.settled >= 0)
        self.counted = self._is_settled.copy()
        self.counted[self._classes.drawn_rows] = True
        if not self.counted.any():
            raise NoEstimate("no row has a known class")

    def scores(self, among: Mask) -> list[EstimatedScore]:
        """Return each metric of some scored rows, of which at least one is `counted`."""
        rows = np.flatnonzero(self.counted & among)
        settled = rows[self._is_settled[rows]]
        sums = _Sums(self.view, rows, self._positive)
        sums.add(settled, self._classes.settled[None, settled])
        for some, drawn in self._classes.draws(among):
            sums.add(some, drawn)

        coverage = len(rows) / int(np.count_nonzero(among))
        found = []
        for metric, name, draws in sums.metrics(self._names):
            low, value, high = quantiles(draws[:, None])[:, 0].tolist()
            if not np.isfinite([low, value, high]).all():
                reason = "costs are empty or infinite" if metric in FROM_COSTS else _UNDEFINED
                found.append(EstimatedScore(Score(metric, name, None, coverage, reason)))
            else:
                share = sums.share_with_cost if metric in FROM_COSTS else 1.0
                score = Score(metric, name, value, coverage * share)
                found.append(EstimatedScore(score, *self._widened(metric, low, value, high)))
        return found

    def _widened(self, metric: str, low: float, value: float, high: float) -> tuple[float, float]:
        factor = _SIMULATED_WIDENING
        if self.view.rules.logged or self.view.silent is not None:
            factor = UNCHECKED_WIDENING
        least, most = range_of(metric)
        low, high = value - factor * (value - low), value + factor * (high - value)
        return max(low, least), min(high, most)


class _Sums:
    """What the metrics of some rows are made from. The first axis of each sum is the draw."""

    def __init__(self, view: OwnersView, rows: Ints, positive: int | None) -> None:
        self._view, self._rows, self._ranks = view, rows, positive is not None
        self._n_classes = n_classes = view.probabilities.shape[1]
        decisions = Decisions(view.predicted, positive or 0)
        self._measures = Measures(view.probabilities, decisions, rows)
        self._measured = np.zeros((1, 1))
        self._confusion = np.zeros((1, n_classes, n_classes))  # [draw, true, predicted]
        self._cost, self._n_with_cost = np.zeros(1), np.zeros(1)

    @property
    def share_with_cost(self) -> float:
        return float(self._n_with_cost.mean() / len(self._rows))

    def add(self, rows: Ints, classes: Ints) -> None:
        """Add rows with classes as [draw, row]. A single draw stands for all."""
        view, n, n_draws = self._view, self._n_classes, len(classes)
        measured = self._measures.sums(classes, self._rows.searchsorted(rows))
        self._measured = self._measured + measured
        cells = (np.arange(n_draws)[:, None] * n + classes) * n + view.predicted[rows]
        counts = np.bincount(cells.ravel(), minlength=n_draws * n * n)
        self._confusion = self._confusion + counts.reshape(n_draws, n, n)
        if view.costs is not None:
            costs = view.costs[rows, classes]
            self._cost = self._cost + np.nansum(costs, axis=1)
            self._n_with_cost = self._n_with_cost + (~np.isnan(costs)).sum(axis=1)

    def metrics(self, names: Sequence[str]) -> Iterator[tuple[str, str | None, Floats]]:
        """Yield each metric with its class and its draws, which are NaN where it is undefined."""
        right = self._confusion.diagonal(axis1=1, axis2=2).T
        true, predicted = self._confusion.sum(axis=2).T, self._confusion.sum(axis=1).T
        errors = (true - right).sum(axis=0)
        yield _by_formula("accuracy", [right.sum(axis=0), true.sum(axis=0)])
        for metric in ("balanced_accuracy", "g_mean", "kappa_m"):
            yield _by_formula(metric, [right, true])
        for metric in ("kappa", "mcc"):
            yield _by_formula(metric, [errors, true, predicted])
        for code, name in enumerate(names):
            yield _by_formula("precision", [right[code], predicted[code]], name)
            yield _by_formula("recall", [right[code], true[code]], name)
            yield _by_formula("f1", [2 * right[code], true[code] + predicted[code]], name)
        measured = dict(zip(METRICS, from_sums(self._measured).T, strict=True))
        if self._ranks:
            yield "roc_auc", None, measured["roc_auc"]
        yield "log_loss", None, measured["log_loss"]
        if self._view.costs is not None:
            for metric in FROM_COSTS:
                yield _by_formula(metric, [self._cost, self._n_with_cost])


def _by_formula(
    metric: str, sums: list[Floats], name: str | None = None
) -> tuple[str, str | None, Floats]:
    part, whole = part_and_whole(metric, np.vstack(sums))
    return metric, name, part / np.where(whole > 0, whole, np.nan)
