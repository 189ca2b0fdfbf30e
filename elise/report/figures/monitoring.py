"""A metric window by window: the settled past, and the estimate with its band."""

import numpy as np
from matplotlib.artist import Artist

from elise.pending.estimates import Estimate
from elise.report.figures import canvas
from elise.report.figures.canvas import COLOURS, GREY, INK, Plot, TimeAxis
from elise.results.wording import SHARES
from elise.studies.monitoring.status import Status

_ESTIMATE, _WARNING = COLOURS[:2]
_SETTLED_WINDOWS = 40  # more would squeeze the estimates into a corner
_MOST_MARKED = 60


def course(found: Status, metric: str, segment: int | None = None) -> Plot:
    windows = found.course(metric, segment)
    if len(windows) > 2 and windows[0].until - found.watch.log.times[0] < found.watch.window / 2:
        windows = windows[1:]  # the log starts late in it, and its few rows would set the scale
    n_settled = next((n for n, each in enumerate(windows) if each.method != "known"), len(windows))
    first = max(0, n_settled - max(_SETTLED_WINDOWS, len(windows) - n_settled))
    windows, n_settled = windows[first:], n_settled - first
    name = found.name(metric)
    heading = title = name[0].upper() + name[1:]
    if segment is not None and found.watch.segments is not None:
        heading += f" where {found.watch.segments.column} is {found.segments[segment]!r}"
    caption = f"Each point is the {found.span(found.watch.window)} up to its time."
    if first:
        caption += " Earlier windows are not drawn."

    with canvas.styled():
        plot, [axes] = canvas.new_plot(heading, caption)
        ends = {"first_at": windows[0].until, "last_at": windows[-1].until}
        place = TimeAxis({"dated": found.watch.reading.dated} | ends)
        x = place(_column(windows, "until"))
        observed, estimate, low, high = (
            _column(windows, field) for field in ("observed", "estimate", "low", "high")
        )
        line = ".-" if len(windows) <= _MOST_MARKED else "-"
        entries: dict[str, Artist] = {}
        if n_settled:
            past = slice(n_settled)
            [entries["labels are in"]] = axes.plot(x[past], estimate[past], line, color=INK)
        if n_settled < len(windows):
            out = slice(max(0, n_settled - 1), None)  # joined to the last settled window
            band = axes.fill_between(x[out], low[out], high[out], color=_ESTIMATE, alpha=0.2, lw=0)
            axes.vlines(x[-1], low[-1], high[-1], color=_ESTIMATE, lw=1)
            if found.estimates.reason:
                entries["bounds"] = band
            else:
                [entries["estimate"]] = axes.plot(x[out], estimate[out], line, color=_ESTIMATE)
                entries["90% interval"] = band
            [entries["observed so far"]] = axes.plot(x[out], observed[out], ":", color=GREY)
        if change := found.worsening(metric, segment):
            label = "higher from here" if metric == "positive_rate" else "worse from here"
            entries[label] = axes.axvline(float(place(change.since)), color=_WARNING, lw=1, ls="--")
        if (short_since := _labels_short_since(found, segment)) > windows[0].since:
            at = float(place(short_since))
            entries["labels short from here"] = axes.axvline(at, color=GREY, lw=1, ls="--")
        for test in found.watch.requirements:
            if test.measure.metric == metric and segment is None:
                entries["required"] = axes.axhline(test.bound, color=_WARNING, lw=1)
        label_axis = canvas.shares if metric in SHARES else canvas.counts
        label_axis(axes.yaxis, canvas.text(title, width=28))
        place.label(axes.xaxis, "End of the window")
        canvas.legend(axes, entries)
    return plot


def _labels_short_since(found: Status, segment: int | None) -> float:
    pace = found.estimates.pace
    if (stall := pace.stall) and (segment is None or segment in (stall.segments or found.segments)):
        return stall.since
    if pace.gap:
        return pace.gap.since
    return -np.inf if pace.stopped_since is None else pace.stopped_since


def _column(windows: list[Estimate], field: str) -> np.ndarray:
    return np.array([getattr(each, field) for each in windows])
