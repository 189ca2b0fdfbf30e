"""Figures of feedback as it really works: reviewers, provisional labels and a noisy oracle."""

import numpy as np

from elise.core.words import counted
from elise.report.figures.canvas import (
    COLOURS,
    PALE,
    Plot,
    TimeAxis,
    counts,
    legend,
    name_rows,
    new_plot,
    shares,
    styled,
)
from elise.report.figures.marks import Entries, draw_quantiles, draw_stack, equal_edges
from elise.report.study import NothingToShow, Study
from elise.results.wording import percent

_MOST_CLASSES = 12


@styled()
def reviews(study: Study) -> Plot:
    """The reviewers' load, and how long cases waited for them."""
    variant, lives = study.lives(lambda v: v.has("review") and not v.instant, "has reviewers")
    queued = ~np.isnan(lives["queued_at"])
    if not queued.any():
        raise NothingToShow(f"In run {lives.run['run_id']}, no case was sent for review.")
    rows = queued.nonzero()[0][lives["queued_at"][queued].argsort(kind="stable")]
    times = lives["queued_at"][rows]
    waits = lives["reviewed_at"][rows] - times
    taken = ~np.isnan(waits)
    anyone_waited = bool((waits > 0).any())
    plot, panels = new_plot(
        "Reviewers' load and waits",
        f"Of {counted(len(times), 'case')} sent for review, {percent(taken.mean())} were reviewed.",
        "The rest waited too long, got their label another way, or were still queueing."
        if not taken.all()
        else "",
        "Waits are those of the reviewed cases."
        if anyone_waited
        else ("None had to wait." if taken.any() else ""),
        study.source(variant, lives.run["run_id"]),
        height=3.9 if anyone_waited else 2.5,
        rows=1 + anyone_waited,
    )
    clock, (edges, bins) = TimeAxis(lives.run), _days_or_bins(times)
    layers = {"reviewed": taken, "not reviewed": ~taken}
    sums = {
        name: np.bincount(bins, mask, len(edges) - 1) for name, mask in layers.items() if mask.any()
    }
    colours = [COLOURS[0] if name == "reviewed" else COLOURS[1] for name in sums]
    legend(panels[0], draw_stack(panels[0], clock(edges), sums, colours))
    counts(panels[0].yaxis, "Cases", whole=True)
    if anyone_waited:
        legend(panels[1], draw_quantiles(panels[1], clock, times[taken], waits[taken], "Wait"))
    clock.label(panels[-1].xaxis, "Queued")
    return plot


def _days_or_bins(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cases that are picked once a day would fall unevenly into intervals of another length."""
    moments, places = np.unique(times, return_inverse=True)
    if len(moments) < 2 or len(moments) > len(times) / 2:
        edges = equal_edges(times, 40)
        return edges, edges[1:-1].searchsorted(times, side="right")
    gap = np.diff(moments).min()
    width = gap * np.ceil((np.ptp(moments) / gap + 1) / 60)
    bins = ((moments - moments[0]) / width + 1e-6).astype(int)[places]
    return moments[0] + width * np.arange(bins.max() + 2), bins


@styled()
def provisional(study: Study) -> Plot:
    """What became of the provisional labels: confirmed, corrected or never verified."""
    variant, lives = study.lives(
        lambda v: v.has("provisional") and not v.instant, "has provisional labels"
    )
    assumed = ~np.isnan(lives["provisional_at"])
    if not assumed.any():
        raise NothingToShow(f"In run {lives.run['run_id']}, no label was assumed.")
    code, true_code = lives["provisional_code"], lives["true_code"]
    verified = assumed & ~np.isnan(lives["arrived_at"])
    overruled = [part.oracle_classes != part["provisional_code"] for part in lives.parts()]
    corrected = verified & np.concatenate(overruled)
    missed = assumed & ~corrected & (true_code != code) & ~np.isnan(true_code)
    name = lives.run.classes[int(code[assumed.argmax()])]
    plot, panels = new_plot(
        "Provisional labels and corrections",
        f"Of {counted(int(assumed.sum()), 'example')} assumed to be {name}, "
        f"{corrected.sum():,} were corrected later and {missed.sum():,} stayed wrong.",
        study.source(variant, lives.run["run_id"]),
        height=3.6 if (corrected | missed).any() else 2.4,
        rows=1 + bool((corrected | missed).any()),
    )
    clock, times = TimeAxis(lives.run), lives["provisional_at"]
    edges, right = equal_edges(times[assumed], 40), assumed & ~corrected & ~missed
    standing = {"confirmed": right & verified, "never verified": right & ~verified}
    wrong = {"corrected": corrected, "wrong, never corrected": missed}
    palettes = ((COLOURS[0], PALE), (COLOURS[4], COLOURS[6]))
    for axes, layers, colours in zip(panels, (standing, wrong), palettes, strict=False):
        sums = {name: np.histogram(times[mask], edges)[0] for name, mask in layers.items()}
        entries: Entries = draw_stack(axes, clock(edges), sums, colours)
        counts(axes.yaxis, "Labels", whole=True)
        legend(axes, {name: entries[name] for name in layers if layers[name].any()})
    clock.label(panels[-1].xaxis, "Assumed")
    return plot


@styled()
def noise(study: Study) -> Plot:
    """The share of each class's labels that the oracle got wrong."""
    variant, lives = study.lives(lambda variant: variant.has("noise"), "has label noise")
    totals, errors = np.zeros((2, len(lives.run.classes)), int)
    for part in lives.parts():
        came = ~np.isnan(part.latency)
        wrong = came & (part.oracle_classes != part.true_classes)
        totals += np.bincount(part.true_classes[came], minlength=len(totals))
        errors += np.bincount(part.true_classes[wrong], minlength=len(totals))
    if not totals.any():
        raise NothingToShow(f"In run {lives.run['run_id']}, no label came back.")
    codes = np.sort(
        (-totals).argsort(kind="stable")[: min(_MOST_CLASSES, np.count_nonzero(totals))]
    )
    plot, (axes,) = new_plot(
        "Label noise",
        f"The oracle was wrong about {errors.sum():,} of the {counted(totals.sum(), 'label')} that "
        f"came back ({percent(errors.sum() / totals.sum())}). "
        "Bars show that share in each true class.",
        study.source(variant, lives.run["run_id"]),
        height=0.9,
    )
    axes.barh(range(len(codes)), errors[codes] / totals[codes], 0.7, color=COLOURS[1])
    axes.set_xlim(0, None if errors.any() else 1)
    name_rows(axes, [lives.run.classes[code] for code in codes])
    shares(axes.xaxis, "Wrong labels")
    return plot
