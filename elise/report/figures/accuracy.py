"""Figures of how well the learners did."""

import numpy as np

from elise.core.errors import EliseError, suggest
from elise.core.time import format_moment
from elise.metrics.tally import BOUNDS, METRICS, PER_CLASS
from elise.report import courses
from elise.report.figures.canvas import (
    COLOURS,
    INK,
    Plot,
    Timeline,
    counts,
    legend,
    name_rows,
    new_plot,
    shares,
    styled,
)
from elise.report.figures.marks import Entries, draw_course, draw_drifts, draw_means, line_styles
from elise.report.naming import varying, words
from elise.report.study import NothingToShow, Study
from elise.report.variant import Variant
from elise.results.readings import READINGS
from elise.results.wording import metric_name
from elise.studies.over_time import metrics_over_time

MOST_ROWS = 24
_BASES = {
    "held-out": "Accuracy on held-out examples of the concept in force, after each episode.",
    "prequential": "Share of the stream's examples classified correctly as they came.",
}


@styled()
def accuracy(study: Study, basis: str | None = None, world: int | str = 0) -> Plot:
    """Accuracy over time, with confidence bands, drift points and the Bayes rate.

    `basis` is "held-out", the default where episodes were tested, or "prequential".
    `world` picks one of several streams, by its number from 0 or its title.
    """
    (title, everyone), shown = study.world(world), study.shown(world)
    tested = all(len(variant.values("test_accuracy")) for variant in shown)
    basis = basis or ("held-out" if tested else "prequential")
    if basis not in _BASES:
        raise EliseError(f"basis is {basis!r}. Give 'held-out' or 'prequential'.")
    if basis == "held-out" and not tested:
        raise NothingToShow("Some of these runs were not tested. See episodes.test.")
    read = courses.held_out if basis == "held-out" else courses.prequential
    drawn = {variant: read(study.store, variant) for variant in shown}
    if not any(len(course.at) for course in drawn.values()):
        raise NothingToShow(f"No example of {study.name} was scored.")

    plot, (axes,) = new_plot(
        ("Held-out accuracy" if basis == "held-out" else "Accuracy over time")
        + f": {title}" * (len(study.worlds) > 1),
        _BASES[basis],
        *dict.fromkeys(course.band for course in drawn.values()),
        _chosen(study, shown, everyone),
        height=2.9,
    )
    clock, styles = Timeline(shown[0].row), line_styles(study, shown)
    only_baselines = all(variant.baseline for variant in shown)
    entries: Entries = {
        name: draw_course(
            axes, clock, drawn[variant], only_baselines or not variant.baseline, **styles[variant]
        )
        for variant, name in study.names_among(shown).items()
    }
    longest = max(drawn.values(), key=lambda course: course.at.max(initial=-np.inf))
    if np.isfinite(longest.bayes_rate).any():
        entries["Bayes rate"] = axes.plot(
            clock(longest.at), longest.bayes_rate, ":", color=INK, lw=1.2
        )[0]
    entries |= draw_drifts(axes, clock, shown[0])
    if longest.at[-1] > shown[0].row["last_at"] + 0.05 * np.ptp(longest.at):
        end = format_moment(shown[0].row["last_at"], clock.dated)
        plot.caption += f" The stream ends at {end}; after that, only late labels come."
    shares(axes.yaxis, "Accuracy")
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.005))
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


def _chosen(study: Study, shown: list[Variant], everyone: list[Variant]) -> str:
    if len(shown) == len(everyone):
        return ""
    told_apart = varying([variant.others for variant in shown])
    fixed = [key for key in varying([v.others for v in everyone]) if key not in told_apart]
    condition = ", ".join(words(shown[0].runs[0], fixed))
    return (
        f"Of {len(everyone):,} variants, these are the best on average, a middling one and the "
        f"worst{f' with {condition}' * bool(condition)}."
    )


@styled()
def observed(study: Study) -> Plot:
    """True accuracy over time, beside the accuracy that the system's owner could see."""
    variant = study.first(
        lambda variant: len(variant.values("observed_accuracy")), "got a label back in time"
    )
    true, seen = (courses.prequential(study.store, variant, late) for late in (False, True))
    plot, (axes,) = new_plot(
        "True and observed accuracy",
        "True accuracy counts every example when it is classified. Observed accuracy counts only "
        "labels that came back, when they came: it is all that the system's owner could see.",
        true.band,
        study.source(variant),
    )
    clock = Timeline(variant.row)
    entries = {
        "true": draw_course(axes, clock, true, color=COLOURS[0]),
        "observed": draw_course(axes, clock, seen, color=COLOURS[1], linestyle="--"),
    }
    entries |= draw_drifts(axes, clock, variant)
    shares(axes.yaxis, "Accuracy")
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


