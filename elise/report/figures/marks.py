"""Marks that several figures draw: drift points, lines with bands, stacks, and dots in rows."""

import json
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from elise.core.arrays import Array, Floats
from elise.report.colours import Look
from elise.report.courses import MeanCurve
from elise.report.figures.canvas import COLOURS, INK, MARKERS, PALE, TimeAxis, counts
from elise.report.study import Study
from elise.report.variant import StoredVariant
from elise.studies.statistics.paired import mean_interval

Entries = dict[str, Artist]
_DASHES = ("-", (0, (1, 0.8)), (0, (4, 1, 1, 1)))
_MOST_DRIFT_LINES = 12
_MOST_ALARMS = 400
MOST_BARS = 100


def line_styles(
    study: Study, variants: Sequence[StoredVariant]
) -> dict[StoredVariant, dict[str, Any]]:
    """A method has its colour. Twins are dashed, and other lines of one colour differ in style."""
    twins = any(not variant.instant for variant in variants)
    alike: dict[str, list[Hashable]] = defaultdict(list)
    styles = {}
    for variant in variants:
        colour = study.look(variant.ids[0]).colour
        if variant.treatment not in alike[colour]:
            alike[colour].append(variant.treatment)
        place = alike[colour].index(variant.treatment)
        thin = variant.baseline and not all(other.baseline for other in variants)
        styles[variant] = {
            "color": colour,
            "linestyle": "--" if variant.instant and twins else _DASHES[place % len(_DASHES)],
            "linewidth": 1.0 if thin else 1.5,
        }
        if place:
            styles[variant] |= {"marker": MARKERS[(place - 1) % len(MARKERS)], "markevery": 0.15}
    return styles


def palette(size: int) -> list[str]:
    """Return colours for things in order, such as concepts, however many there are."""
    if size <= len(COLOURS):
        return list(COLOURS[:size])
    return [to_hex(colour) for colour in colormaps["viridis"](np.linspace(0, 1, size))]


def draw_course(
    axes: Axes, clock: TimeAxis, course: MeanCurve, band: bool = True, **style: Any
) -> Artist:
    at = clock(course.at)
    if band and course.band:
        axes.fill_between(at, course.low, course.high, color=style["color"], alpha=0.16, lw=0)
    style.setdefault("marker", "o" if len(at) < 3 else "")
    return axes.plot(at, course.mean, **style)[0]


def draw_drifts(axes: Axes, clock: TimeAxis, variant: StoredVariant) -> Entries:
    """Mark each drift within the stream. A gradual one is shaded for as long as it lasts."""
    points = [at for at in variant.drift_points if at <= variant.row["last_at"]]
    entries: Entries = {}
    for at, width in zip(points, _widths(variant, len(points)), strict=False):
        if width:
            span = axes.axvspan(*clock([at, at + width]), color=PALE, alpha=0.45, lw=0, zorder=0)
            entries["gradual drift"] = span
        elif len(points) <= _MOST_DRIFT_LINES:
            entries["drift"] = axes.axvline(
                float(clock(at)), color="#444444", lw=0.8, ls=(0, (4, 2, 1, 2)), zorder=1
            )
    if len(points) > _MOST_DRIFT_LINES:
        along_the_foot = axes.get_xaxis_transform()
        entries["drift"] = axes.plot(
            clock(points), np.full(len(points), 0.02), "|", color=INK, transform=along_the_foot
        )[0]
    return entries


