"""Figures of the labels' way back: latency, labels in flight, and the fate of examples."""

import numpy as np
from matplotlib.patches import Patch

from elise.base.storing.record import FATES
from elise.core.words import counted
from elise.report.courses import mean_curve
from elise.report.figures.accuracy import listed_variants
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
from elise.report.figures.marks import Entries, draw_drifts, draw_quantiles
from elise.report.study import NothingToShow, Study
from elise.report.variant import StoredVariant
from elise.results.stored_lives import StoredLives
from elise.results.wording import percent

_SHARES = np.linspace(0, 1, 201)
_FATE_COLOURS = (COLOURS[0], PALE, COLOURS[1], COLOURS[4])
_ROOM_FOR_A_LABEL = 0.25
_MOST_CLASSES = len(COLOURS)


@styled()
def latency(study: Study) -> Plot:
    """The distribution of latency in each class."""
    variant, lives = _late_lives(study)
    spreads = lives.latency_quantiles(_SHARES)
    names = sorted(
        sorted(spreads, key=lambda name: -spreads[name].n_labels)[:_MOST_CLASSES],
        key=lives.run.classes.index,
    )
    # A few very late labels would squeeze all the others against the axis.
    longest = max(spreads[name].quantiles[-3] for name in names) or np.nanmax(lives.latency)
    plot, (axes,) = new_plot(
        "Latency by class",
        "Of the labels that came back, the share that took no longer than a given time.",
        f"These are the {len(names)} commonest of {len(spreads):,} classes."
        if len(names) < len(spreads)
        else "",
        _still_out(lives),
        study.source(variant, lives.run["run_id"]),
    )
    unit, suffix = TimeAxis(lives.run).unit(longest)
    entries: Entries = {}
    for index, name in enumerate(names):
        times = np.concatenate(
            [[0], spreads[name].quantiles, [max(longest * 1.1, spreads[name].quantiles[-1])]]
        )
        dashes = ("-", "--", "-.", ":")[index % 4]
        (entries[name],) = axes.plot(times / unit, [0, *_SHARES, 1], dashes, color=COLOURS[index])
    axes.set(xlim=(0, 1.1 * longest / unit), ylim=(0, 1.02))
    counts(axes.xaxis, "Latency" + suffix)
    shares(axes.yaxis, "Labels back")
    legend(axes, entries)
    return plot


@styled()
def latency_over_time(study: Study) -> Plot:
    """Latency against the time at which the example was classified."""
    variant, lives = _late_lives(study, changing=True)
    plot, (axes,) = new_plot(
        "Latency over time",
        "How long the labels of the examples classified at each time took to come back.",
        _still_out(lives),
        study.source(variant, lives.run["run_id"]),
    )
    clock, came = TimeAxis(lives.run), ~np.isnan(lives.latency)
    waits = lives.latency[came]
    entries = draw_quantiles(axes, clock, lives.classified_at[came], waits, "Latency")
    clock.label(axes.xaxis, "Classified")
    legend(axes, entries)
    return plot


def changes_latency(variant: StoredVariant) -> bool:
    return variant.has("verification.trend", "administration.trend", "stream.label_time")


def _late_lives(study: Study, changing: bool = False) -> tuple[StoredVariant, StoredLives]:
    changing = changing and any(map(changes_latency, study.variants))
    variant, lives = study.lives(
        lambda v: v.row["arrived"] and not v.instant and (changes_latency(v) or not changing),
        "got a late label back",
    )
    if not (lives.latency > 0).any():
        raise NothingToShow(f"In run {lives.run['run_id']}, no label came late.")
    return variant, lives


def _still_out(lives: StoredLives) -> str:
    if not (pending := lives.run["pending"]):
        return ""
    return f"It leaves out {counted(pending, 'example')} still pending, whose wait is not known."


@styled()
def in_flight(study: Study) -> Plot:
    """How many labels were on their way at each time."""
    variant = study.lead
    at, out = mean_curve(study.store, variant, "in_flight")
    if out.max() <= 0:
        raise NothingToShow(f"No label of {study.names[variant]} was ever in flight.")
    plot, (axes,) = new_plot(
        "Labels in flight",
        "Examples that had been classified and were waiting for a label, whether or not it came.",
        study.source(variant),
    )
    clock = TimeAxis(variant.row)
    axes.fill_between(clock(at), out, color=COLOURS[0], alpha=0.16, lw=0)
    axes.plot(clock(at), out, color=COLOURS[0])
    entries = draw_drifts(axes, clock, variant)
    axes.set_ylim(bottom=0)
    counts(axes.yaxis, "Labels", whole=out.max() > 3)
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


@styled()
def fates(study: Study) -> Plot:
    """What became of the examples: by variant or, for a single one, by class."""
    variants, note = listed_variants(study)
    table = {name: [variant.mean(fate) for fate in FATES] for variant, name in variants.items()}
    if len(study.variants) == 1:
        note = study.source(study.lead)
        if study.lead.recorded:
            _, lives = study.lives(lambda variant: True, "")
            table = {"all classes": [lives.run[fate] for fate in FATES]}
            for name, found in list(lives.fates().items())[:_MOST_CLASSES]:
                table["class not known" if name is None else f"class {name}"] = list(found.values())
            note = study.source(study.lead, lives.run["run_id"])
    plot, (axes,) = new_plot(
        "The fate of examples",
        "By the end of the run, an example's label had arrived, had not been selected, could not "
        "be tracked, or was still pending.",
        note,
        height=0.9,
    )
    parts = np.array(list(table.values()))
    parts = parts / parts.sum(axis=1, keepdims=True)
    entries: Entries = {}
    for fate, colour, widths, ends in zip(
        FATES, _FATE_COLOURS, parts.T, parts.cumsum(axis=1).T, strict=True
    ):
        if widths.any():
            axes.barh(range(len(table)), widths, 0.8, left=ends - widths, color=colour)
            entries[fate] = Patch(color=colour)
            ink = "white" if fate == "arrived" else "black"
            for row in np.flatnonzero(widths >= _ROOM_FOR_A_LABEL):
                place = ends[row] - widths[row] / 2, row
                axes.annotate(
                    percent(widths[row]), place, ha="center", va="center_baseline", color=ink
                )
    axes.set_xlim(0, 1)
    name_rows(axes, list(table))
    shares(axes.xaxis, "Examples")
    axes.set_xticks([0, 0.5, 1])
    legend(axes, entries)
    return plot
