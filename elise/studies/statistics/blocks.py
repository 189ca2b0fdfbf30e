"""Intervals from paired blocks of time, for runs on a log or a fixed file.

Every repeat of such a run has the same rows, so repeats say nothing of other stretches of time.
Blocks do, if they are long enough to be nearly independent. The error of a figure is that of the
jackknife, which leaves out one block at a time and so works for any metric.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from elise.base.store import Store
from elise.core.arrays import Floats, Mask
from elise.core.errors import EliseError
from elise.core.time import format_span
from elise.core.words import counted
from elise.metrics.names import FADED, METRICS
from elise.metrics.ranges import UNBOUNDED, range_of
from elise.studies.statistics.block_sums import BlockSums, on_shared_rows, read_block_sums

Method: TypeAlias = Sequence[Sequence[BlockSums]]  # its repeats under each condition

FEWEST_BLOCKS = 5
USUAL_BLOCKS = 12  # few and long, since the world has a memory too
FEWEST_ROWS = 10  # in a block

DIFFERENT_DATA = "the runs were scored on different data"
_NO_BLOCKS = "a run has no blocks of time, as its rows are not fixed or ELISE 0.1 stored it"
_NO_SHARED_ROWS = "the runs were scored on different rows in every block of time"
_TOO_RARE = "too few blocks of time hold the rows that this metric needs"
_NO_SPREAD = "the figure is the same in every block of time"


class BlockInterval(NamedTuple):
    """A figure with its interval. Where the bounds are NaN, `reason` says why."""

    value: float
    low: float = math.nan
    high: float = math.nan
    n_blocks: int = 0
    reason: str | None = None
    p: float = math.nan  # two-sided, of a figure of 0


def block_interval(
    store: Store,
    run_ids: Sequence[int],
    metric: str,
    class_name: str | None = None,
    minus: Sequence[int] | None = None,
    confidence: float = 0.95,
) -> BlockInterval:
    """Return a metric's mean over some repeats, or its gap to the runs `minus`, with an interval.

    `metric` may begin with "observed_". A gap covers the blocks in which all runs were scored on
    the same rows. The value is NaN if the metric is undefined in a run.
    """
    if not run_ids or not 0 < confidence < 1:
        raise EliseError("An interval needs at least one run, and a confidence between 0 and 1.")
    ids = [*run_ids, *(minus or ())]
    found = read_block_sums(store, ids, metric, class_name)
    if not found.keys() >= set(ids):
        return BlockInterval(math.nan, reason=f"not every run has a value for {metric}")
    runs = [found[run_id] for run_id in ids]
    if not minus:
        return Jackknife([[runs]]).interval(confidence)
    runs = on_shared_rows(runs)
    return Jackknife([[runs[: len(run_ids)]], [runs[len(run_ids) :]]]).interval(confidence)


class Jackknife:
    """Some methods over the same blocks of time."""

    def __init__(self, methods: Sequence[Method]) -> None:
        self._methods = methods
        self._runs = [run for method in methods for repeats in method for run in repeats]
        self._values = self._means(lambda run: run.value)
        self._blocks: Mask = np.zeros((0, 0), bool)  # [long block, short block]
        self._reason = _why_unpaired(methods)
        if self._reason is None:
            self._blocks = _long_blocks(self._runs)
            if len(self._blocks) < FEWEST_BLOCKS:
                self._reason = _why_too_few(self._runs, len(self._blocks))

    def by_block(self) -> Floats:
        """Return each method's score in each block that has one, or else over all the rows."""
        if self._reason is None:
            scores = self._means(lambda run: run.within(self._blocks)).T
            if (defined := ~np.isnan(scores).any(axis=1)).any():
                return scores[defined]
        return self._values[None]

    def interval(self, confidence: float) -> BlockInterval:
        """Return the score of the only method, or that of the first less that of the second."""
        from scipy.special import stdtr, stdtrit

        signs = np.array([1, -1][: len(self._methods)])
        value, n_blocks = float(signs @ self._values), len(self._blocks)
        if self._reason:
            return BlockInterval(value, n_blocks=n_blocks, reason=self._reason)
        scores = self._means(lambda run: run.without(self._blocks))
        without = signs @ scores
        n_telling = min(run.n_telling(self._blocks) for run in self._runs)
        if n_telling < FEWEST_BLOCKS or np.isnan(without).any():
            return BlockInterval(value, n_blocks=n_blocks, reason=_TOO_RARE)
        if np.ptp(without) <= 1e-9 * np.abs(scores).max():
            return BlockInterval(value, n_blocks=n_blocks, reason=_NO_SPREAD)

        error = _standard_error(without)
        margin = error * float(stdtrit(n_telling - 1, (1 + confidence) / 2))
        p = 2 * float(stdtr(n_telling - 1, -abs(value) / error))
        least, most = range_of(self._runs[0].metric) if len(signs) == 1 else UNBOUNDED
        low, high = max(value - margin, least), min(value + margin, most)
        return BlockInterval(value, low, high, n_blocks, None, p)

    def _means(self, of: Callable[[BlockSums], Any]) -> Floats:
        def mean(repeats: Sequence[BlockSums]) -> Any:
            return np.mean([of(run) for run in repeats], axis=0)

        return np.array([np.mean(list(map(mean, method)), axis=0) for method in self._methods])