def draw_alarms(
    axes: Axes, clock: TimeAxis, rows: Sequence[tuple[Floats, Mapping[str, Any]]]
) -> Artist:
    """Mark times in rows below all that is drawn, each on a rule in the style of its line."""
    low, high = axes.get_ylim()
    step = 0.05 * (high - low)
    for place, (times, style) in enumerate(rows, 1):
        level = low - step * (place - 0.5)
        axes.axhline(level, color=style["color"], ls=style["linestyle"], lw=0.6, alpha=0.6)
        if len(times) > _MOST_ALARMS:  # no more can be told apart
            width = np.ptp(times) / _MOST_ALARMS or 1.0
            times = times[np.unique((times - times[0]) // width, return_index=True)[1]]
        axes.plot(clock(times), np.full(len(times), level), "|", color=style["color"], ms=6)
    axes.set_ylim(low - step * (len(rows) + 0.2), high)
    return Line2D([], [], ls="", marker="|", color=INK, ms=6)


def _widths(variant: StoredVariant, n_drifts: int) -> list[float]:
    """Only between universes does a drift start at its point and end a stated time later."""
    widths = np.ravel(json.loads(str(variant.settings.get("stream.drift_width", 0)))).tolist()
    if not variant.has("stream.universes") or len(widths) not in (1, len(variant.drift_points)):
        widths = [0]
    return widths * n_drifts if len(widths) == 1 else widths


def draw_stack(
    axes: Axes, edges: Floats, layers: Mapping[str, Array], colours: Sequence[str]
) -> Entries:
    """Stack counts as steps between `edges`."""
    entries: Entries = {}
    floor = np.zeros(len(edges) - 1)
    for (name, heights), colour in zip(layers.items(), colours, strict=False):
        axes.stairs(floor + heights, edges, baseline=floor, fill=True, color=colour, lw=0)
        entries[name], floor = Patch(color=colour), floor + heights
    axes.set_ylim(bottom=0)
    return entries


def draw_means(axes: Axes, samples: Sequence[Floats], series: int = 0, n_series: int = 1) -> Artist:
    """Draw the mean of each row's repeats as a dot, with its 95% interval."""
    nothing = (np.nan,) * 3
    mean, low, high = np.array([mean_interval(s) if len(s) else nothing for s in samples]).T
    rows = np.arange(len(samples)) + (series - (n_series - 1) / 2) * 0.6 / n_series
    axes.hlines(rows, low, high, color=COLOURS[series], lw=1.2)
    axes.margins(x=0.08)
    return axes.plot(mean, rows, MARKERS[series], color=COLOURS[series], ms=5.5)[0]


def draw_in_rows(axes: Axes, intervals: Any, looks: Sequence[Look]) -> None:
    """Draw a mean with its low and high end in each row, in the colour of that row's method."""
    for row, ((mean, low, high), look) in enumerate(zip(intervals, looks, strict=True)):
        axes.hlines(row, low, high, color=look.colour, lw=1.2)
        axes.plot(mean, row, look.marker, color=look.colour, ms=5.5)
    axes.margins(x=0.08)


def equal_edges(times: Floats, most: int = 60) -> Floats:
    """Return the edges of equal intervals that cover the times."""
    first, last = times.min(), times.max()
    n_bins = int(np.clip(len(times) // 20, 1, most))
    return np.linspace(first, last if last > first else first + n_bins, n_bins + 1)


def draw_quantiles(axes: Axes, clock: TimeAxis, times: Floats, spans: Floats, what: str) -> Entries:
    """Draw the median of some lengths of time, and the range of the middle 80%, over time.

    The times are in order.
    """
    edges = equal_edges(times, 40)
    parts = np.split(spans, times.searchsorted(edges[1:-1]))
    quantiles = np.array([np.quantile(p if len(p) else np.nan, [0.1, 0.5, 0.9]) for p in parts])
    unit, suffix = clock.unit(float(np.nanmax(quantiles)))
    low, median, high = np.transpose(quantiles) / unit
    middles = clock((edges[1:] + edges[:-1]) / 2)
    band = axes.fill_between(middles, low, high, color=COLOURS[0], alpha=0.2, lw=0)
    (line,) = axes.plot(middles, median, color=COLOURS[0], marker="o", ms=2)
    axes.set_ylim(bottom=0)
    counts(axes.yaxis, what + suffix)
    return {"median": line, "middle 80%": band}
