"""A line for each method against a setting, in as many panels as it takes to tell them apart."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from elise.report.colours import Look, look_at
from elise.report.figures.canvas import (
    MARKERS,
    Plot,
    legend,
    new_plot,
    rank_ticks,
    text,
)
from elise.report.figures.marks import Entries
from elise.studies.statistics.wording import NO_LEAD, marked

_LINES_IN_A_PANEL = 7
_LETTERS_ALONG = 44


def rank_lines(
    table: pd.DataFrame,
    methods: list[str],
    setting: str,
    heading: str,
    *caption: str,
    looks: Mapping[str, Look] | None = None,
) -> Plot:
    """Draw `mean_rank` and `rank_error` against `value`, the best at the top."""
    rank, error = table["mean_rank"], table["rank_error"]
    table = table.assign(mean=rank, low=rank - error, high=rank + error)
    plot = lines_against(table, methods, setting, heading, *caption, looks=looks)
    worst = np.fmax(rank, rank + error)[table["method"].isin(methods)].max()
    ticks = rank_ticks(worst * 1.05)
    for axes in plot.axes:
        axes.set(ylim=(worst + 0.05 * worst, 1 - 0.05 * worst), yticks=ticks, ylabel="Mean rank")
    return plot


def lines_against(
    table: pd.DataFrame,
    methods: list[str],
    setting: str,
    heading: str,
    *caption: str,
    looks: Mapping[str, Look] | None = None,
) -> Plot:
    """Draw `mean`, with a bar from `low` to `high`, against `value` for each `method`.

    Without `looks`, the methods get theirs in order.
    """
    panels = _panels(methods)
    looks = looks or {method: look_at(place) for place, method in enumerate(methods)}
    overspent = set(table["method"][table["overspent"].eq(True)]) if "overspent" in table else set()
    overspent &= set(methods)
    plot, grid = new_plot(
        heading,
        *caption,
        "Points are set a little apart, so that none hides another.",
        "Pale lines are those of the other panels." if len(panels) > 1 else "",
        f"Dotted lines with hollow points went over budget. {NO_LEAD}" if overspent else "",
        height=2.8 if len(panels) == 1 else 0.5 + 1.75 * len(panels),
        rows=len(panels),
    )
    values = list(dict.fromkeys(table["value"]))
    numeric = not any(isinstance(value, str) for value in values)
    values = sorted(values) if numeric else values
    places = np.array(values, float) if numeric and _spaced(values) else np.arange(len(values))
    lines = {
        method: rows.set_index("value").reindex(values)[["mean", "low", "high"]].to_numpy(float).T
        for method, rows in table[table["method"].isin(methods)].groupby("method")
    }
    for axes, (title, labels) in zip(grid, panels.items(), strict=True):
        for method in sorted(lines.keys() - labels.keys()):
            axes.plot(places, lines[method][0], color="#e2e2e2", lw=0.8, zorder=1)
        entries: Entries = {}
        for index, (method, label) in enumerate(labels.items()):
            if method in lines:
                mean, low, high = lines[method]
                nudged = places + (index - (len(labels) - 1) / 2) * 0.007 * np.ptp(places)
                colour, marker = looks[method]
                if [looks[other] for other in labels].count(looks[method]) > 1:
                    marker = MARKERS[index]
                axes.vlines(nudged, low, high, color=colour, lw=0.9)
                name = marked(label, method in overspent)
                (line,) = axes.plot(nudged, mean, color=colour, marker=marker, lw=1.2)
                if method in overspent:
                    line.set(linestyle=":", markerfacecolor="white")
                entries[name] = line
        axes.sharey(grid[0])
        legend(axes, entries, title)
    _name_values(grid[-1], places, values, setting)
    return plot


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
