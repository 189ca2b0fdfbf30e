"""The tables of a report. Every cell is plain text."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from elise.core.arrays import Floats
from elise.core.time import format_moment
from elise.core.words import counted
from elise.metrics.names import PER_CLASS
from elise.report.naming import length
from elise.report.study import Study
from elise.report.variant import StoredVariant
from elise.results.readings import ESTIMATED, EVERY_READING
from elise.results.wording import (
    NONE,
    SHARES,
    between,
    detection,
    difference,
    figure,
    metric_name,
    metric_title,
    number,
    percent,
    points,
)
from elise.studies.monitoring.tables import PlainTable
from elise.studies.statistics.detectors import mean_detections, read_detections

MOST_ROWS = 100
_MOST_UNFOLDED = 15
_NUMERIC = re.compile(rf"[−+<-]? ?\d|{NONE}$")


@dataclass(frozen=True)
class PageTable:
    heading: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    narrow: bool = False  # it can stand beside another
    folded: bool = False  # it opens on a click

    @property
    def numeric(self) -> list[bool]:
        columns = list(zip(*self.rows, strict=True))
        return [False, *(all(map(_NUMERIC.match, column)) for column in columns[1:])]


def table(
    heading: str,
    records: Iterable[dict[str, str]],
    *caption: str,
    most: int = MOST_ROWS,
    narrow: bool = False,
) -> PageTable:
    """Make a table of the first rows, without the columns that are empty in all of them."""
    rows = list(records)
    more = f"These are the first {most} of {len(rows):,} rows." if len(rows) > most else ""
    rows = rows[:most]
    header = [name for name in (rows[0] if rows else ()) if any(row[name] != NONE for row in rows)]
    cells = [[row[name] for name in header] for row in rows]
    return PageTable(heading, header, cells, " ".join(filter(None, [*caption, more])), narrow)


def folded_if_long(table: PageTable) -> PageTable:
    return replace(table, folded=len(table.rows) > _MOST_UNFOLDED)


def variants_table(study: Study, most: int = MOST_ROWS) -> PageTable:
    variants, metric, names = study.variants, study.metric, study.names_among(study.variants)
    notes = []
    if study.latency_costs:
        unit = "points of " if metric in SHARES else ""
        notes.append(
            f"Losses are in {unit}{metric_name(metric)}, against the twin with instant labels."
        )
    if len(variants) > most:
        variants = study.ranked(variants)
        notes.append("The best come first.")
    if n_repeated := study.current.n_repeated:
        notes.append(f"{counted(n_repeated, 'run')} stored more than once counted once.")
    observed = dict(zip(variants, study.scores(variants, "observed", metric), strict=True))
    estimated = dict(zip(variants, study.scores(variants, ESTIMATED, metric), strict=True))

    def mean(values: Floats) -> str:
        return figure(metric, values.mean()) if len(values) else NONE

    def row(variant: StoredVariant) -> dict[str, str]:
        score, cost = study.score(variant), study.latency_costs.get(variant)
        return {
            "Variant": names[variant],
            metric_title(metric): figure(metric, score.mean),
            "95% interval": _between(figure(metric, score.low), figure(metric, score.high)),
            "Lost to twin": difference(metric, cost.lost.mean) if cost else NONE,
            "Observed": mean(observed[variant]),
            "Estimated": mean(estimated[variant]),
            "Accuracy": percent(score.mean if metric == "accuracy" else variant.mean()),
            "Held-out, at the end": percent(variant.mean("test_accuracy")),
            "Labels bought": number(variant.mean("spent")) if variant.has("active") else NONE,
            "Budget allows": number(variant.mean("budget") * variant.mean("offered")),
            "Repeats": f"{len(variant.runs):,}",
            "Runs": ranges(variant.ids),
        }

    if len(variants) > most:
        notes.append(f"These are the first {most} of {len(variants):,} rows.")
    return table("Results", map(row, variants[:most]), *notes, most=most)


def metric_tables(study: Study) -> Iterator[PageTable]:
    """Yield one variant's overall metrics in each reading, then the true ones of each class."""
    variant = study.lead
    runs = study.repeats(variant)

    def cell(metric: str, name: str | None, reading: str) -> str:
        shown = figure(metric, runs.value(metric, reading, name))
        ends = runs.interval(metric) if reading == ESTIMATED else None
        return f"{shown} ({between(metric, *ends)})" if ends else shown

    overall = (
        {"Metric": metric_name(metric)} | {r.title(): cell(metric, None, r) for r in EVERY_READING}
        for metric in runs.metrics
        if any(runs.value(metric, reading) is not None for reading in EVERY_READING)
    )
    has_interval = runs.interval("accuracy") is not None
    note = (
        "In brackets is the least uncertainty that the missing labels leave."
        if has_interval
        else ""
    )
    yield table("Metrics", overall, study.source(variant), note, narrow=True)
    by_class = (
        {"Class": name} | {metric.title(): cell(metric, name, "true") for metric in PER_CLASS}
        for name in json.loads(variant.row["classes"])
        if runs.value("f1", class_name=name) is not None
    )
    yield table("Metrics by class", by_class, study.source(variant), most=12, narrow=True)


