"""Which runs were scored on the same data, and on the same rows of it."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from elise.core.words import counted, listed
from elise.results.runs import StoredRun, under
from elise.studies.statistics.block_sums import BlockSums, digests, on_shared_rows
from elise.studies.statistics.standings import Lineage


class Pairing:
    """Checks a table of factors. `remarks` collects what the reader has to be told."""

    def __init__(
        self, runs: Sequence[StoredRun], conditions: Sequence[str], fixed: Mapping[int, BlockSums]
    ) -> None:
        self._runs = {run.id: run for run in runs}
        self._conditions = conditions
        self.fixed = dict(fixed)
        self.remarks: list[str] = []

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
        """Return the runs of the cells whose methods differ in their data."""
        mixed = [runs for runs in self._cells(table) if _differ_in_data(runs)]
        return frozenset(run.id for runs in mixed for run in runs)

    def on_shared_rows(self, table: pd.DataFrame) -> pd.DataFrame:
        """Where methods were scored on different rows, score them on those that they share."""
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
            if min(counts) < max(counts):
                unshared = max(unshared, [min(counts), max(counts)], key=_width)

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
        values = table["run_id"].map({run_id: sums.value for run_id, sums in self.fixed.items()})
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


def _rows(run: StoredRun) -> str | None:
    return digests(run.row["data"])[1]


def _stream(run: StoredRun) -> frozenset:
    return frozenset(item for item in run.flat if under(item[0], ["stream"]))


def _differ_in_data(runs: Sequence[StoredRun]) -> bool:
    return len({_rows(run) for run in runs} - {None}) > 1


def _width(span: Sequence[int]) -> int:
    return span[1] - span[0] if span else 0
