"""Intervals from paired blocks of time, for runs on a log or a fixed file.

Every repeat of such a run has the same rows, so repeats say nothing of other stretches of time.
Blocks do, if they are long enough to be nearly independent. The error of a figure is that of the
jackknife, which leaves out one block at a time and so works for any metric.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from elise.base.store import Store
from elise.core.arrays import Floats, Mask
from elise.core.errors import EliseError
from elise.core.time import format_span
from elise.core.words import counted
from elise.studies.statistics.block_sums import BlockSums, on_shared_rows, read_block_sums

FEWEST_BLOCKS = 5
MOST_BLOCKS = 12  # few and long, since the world has a memory too
FEWEST_ROWS = 10  # in a block

DIFFERENT_DATA = "the runs were scored on different data"
NOT_RECORDED = "not every run has this metric for blocks of time"
_NO_SHARED_ROWS = "the runs were scored on different rows in every block of time"
_TOO_RARE = "too few blocks of time hold the rows that this metric needs"
_NO_SPREAD = "the figure is the same in every block of time"

_UNBOUNDED = (-math.inf, math.inf)
_RANGES = {
    "kappa": (-1, 1),
    "kappa_temporal": (-math.inf, 1),
    "log_loss": (0, math.inf),
    "cost": _UNBOUNDED,
    "total_cost": _UNBOUNDED,
}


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
        return Jackknife([runs]).interval(0, None, confidence)
    runs = on_shared_rows(runs)
    return Jackknife([runs[: len(run_ids)], runs[len(run_ids) :]]).interval(0, 1, confidence)


class Jackknife:
    """Some methods, each the mean of its runs, over the same blocks of time."""

    def __init__(self, methods: Sequence[Sequence[BlockSums]]) -> None:
        self._methods = methods
        self.values = np.array([np.mean([run.value for run in runs]) for runs in methods])
        runs = [run for runs in methods for run in runs]
        self.reason = _why_unpaired(methods)  # why there are no intervals at all
        self._blocks: Mask = np.zeros((0, 0), bool)  # [long block, short block]
        if self.reason is None:
            self._blocks = _long_blocks(runs)
            if len(self._blocks) < FEWEST_BLOCKS:
                self.reason = _why_too_few(runs, len(self._blocks))
        self.n_blocks = 0 if self.reason else len(self._blocks)
        if self.n_blocks:
            self._without = [
                np.mean([run.without(self._blocks) for run in runs], axis=0) for runs in methods
            ]

    def by_block(self) -> Floats:
        """Return the score of each block and method, which is NaN where it is undefined."""
        return np.column_stack(
            [np.mean([run.within(self._blocks) for run in runs], axis=0) for runs in self._methods]
        )

    def interval(self, first: int, second: int | None, confidence: float) -> BlockInterval:
        """Return the score of the method `first`, less that of `second` if that is given."""
        from scipy.special import stdtr, stdtrit

        value = float(self.values[first] - (0 if second is None else self.values[second]))
        if self.reason:
            return BlockInterval(value, reason=self.reason)
        without = self._without[first] - (0 if second is None else self._without[second])
        runs = [*self._methods[first], *(() if second is None else self._methods[second])]
        n_telling = min(run.n_telling(self._blocks) for run in runs)
        if n_telling < FEWEST_BLOCKS or np.isnan(without).any():
            return BlockInterval(value, n_blocks=self.n_blocks, reason=_TOO_RARE)
        if np.ptp(without) <= 1e-9 * np.abs(self._without[first]).max():
            return BlockInterval(value, n_blocks=self.n_blocks, reason=_NO_SPREAD)

        error = _standard_error(without)
        margin = error * float(stdtrit(n_telling - 1, (1 + confidence) / 2))
        p = 2 * float(stdtr(n_telling - 1, -abs(value) / error))
        least, most = _RANGES.get(runs[0].metric, (0, 1)) if second is None else _UNBOUNDED
        low, high = max(value - margin, float(least)), min(value + margin, float(most))
        return BlockInterval(value, low, high, self.n_blocks, None, p)


def _standard_error(without: Floats) -> float:
    """Return the jackknife's error, widened where neighbouring blocks are alike.

    That is so where learners remember more than a block, or the world changes slowly.
    """
    deviations = without - without.mean()
    n_blocks, squares = len(without), float(deviations @ deviations)
    neighbours = float(deviations[1:] @ deviations[:-1])
    return math.sqrt((n_blocks - 1) / n_blocks * (squares + 2 * max(neighbours, 0)))


def _why_unpaired(methods: Sequence[Sequence[BlockSums]]) -> str | None:
    runs = [run for runs in methods for run in runs]
    if len({run.data for run in runs} - {None}) > 1:
        return DIFFERENT_DATA
    if not all(run.recorded for run in runs):
        return NOT_RECORDED
    rows = [{run.n_scored.tobytes() for run in runs} for runs in methods]
    return None if all(each == rows[0] for each in rows) else _NO_SHARED_ROWS


def _long_blocks(runs: Sequence[BlockSums]) -> Mask:
    """Join adjacent blocks into about equal ones, each at least as long as every run's lag."""
    n_scored = np.max([run.n_scored for run in runs], axis=0)
    used = n_scored.nonzero()[0]
    lagging = [run for run in runs if run.lag > 0]
    n_lags = np.min([np.diff(run.edges) / run.lag for run in lagging] or [n_scored], axis=0)
    n_wanted = min(MOST_BLOCKS, max(1, int(n_scored.sum()) // FEWEST_ROWS))
    # Which of `n_wanted` equal parts the middle of each short block falls in
    parts = (n_scored.cumsum() - n_scored / 2) * n_wanted // max(1, n_scored.sum())

    members = np.zeros((len(used), len(n_scored)), bool)
    n_done, length = 0, 0.0
    for block, following in zip(used, [*used[1:], None], strict=False):
        members[n_done, block] = True
        length += n_lags[block]
        if length >= 1 - 1e-9 and (following is None or parts[following] > parts[block]):
            n_done, length = n_done + 1, 0.0
    if 0 < n_done < len(members):
        members[n_done - 1] |= members[n_done]  # what is left is too short to stand alone
    return members[:n_done]


def _why_too_few(runs: Sequence[BlockSums], n_blocks: int) -> str:
    slowest = max(runs, key=lambda run: run.lag)
    blocks = f"{counted(n_blocks, 'block')} of time"
    if slowest.lag == 0 or slowest.n_scored.sum() < FEWEST_BLOCKS * FEWEST_ROWS:
        return f"the scored rows make {blocks}, and it takes {FEWEST_BLOCKS}"
    return (
        f"the scored rows make {blocks} as long as a refit and the wait for labels "
        f"({format_span(slowest.lag, slowest.dated)}), and it takes {FEWEST_BLOCKS}"
    )
