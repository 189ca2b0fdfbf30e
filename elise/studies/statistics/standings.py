"""Ranking and testing methods on a table of scores, with the right thing counted as independent.

A *cell* is one data set, condition and repeat, in which all methods faced the same world. The
independent *unit* is the data set if there are several. On one log or fixed file it is the block of
time, and on a generator the repeat. A unit's score is its mean over its cells, so more conditions
never mean more evidence.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from elise.core.arrays import Floats
from elise.core.errors import EliseError, suggest
from elise.metrics.names import is_metric
from elise.metrics.ranges import range_of
from elise.results.readings import reading_and_metric
from elise.results.wording import SHARES
from elise.studies.statistics import paired
from elise.studies.statistics.block_sums import BlockSums
from elise.studies.statistics.blocks import DIFFERENT_DATA, Jackknife
from elise.studies.statistics.ranks import Friedman, friedman, mean_ranks, nemenyi, rank
from elise.studies.statistics.spending import Excess, mean_spending, over_budget

DATA_SET, SAMPLE, TIME_BLOCK, REPEAT = "data set", "sample", "time block", "repeat"

_REPEAT = ["seed", "repeat"]
# A process keeps the libraries that its earlier runs loaded, at tens of megabytes each.
_LEAST_LEAD = {"peak_memory": 100e6}
_SHARES = (
    *SHARES, "test_accuracy", "mean_test_accuracy", "lowest_accuracy", "lost_to_twin",
    "lost_to_bayes",
)  # fmt: skip


class Lineage(NamedTuple):
    """Where a table of data comes from. Samples of one source are one data set."""

    source: str
    sample: str


@dataclass(frozen=True, eq=False, repr=False)
class Standings:
    """`scores` has a row for each run, with the columns method, data_set, seed, repeat and score,
    and one for each of the `conditions`. A score that is NaN counts as a missing run. Where
    labels are bought, it also has the columns of `read_spending`.
    """

    scores: pd.DataFrame
    metric: str = "accuracy"
    by: Sequence[str] = ("method",)
    conditions: Sequence[str] = ()
    lower_is_better: bool = False
    against: str | None = None  # compare each method with this one alone
    alpha: float = 0.05
    remarks: Sequence[str] = ()  # on how the runs were chosen
    caveats: Sequence[str] = ()  # on what the scores mean
    positive: str | None = None  # the class that the metric is about, if its name does not say
    lineages: Mapping[str, Lineage] = field(default_factory=dict)  # by data_set, for those read
    fixed: Mapping[int, BlockSums] = field(default_factory=dict)  # by run_id, for fixed rows
    unpaired: frozenset[int] = frozenset()  # runs in whose cell another method had other data

    def __post_init__(self) -> None:
        if not 0 < self.alpha < 1:
            raise EliseError(f"alpha is {self.alpha}. Give a level between 0 and 1, such as 0.05.")
        if self.against is not None and self.against not in self.methods:
            raise EliseError(
                f"There is no method {self.against!r} to compare against. "
                + suggest(self.against, self.methods)
            )

    @cached_property
    def methods(self) -> list[str]:
        """The methods that have a score, in the order in which they were run."""
        return list(self.scores.dropna(subset="score")["method"].unique())

    @cached_property
    def unit(self) -> str:
        lineages = {self._lineage(name) for name in self.cells.index.unique("data_set")}
        if len({lineage.source for lineage in lineages}) > 1:
            return DATA_SET
        if len(lineages) > 1:
            return SAMPLE
        return TIME_BLOCK if lineages and self._is_fixed(self.used).all() else REPEAT

    @property
    def is_share(self) -> bool:
        """Whether the metric is best shown as a percentage."""
        return reading_and_metric(self.metric.partition(":")[0])[1] in _SHARES

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The scores that are used: a row for each cell, and a column for each method."""
        complete = self._all_cells.dropna()
        if complete.empty or complete.index.unique("data_set").size > 1:
            return complete
        return _without_copied_seeds(_balanced(complete))

    @cached_property
    def units(self) -> pd.DataFrame:
        """A row for each independent unit, and a column for each method."""
        if self.unit == TIME_BLOCK:
            means = pd.DataFrame(self._jackknife(*self.methods).by_block(), columns=self.methods)
        elif self.unit == REPEAT:
            means = self.cells.groupby(_REPEAT).mean()
        else:
            means = self.cells.groupby("data_set").mean()
            lineages = [self._lineage(name) for name in means.index]
            names = [each.source if self.unit == DATA_SET else each.sample for each in lineages]
            means = means.groupby(pd.Index(names, name="data_set")).mean()
        means[:] = paired.without_noise(means.to_numpy())
        return means

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Best first: method, mean with its interval low to high, mean_rank, rank_error.

        Where labels are bought there are also spent, budget and overspent, and the methods that
        overspent come last.
        """
        columns = ["method", "mean", "low", "high", "mean_rank", "rank_error"]
        if self.units.empty:
            return pd.DataFrame(columns=columns)
        means, errors = mean_ranks(rank(self._merits[: 1 if self.identical else None]))
        rows = [
            (method, *self._mean(method), mean, error)
            for method, mean, error in zip(self.methods, means, errors, strict=True)
        ]
        table = pd.DataFrame(rows, columns=columns)
        # Blocks are tested on the figure over all of them, so that is what ranks there.
        keys = ["mean", "mean_rank"] if self.unit == TIME_BLOCK else ["mean_rank", "mean"]
        ascending = [key == "mean_rank" or self.lower_is_better for key in keys]
        if self.buys_labels:
            table = table.join(mean_spending(self.used), on="method")
            table["overspent"] = table["method"].isin(self.overspent)
            keys, ascending = ["overspent", *keys], [True, *ascending]
        return table.sort_values(keys, ascending=ascending, ignore_index=True)

    @property
    def buys_labels(self) -> bool:
        return "budget" in self.scores and bool(self.used["budget"].notna().any())

    @cached_property
    def overspent(self) -> dict[str, Excess]:
        """The methods that cannot win, as they went over budget, each with its worst case."""
        return self.excesses(unfair=True)

    def excesses(self, unfair: bool) -> dict[str, Excess]:
        if not self.buys_labels:
            return {}
        over = over_budget(self.used, self.conditions)
        worst = over[over["unfair"] == unfair].drop_duplicates("method")
        return {row["method"]: Excess(row["spent"], row["budget"]) for _, row in worst.iterrows()}

    @cached_property
    def friedman(self) -> Friedman:
        if self.units.empty:
            return Friedman(reason="no runs can be paired")
        if self.on_different_data:
            return Friedman(reason=DIFFERENT_DATA)
        if self.unit == TIME_BLOCK:
            return Friedman(reason="blocks of time are tested in pairs")
        return friedman(self._merits, self.alpha, self.unit)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each pair, in the order of `ranks`. A p-value that is NaN has a `reason`."""
        order = list(self.ranks["method"])
        pairs = [pair for pair in combinations(order, 2) if self.against in (None, *pair)]
        columns = ["first", "second", "difference", "low", "high", "wins", "ties", "losses"]
        columns += ["p", "reason"]
        table = pd.DataFrame([self._pair(*pair) for pair in pairs], columns=columns)
        table["p_wilcoxon"] = math.nan if self.unit == TIME_BLOCK else table["p"]
        table["p_holm"] = paired.holm(table["p"].to_numpy(dtype=float))
        table["p_nemenyi"] = self._nemenyi(pairs)
        table["significant"] = table["p_holm"] < self.alpha
        return table

    @property
    def too_close(self) -> bool:
        """Whether the best two are closer than the metric can measure."""
        means = np.sort(self.ranks["mean"].to_numpy(float))
        return len(means) > 1 and means[1] - means[0] < _LEAST_LEAD.get(self.metric, 0)

    @cached_property
    def best(self) -> str | None:
        """The method with the best mean, of those within budget, if one can be named."""
        means = self.ranks.set_index("method")["mean"].drop(list(self.overspent))
        if means.empty or len(self.methods) < 2 or self.on_different_data or self.too_close:
            return None
        return str(means.idxmin() if self.lower_is_better else means.idxmax())

    def margin(self, method: str) -> float:
        """Return half the width of a method's interval, before it is cut off at a bound."""
        if self.unit == TIME_BLOCK:
            mean, low, high = self._mean(method)
        else:
            mean, low, high = paired.mean_interval(self.units[method].to_numpy(), 1 - self.alpha)
        return max(high - mean, mean - low)

    def pairs_with(self, method: str | None) -> pd.DataFrame:
        """Return the pairs of one method, by the name of the other."""
        pairs = self.pairs[(self.pairs["first"] == method) | (self.pairs["second"] == method)]
        return pairs.set_axis(pairs["first"].where(pairs["first"] != method, pairs["second"]))

    def beats(self, method: str, other: str) -> bool:
        """Tell whether one method is significantly better than another."""
        large = self.pairs["difference"].abs() >= _LEAST_LEAD.get(self.metric, 0)
        for pair in self.pairs[self.pairs["significant"] & large].itertuples():
            if {pair.first, pair.second} == {method, other}:
                if self.unit == TIME_BLOCK:
                    first_leads = (pair.difference < 0) == self.lower_is_better
                else:
                    first_leads = pair.wins > pair.losses
                return first_leads == (pair.first == method)
        return False

    @cached_property
    def missing(self) -> pd.DataFrame:
        """The runs that would complete a cell: data_set, the conditions, seed, repeat, method."""
        absent = self._all_cells.isna().stack()
        return absent[absent].index.to_frame(index=False)

    @property
    def n_unused(self) -> int:
        """The runs with a score that could not be used."""
        return int(self.scores["score"].notna().sum()) - len(self.used)

    @property
    def identical(self) -> bool:
        """Whether there are several units, and no score differs between them."""
        return len(self.units) > 1 and not np.ptp(self.units.to_numpy(), axis=0).any()

    @cached_property
    def on_different_data(self) -> bool:
        """Whether the methods themselves differ in their data, so that nothing can be paired."""
        return bool(self.unpaired) and bool(self.used["run_id"].isin(self.unpaired).any())

    @property
    def _cell_keys(self) -> list[str]:
        return ["data_set", *self.conditions, *_REPEAT]

    @cached_property
    def _in_cells(self) -> pd.DataFrame:
        """On fixed rows every seed and repeat faces the same world, so they share a cell."""
        scores = self.scores.copy()
        scores.loc[self._is_fixed(scores), _REPEAT] = 0
        return scores

    @cached_property
    def _all_cells(self) -> pd.DataFrame:
        means = self._in_cells.groupby([*self._cell_keys, "method"], as_index=False, sort=False)
        table = means["score"].mean().pivot(index=self._cell_keys, columns="method", values="score")
        return table.reindex(columns=self.methods).astype(float)

    @cached_property
    def used(self) -> pd.DataFrame:
        """The rows of `scores` that are in the cells."""
        scores = self._in_cells.dropna(subset="score")
        return scores[pd.MultiIndex.from_frame(scores[self._cell_keys]).isin(self.cells.index)]

    @cached_property
    def _block_sums(self) -> dict[Any, list[list[BlockSums]]]:
        """For each method, the repeats of each cell."""
        sums: dict[Any, list[list[BlockSums]]] = {method: [] for method in self.methods}
        for (method, *_), runs in self.used.groupby(["method", *self._cell_keys], sort=False):
            sums[method].append([self.fixed[run_id] for run_id in runs["run_id"]])
        return sums

    @property
    def _merits(self) -> Floats:
        return self.units.to_numpy() * (-1 if self.lower_is_better else 1)

    def _is_fixed(self, scores: pd.DataFrame) -> pd.Series:
        return scores["run_id"].isin(self.fixed) if self.fixed else pd.Series(False, scores.index)

    def _lineage(self, data_set: str) -> Lineage:
        return self.lineages.get(data_set, Lineage(data_set, data_set))

    def _jackknife(self, *methods: str) -> Jackknife:
        return Jackknife([self._block_sums[method] for method in methods])

    def _mean(self, method: str) -> paired.Interval:
        if self.unit == TIME_BLOCK:
            return paired.Interval(*self._jackknife(method).interval(1 - self.alpha)[:3])
        interval = paired.mean_interval(self.units[method].to_numpy(), 1 - self.alpha)
        name = reading_and_metric(self.metric.partition(":")[0])[1]
        if is_metric(name) or (self.is_share and not name.startswith("lost_to")):
            return paired.Interval(interval.mean, *np.clip(interval[1:], *range_of(name)).tolist())
        return interval

    def _pair(self, first: str, second: str) -> tuple[Any, ...]:
        mean, low, high, above, tied, below, p, reason = self._difference(first, second)
        wins, losses = (below, above) if self.lower_is_better else (above, below)
        return first, second, mean, low, high, wins, tied, losses, p, reason

    def _difference(self, first: str, second: str) -> paired.Difference:
        if self.unit == TIME_BLOCK:
            jackknife = self._jackknife(first, second)
            gap = jackknife.interval(1 - self.alpha)
            signs = paired.count_signs(paired.differences(*jackknife.by_block().T))
            return paired.Difference(gap.value, gap.low, gap.high, *signs, gap.p, gap.reason)
        scores = self.units[first].to_numpy(), self.units[second].to_numpy()
        if self.on_different_data:
            mean, none = float(scores[0].mean() - scores[1].mean()), math.nan
            return paired.Difference(mean, none, none, 0, 0, 0, none, DIFFERENT_DATA)
        return paired.paired_difference(*scores, 1 - self.alpha, self.unit)

    def _nemenyi(self, pairs: list[tuple[str, str]]) -> list[float]:
        if not self.friedman.p < self.alpha:  # it is a post-hoc test
            return [math.nan] * len(pairs)
        p_values, place = nemenyi(self._merits), self.methods.index
        return [float(p_values[place(first), place(second)]) for first, second in pairs]


