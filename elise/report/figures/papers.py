"""The figures of the two papers, from our runs, with the published values beside ours."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from elise.report.colours import Look, look_at
from elise.report.courses import OVER_REPEATS, MeanCurve, held_until
from elise.report.figures.active import lives_of_labels
from elise.report.figures.canvas import (
    COLOURS,
    GREY,
    INK,
    PALE,
    Plot,
    TimeAxis,
    legend,
    name_rows,
    new_plot,
    rank_ticks,
    shares,
    styled,
)
from elise.report.figures.lines import rank_lines
from elise.report.figures.marks import Entries, draw_course
from elise.report.study import Study
from elise.studies.papers.findings import Exhibit, Findings
from elise.studies.papers.pham2021_hypotheses import STRATEGIES, WRAPPERS
from elise.studies.papers.pham2021_published import AVERAGE

_RING = "The ring is the one measured accuracy that the paper's text gives."
_LATENCY_COLOURS = {
    "zero": INK,
    "constant": COLOURS[0],
    "normal": COLOURS[2],
    "exponential": COLOURS[1],
}


def paper_figures(
    findings: Findings, line: Study | None, only: int | None = None
) -> Iterator[Plot]:
    """Yield the plots of a paper in order, or of one figure. `line` has the runs of Figure 7."""
    for number in range(1, 10) if only is None else [only]:
        if exhibit := findings.exhibits.get(f"figure-{number}"):
            yield from _plots(exhibit)
        elif (findings.paper, number) == ("pham2021", 7) and line is not None:
            for plot, variant in lives_of_labels(line):
                strategy = variant.row["strategy"]
                latency = variant.settings.get("verification.mean", 0)
                plot.heading = f"Figure 7: the labels that {strategy} bought at latency {latency}"
                yield plot


def _plots(exhibit: Exhibit) -> Iterator[Plot]:
    title, table = exhibit
    if "bayes_rate" in table:
        yield _test_accuracy(title, table)
    elif "strategy" in table:
        for (strategy, budget), rows in table.groupby(["strategy", "budget"], sort=False):
            yield _rank_against_latency(f"{title}: {strategy}, at budget {100 * budget:g}%", rows)
    elif "budget" in table:
        for budget, rows in table.groupby("budget"):
            yield _rank_against_latency(f"{title}, at budget {100 * budget:g}%", rows)
    elif "data_set" in table:
        yield _ranks_beside_published(title, table)


@styled()
def _test_accuracy(title: str, table: pd.DataFrame) -> Plot:
    """Figures 2 to 4 of Marrs et al., with a panel for each mean latency."""
    curves = dict(list(table.groupby("latency", sort=False)))
    means = [*dict.fromkeys(name.partition(" ")[2] for name in curves if name != "zero")][:4] or [
        ""
    ]
    banded = OVER_REPEATS if table["low"].notna().any() else ""
    plot, grid = new_plot(
        title,
        "Accuracy on held-out examples after each episode.",
        banded,
        _RING if table["published"].notna().any() else "",
        height=0.5 + 2.0 * len(means),
        rows=len(means),
    )
    clock, longest = (
        TimeAxis({"dated": False, "first_at": 1, "last_at": 1}),
        max(curves.values(), key=len),
    )
    for axes, mean in zip(grid, means, strict=True):
        entries: Entries = {}
        for name, rows in curves.items():
            kind, _, own_mean = name.partition(" ")
            if own_mean in (mean, ""):
                colour = _LATENCY_COLOURS.get(kind, COLOURS[3])
                width = 1 if kind == "zero" else 1.5
                entries[kind] = draw_course(axes, clock, _course(rows), color=colour, lw=width)
        best = _course(longest)
        (entries["Bayes rate"],) = axes.plot(best.at, best.bayes_rate, ":", color=GREY)
        claimed = table[["latency", "at", "published"]].dropna()
        claimed = claimed[[name.partition(" ")[2] in (mean, "") for name in claimed["latency"]]]
        for name, at, share in claimed.itertuples(index=False):
            colour = _LATENCY_COLOURS.get(name.partition(" ")[0], COLOURS[3])
            axes.plot(at, share, "o", mfc="none", color=colour, ms=7, clip_on=False)
            entries["published"] = Line2D([], [], ls="", marker="o", mfc="none", color=GREY, ms=7)
        shares(axes.yaxis, "Accuracy")
        axes.sharey(grid[0])
        legend(axes, entries, f"Mean latency {mean}" if mean else "")
    clock.label(grid[-1].xaxis)
    return plot


def _course(rows: pd.DataFrame) -> MeanCurve:
    at, mean, low, high, best = (
        rows[["at", "accuracy", "low", "high", "bayes_rate"]].to_numpy(float).T
    )
    drift_points = at[1:][np.diff(rows["concept"]) > 0].tolist()
    return held_until(MeanCurve(at, mean, low, high, best, OVER_REPEATS), drift_points)


@styled()
def _rank_against_latency(title: str, rows: pd.DataFrame) -> Plot:
    methods = list(rows["algorithm"].unique())
    table = rows.rename(columns={"algorithm": "method", "latency": "value"})
    caption = f"Mean rank among {len(methods)} algorithms; 1 is the best. Bars are standard errors."
    looks = {method: _look(method, methods) for method in methods}
    return rank_lines(table, methods, "Latency", title, caption, looks=looks)


def _look(algorithm: str, algorithms: list[str]) -> Look:
    """A panel holds either the versions of one strategy, or the plain strategies."""
    if algorithm == "random":
        return Look(INK, "o")
    wrapper = algorithm.rpartition("+")[0]
    if wrapper:
        return look_at(1 + WRAPPERS.index(wrapper))
    has_versions = any(other.endswith(f"+{algorithm}") for other in algorithms)
    return look_at(0 if has_versions else STRATEGIES.index(algorithm))


@styled()
def _ranks_beside_published(title: str, table: pd.DataFrame) -> Plot:
    """Figures 6 and 9 of Pham et al.: each data set's rank, ours and the published one."""
    table = table[table["data_set"] != AVERAGE]
    algorithms, data_sets = (list(table[key].unique()) for key in ("algorithm", "data_set"))
    plot, (axes,) = new_plot(
        title,
        f"In each row, from the top: {', '.join(data_sets)}. Rank 1 is the best.",
        height=0.8 + 0.25 * (len(data_sets) - 1),
    )
    offsets = (table["data_set"].map(data_sets.index) + 0.5) / len(data_sets) - 0.5
    rows = table["algorithm"].map(algorithms.index) + 0.8 * offsets
    (ours,) = axes.plot(table["mean_rank"], rows, "o", color=COLOURS[0], ms=2.5)
    (published,) = axes.plot(table["published"], rows, "o", mfc="none", color=COLOURS[1], ms=6)
    for row in range(1, len(algorithms)):
        axes.axhline(row - 0.5, color=PALE, lw=0.6)
    axes.set_xlim(0.7, len(algorithms) + 0.3)
    name_rows(axes, algorithms)
    axes.set(xticks=rank_ticks(len(algorithms)), xlabel="Mean rank")
    legend(axes, {"ours": ours, "published": published})
    return plot
