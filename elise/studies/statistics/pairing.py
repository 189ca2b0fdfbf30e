"""Which runs were scored on the same data, and on the same rows of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from elise.core.words import counted, listed
from elise.results.runs import StoredRun, under
from elise.studies.statistics.block_sums import BlockSums, digests, on_shared_rows
from elise.studies.statistics.standings import Lineage

_NEGLIGIBLE = 0.01  # the share of the scored rows that one run may lack, and still be tested


class Pairing:
    """Checks a table of factors. `remarks` collects what the reader has to be told."""

    def __init__(
        self, runs: Sequence[StoredRun], conditions: Sequence[str], fixed: Mapping[int, BlockSums]
    ) -> None:
        self._runs = {run.id: run for run in runs}
        self._conditions = conditions
        self.fixed = dict(fixed)
        self.remarks: list[str] = []
        self._unshared: set[int] = set()  # runs on a generator whose rows could not be made alike

    def without_edited(self, table: pd.DataFrame) -> pd.DataFrame:
        """Leave out runs that asked for the same data as a later one, and were given other data."""
        outdated = []
        for runs in self._cells(table):
            known = [run for run in runs if _rows(run)]
            latest = {_stream(run): _rows(run) for run in known}
            outdated += [run.id for run in known if _rows(run) != latest[_stream(run)]]
        left_out = table["run_id"].isin(outdated)
        if outdated:
            self.remarks.append(
                f"Left out {counted(len(outdated), 'run')} of "
                f"{listed(table['method'][left_out].unique())}, scored on different data: the "
                "classes or times in the file have changed since. Run them again to compare them."
            )
        return table[~left_out].reset_index(drop=True)

    def unpaired(self, table: pd.DataFrame) -> frozenset[int]:
        """Return the runs of the cells whose methods differ in their data, or in their rows."""
        mixed = [runs for runs in self._cells(table) if _differ_in_data(runs)]
        return frozenset(run.id for runs in mixed for run in runs) | self._unshared

    def on_shared_rows(
        self, table: pd.DataFrame, metric: str, read_curves: Callable[[list[int]], pd.DataFrame]
    ) -> pd.DataFrame:
        """Where methods were scored on different rows, score them on those that they share.

        A generator's runs keep no blocks of time, so only accuracy, from their curves, allows it.
        """
        narrowed: dict[int, float] = {}
        unshared: list[int] = []
        n_dropped = 0
        scored = table.dropna(subset="score")
        for runs in self._cells(scored) if scored["method"].nunique() > 1 else ():
            if _differ_in_data(runs):
                continue
            counts = [run.row["scored"] for run in runs]
            if before := [self.fixed[run.id] for run in runs if run.id in self.fixed]:
                after = on_shared_rows(before)
                self.fixed |= zip([run.id for run in runs], after, strict=False)
                most = max(sums.n_scored.sum() for sums in before)
                if dropped := most - max(sums.n_scored.sum() for sums in after):
                    n_dropped = max(n_dropped, dropped)
                    continue
            if min(counts) == max(counts):
                continue
            ids = [run.id for run in runs]
            if metric == "accuracy" and not before:
                accuracies, n_shared = _shared_accuracies(read_curves(ids))
                if n_shared:
                    narrowed |= accuracies
                    n_dropped = max(n_dropped, max(counts) - n_shared)
                    continue
            unshared = max(unshared, [min(counts), max(counts)], key=_width)
            is_unfair = min(counts) < (1 - _NEGLIGIBLE) * max(counts)
            if (
                is_unfair and not before and metric != "lost_to_twin"
            ):  # which is itself on shared rows
                self._unshared.update(ids)

        if n_dropped:
            self.remarks.append(
                "The runs were scored on different rows. They are compared on the blocks of time "
                f"that all scored whole, which leaves out up to {counted(n_dropped, 'row')}."
            )
        if unshared:
            self.remarks.append(
                f"The runs were scored on different rows, from {unshared[0]:,} to {unshared[1]:,} "
                "of them, and the differences include that. A learner is not scored until it has "
                "learned something; metrics.score_from gives all one start."
            )
        narrowed |= {run_id: sums.value for run_id, sums in self.fixed.items()}
        values = table["run_id"].map(narrowed)
        return table.assign(score=values.astype(float).fillna(table["score"]))

    def lineages(self, table: pd.DataFrame) -> dict[str, Lineage]:
        """Tables with the same columns and classes are samples of one source, such as the seeds
        of a generator. Tables with the same rows are one sample, whatever their columns.
        """
        lineages: dict[str, Lineage] = {}
        by_rows: dict[str, Lineage] = {}
        by_columns: dict[str, str] = {}
        for name, run_id in table.groupby("data_set", sort=False)["run_id"].first().items():
            columns, rows = digests(self._runs[run_id].row["data"])
            if columns and rows:
                source = by_columns.setdefault(columns, str(name))
                lineages[str(name)] = by_rows.setdefault(rows, Lineage(source, str(name)))
        return lineages

    def _cells(self, table: pd.DataFrame) -> Iterator[list[StoredRun]]:
        """Yield the runs that would be paired, in the order in which they were stored."""
        cells: dict[tuple, list[StoredRun]] = {}
        columns = ["run_id", "data_set", *self._conditions]
        for run_id, *keys in table[columns].itertuples(index=False, name=None):
            run = self._runs[run_id]
            cells.setdefault((*keys, run_id in self.fixed or run.draw), []).append(run)
        return iter(cells.values())


def _shared_accuracies(curves: pd.DataFrame) -> tuple[dict[int, float], int]:
    """Return each run's accuracy over the intervals that all scored alike, and the rows in them."""
    table = curves.pivot(index="at", columns="run_id", values=["scored", "accuracy"]).dropna()
    if table.empty:
        return {}, 0
    table = table[np.ptp(table["scored"].to_numpy(), axis=1) == 0]
    right, n_rows = (table["accuracy"] * table["scored"]).sum(), table["scored"].iloc[:, 0].sum()
    return {int(run_id): n_right / max(n_rows, 1) for run_id, n_right in right.items()}, int(n_rows)


def _rows(run: StoredRun) -> str | None:
    return digests(run.row["data"])[1]


def _stream(run: StoredRun) -> frozenset:
    return frozenset(item for item in run.flat if under(item[0], ["stream"]))


def _differ_in_data(runs: Sequence[StoredRun]) -> bool:
    return len({_rows(run) for run in runs} - {None}) > 1


def _width(span: Sequence[int]) -> int:
    return span[1] - span[0] if span else 0