def _standard_error(without: Floats) -> float:
    """Return the jackknife's error, widened where neighbouring blocks are alike.

    That is so where learners remember more than a block, or the world changes slowly.
    """
    deviations = without - without.mean()
    n_blocks, squares = len(without), float(deviations @ deviations)
    # Among independent blocks the first term averages minus the second.
    neighbours = float(deviations[1:] @ deviations[:-1]) + squares / n_blocks
    return math.sqrt((n_blocks - 1) / n_blocks * (squares + 2 * max(neighbours, 0)))


def _why_unpaired(methods: Sequence[Method]) -> str | None:
    of_methods = [[run for repeats in method for run in repeats] for method in methods]
    runs = [run for own in of_methods for run in own]
    if len({run.data for run in runs} - {None}) > 1:
        return DIFFERENT_DATA
    if not all(run.recorded for run in runs):
        metric = runs[0].metric
        if metric.removeprefix("observed_") in FADED:
            return "a faded metric speaks of the last rows alone"
        by_block = metric.removeprefix("observed_") in (*METRICS, "lost_to_twin")
        return _NO_BLOCKS if by_block else f"{metric} is not measured for blocks of time"
    rows = [{run.n_scored.tobytes() for run in own} for own in of_methods]
    return None if all(each == rows[0] for each in rows) else _NO_SHARED_ROWS


def _long_blocks(runs: Sequence[BlockSums]) -> Mask:
    """Join adjacent blocks until each has its share of the rows, and outlasts every run's lag."""
    n_scored = np.max([run.n_scored for run in runs], axis=0)
    in_lags = [np.diff(run.edges) / run.lag for run in runs if run.lag > 0]
    lengths = np.min(in_lags, axis=0) if in_lags else np.ones(len(n_scored))
    share = max(FEWEST_ROWS, n_scored.sum() / USUAL_BLOCKS)

    members = np.zeros((len(n_scored) + 1, len(n_scored)), bool)
    n_done, n_rows, length = 0, 0, 0.0
    for block in n_scored.nonzero()[0]:
        members[n_done, block] = True
        n_rows, length = n_rows + n_scored[block], length + lengths[block]
        n_later = n_scored[block + 1 :].sum()
        # The share is rounded to whole short blocks, and the last long one needs only half.
        wanted = share - n_scored[block] / 2 if n_later else share / 2
        if length >= 1 - 1e-9 and n_rows >= wanted:
            n_done, n_rows, length = n_done + 1, 0, 0.0
    if n_done:
        members[n_done - 1] |= members[n_done]  # what is left is too short to stand alone
    return members[:n_done]


def _why_too_few(runs: Sequence[BlockSums], n_blocks: int) -> str:
    slowest = max(runs, key=lambda run: run.lag)
    n_without_lag = len(_long_blocks([replace(run, lag=0.0) for run in runs]))
    blocks = f"{counted(n_blocks, 'block')} of time"
    if n_without_lag == n_blocks:
        return f"the scored rows make {blocks}, and it takes {FEWEST_BLOCKS}"
    return (
        f"the scored rows make {blocks} as long as the time between refits "
        f"({format_span(slowest.lag, slowest.dated)}), and it takes {FEWEST_BLOCKS}"
    )
