"""Comparing methods on a table of scores, with the right thing counted as independent.

A *block* is one data set, condition and repeat, in which all methods faced the same world.
With several data sets the independent *unit* is the data set, and with one it is the repeat.
A unit's score is its mean over its blocks, so more conditions never mean more evidence.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from elise.core.arrays import Floats
from elise.core.errors import EliseError, suggest
from elise.studies.statistics import paired, wording
from elise.studies.statistics.ranks import Friedman, friedman, mean_ranks, nemenyi, rank
from elise.studies.stored_runs import ABSENT

_REPEAT = ["seed", "repeat"]
_SHARES = ("accuracy", "precision", "recall", "f1", "lost_to")


@dataclass(frozen=True, eq=False)
class Comparison:
    """The outcome of a comparison: `.ranks`, `.pairs`, `.friedman`, `.verdict` and `.notes`.

    `scores` has a row for each run, with the columns method, data_set, seed, repeat and score,
    and one for each of the `conditions`. A score that is NaN counts as a missing run.
    """

    scores: pd.DataFrame
    metric: str = "accuracy"
    by: Sequence[str] = ("method",)
    conditions: Sequence[str] = ()
    lower_is_better: bool = False
    against: str | None = None  # compare each method with this one alone
    alpha: float = 0.05
    remarks: Sequence[str] = ()  # on how the runs were chosen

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

    @property
    def unit(self) -> str:
        return "data set" if self.blocks.index.unique("data_set").size > 1 else "repeat"

    @property
    def is_share(self) -> bool:
        """Whether the metric is best shown as a percentage."""
        return any(word in self.metric.partition(":")[0] for word in _SHARES)

    @cached_property
    def blocks(self) -> pd.DataFrame:
        """The scores that are used: a row for each block, and a column for each method."""
        complete = self._all_blocks.dropna()
        if complete.empty or complete.index.unique("data_set").size > 1:
            return complete
        return _without_copied_seeds(_balanced(complete))

    @cached_property
    def units(self) -> pd.DataFrame:
        """A row for each independent unit, and a column for each method."""
        means = self.blocks.groupby("data_set" if self.unit == "data set" else _REPEAT).mean()
        means[:] = paired.without_noise(means.to_numpy())
        return means

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """Best first: method, mean with its interval low to high, mean_rank, rank_error."""
        columns = ["method", "mean", "low", "high", "mean_rank", "rank_error"]
        if self.units.empty:
            return pd.DataFrame(columns=columns)
        means, errors = mean_ranks(rank(self._merits[: 1 if self.identical else None]))
        rows = [
            (method, *paired.mean_interval(self._of(method), 1 - self.alpha), mean, error)
            for method, mean, error in zip(self.methods, means, errors, strict=True)
        ]
        table = pd.DataFrame(rows, columns=columns)
        ascending = [True, self.lower_is_better]
        return table.sort_values(["mean_rank", "mean"], ascending=ascending, ignore_index=True)

    @cached_property
    def friedman(self) -> Friedman:
        if self.units.empty:
            return Friedman(reason="no runs can be paired")
        return friedman(self._merits, self.alpha, self.unit)

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """A row for each pair, the better ranked first. A p-value that is NaN has a `reason`."""
        order = list(self.ranks["method"])
        pairs = [pair for pair in combinations(order, 2) if self.against in (None, *pair)]
        columns = ["first", "second", "difference", "low", "high", "wins", "ties", "losses"]
        columns += ["p_wilcoxon", "reason"]
        table = pd.DataFrame([self._pair(*pair) for pair in pairs], columns=columns)
        table["p_holm"] = paired.holm(table["p_wilcoxon"].to_numpy(dtype=float))
        table["p_nemenyi"] = self._nemenyi(pairs)
        table["significant"] = table["p_holm"] < self.alpha
        return table

    @cached_property
    def missing(self) -> pd.DataFrame:
        """The runs that would complete a block: data_set, the conditions, seed, repeat, method."""
        absent = self._all_blocks.isna().stack()
        return absent[absent].index.to_frame(index=False)

    @property
    def n_unused(self) -> int:
        """The runs with a score that could not be used."""
        return int(self.scores["score"].notna().sum()) - self.blocks.size

    @property
    def identical(self) -> bool:
        """Whether there are several units, and no score differs between them."""
        return len(self.units) > 1 and not np.ptp(self.units.to_numpy(), axis=0).any()

    @property
    def verdict(self) -> str:
        return wording.verdict(self)

    @property
    def notes(self) -> list[str]:
        return [*self.remarks, *wording.notes(self)]

    def per(self, setting: str) -> dict[Any, Comparison]:
        """Return a separate comparison for each value of a condition, or of a table of them."""
        columns = [key for key in self.conditions if f".{setting}." in f".{key}."]
        columns = ["data_set"] * (setting == "stream") + columns
        if group_column(setting) in self.scores:
            columns = [group_column(setting)]
        if not columns:
            raise EliseError(
                f"These runs cannot be split by {setting!r}. "
                + suggest(setting, ["stream", *self.conditions])
            )
        conditions = [key for key in self.conditions if key not in columns]
        return {
            _title(columns, values): replace(
                self,
                scores=rows,
                conditions=conditions,
                against=self.against if self.against in set(rows.dropna()["method"]) else None,
                remarks=(),
            )
            for values, rows in self.scores.groupby(columns, sort=False)
        }

    def as_dict(self) -> dict[str, Any]:
        return {
            "metric": self.metric,
            "lower_is_better": self.lower_is_better,
            "by": list(self.by),
            "conditions": list(self.conditions),
            "unit": self.unit,
            "units": len(self.units),
            "alpha": self.alpha,
            "verdict": self.verdict,
            "ranks": self.ranks.to_dict("records"),
            "friedman": self.friedman._asdict(),
            "pairs": self.pairs.to_dict("records"),
            "missing": self.missing.to_dict("records"),
            "notes": self.notes,
        }

    def __repr__(self) -> str:
        table = self.ranks.to_string(index=False, float_format="{:.4f}".format, na_rep="-")
        return "\n".join([self.verdict, table, *self.notes])

    @cached_property
    def _all_blocks(self) -> pd.DataFrame:
        index = ["data_set", *self.conditions, *_REPEAT]
        table = self.scores.pivot(index=index, columns="method", values="score")
        return table.reindex(columns=self.methods).astype(float)

    @property
    def _merits(self) -> Floats:
        return self.units.to_numpy() * (-1 if self.lower_is_better else 1)

    def _of(self, method: str) -> Floats:
        return self.units[method].to_numpy()

    def _pair(self, first: str, second: str) -> tuple[Any, ...]:
        mean, low, high, above, tied, below, p, reason = paired.paired_difference(
            self._of(first), self._of(second), 1 - self.alpha, self.unit
        )
        wins, losses = (below, above) if self.lower_is_better else (above, below)
        return first, second, mean, low, high, wins, tied, losses, p, reason

    def _nemenyi(self, pairs: list[tuple[str, str]]) -> list[float]:
        if not self.friedman.p < self.alpha:  # it is a post-hoc test
            return [math.nan] * len(pairs)
        p_values, place = nemenyi(self._merits), self.methods.index
        return [float(p_values[place(first), place(second)]) for first, second in pairs]


def group_column(name: str) -> str:
    """Return the column of `scores` that holds the labels of a sweep's group."""
    return f"sweep.{name}"


