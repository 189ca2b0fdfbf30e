"""Figures of how well the learners did."""

from itertools import cycle

import numpy as np

from elise.base.reading.aggregates import alarm_times
from elise.core.arrays import Floats
from elise.core.errors import EliseError, suggest
from elise.core.time import format_moment
from elise.metrics.names import BOUNDS, METRICS, WITH_CLASS, is_own
from elise.report import courses
from elise.report.figures.canvas import (
    COLOURS,
    INK,
    Plot,
    TimeAxis,
    counts,
    legend,
    name_rows,
    new_plot,
    shares,
    styled,
)
from elise.report.figures.marks import (
    Entries,
    draw_alarms,
    draw_course,
    draw_drifts,
    draw_in_rows,
    draw_means,
    line_styles,
)
from elise.report.naming import varying, words
from elise.report.study import NothingToShow, Study
from elise.report.variant import StoredVariant
from elise.results.over_time import windows_of
from elise.results.readings import READINGS
from elise.results.repeats import Repeats
from elise.results.stored_lives import StoredLives
from elise.results.wording import SHARES, metric_name, metric_title
from elise.studies.statistics.paired import mean_interval

MOST_ROWS = 24
_POSITIVES_IN_A_WINDOW = 30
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
        + (f": {title}" if len(study.worlds) > 1 else ""),
        _BASES[basis],
        *dict.fromkeys(course.band for course in drawn.values()),
        _chosen(study, shown, everyone),
        height=2.9,
    )
    clock, styles = TimeAxis(shown[0].row), line_styles(study, shown)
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
    if alarms := _alarms(study, shown):
        entries["alarm"] = draw_alarms(axes, clock, [(at, styles[v]) for v, at in alarms.items()])
        plot.caption += (
            " Ticks below are the alarms of all repeats, in a row for each line with a detector."
        )
    if longest.at[-1] > shown[0].row["last_at"] + 0.05 * np.ptp(longest.at):
        end = format_moment(shown[0].row["last_at"], clock.dated)
        plot.caption += f" The stream ends at {end}; after that, only late labels come."
    shares(axes.yaxis, "Accuracy")
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.005))
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


def _alarms(study: Study, shown: list[StoredVariant]) -> dict[StoredVariant, Floats]:
    found = {v: alarm_times(study.store, v.ids) for v in shown if v.has("detector")}
    return found if any(map(len, found.values())) else {}


def _chosen(study: Study, shown: list[StoredVariant], everyone: list[StoredVariant]) -> str:
    if len(shown) == len(everyone):
        return ""
    told_apart = varying([variant.others for variant in shown])
    fixed = [key for key in varying([v.others for v in everyone]) if key not in told_apart]
    condition = ", ".join(words(shown[0].runs[0], fixed))
    within = f" with {condition}" if condition else ""
    return (
        f"Of {len(everyone):,} variants, these are the best on average, a middling one and the "
        f"worst{within}."
    )


@styled()
def observed(study: Study) -> Plot:
    """True accuracy over time, beside the accuracy that the system's owner could see."""
    variant = study.first(
        lambda variant: (
            len(variant.values("observed_accuracy")) and len(variant.values("accuracy"))
        ),
        "was scored and got a label back in time",
    )
    true, seen = (courses.prequential(study.store, variant, late) for late in (False, True))
    plot, (axes,) = new_plot(
        "True and observed accuracy",
        "True accuracy counts every example when it is classified. Observed accuracy counts only "
        "labels that came back, when they came: it is all that the system's owner could see.",
        true.band,
        study.source(variant),
    )
    clock = TimeAxis(variant.row)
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
    """Each variant's metric that matters in each reading, where filters bias the labels."""
    study.first(
        lambda variant: variant.has("filters", "noise", "provisional", "review"),
        "filters or alters its labels",
    )
    rows, left_out = listed_variants(study)
    plot, (axes,) = new_plot(
        f"Bias of the observed {metric_name(study.metric)}",
        f"{metric_title(study.metric)} over all examples (true), and over the labels that had "
        "come back by the end (observed).",
        height=0.9,
    )
    samples = {name: study.scores(list(rows), name, study.metric) for name in READINGS}
    samples = {name: values for name, values in samples.items() if any(map(len, values))}
    entries = {
        name: draw_means(axes, values, series, len(samples))
        for series, (name, values) in enumerate(samples.items())
    }
    if "weighted" in samples:
        plot.caption += (
            " The weighted reading divides each of those labels by its chance of coming back."
        )
    plot.caption = " ".join(filter(None, [plot.caption, _intervals(study), left_out]))
    plot.set_figheight(plot.get_figheight() + 0.12 * len(rows))
    name_rows(axes, list(rows.values()))
    (shares if study.metric in SHARES else counts)(axes.xaxis, metric_title(study.metric))
    legend(axes, entries)
    return plot


