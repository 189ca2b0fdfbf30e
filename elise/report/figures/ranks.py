"""Figures of a sweep: ranks, ranks against a setting, and the critical-difference diagram."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from elise.report.figures.canvas import (
    COLOURS,
    GREY,
    INK,
    MARKERS,
    PALE,
    Plot,
    counts,
    legend,
    name_rows,
    new_plot,
    shares,
    styled,
    text,
)
from elise.report.figures.marks import Entries
from elise.report.naming import metric_name
from elise.report.study import NothingToShow, Study
from elise.studies.statistics.wording import counted
from elise.studies.stored_runs import full_key

if TYPE_CHECKING:
    from elise.studies.statistics.comparison import Comparison

MOST_METHODS = 24
MOST_VALUES = 40
_LINES_IN_A_PANEL = 7
_LETTERS_ALONG = 44


def _comparison(study: Study, metric: str) -> Comparison:
    comparison = study.comparison if metric == "accuracy" else study.compared(metric)
    if comparison is None or comparison.units.empty:
        raise NothingToShow(f"{study.name} has no two methods that can be compared on {metric}.")
    return comparison


def _best_of(comparison: Comparison) -> str:
    n_methods = len(comparison.methods)
    return f"These are the best {MOST_METHODS} of {n_methods:,}." * (n_methods > MOST_METHODS)


@styled()
def means(study: Study, metric: str = "accuracy") -> Plot:
    """Each method's mean score with its 95% interval, in the order of their ranks."""
    comparison = _comparison(study, metric)
    table = comparison.ranks[:MOST_METHODS]
    intervals = table["low"].notna().any()
    plot, (axes,) = new_plot(
        f"Mean {metric_name(metric)}",
        f"Over {counted(len(comparison.units), comparison.unit)}"
        + ", with 95% intervals" * bool(intervals)
        + ".",
        "Methods are compared in pairs, so intervals can overlap where a difference is significant."
        * bool(intervals),
        _best_of(comparison),
        height=0.8,
    )
    axes.hlines(table.index, table["low"], table["high"], color=COLOURS[0], lw=1.2)
    axes.plot(table["mean"], table.index, "o", color=COLOURS[0], ms=5.5)
    axes.margins(x=0.08)
    name_rows(axes, [method_name(comparison, method) for method in table["method"]])
    (shares if comparison.is_share else counts)(axes.xaxis, text(metric_name(metric).capitalize()))
    axes.locator_params(axis="x", nbins=4)
    return plot


def method_name(comparison: Comparison, method: str) -> str:
    """A bare value, such as 500, needs its setting in front."""
    bare = (
        len(comparison.by) == 1
        and "." in comparison.by[0]
        and not method.startswith(comparison.by[0])
    )
    return f"{comparison.by[0]}={method}" if bare else method


@styled()
def rank_against(study: Study, setting: str | None = None, metric: str = "accuracy") -> Plot:
    """Mean rank against a swept setting, or against "stream", with standard errors."""
    comparison = _comparison(study, metric)
    if setting is None:
        if not (settings := swept_settings(comparison)):
            raise NothingToShow(f"Nothing but the method varies in {study.name}.")
        setting = settings[0]
    setting = full_key(setting, study.runs, ["stream"])
    parts = {v: part for v, part in comparison.per(setting).items() if not part.units.empty}
    if not 1 < len(parts) <= MOST_VALUES:
        raise NothingToShow(
            f"{setting} has {counted(len(parts), 'value')}; a plot takes 2 to {MOST_VALUES}."
        )
    table = pd.concat([part.ranks.assign(value=value) for value, part in parts.items()])
    unit = next(iter(parts.values())).unit
    methods = list(comparison.ranks["method"][:MOST_METHODS])
    return rank_lines(
        table,
        methods,
        setting,
        f"Rank against {setting}",
        f"Mean rank on {metric_name(metric)} among {len(comparison.methods):,} methods; 1 is best.",
        f"Bars are standard errors over {unit}s." * bool(table["rank_error"].notna().any()),
        _best_of(comparison),
    )


def swept_settings(comparison: Comparison) -> list[str]:
    return [*comparison.conditions, *["stream"] * (comparison.unit == "data set")]


def rank_lines(
    table: pd.DataFrame, methods: list[str], setting: str, heading: str, *caption: str
) -> Plot:
    """Draw `mean_rank` and `rank_error` against `value`, with a line for each `method`."""
    panels = _panels(methods)
    plot, grid = new_plot(
        heading,
        *caption,
        "Pale lines are those of the other panels." * (len(panels) > 1),
        height=2.8 if len(panels) == 1 else 0.5 + 1.75 * len(panels),
        rows=len(panels),
    )
    values = list(dict.fromkeys(table["value"]))
    numeric = not any(isinstance(value, str) for value in values)
    values = sorted(values) if numeric else values
    places = np.array(values, float) if numeric and _spaced(values) else np.arange(len(values))
    lines = {m: rows.set_index("value").reindex(values) for m, rows in table.groupby("method")}
    for axes, (title, labels) in zip(grid, panels.items(), strict=True):
        entries: Entries = {}
        for method in methods:
            if method in lines and method not in labels:
                axes.plot(places, lines[method]["mean_rank"], color="#e2e2e2", lw=0.8, zorder=1)
        for index, (method, label) in enumerate(labels.items()):
            if method in lines:
                nudge = (index - (len(labels) - 1) / 2) * 0.007 * np.ptp(places)
                colour = INK if label in ("random", "rand") else COLOURS[index]
                entries[label] = _draw_line(
                    axes, places + nudge, lines[method], colour, MARKERS[index]
                )
        counts(axes.yaxis, "Mean rank", whole=True)
        axes.set_ylim(table["mean_rank"].max() + 0.8, 0.5)
        legend(axes, entries, title)
    _name_values(grid[-1], places, values, setting)
    return plot


