"""The metrics of a run under each draw of its unknown classes, as a median and an interval."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from elise.core.arrays import Floats, Ints
from elise.metrics.formulas import part_and_whole
from elise.metrics.tally import FROM_COSTS, Score
from elise.pending.measures import METRICS, Decisions, Measures, from_sums
from elise.pending.windows import quantiles
from elise.results.estimated.classes import fit_classes
from elise.results.estimated.view import NoEstimate, OwnersView

_UNDEFINED = "a class that it needs does not occur, or is never predicted"


class EstimatedScore(NamedTuple):
    score: Score
    low: float | None = None  # of a 90% interval
    high: float | None = None


def estimated_scores(
    view: OwnersView, names: Sequence[str], positive: int | None, seed: int
) -> list[EstimatedScore]:
    """Return each metric that can be estimated, or raise `NoEstimate`."""
    classes = fit_classes(view, seed)
    settled = np.flatnonzero(view.scored & (classes.settled >= 0))
    rows = np.sort(np.append(settled, classes.drawn_rows))
    if not len(rows):
        raise NoEstimate("no row has a known class")
    sums = _Sums(view, rows, positive)
    sums.add(settled, classes.settled[None, settled])
    for some, drawn in classes.draws():
        sums.add(some, drawn)

    coverage = len(rows) / int(np.count_nonzero(view.scored))
    found = []
    for metric, name, draws in sums.metrics(names):
        low, value, high = quantiles(draws[:, None])[:, 0].tolist()
        if not np.isfinite([low, value, high]).all():
            reason = "costs are empty or infinite" if metric in FROM_COSTS else _UNDEFINED
            found.append(EstimatedScore(Score(metric, name, None, coverage, reason)))
        else:
            share = sums.share_with_cost if metric in FROM_COSTS else 1.0
            found.append(EstimatedScore(Score(metric, name, value, coverage * share), low, high))
    return found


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
        yield _by_formula("balanced_accuracy", [right, true])
        yield _by_formula("kappa", [errors, true, predicted])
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
