"""Figures of a sweep: ranks, ranks against a setting, and the critical-difference diagram."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from elise.core.words import counted
from elise.report.figures.canvas import (
    GREY,
    INK,
    PALE,
    Plot,
    counts,
    name_rows,
    new_plot,
    rank_ticks,
    shares,
    styled,
    text,
)
from elise.report.figures.lines import lines_against, rank_lines
from elise.report.figures.marks import draw_in_rows
from elise.report.naming import varying
from elise.report.study import MOST_LINES, NothingToShow, Study
from elise.results.runs import under
from elise.results.wording import metric_name, metric_title
from elise.studies.statistics.comparison import Comparison, group_column
from elise.studies.statistics.wording import NO_LEAD
from elise.studies.stored_runs import full_key, groups_of

MOST_METHODS = 24
MOST_VALUES = 40


def _comparison(study: Study, metric: str, by: Sequence[str] = ()) -> Comparison:
    comparison = study.compared(metric, by)
    if comparison is None or comparison.units.empty:
        raise NothingToShow(f"{study.name} has no two methods that can be compared on {metric}.")
    return comparison


def _drawn(comparison: Comparison) -> list[str]:
    """A few methods keep the order that they have in other plots."""
    few = len(comparison.methods) <= MOST_LINES
    return comparison.methods if few else list(comparison.ranks["method"][:MOST_METHODS])


def _best_of(comparison: Comparison) -> str:
    n_methods = len(comparison.methods)
    return (
        f"These are the best {MOST_METHODS} of {n_methods:,}." if n_methods > MOST_METHODS else ""
    )


@styled()
def means(study: Study, metric: str | None = None) -> Plot:
    """Each method's mean score with its 95% interval, in the order of their ranks."""
    metric = metric or study.metric
    comparison = _comparison(study, metric)
    table = comparison.ranks[:MOST_METHODS]
    intervals = table["low"].notna().any()
    plot, (axes,) = new_plot(
        f"Mean {metric_name(metric)}",
        f"Over {counted(len(comparison.units), comparison.unit)}"
        + (", with 95% intervals" if intervals else "")
        + ".",
        "Methods are compared in pairs, so intervals can overlap where a difference is significant."
        if intervals
        else "",
        "A method whose repeats are all the same has none."
        if intervals and table["low"].isna().any()
        else "",
        _best_of(comparison),
        height=0.8,
    )
    looks = study.method_looks(comparison)
    draw_in_rows(
        axes, table[["mean", "low", "high"]].to_numpy(), [looks[m] for m in table["method"]]
    )
    name_rows(axes, list(map(comparison.marked, table["method"])))
    (shares if comparison.is_share else counts)(axes.xaxis, text(metric_title(metric)))
    axes.locator_params(axis="x", nbins=4)
    return plot


@styled()
def rank_against(study: Study, setting: str | None = None, metric: str | None = None) -> Plot:
    """Mean rank against a swept setting, or against "stream", with standard errors."""
    metric = metric or study.metric
    comparison, setting, table, unit = _per_setting(study, setting, metric)
    return rank_lines(
        table,
        _drawn(comparison),
        setting,
        f"Rank against {setting}",
        f"Mean rank on {metric_name(metric)} among {len(comparison.methods):,} methods; 1 is best.",
        f"Bars are standard errors over {unit}s." if table["rank_error"].notna().any() else "",
        _best_of(comparison),
        looks=study.method_looks(comparison),
    )


@styled()
def score_against(study: Study, setting: str | None = None, metric: str | None = None) -> Plot:
    """Mean score against a swept setting, or against "stream", with 95% intervals."""
    metric = metric or study.metric
    comparison, setting, table, unit = _per_setting(study, setting, metric)
    name = metric_name(metric)
    plot = lines_against(
        table,
        _drawn(comparison),
        setting,
        f"Mean {name} against {setting}",
        f"Bars are 95% intervals over {unit}s." if table["low"].notna().any() else "",
        _best_of(comparison),
        looks=study.method_looks(comparison),
    )
    for axes in plot.axes:
        (shares if comparison.is_share else counts)(axes.yaxis, text(name.capitalize()))
    return plot


def _per_setting(
    study: Study, setting: str | None, metric: str
) -> tuple[Comparison, str, pd.DataFrame, str]:
    """Return the comparison, the setting's full name, the ranks at each value, and their unit."""
    comparison = _comparison(study, metric)
    if setting is None:
        if not (settings := swept_settings(study, comparison)):
            raise NothingToShow(f"Nothing but the method varies in {study.name}.")
        setting = settings[0]
    setting = full_key(setting, study.runs, ["stream"])
    if setting in (own := _parts_of_the_method(study, comparison)) and len(own) > 1:
        comparison = _comparison(study, metric, [key for key in own if key != setting])
    comparison = comparison.apart_from([setting])
    parts = {v: part for v, part in comparison.per(setting).items() if not part.units.empty}
    if not 1 < len(parts) <= MOST_VALUES:
        values = counted(len(parts), "value")
        raise NothingToShow(f"{setting} has {values}, and a plot takes 2 to {MOST_VALUES}.")
    table = pd.concat([part.ranks.assign(value=value) for value, part in parts.items()])
    return comparison, setting, table, next(iter(parts.values())).unit


