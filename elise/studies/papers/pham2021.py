"""Pham, Kottke, Krempl and Sick (2021): active learning under latency. See docs/pham2021.md.

The scenarios `pham2021` (latencies 0, 50, ..., 300) and `pham2021-variable` make 4,290 runs on each
data set, at budgets of 2%, 8% and 32% with ten repeats. D8 and D10 take longer than all the rest.
The figures show:

- 4: mean rank against latency, for each budget: random selection and the three plain strategies.
- 5: the same for ten algorithms: those four, and each strategy with FS.B and with FS.F.
- 6: the mean ranks of those ten on each data set, at latency 200 and budget 8%.
- 7: the labels bought by pal at latency 0, pal at 200 and FS.B+pal at 200, on a stream of our own.
- 8: for each strategy and budget, the strategy with its F, S.B, S.F, FS.B and FS.F versions. We
  take the ranks to be among those six.
- 9: as Figure 6, under variable latency.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from elise.base.store import Store
from elise.core.words import counted
from elise.results.runs import StoredRun
from elise.scenario.active import Active
from elise.scenario.loading import load_scenario
from elise.studies.papers import pham2021_hypotheses
from elise.studies.papers.findings import Exhibit, Findings, claims_table, of_one_setup, tally
from elise.studies.papers.pham2021_data import LABELS, REAL, find_data_sets, label_of
from elise.studies.papers.pham2021_hypotheses import STRATEGIES, WRAPPERS
from elise.studies.papers.pham2021_published import AVERAGE, RANKS
from elise.studies.statistics.ranks import mean_ranks, rank
from elise.studies.sweeping.sweep import variants_of
from elise.studies.sweeping.variant import Variant

CITATION = "Pham, Kottke, Krempl and Sick (2021)"
_GRIDS = ("pham2021", "pham2021-variable")
LINE_SCENARIO = "pham2021-line"  # of Figure 7
SCENARIOS = (*_GRIDS, LINE_SCENARIO)
FIGURES = (4, 5, 6, 7, 8, 9)

_BUDGET, _LATENCY, _REPEATS = 0.08, 200, 10  # of the published ranks
_VARIABLE = -1  # in place of a constant latency
_EXPERIMENTS = 3 * (7 * 19 + 10)  # on one data set: budgets, then latencies and algorithms
_FIGURE_7 = "Figure 7 is in the report, on a one-dimensional stream of our own."
_BLOCK = ["data_set", "budget", "latency", "repeat"]


def _versions(strategy: str, wrappers: Sequence[str] = WRAPPERS) -> list[str]:
    return [strategy, *(f"{wrapper}+{strategy}" for wrapper in wrappers)]


_TEN = ["random", *(name for each in STRATEGIES for name in _versions(each, ["FS.B", "FS.F"]))]
ALGORITHMS = {
    4: ["random", *STRATEGIES],
    5: _TEN,
    6: _TEN,
    8: [name for strategy in STRATEGIES for name in _versions(strategy)],
    9: _TEN,
}
_SCENARIO_OF = dict.fromkeys(FIGURES, "pham2021") | {7: LINE_SCENARIO, 9: "pham2021-variable"}
_TITLES = {
    4: "mean rank against latency, of the strategies as they are",
    5: "mean rank against latency, with and without FS",
    6: "mean ranks at latency 200 and budget 8%",
    8: "mean rank against latency, among the six versions of a strategy",
    9: "mean ranks at variable latency and budget 8%",
}


def variants(figures: Sequence[int], data: Path | None, changes: dict[str, Any]) -> list[Variant]:
    """Return the experiments that some figures need, or the whole grid."""
    streams = [{}] if data is None else [{}, *find_data_sets(data)]
    found: list[Variant] = []
    for stream, name in product(streams, _GRIDS):
        own = [figure for figure in figures if _SCENARIO_OF[figure] == name]
        if figures and not own:
            continue
        typed = changes if name == "pham2021" else _without("verification.mean", changes)
        if stream:  # a choice among the synthetic streams is not about this one
            typed = _without("stream.synthetic", typed)
        every = variants_of(load_scenario(name, stream | typed), typed)
        found += [each for each in every if not own or any(_shown(each, f) for f in own)]
    if 7 in figures or not figures:  # a picture of three single runs, which no change is about
        found += variants_of(load_scenario(LINE_SCENARIO))
    return found


def _without(setting: str, changes: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in changes.items() if setting not in key}


def _shown(variant: Variant, figure: int) -> bool:
    active = variant.scenario.active
    if active is None or active.label() not in ALGORITHMS[figure]:
        return False
    latency = variant.values.get("verification.mean", _LATENCY)
    return figure not in RANKS or (active.budget, latency) == (_BUDGET, _LATENCY)


def findings(store: Store, runs: Sequence[StoredRun]) -> Findings | None:
    drawn = [_FIGURE_7] if any(run.row["scenario"] == LINE_SCENARIO for run in runs) else []
    runs = [run for run in runs if run.row["strategy"] and label_of(run.row["stream"])]
    if not runs:
        return Findings("pham2021", CITATION, {}, claims_table([]), drawn) if drawn else None
    runs, notes = of_one_setup(runs, _GRIDS, _experiment_keys)
    accuracies = _accuracies(runs)
    tables = {
        4: _curves(accuracies, ALGORITHMS[4]),
        5: _curves(accuracies, ALGORITHMS[5]),
        6: _by_data_set(accuracies, 6, _LATENCY),
        8: _curves_by_strategy(accuracies),
        9: _by_data_set(accuracies, 9, _VARIABLE),
    }
    tables = {figure: table for figure, table in tables.items() if len(table)}
    exhibits = {
        f"figure-{figure}": Exhibit(f"Figure {figure}: {_TITLES[figure]}", table)
        for figure, table in tables.items()
    }
    claims = pham2021_hypotheses.judge(tables)
    judged = [tally(claims), *pham2021_hypotheses.how_judged(tables)] if claims else []
    notes = [*judged, *notes, *_gaps(accuracies), *drawn]
    return Findings("pham2021", CITATION, exhibits, claims_table(claims), notes)


def _experiment_keys(run: StoredRun) -> list[str]:
    keys = ["verification.mean", "active.budget"]
    if "stream.file" in run.settings:
        keys += ["stream.file", "stream.numeric", "stream.induced_drift", "stream.seed"]
    return keys


def _accuracies(runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Return a row for each block, and a column for each algorithm."""
    rows = [
        (
            label_of(run.row["stream"]),
            run.settings.get("active.budget", Active.model_fields["budget"].default),
            run.settings.get("verification.mean", 0)
            if run.row["scenario"] == "pham2021"
            else _VARIABLE,
            run.row["repeat"],
            run.row["strategy"],
            run.row["accuracy"],
        )
        for run in runs
    ]
    table = pd.DataFrame(rows, columns=[*_BLOCK, "algorithm", "accuracy"])
    table = table.drop_duplicates([*_BLOCK, "algorithm"], keep="last")
    table = table.pivot(index=_BLOCK, columns="algorithm", values="accuracy")
    return table.reindex(columns=["random", *ALGORITHMS[8]])


