"""What `elise inspect` prints about one run."""

from __future__ import annotations

from dataclasses import astuple
from datetime import datetime
from typing import TYPE_CHECKING

from elise.cli.inspection.chart import chart
from elise.cli.inspection.words import (
    count,
    moment,
    pairs,
    say_heading,
    say_section,
    span,
    value_text,
)
from elise.cli.terminal import say, say_notes
from elise.core.words import counted
from elise.results.readings import EVERY_READING
from elise.results.wording import figure, percent

if TYPE_CHECKING:
    from elise.report.inspection.course import AfterDrift
    from elise.report.inspection.run import RunInspection
    from elise.report.inspection.scores import MetricReadings

_LINES = {"-": "bayes_rate", "o": "observed_accuracy", "*": "accuracy"}
_LEGEND = {"*": "true", "o": "observed", "-": "Bayes rate", "|": "drift"}


def show_run(run: RunInspection) -> None:
    say_heading(run.run)
    if n_examples := sum(run.fates.values()):
        initial = f", after {run.initial:,} initial ones" if run.initial else ""
        zone = " (UTC)" if isinstance(run.first_at, datetime) else ""
        times = f"from {moment(run.first_at)} to {moment(run.last_at)}{zone}"
        say(f"{counted(n_examples, 'example')} {times}{initial}")
    say_notes(run.findings)
    for part in (_settings, _curve, _metrics, _fates, _latencies, _episodes, _drifts):
        part(run)
    for line in run.notes:
        say(f"\n{line}")


def _settings(run: RunInspection) -> None:
    tables = {key: value for key, value in run.settings.items() if isinstance(value, dict | list)}
    plain = {key: value for key, value in run.settings.items() if key not in tables}
    if run.settings:
        say(f"\nSettings\n  {pairs(plain)}")
    for key, value in tables.items():
        for table in value if isinstance(value, list) else [value]:
            say(f"  [{key}] {pairs(table) if isinstance(table, dict) else value_text(table)}")


def _curve(run: RunInspection) -> None:
    def number(at: float | datetime) -> float:
        return at.timestamp() if isinstance(at, datetime) else at

    if not run.curve:
        return
    points = [*run.curve, run.curve[-1]]
    at = [*(point.since for point in run.curve), run.curve[-1].at]
    lines = {mark: [getattr(point, name) for point in points] for mark, name in _LINES.items()}
    ends = moment(at[0]), moment(at[-1])
    marks = [number(drift.at) for drift in run.drifts]
    if rows := chart(list(map(number, at)), lines, marks, ends):
        drawn = "".join(row[6:] for row in rows[:-1])
        names = _LEGEND | ({"*": "held-out"} if run.curve_basis == "held-out" else {})
        legend = ", ".join(f"{mark} {name}" for mark, name in names.items() if mark in drawn)
        say("\n".join([f"\nAccuracy ({legend})", *rows]))


def _metrics(run: RunInspection) -> None:
    rows = [
        [metric.metric, metric.class_name or "", *(_score(metric, name) for name in EVERY_READING)]
        for metric in run.metrics
    ]
    say_section("Metrics", ["metric", "class", *EVERY_READING], rows)
    if run.metrics:
        shares = [f"{name} {percent(share)}" for name, share in run.metrics[0].coverage.items()]
        say(f"Share of the scored examples behind each reading: {', '.join(shares)}.")
    for reason in dict.fromkeys(r for metric in run.metrics for r in metric.reasons.values()):
        say(f"A value is missing where {reason}.")


def _score(metric: MetricReadings, reading: str) -> str:
    value = metric.values.get(reading)
    return "-" if value is None else figure(metric.metric, value)


def _fates(run: RunInspection) -> None:
    if any(run.fates.values()):
        rows = [
            ["(not known)" if row["class"] is None else row["class"]]
            + [count(row[fate]) for fate in run.fates]
            for row in (*run.fates_by_class, {"class": "(all)"} | run.fates)
        ]
        say_section("Fate of the examples", ["class", *run.fates], rows)
    spending = run.spending
    if spending.budget is not None:
        say(
            f"Labels bought: {spending.spent:,} of {spending.offered:,} offered, which is "
            f"{percent(spending.share)}, on a budget of {percent(spending.budget)}."
        )


def _latencies(run: RunInspection) -> None:
    rows = [
        [name, count(latency.labels), *map(span, astuple(latency)[1:])]
        for name, latency in run.latencies.items()
    ]
    header = ["class", "labels", "mean", "least", "10%", "median", "90%", "99%", "most"]
    say_section("Latency of the labels that came", header, rows)


def _episodes(run: RunInspection) -> None:
    concepts = list(run.episodes[0].by_concept) if run.episodes else []
    concepts = concepts if len(concepts) > 1 else []
    rows = [
        [
            each.last if each.first == each.last else f"{each.first}-{each.last}",
            moment(each.at),
            count(each.batch_size),
            *(count(each.by_concept[concept]) for concept in concepts),
            count(each.retained),
            count(each.purged),
            percent(each.test_accuracy),
        ]
        for each in run.episodes
    ]
    names = [f"concept {concept or '?'}" for concept in concepts]
    summed = any(each.first != each.last for each in run.episodes)
    # A summary of a run on every label keeps only the episodes with a test.
    n_learned = sum(each.batch_size for each in run.episodes)
    only_tested = any(each.retained > n_learned for each in run.episodes)
    title = "Tested episodes" if only_tested else "Episodes"
    title += " (summed; --limit 0 lists each)" if summed else ""
    say_section(title, ["episode", "at", "batch", *names, "retained", "purged", "held-out"], rows)


def _drifts(run: RunInspection) -> None:
    rows = [
        [
            drift.drift,
            moment(drift.at),
            *map(percent, (drift.before, drift.lowest)),
            moment(drift.lowest_at),
            _recovery(drift),
            count(drift.late_labels),
            count(drift.purged),
            ", ".join(f"{c or '?'}: {n:,}" for c, n in drift.purged_by_concept.items() if n),
        ]
        for drift in run.drifts
    ]
    header = ["drift", "at", "before drift 1", "lowest", "lowest at", "recovered", "late labels"]
    say_section("After each drift", [*header, "purged", "by concept"], rows)


def _recovery(drift: AfterDrift) -> str:
    if drift.recovered is None:
        return "-"
    if not drift.recovered:
        return "no"
    return f"after {span(drift.recovery_time)}" if drift.recovery_time else "never fell"
