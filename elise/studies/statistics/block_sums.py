"""One metric of one run, as it was recorded for each short block of time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from elise.base.reading import study_queries
from elise.base.store import Store
from elise.core.arrays import Floats, Ints, Mask
from elise.metrics.formulas import part_and_whole, rows_behind
from elise.metrics.names import RANKED


@dataclass(frozen=True, eq=False)
class BlockSums:
    """Methods take groups of blocks, as a mask with a row for each group.

    A generator's runs, and those of ELISE 0.1, have a value and no blocks.
    """

    metric: str
    value: float
    data: str | None = None  # the digest of the rows
    dated: bool = False
    sums: Floats = field(default_factory=lambda: np.empty((0, 0)))  # see `metrics.formulas`
    n_scored: Ints = field(default_factory=lambda: np.empty(0, int))
    edges: Floats = field(default_factory=lambda: np.empty(0))
    lag: float = 0.0  # how long the learner takes to answer a change

    @property
    def recorded(self) -> bool:
        return self.sums.size > 0

    def within(self, groups: Mask) -> Floats:
        """Return the metric on each group. ROC AUC and average precision are first-order."""
        values = self._formula(self.metric, groups)
        return self.value + values - self._whole(self.metric) if self.metric in RANKED else values

    def without(self, groups: Mask) -> Floats:
        """Return the metric with each group left out. A total is scaled back up to all rows."""
        if self.metric == "total_cost":
            return self._formula("cost", ~groups) * self.sums[1].sum()
        return self.within(~groups)

    def n_telling(self, groups: Mask) -> int:
        """Return how many groups hold rows of the kind that the metric is shortest of."""
        return int((rows_behind(self.metric, self.sums) @ groups.T > 0).sum(axis=1).min())

    def only(self, kept: Mask) -> Self:
        """Return the run as if it had been scored on some blocks alone."""
        if not self.n_scored[~kept].any():
            return self
        value = float(self.within(kept[None])[0])
        return replace(self, value=value, sums=self.sums * kept, n_scored=self.n_scored * kept)

    def _whole(self, metric: str) -> Floats:
        return self._formula(metric, np.ones((1, len(self.n_scored)), bool))

    def _formula(self, metric: str, groups: Mask) -> Floats:
        part, whole = part_and_whole(metric, self.sums @ groups.T)
        return part / np.where(whole > 0, whole, np.nan)


def read_block_sums(
    store: Store, run_ids: Sequence[int], metric: str, class_name: str | None = None
) -> dict[int, BlockSums]:
    """Read a metric such as "recall" or "observed_kappa", for each run in which it has a value."""
    name = metric.removeprefix("observed_")
    reading = "true" if name == metric else "observed"
    rows = study_queries.metric_by_block(store, run_ids, reading, name, class_name)
    return {row["run_id"]: _from_row(row, name, reading) for row in rows}


def on_shared_rows(runs: Sequence[BlockSums]) -> list[BlockSums]:
    """Keep the blocks in which all runs were scored on the same rows, if the metric allows it."""
    if len({run.data for run in runs}) > 1 or not all(run.recorded for run in runs):
        return list(runs)
    shared = np.ptp([run.n_scored for run in runs], axis=0) == 0
    narrowed = [run.only(shared) for run in runs]
    return list(runs) if np.isnan([run.value for run in narrowed]).any() else narrowed


def lost_to(twin: BlockSums, run: BlockSums) -> BlockSums:
    """Return a run's accuracy below its twin's, on the rows that they share."""
    twin, run = on_shared_rows([twin, run])
    lost = BlockSums("lost_to_twin", twin.value - run.value, run.data, run.dated)
    if not run.recorded or twin.data != run.data or not np.array_equal(twin.n_scored, run.n_scored):
        return lost
    sums = np.array([twin.sums[0] - run.sums[0], run.sums[1]])
    return replace(lost, sums=sums, n_scored=run.n_scored, edges=run.edges, lag=run.lag)


def digests(data: str | None) -> tuple[str | None, str | None]:
    """Return the digests of a run's columns and of its rows, from `runs.data`."""
    columns, _, rows = (data or "").partition(":")
    return columns or None, rows or None


def _from_row(row: dict[str, Any], metric: str, reading: str) -> BlockSums:
    run = BlockSums(metric, row["value"], digests(row["data"])[1], bool(row["dated"]))
    if row["by_block"] is None or row["blocks"] is None:
        return run
    blocks = json.loads(row["blocks"])
    return replace(
        run,
        sums=np.array(json.loads(row["by_block"]), float),
        n_scored=np.array(blocks["scored"][reading]),
        edges=np.array(blocks["edges"], float),
        lag=blocks["lag"],
    )