@styled()
def costs(study: Study) -> Plot:
    """The cost of each variant's decisions, the lowest first.

    It is the total, or the cost per example where the runs were scored on different examples.
    """
    study.first(
        lambda variant: variant.has("metrics.costs"), "has costs. Give them under [metrics]"
    )
    metric = "total_cost" if len({run.row["scored"] for run in study.runs}) == 1 else "cost"
    totals = dict(zip(study.variants, study.scores(study.variants, "true", metric), strict=True))
    rows = [variant for variant in totals if len(totals[variant])]
    rows.sort(key=lambda variant: (variant in study.overspent, totals[variant].mean()))
    if not rows:
        raise NothingToShow(f"No example of {study.name} has a known cost.")
    plot, (axes,) = new_plot(
        "Cost",
        f"The {metric_name(metric)} of a run's scored decisions, by the table under [metrics].",
        _intervals(study),
        f"These are the {MOST_ROWS} cheapest of {len(rows):,} variants."
        if len(rows) > MOST_ROWS
        else "",
        height=0.9,
    )
    rows = rows[:MOST_ROWS]
    intervals = [mean_interval(totals[variant]) for variant in rows]
    draw_in_rows(axes, intervals, [study.look(variant.ids[0]) for variant in rows])
    name_rows(axes, list(study.names_among(rows).values()), width=30)
    counts(axes.xaxis, metric_title(metric))
    axes.locator_params(axis="x", nbins=3)
    return plot


@styled()
def metric_over_time(study: Study, metric: str = "cost", windows: int | None = None) -> Plot:
    """Any overall metric of one run, such as "cost" or "roc_auc", window by window.

    By default there are 20 windows, or fewer where the positive class is scarce.
    """
    overall = [name for name in METRICS if name not in (*WITH_CLASS, *BOUNDS)]
    if metric not in overall and not is_own(metric):
        raise EliseError(f"There is no overall metric {metric!r}. {suggest(metric, overall)}")
    name, title = metric_name(metric), metric_title(metric)
    variant, lives = study.lives(
        lambda variant: variant.recorded and len(study.scores([variant], "true", metric)[0]),
        f"has its examples stored and a value for {name}",
    )
    if windows is None:
        n_positives = lives.run["positives"] or np.inf
        windows = int(np.clip(n_positives / _POSITIVES_IN_A_WINDOW, 5, 20))
    whole = Repeats(study.store, [lives.run.id])
    drawn = {r: (lives, r) for r in READINGS if whole.value(metric, r) is not None}
    cost = study.latency_costs.get(variant)
    for run, twin in cost.twins.items() if cost else ():
        if run.id == lives.run.id and twin.row["record"] == "examples":
            drawn["true, with instant labels"] = StoredLives(study.store, twin.id), "true"
    lines = {label: _values(*source, metric, windows) for label, source in drawn.items()}
    if not any(lines.values()):
        raise NothingToShow(f"The base does not hold what {name} over time would take.")

    plot, (axes,) = new_plot(
        f"{title} over time",
        "The true reading goes by classification time, and the observed one by the label's time.",
        "A hollow point is a window that the reading covers only in part."
        if any(partial for line in lines.values() for *_, partial in line)
        else "",
        study.source(variant, lives.run.id),
    )
    clock, entries = TimeAxis(variant.row), Entries()
    for (label, line), colour, dashes in zip(lines.items(), COLOURS, cycle(("-", "--", "-."))):
        if line:
            middles, values, partial = map(np.array, zip(*line, strict=True))
            at = clock(middles)
            (entries[label],) = axes.plot(at, values, dashes, color=colour, marker=".")
            axes.plot(at[partial], values[partial], "o", color=colour, mfc="white", ms=4.5)
    entries |= draw_drifts(axes, clock, variant)
    (shares if metric in SHARES else counts)(axes.yaxis, title)
    clock.label(axes.xaxis)
    legend(axes, entries)
    return plot


def _values(
    lives: StoredLives, reading: str, metric: str, n_windows: int
) -> list[tuple[float, float, bool]]:
    """Return the middle of each window that has a value, the value, and whether it is partial."""
    return [
        ((window.since + window.at) / 2, score.value, window.partial)
        for window in windows_of(lives, reading, n_windows=n_windows)
        for score in window.scores
        if score.metric == metric and score.value is not None
    ]


def _intervals(study: Study) -> str:
    drawn = any(np.isfinite(mean_interval(values).low) for values in study.values.values())
    return "Lines are 95% intervals of the mean over repeats." if drawn else ""


def listed_variants(study: Study) -> tuple[dict[StoredVariant, str], str]:
    """Return as many variants as can have a row each, by name, and a sentence on the rest."""
    if len(study.variants) <= MOST_ROWS // 2:
        return study.names_among(study.variants), ""
    (title, everyone), shown = study.world(), study.shown()
    stream = f"Only one stream is shown: {title}." if len(study.worlds) > 1 else ""
    return study.names_among(shown), f"{stream} {_chosen(study, shown, everyone)}".strip()