def _balanced(cells: pd.DataFrame) -> pd.DataFrame:
    """Keep the most cells in which every repeat has the same conditions."""
    keys = [name for name in cells.index.names if name not in _REPEAT]
    conditions = cells.groupby(keys, sort=False).ngroup().to_numpy()
    repeats = cells.groupby(_REPEAT, sort=False).ngroup().to_numpy()
    present = np.zeros((conditions.max() + 1, repeats.max() + 1), dtype=bool)
    present[conditions, repeats] = True
    choices: list[tuple[Any, Any]] = [
        (present[:, wanted].all(axis=1), wanted)
        for wanted in (present.all(axis=0), *np.unique(present, axis=0))
    ]
    kept_conditions, kept_repeats = max(choices, key=lambda pair: pair[0].sum() * pair[1].sum())
    return cells[kept_conditions[conditions] & kept_repeats[repeats]]


def _without_copied_seeds(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop a seed whose several repeats all equal another's, as when a paper's draws are used."""
    seen, kept = set(), []
    for seed, rows in cells.groupby("seed"):
        scores = tuple(sorted(map(tuple, rows.to_numpy().tolist())))
        if scores not in seen or rows.index.unique("repeat").size == 1:
            kept.append(seed)
        seen.add(scores)
    return cells[cells.index.isin(kept, level="seed")]
