"""Figures of active learning: spending, and the life of each bought label."""

import json
from collections.abc import Callable, Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.spatial import KDTree

from elise.core.arrays import Floats, Ints, Mask
from elise.core.errors import EliseError, suggest
from elise.core.seeds import Seeds
from elise.report.courses import mean_curve
from elise.report.figures.canvas import (
    COLOURS,
    GREY,
    INK,
    Plot,
    TimeAxis,
    counts,
    legend,
    new_plot,
    shares,
    styled,
    text,
)
from elise.report.figures.marks import Entries, draw_drifts, line_styles, palette
from elise.report.study import Study
from elise.report.variant import StoredVariant, without_twins
from elise.results.stored_lives import StoredLives
from elise.scenario.sources.synthetic import Synthetic

_MOST_BUYERS = 4
_MOST_LABELS = 220
_MOST_EXAMPLES = 20_000
_MOST_ATTRIBUTES = 8  # that are tried for the position
_CELLS = (240, 160)
_SHADE = "#f3d9a4"


@styled()
def spending(study: Study) -> Plot:
    """The share of the offered labels that had been bought by each time, beside the budget."""
    lead = study.first(lambda variant: variant.has("active"), "has a strategy that buys labels")
    shown = [v for v in study.shown() if v.has("active") and v.instant == lead.instant] or [lead]
    plot, (axes,) = new_plot(
        "Spending",
        "Of the labels on offer so far, the share that had been bought.",
        "Lines are means over repeats." if any(len(variant.runs) > 1 for variant in shown) else "",
    )
    clock, styles, entries = (
        TimeAxis(lead.row),
        line_styles(study, shown),
        Entries(),
    )
    settled = []
    for variant, name in study.names_among(shown).items():
        at, spent, offered = mean_curve(study.store, variant, "spent", "offered")
        share = spent / np.where(offered > 0, offered, np.nan)
        (entries[name],) = axes.plot(clock(at), share, **styles[variant])
        settled.append(np.nan_to_num(share[len(share) // 10 :]).max())
    budgets = sorted({variant.row["budget"] for variant in shown})
    for budget in budgets:
        entries["budget"] = axes.axhline(budget, color=INK, lw=1.2, ls=":")
    entries |= draw_drifts(axes, clock, shown[0])
    axes.set_ylim(0, min(1.02, 1.5 * max(*settled, *budgets)) or 1)
    if axes.dataLim.ymax > axes.get_ylim()[1]:
        plot.caption += " The first values lie above the plot."
    shares(axes.yaxis, "Bought")
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


@styled()
def bought_labels(study: Study, attribute: str | None = None, run_id: int | None = None) -> Plot:
    """Figure 7 of Pham et al. (2021): each bought label as a line at its position.

    The position is a numeric `attribute`; by default, the one that best separates the classes.
    `run_id` picks the variant that it belongs to.
    """
    variant, lives = study.lives(
        lambda v: v.has("active") and v.row["spent"] and run_id in (None, *v.ids), "bought a label"
    )
    bought = lives["queried"] == 1
    rows = _stretch(lives, bought, variant.drift_points)
    name, positions = _positions(lives, attribute)
    plot, (axes,) = new_plot(
        "The life of each bought label"
        + (f": {variant.method}" if len(study.variants) > 1 else ""),
        "Each line is a label at its example's position: dark while in flight, then in its "
        "class's colour until it leaves the window. After Figure 7 of Pham et al. (2021).",
        height=3.4,
    )
    clock, times = TimeAxis(lives.run), lives["classified_at"]
    earlier = bought & (np.arange(len(bought)) < rows.stop)
    entries = _draw_labels(axes, clock, lives, earlier, positions, times[rows][[0, -1]])
    if (best := _best_classifier(lives)) is not None:
        departs = lives.predicted[rows] != best(positions[rows, None], times[rows])
        departs &= lives.answered[rows]
        entries["not the best class"] = _shade(axes, clock(times[rows]), positions[rows], departs)
        plot.caption += (
            " A place is shaded if the example nearest to it was not given the best class."
        )
    else:
        judged = lives.in_cohort & (lives.true_classes >= 0)
        wrong = (judged & (lives.predicted != lives.true_classes))[rows]
        errors = clock(times[rows][wrong]), positions[rows][wrong]
        axes.plot(*errors, ".", ms=2, color=GREY, alpha=0.45, mew=0, zorder=1, rasterized=True)
        entries["misclassified"] = Line2D([], [], ls="", marker=".", color=GREY)
    if rows.stop - rows.start < lives.run["examples"]:
        plot.caption += (
            f" It shows {rows.stop - rows.start:,} of {lives.run['examples']:,} examples."
        )
    plot.caption += " " + study.source(variant, lives.run["run_id"])
    axes.grid(False)
    counts(axes.yaxis, text(name, 30, 1))
    clock.label(axes.xaxis)
    entries |= draw_drifts(axes, clock, variant)
    if times[rows.start] < times[rows.stop - 1]:
        axes.set_xlim(*clock(times[rows][[0, -1]]))
    legend(axes, entries)
    return plot


def lives_of_labels(study: Study) -> Iterator[tuple[Plot, StoredVariant]]:
    """Yield the bought labels of the first few variants that can show them."""
    buying = [v for v in study.variants if v.has("active") and v.recorded and v.row["spent"]]
    for variant in without_twins(buying)[:_MOST_BUYERS]:
        yield bought_labels(study, run_id=variant.ids[0]), variant


def _stretch(lives: StoredLives, bought: Mask, drift_points: list[float]) -> slice:
    """Return as many rows as one figure can show, around the first drift."""
    first, n_rows = lives.run["initial"], len(bought)
    length = min(n_rows - first, _MOST_EXAMPLES, _MOST_LABELS * (n_rows - first) // bought.sum())
    middle = lives["classified_at"].searchsorted(drift_points[0]) if drift_points else 0
    start = int(np.clip(middle - length // 3, first, n_rows - length))
    return slice(start, start + int(length))


def _positions(lives: StoredLives, attribute: str | None) -> tuple[str, Floats]:
    columns = lives.numeric_attributes()
    if attribute is not None and attribute not in columns:
        raise EliseError(f"{attribute!r} is no numeric attribute. {suggest(attribute, columns)}")
    if not columns:
        return "Utility when bought", lives["utility"]
    if attribute is None:
        known = ~np.isnan(lives["true_code"][:_MOST_EXAMPLES])
        codes = lives["true_code"][:_MOST_EXAMPLES][known].astype(int)
        attribute = max(
            list(columns)[:_MOST_ATTRIBUTES],
            key=lambda name: _separation(lives.attribute(columns[name], len(known))[known], codes),
        )
    return attribute, lives.attribute(columns[attribute], len(lives.streamed))


def _separation(values: Floats, codes: Ints) -> float:
    """Return the share of the variance that lies between classes."""
    codes, values = codes[np.isfinite(values)], values[np.isfinite(values)]
    if not len(values) or not np.ptp(values):
        return -1.0
    values = values - values.mean()
    between = np.bincount(codes, values) ** 2 / np.bincount(codes).clip(1)
    return float(between.sum() / (values**2).sum())


def _draw_labels(
    axes: Axes, clock: TimeAxis, lives: StoredLives, bought: Mask, positions: Floats, view: Floats
) -> Entries:
    start, arrival = lives["classified_at"][bought], lives["arrived_at"][bought]
    leaves = np.fmin(lives.left_at()[bought], view[1])
    arrival = np.fmin(arrival, view[1])
    visible = np.flatnonzero(np.maximum(leaves, arrival) >= view[0])[-3 * _MOST_LABELS :]
    start, arrival, leaves = (clock(v[visible].clip(view[0])) for v in (start, arrival, leaves))
    positions, codes = positions[bought][visible], lives.oracle_classes[bought][visible]
    entries: Entries = {"in flight": axes.hlines(positions, start, arrival, INK, lw=0.9, zorder=3)}
    colours = palette(len(lives.run.classes))
    for code in np.unique(codes[~np.isnan(codes)]).astype(int):
        own = (codes == code) & (leaves > arrival)
        lines = axes.hlines(positions[own], arrival[own], leaves[own], colours[code], lw=0.9)
        if len(colours) <= len(COLOURS):
            entries[f"class {lives.run.classes[code]}"] = lines
    return entries


def _best_classifier(lives: StoredLives) -> Callable[[Floats, Floats], Ints] | None:
    """Only on our own line is the best class a function of the one position that is drawn."""
    stream = json.loads(lives.run["settings"])["stream"]
    if stream.get("synthetic") != "line":
        return None
    return Synthetic(**stream).build(Seeds(0)).best_classes  # type: ignore[attr-defined]


def _shade(axes: Axes, times: Floats, positions: Floats, departs: Mask) -> Patch:
    """The base holds predictions and no classifier, so each cell takes the nearest example's."""
    length = np.ptp(times) or 1.0
    across, up = ((np.arange(size) + 0.5) / size for size in _CELLS)
    cells = np.stack(np.meshgrid(across, up), axis=-1)
    nearest = KDTree(np.column_stack([(times - times[0]) / length, positions])).query(cells)[1]
    axes.imshow(
        departs[nearest],
        ListedColormap(["white", _SHADE]),
        vmin=0,
        vmax=1,
        aspect="auto",
        interpolation="none",
        origin="lower",
        extent=(times[0], times[0] + length, 0, 1),
    )
    return Patch(color=_SHADE)