def _title(columns: list[str], values: tuple[Any, ...]) -> Any:
    if len(values) == 1:
        return values[0]
    given = [(key, value) for key, value in zip(columns, values, strict=True) if value != ABSENT]
    return ", ".join(f"{key.rpartition('.')[2]}={value}" for key, value in given) or ABSENT


def _balanced(blocks: pd.DataFrame) -> pd.DataFrame:
    """Keep the most blocks in which every repeat has the same conditions."""
    keys = [name for name in blocks.index.names if name not in _REPEAT]
    conditions = blocks.groupby(keys, sort=False).ngroup().to_numpy()
    repeats = blocks.groupby(_REPEAT, sort=False).ngroup().to_numpy()
    present = np.zeros((conditions.max() + 1, repeats.max() + 1), dtype=bool)
    present[conditions, repeats] = True
    choices: list[tuple[Any, Any]] = [
        (present[:, wanted].all(axis=1), wanted)
        for wanted in (present.all(axis=0), *np.unique(present, axis=0))
    ]
    kept_conditions, kept_repeats = max(choices, key=lambda pair: pair[0].sum() * pair[1].sum())
    return blocks[kept_conditions[conditions] & kept_repeats[repeats]]


def _without_copied_seeds(blocks: pd.DataFrame) -> pd.DataFrame:
    """Drop a seed whose several repeats all equal another's, as when a paper's draws are used."""
    seen, kept = set(), []
    for seed, rows in blocks.groupby("seed"):
        scores = tuple(sorted(map(tuple, rows.to_numpy().tolist())))
        if scores not in seen or rows.index.unique("repeat").size == 1:
            kept.append(seed)
        seen.add(scores)
    return blocks[blocks.index.isin(kept, level="seed")]
