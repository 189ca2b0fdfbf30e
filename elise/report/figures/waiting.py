"""A metric against how long the examples had waited for their labels."""

from typing import Any

import numpy as np

from elise.base.reading.aggregates import reevaluated
from elise.metrics.names import WITH_CLASS
from elise.report.figures.canvas import Plot, counts, legend, new_plot, shares, styled, text
from elise.report.figures.marks import Entries, line_styles
from elise.report.study import NothingToShow, Study
from elise.results.wording import SHARES, metric_name, metric_title
from elise.studies.statistics.paired import mean_interval


@styled()
def reevaluation(study: Study, metric: str | None = None, world: int | str = 0) -> Plot:
    """A metric in each bin of the wait for a label, such as "kappa" or "recall:fraud"."""
    study.first(lambda variant: variant.has("metrics.reevaluate"), "has metrics.reevaluate set")
    metric = metric or study.metric
    name, _, class_name = metric.partition(":")
    curves = {}
    for variant in study.shown(world):
        of_class = (class_name or variant.row["positive"]) if name in WITH_CLASS else None
        _, bins, values = reevaluated(study.store, variant.ids, name, of_class)
        if len(bins):
            curves[variant] = np.array([mean_interval(values[bins == b]) for b in np.unique(bins)])
    if not curves:
        raise NothingToShow(f"No run of {study.name} was re-evaluated on {metric}.")

    banded = any(np.isfinite(curve[:, 1]).any() for curve in curves.values())
    plot, (axes,) = new_plot(
        f"{metric_title(metric)} during the wait"
        + (f": {study.world(world)[0]}" if len(study.worlds) > 1 else ""),
        f"The {metric_name(metric)} of the same examples, classified again while they wait for "
        "their labels. Each point is the end of a bin: the first is the first prediction, and the "
        "last is the one just before the label is learned.",
        "Bands are 95% intervals of the mean over repeats."
        if banded and not study.runs[0].has_fixed_rows
        else "",
    )
    styles = line_styles(study, list(curves))
    entries: Entries = {}
    for variant, label in study.names_among(list(curves)).items():
        mean, low, high = curves[variant].T
        waited = np.arange(len(mean)) / (len(mean) - 2)
        waited[-1] = 1.15
        style: dict[str, Any] = styles[variant] | {"markevery": None}
        style.setdefault("marker", ".")
        (entries[label],) = axes.plot(waited, mean, **style)
        if not variant.runs[0].has_fixed_rows:
            axes.fill_between(waited, low, high, color=style["color"], alpha=0.16, lw=0)
    axes.set_xticks([0, 0.25, 0.5, 0.75, 1, 1.15], ["first", "25%", "50%", "75%", "100%", "last"])
    axes.set_xlabel("Share of the wait that had passed")
    axes.margins(x=0.03)
    (shares if name in SHARES else counts)(axes.yaxis, text(metric_title(metric)))
    legend(axes, entries)
    return plot