def _ranked(accuracies: pd.DataFrame, algorithms: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Rank some algorithms in each block that has them all, as the paper does."""
    blocks = accuracies[algorithms].dropna()
    return blocks, pd.DataFrame(rank(blocks.to_numpy()), blocks.index, blocks.columns)


def _summary(accuracies: pd.DataFrame, ranks: pd.DataFrame) -> pd.DataFrame:
    """Average over repeats, then over data sets. The error is that of the last step."""
    if ranks.index.unique("data_set").size > 1:
        accuracies, ranks = (table.groupby("data_set").mean() for table in (accuracies, ranks))
    means, errors = mean_ranks(ranks.to_numpy())
    columns = {"mean_rank": means, "rank_error": errors, "accuracy": accuracies.mean().to_numpy()}
    return pd.DataFrame({"algorithm": ranks.columns, **columns})


def _curves(accuracies: pd.DataFrame, algorithms: list[str]) -> pd.DataFrame:
    constant = accuracies.index.get_level_values("latency") != _VARIABLE
    blocks, ranks = _ranked(accuracies[constant], algorithms)
    # Every point of a curve must stand on the same data sets.
    latencies = blocks.reset_index().groupby(["data_set", "budget"])["latency"].nunique()
    if blocks.empty or latencies.max() < 2:
        return pd.DataFrame()
    whole = latencies.index[latencies == latencies.max()]
    kept = blocks.index.droplevel(["latency", "repeat"]).isin(whole)
    blocks, ranks = blocks[kept], ranks[kept]
    tables = {
        point: _summary(blocks.iloc[rows], ranks.iloc[rows])
        for point, rows in sorted(blocks.groupby(["budget", "latency"]).indices.items())
    }
    table = pd.concat(tables, names=["budget", "latency", "row"])
    return table.droplevel("row").reset_index()


def _curves_by_strategy(accuracies: pd.DataFrame) -> pd.DataFrame:
    tables = [_curves(accuracies, _versions(name)).assign(strategy=name) for name in STRATEGIES]
    drawn = [table for table in tables if len(table)]
    return pd.concat(drawn, ignore_index=True) if drawn else pd.DataFrame()


def _by_data_set(accuracies: pd.DataFrame, figure: int, latency: int) -> pd.DataFrame:
    budgets, latencies = (accuracies.index.get_level_values(key) for key in ("budget", "latency"))
    wanted = (budgets == _BUDGET) & (latencies == latency)
    blocks, ranks = _ranked(accuracies[wanted], ALGORITHMS[figure])
    tables = {}
    for label in [label for label in LABELS if label in blocks.index.unique("data_set")]:
        table = _summary(blocks.loc[[label]], ranks.loc[[label]])
        tables[label] = table.assign(published=[RANKS[figure][label, a] for a in blocks.columns])
    if not tables:
        return pd.DataFrame()
    # The paper's average is over all twelve, and must not stand beside one over fewer.
    whole = len(tables) == len(LABELS)
    published = [RANKS[figure][AVERAGE, a] if whole else math.nan for a in blocks.columns]
    tables[AVERAGE] = _summary(blocks, ranks).assign(published=published)
    return pd.concat(tables, names=["data_set", "row"]).droplevel("row").reset_index()


def _gaps(accuracies: pd.DataFrame) -> Iterator[str]:
    present = set(accuracies.index.unique("data_set"))
    names = {data_set.label: f"{data_set.label} ({data_set.name})" for data_set in REAL}
    if absent := [names.get(label, label) for label in LABELS if label not in present]:
        yield (
            f"Absent: {', '.join(absent)}. Nothing stands in for them. Our averages and verdicts "
            f"go by {counted(len(present), 'data set')}, and the paper's by all {len(LABELS)}."
        )
    repeats = accuracies.groupby(_BLOCK[:-1]).count().stack()
    if (repeats > 0).sum() < _EXPERIMENTS * len(present):
        yield (
            f"These runs cover {(repeats > 0).sum():,} of the {_EXPERIMENTS * len(present):,} "
            "experiments on these data sets, and the verdicts go by them alone."
        )
    counts = sorted(set(repeats[repeats > 0]))
    if counts != [_REPEATS]:
        found = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
        yield f"The paper has {_REPEATS} repeats of each experiment, and these runs have {found}."