def swept_settings(study: Study, comparison: Comparison) -> list[str]:
    """Return what varies besides the method. Of settings that change together, one is enough."""
    lists = dict.fromkeys([*groups_of(study.runs), *study.runs[0].labels])
    columns = {name: group_column(name) for name in lists}
    scores = comparison.scores
    columns = {name: column for name, column in columns.items() if column in scores}
    for name, column in [*((key, key) for key in comparison.conditions), ("stream", "data_set")]:
        columns.setdefault(name, column)
    splits: dict[bytes, str] = {}
    for name, column in columns.items():
        if scores.groupby("method")[column].nunique().max() > 1:
            splits.setdefault(scores[column].factorize()[0].tobytes(), name)
    own = _parts_of_the_method(study, comparison)
    if len(own) < 2:
        return list(splits.values())
    numeric = [key for key in own if not isinstance(study.lead.runs[0].labels.get(key, ""), str)]
    return [*splits.values(), *numeric]


def _parts_of_the_method(study: Study, comparison: Comparison) -> list[str]:
    """Return the settings that together make a method, if every variant has them all."""
    settings = [variant.settings for variant in study.variants]
    keys = [key for key in varying(settings) if key not in comparison.conditions]
    keys = [key for key in keys if not under(key, ["stream", "instant"])]
    return keys if all(key in each for key in keys for each in settings) else []


@styled()
def critical_difference(study: Study, metric: str | None = None) -> Plot:
    """Demšar's (2006) diagram, turned on its side so that any number of names can be read."""
    metric = metric or study.metric
    comparison = _comparison(study, metric)
    test = comparison.friedman
    if test.reason:
        raise NothingToShow(f"There is no critical difference: {test.reason}.")
    table, found = comparison.ranks[:MOST_METHODS], test.p < comparison.alpha
    table = table.assign(overspent=table["method"].isin(comparison.overspent))
    table = table.sort_values(["overspent", "mean_rank"], ignore_index=True)
    ranks, overspent = table["mean_rank"].to_numpy(float), table["overspent"].to_numpy()
    groups = cliques(ranks[~overspent], test.critical_difference if found else math.inf)
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.2g}"
    bars = (
        f"A bar joins methods that Nemenyi's test cannot tell apart at {comparison.alpha:g}, as "
        "their ranks lie within the critical difference (CD)."
    )
    plot, (axes,) = new_plot(
        "Critical difference",
        f"Ranks on {metric_name(metric)} over {counted(len(comparison.units), comparison.unit)}.",
        f"Friedman's test finds {'a' if found else 'no'} difference ({p}).",
        bars if found else "",
        f"Methods over budget come last, with hollow points and no bar. {NO_LEAD}"
        if overspent.any()
        else "",
        _best_of(comparison),
        height=1.1,
    )
    worst = max(math.ceil(ranks.max()), 1 + test.critical_difference)
    gap = (worst - 1) * min(0.05, 0.45 / max(1, len(groups)))
    axes.hlines(table.index, ranks, worst + gap * len(groups), color=PALE, lw=0.6)
    looks = study.method_looks(comparison)
    for row, (colour, marker) in enumerate(map(looks.__getitem__, table["method"])):
        fill = "white" if overspent[row] else colour
        axes.plot(ranks[row], row, marker, color=colour, mfc=fill, ms=5.5)
    for place, (first, last) in enumerate(groups, 1):
        axes.vlines(worst + gap * place, first - 0.2, last + 0.2, color=INK, lw=2.5)
    names = list(map(comparison.marked, table["method"]))
    name_rows(axes, [f"{name} ({rank:.2f})" for name, rank in zip(names, ranks, strict=True)], 28)
    axes.plot([1, 1 + test.critical_difference], [-1, -1], color=GREY, marker="|", ms=7)
    axes.annotate(
        f"CD = {test.critical_difference:.2f}", (1, -1), (0, 6), textcoords="offset points"
    )
    axes.set(ylim=(len(ranks) - 0.5, -2.1), xlim=(1 - gap, worst + gap * (len(groups) + 0.7)))
    axes.set_xticks(rank_ticks(worst))
    axes.set_xlabel("Mean rank")
    return plot


def cliques(ranks: Sequence[float] | np.ndarray, difference: float) -> list[tuple[int, int]]:
    """Return the first and last place of each largest group of ranks within `difference`.

    >>> cliques([1.0, 1.5, 2.4, 4.0], 1.0)
    [(0, 1), (1, 2)]
    """
    lasts = np.searchsorted(ranks, np.add(ranks, difference), side="right") - 1
    return [
        (first, int(last))
        for first, last in enumerate(lasts)
        if last > first and (first == 0 or last > lasts[first - 1])
    ]