def labels_table(study: Study) -> PageTable:
    variant, lives = study.lives(lambda variant: True, "")
    spreads, dated = lives.latency_quantiles([0.5, 0.9]), bool(lives.run["dated"])

    def row(name: str | None, fates: dict[str, int]) -> dict[str, str]:
        latencies = (
            [length(q, dated) for q in spreads[name].quantiles] if name in spreads else [NONE] * 2
        )
        return (
            {"Class": "(not known)" if name is None else name}
            | {
                fate.title(): f"{count:,}" if lives.run[fate] else NONE
                for fate, count in fates.items()
            }
            | dict(zip(("Median latency", "90% back within"), latencies, strict=True))
        )

    rows = (row(*item) for item in lives.fates().items())
    source = study.source(variant, lives.run["run_id"])
    return table(
        "Labels by class", rows, "Latencies are of the labels that came back.", source, most=12
    )


def drifts_table(study: Study) -> PageTable:
    names = study.names_among(study.variants)

    def rows() -> Iterator[dict[str, str]]:
        for variant, recoveries in study.recoveries.items():
            dated = bool(variant.row["dated"])
            for drift in recoveries:
                n_back = len(drift.times)
                yield {
                    "Variant": names[variant],
                    "Drift at": format_moment(drift.at, dated),
                    "Lowest": percent(drift.lowest),
                    "Recovered": f"{n_back:,} of {drift.n_judged:,}" if drift.n_judged else NONE,
                    "Time to recover": length(drift.times.mean(), dated) if n_back else NONE,
                    "Lost to twin": points(drift.lost_to_twin) if variant.late else NONE,
                    "Lost to Bayes": points(drift.lost_to_bayes),
                }

    return table(
        "Around each drift",
        rows(),
        "Means over repeats. The time is that of the repeats that recovered before the next drift "
        "or the end. Losses are in points of accuracy.",
    )


def from_plain(plain: PlainTable, caption: str = "") -> PageTable:
    return table(plain.heading, plain.records, caption)


def detectors_table(study: Study) -> PageTable:
    names = study.names_among(study.variants)
    detections = read_detections(study.store, study.runs)
    places = {run_id: place for place, v in enumerate(study.variants) for run_id in v.ids}
    means = mean_detections(detections, pd.Series(places).reindex(detections.index)).sort_index()

    def row(variant: StoredVariant, scores: dict[Any, float]) -> dict[str, str]:
        dated = bool(variant.row["dated"])
        cells = {
            metric_title(name): detection(name, value, dated) for name, value in scores.items()
        }
        return {"Variant": names[variant]} | cells

    return table(
        "Drift detectors",
        (
            row(study.variants[place], scores)
            for place, scores in zip(means.index, means.to_dict("records"), strict=True)
        ),
        "Means over repeats. The delay is that of the drifts that were detected, so read it "
        "beside the misses.",
    )


def rank_tables(study: Study) -> Iterator[PageTable]:
    comparison = study.comparison
    if comparison is None or comparison.units.empty:
        return
    pairs = comparison.pairs[comparison.pairs["first"] == comparison.ranks["method"][0]]
    rivals = {pair["second"]: pair for pair in pairs.to_dict("records")}
    gap, rows = partial(difference, study.metric), []
    for row in comparison.ranks.to_dict("records"):
        pair = rivals.get(row["method"], defaultdict(lambda: math.nan))
        rows.append(
            {
                ", ".join(comparison.by).capitalize(): comparison.marked(row["method"]),
                "Mean rank": _fixed(row["mean_rank"]),
                "Standard error": _fixed(row["rank_error"]),
                metric_title(study.metric): figure(study.metric, row["mean"]),
                "Behind the first": gap(pair["difference"]),
                "95% interval": _between(gap(pair["low"]), gap(pair["high"])),
                "p (Holm)": "< 0.001" if pair["p_holm"] < 0.001 else _fixed(pair["p_holm"], 3),
                "Bought": percent(row.get("spent")),
                "Budget": percent(row.get("budget")),
            }
        )
    units = counted(len(comparison.units), comparison.unit)
    paired = (
        "Differences are paired, in points."
        if study.metric in SHARES
        else "Differences are paired."
    )
    yield table("Ranks", rows, f"Over {units}.", paired, *comparison.notes)


def failures_table(groups: Iterable[dict[str, Any]]) -> PageTable:
    rows = (
        {
            "Scenario": group["scenario"],
            "Runs": f"{group['runs']:,}",
            "Such as": ", ".join(
                f"{k}={v}" for k, v in json.loads(group["variant"] or "{}").items()
            )
            or NONE,
            "Error": str(group["error"])[:500],
        }
        for group in groups
    )
    return table(
        "Failures", rows, "These runs are in no figure. The table failures has their tracebacks."
    )


def ranges(numbers: Iterable[int], most: int = 4) -> str:
    """Write whole numbers briefly.

    >>> ranges([1, 2, 3, 7, 9, 10])
    '1–3, 7, 9–10'
    """
    spans: list[list[int]] = []
    for value in sorted(set(numbers)):
        if spans and spans[-1][1] == value - 1:
            spans[-1][1] = value
        else:
            spans.append([value, value])
    texts = [str(first) if first == last else f"{first}–{last}" for first, last in spans]
    return ", ".join([*texts[:most], "…"] if len(texts) > most else texts)


def _between(low: str, high: str) -> str:
    return NONE if low == NONE else f"{low} to {high}"


def _fixed(value: float, digits: int = 2) -> str:
    return NONE if math.isnan(value) else f"{value:.{digits}f}"