@styled()
def readings(study: Study) -> Plot:
    """True, observed and weighted accuracy of each variant, where filters bias the labels."""
    study.first(
        lambda variant: variant.has("filters", "noise", "provisional", "review"),
        "filters or alters its labels",
    )
    rows, left_out = listed_variants(study)
    plot, (axes,) = new_plot(
        "Bias of the observed accuracy",
        "Accuracy over all examples (true), and over the labels that had come back by the end "
        "(observed).",
        height=0.9,
    )
    samples = {name: study.scores(list(rows), name, "accuracy") for name in READINGS}
    samples = {name: values for name, values in samples.items() if any(map(len, values))}
    entries = {
        name: draw_means(axes, values, series, len(samples))
        for series, (name, values) in enumerate(samples.items())
    }
    if "weighted" in samples:
        plot.caption += (
            " Weighted accuracy divides each of those labels by its chance of coming back."
        )
    plot.caption = " ".join(filter(None, [plot.caption, _intervals(study), left_out]))
    plot.set_figheight(plot.get_figheight() + 0.12 * len(rows))
    name_rows(axes, list(rows.values()))
    shares(axes.xaxis, "Accuracy")
    legend(axes, entries)
    return plot


@styled()
def costs(study: Study) -> Plot:
    """The total cost of each variant's decisions, the lowest first."""
    study.first(
        lambda variant: variant.has("metrics.costs"), "has costs. Give them under [metrics]"
    )
    totals = dict(
        zip(study.variants, study.scores(study.variants, "true", "total_cost"), strict=True)
    )
    rows = sorted((v for v in totals if len(totals[v])), key=lambda variant: totals[variant].mean())
    if not rows:
        raise NothingToShow(f"No example of {study.name} has a known cost.")
    plot, (axes,) = new_plot(
        "Cost",
        "The cost of all decisions in a run, by the table under [metrics].",
        _intervals(study),
        f"These are the {MOST_ROWS} cheapest of {len(rows):,} variants." * (len(rows) > MOST_ROWS),
        height=0.9,
    )
    rows = rows[:MOST_ROWS]
    draw_means(axes, [totals[variant] for variant in rows])
    name_rows(axes, list(study.names_among(rows).values()), width=30)
    counts(axes.xaxis, "Total cost")
    axes.locator_params(axis="x", nbins=3)
    return plot


@styled()
def metric_over_time(study: Study, metric: str = "cost", windows: int = 20) -> Plot:
    """Any overall metric of one run, such as "cost" or "roc_auc", window by window."""
    overall = [name for name in METRICS if name not in (*PER_CLASS, *BOUNDS)]
    if metric not in overall:
        raise EliseError(f"There is no overall metric {metric!r}. {suggest(metric, overall)}")
    name = metric_name(metric)
    variant, lives = study.lives(
        lambda variant: variant.recorded and len(study.scores([variant], "true", metric)[0]),
        f"has its examples stored and a value for {name}",
    )
    table = metrics_over_time(study.store, [lives.run["run_id"]], windows=windows)
    table = table[(table["metric"] == metric) & table["value"].notna()]
    if table.empty:
        raise NothingToShow(f"The base does not hold what {name} over time would take.")
    title = name[0].upper() + name[1:]
    plot, (axes,) = new_plot(
        f"{title} over time",
        "The true reading goes by classification time, and the observed one by the label's time.",
        study.source(variant, lives.run["run_id"]),
    )
    clock, entries = Timeline(variant.row), Entries()
    for reading, rows in table.groupby("reading", sort=False):
        series, middles = list(READINGS).index(reading), clock((rows["since"] + rows["at"]) / 2)
        dashes = ("-", "--", "-.")[series]
        (entries[reading],) = axes.plot(
            middles, rows["value"], dashes, color=COLOURS[series], marker="."
        )
    entries |= draw_drifts(axes, clock, variant)
    counts(axes.yaxis, title)
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


def _intervals(study: Study) -> str:
    drawn = any(np.isfinite(variant.accuracy_interval()[0]) for variant in study.variants)
    return "Lines are 95% intervals of the mean over repeats." * drawn


def listed_variants(study: Study) -> tuple[dict[Variant, str], str]:
    """Return as many variants as can have a row each, by name, and a sentence on the rest."""
    if len(study.variants) <= MOST_ROWS // 2:
        return study.names_among(study.variants), ""
    (title, everyone), shown = study.world(), study.shown()
    stream = f"Only one stream is shown: {title}." * (len(study.worlds) > 1)
    return study.names_among(shown), f"{stream} {_chosen(study, shown, everyone)}".strip()