def _draw_line(axes: Axes, places: Any, rows: pd.DataFrame, colour: str, marker: str) -> Any:
    rank, error = rows["mean_rank"].to_numpy(float), rows["rank_error"].to_numpy(float)
    axes.vlines(places, rank - error, rank + error, color=colour, lw=0.9)
    return axes.plot(places, rank, color=colour, marker=marker, lw=1.2)[0]


def _spaced(values: Sequence[float]) -> bool:
    """Tell whether each number can have its own label on a linear axis."""
    return bool(np.diff(values).min() >= np.ptp(values) / max(9, len(values)))


def _name_values(axes: Axes, places: Any, values: Sequence[Any], setting: str) -> None:
    labels = [f"{value:,g}" if isinstance(value, float) else str(value) for value in values]
    room = _LETTERS_ALONG * np.diff(places).min() / (np.ptp(places) + np.diff(places).min())
    step = math.ceil(len(labels) / 20)
    if max(map(len, labels)) < room:
        axes.set_xticks(places, [text(label) for label in labels])
    else:
        labels = [text(label, 16, 1) for label in labels[::step]]
        axes.set_xticks(places[::step], labels, rotation=90)
        axes.figure.set_figheight(axes.figure.get_figheight() + 0.08 * max(map(len, labels)))  # type: ignore[union-attr]
    axes.margins(x=0.04)
    axes.set_xlabel(text(setting))


def _panels(methods: list[str]) -> dict[str, dict[str, str]]:
    """Split many methods by strategy if they are named like "FS.F+pal", and otherwise by rank."""
    if len(methods) <= _LINES_IN_A_PANEL:
        return {"": {method: method for method in methods}}
    families: dict[str, dict[str, str]] = defaultdict(dict)
    for method in sorted(methods, key=lambda name: (len(name.rpartition("+")[0]), name)):
        wrapper, _, strategy = method.rpartition("+")
        families[strategy][method] = wrapper or "plain"
    alone = {m: m for family in families.values() if len(family) == 1 for m in family}
    panels = {name: family | alone for name, family in sorted(families.items()) if len(family) > 1}
    if 0 < len(panels) <= 4 and all(len(panel) <= _LINES_IN_A_PANEL for panel in panels.values()):
        return panels
    chunks = np.array_split(
        np.arange(len(methods)), math.ceil(len(methods) / (_LINES_IN_A_PANEL - 1))
    )
    return {
        f"Places {chunk[0] + 1} to {chunk[-1] + 1}": {methods[i]: methods[i] for i in chunk}
        for chunk in chunks
    }


@styled()
def critical_difference(study: Study, metric: str = "accuracy") -> Plot:
    """Demšar's (2006) diagram, turned on its side so that any number of names can be read."""
    comparison = _comparison(study, metric)
    test = comparison.friedman
    if test.reason:
        raise NothingToShow(f"There is no critical difference: {test.reason}.")
    table, found = comparison.ranks[:MOST_METHODS], test.p < comparison.alpha
    ranks = table["mean_rank"].to_numpy(float)
    groups = cliques(ranks, test.critical_difference if found else math.inf)
    p = "p < 0.001" if test.p < 0.001 else f"p = {test.p:.2g}"
    plot, (axes,) = new_plot(
        "Critical difference",
        f"Ranks on {metric_name(metric)} over {counted(len(comparison.units), comparison.unit)}.",
        f"Friedman's test finds {'a' if found else 'no'} difference ({p}).",
        f"A bar joins methods that Nemenyi's test cannot tell apart at {comparison.alpha:g}, as "
        "their ranks lie within the critical difference (CD)." * found,
        _best_of(comparison),
        height=1.1,
    )
    worst = max(math.ceil(ranks.max()), 1 + test.critical_difference)
    gap = (worst - 1) * min(0.05, 0.45 / max(1, len(groups)))
    axes.hlines(table.index, ranks, worst + gap * len(groups), color=PALE, lw=0.6)
    axes.plot(ranks, table.index, "o", color=COLOURS[0], ms=5.5)
    for place, (first, last) in enumerate(groups, 1):
        axes.vlines(worst + gap * place, first - 0.2, last + 0.2, color=INK, lw=2.5)
    names = [method_name(comparison, method) for method in table["method"]]
    name_rows(axes, [f"{name} ({rank:.2f})" for name, rank in zip(names, ranks, strict=True)], 28)
    axes.plot([1, 1 + test.critical_difference], [-1, -1], color=GREY, marker="|", ms=7)
    axes.annotate(
        f"CD = {test.critical_difference:.2f}", (1, -1), (0, 6), textcoords="offset points"
    )
    axes.set(ylim=(len(ranks) - 0.5, -2.1), xlim=(1 - gap, worst + gap * (len(groups) + 0.7)))
    axes.set_xticks(range(1, int(worst) + 1, math.ceil(worst / 5)))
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
