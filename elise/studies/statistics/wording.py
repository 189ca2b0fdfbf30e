"""A comparison in plain sentences: who won, and what the runs cannot show."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from elise.core.words import counted, listed
from elise.studies.statistics.paired import FEWEST_FOR_TEST, fewest_for_holm

if TYPE_CHECKING:
    from elise.studies.statistics.comparison import Comparison


def verdict(comparison: Comparison) -> str:
    if comparison.units.empty:
        return "Nothing can be compared: no repeat has a run of every method in like conditions."
    order = list(comparison.ranks["method"])
    best, metric = order[0], comparison.metric
    if len(order) == 1:
        return f"There is only {best}, and nothing to compare it with."
    rivals = comparison.pairs[comparison.pairs["first"] == best]
    if comparison.against not in (None, best):
        order = [best, comparison.against]
    if (rivals["ties"] == len(comparison.units)).all():
        return f"{listed(order)} tie on {metric} in every {comparison.unit}."

    over = counted(len(comparison.units), comparison.unit)
    places = comparison.ranks["mean_rank"]
    level = comparison.ranks["method"][places == places[0]][1:]
    shared = f", level with {listed(level)}" if len(level) else ""
    opening = f"{best} ranks first on {metric} over {over}{shared}"
    if rivals["p_holm"].isna().all():
        return f"{opening}, but no test is possible: {listed(rivals['reason'].unique())}."
    test = f"(Wilcoxon with Holm's correction, at {comparison.alpha:g})"
    won = rivals["significant"] & (rivals["wins"] > rivals["losses"])
    if won.all():
        return f"{opening}, and is significantly better than {listed(rivals['second'])} {test}."
    if not won.any():
        if len(comparison.units) < fewest_for_holm(len(comparison.pairs), comparison.alpha):
            return f"{opening}, which are too few to show a significant lead {test}."
        return f"{opening}, but has no significant lead {test}."
    return (
        f"{opening}. It is significantly better than {listed(rivals['second'][won])}, "
        f"but not than {listed(rivals['second'][~won])} {test}."
    )


def notes(comparison: Comparison) -> Iterator[str]:
    yield from _gaps(comparison)
    if len(comparison.methods) > 1 and not comparison.units.empty:
        yield from _pooling(comparison)
        yield from _evidence(comparison)


def _gaps(comparison: Comparison) -> Iterator[str]:
    methods = comparison.scores["method"].unique()
    if scoreless := [method for method in methods if method not in comparison.methods]:
        yield f"Left out, having no {comparison.metric} in any run: {listed(scoreless)}."
    missing = comparison.missing
    if len(missing):
        runs = (
            f"{row['method']} on {row['data_set']}, "
            + "".join(f"{key} = {row[key]}, " for key in comparison.conditions)
            + f"repeat {row['repeat']}"
            for row in missing.to_dict("records")
        )
        count = counted(len(missing), "run")
        yield f"Missing, or without a score, {count}: {listed(runs, '; ')}."
    if comparison.n_unused:
        yield (
            f"Left out {counted(comparison.n_unused, 'run')}, so that all methods and repeats "
            "cover the same ground, and none of it twice."
        )


def _pooling(comparison: Comparison) -> Iterator[str]:
    if comparison.unit == "data set":
        yield (
            "Each data set counts once, with its mean over its runs. "
            "To test within each data set, compare per stream."
        )
    index = comparison.blocks.index
    if pooled := [key for key in comparison.conditions if index.unique(key).size > 1]:
        yield (
            f"Scores are averaged over {listed(pooled)}, since runs that share a "
            f"{comparison.unit} are not independent. To keep them apart, compare per setting."
        )


def _evidence(comparison: Comparison) -> Iterator[str]:
    n_units, unit, n_pairs = len(comparison.units), comparison.unit, len(comparison.pairs)
    needed = fewest_for_holm(n_pairs, comparison.alpha)
    if comparison.identical:
        yield (
            f"All {n_units} {unit}s gave the same scores, so they are one observation: "
            "nothing that is random bears on the result."
        )
    elif n_units < FEWEST_FOR_TEST:
        yield f"Too few {unit}s for a test: there {_are(n_units)}, and it takes {FEWEST_FOR_TEST}."
    elif n_units < needed:
        fewer = ", or compare against one method" if comparison.against is None else ""
        yield (
            f"With {n_units} {unit}s and {counted(n_pairs, 'pair')}, no difference can survive "
            f"Holm's correction. Use {needed} {unit}s or more{fewer}."
        )


def _are(count: int) -> str:
    return "is 1" if count == 1 else f"are {count}"
