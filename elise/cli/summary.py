"""What `elise run` prints about the runs that it stored."""

import json
import math
from collections import defaultdict
from statistics import fmean, stdev
from typing import Any, TypeAlias

from elise.api.result import Result
from elise.base.reading.tables import table_rows
from elise.base.storing.record import FATES
from elise.cli.terminal import say, say_json, say_notes, say_table
from elise.core.time import format_moment
from elise.metrics.names import is_asked_for
from elise.results.findings import answer, findings, why_unscored
from elise.results.repeats import Repeats
from elise.results.wording import count, difference, figure, metric_title, percent
from elise.studies.sweeping.sweep import describe

Rows: TypeAlias = list[dict[str, Any]]

_MOST_VARIANTS_LISTED = 40
_BARS = "▁▂▃▄▅▆▇█"
_BARS_IN_A_CURVE = 50
_JSON_COLUMNS = (
    "variant", "classes", "drift_points", "settings", "versions", "inputs", "costs", "blocks",
)  # fmt: skip


def show_result(result: Result, as_json: bool) -> None:
    runs = table_rows(result.store, "runs", result.run_ids)
    if as_json:
        decoded = [
            run | {key: json.loads(run[key] or "null") for key in _JSON_COLUMNS} for run in runs
        ]
        say_json({"base": result.store.path, "runs": decoded})
        return
    variants = defaultdict(list)
    for run in runs:
        variants[run["variant"]].append(run)
    if len(variants) == 1:
        _show_one_variant(result, [run["run_id"] for run in runs])
    else:
        _show_variants(result, list(variants.values()))
    if len(runs) > len(variants):
        say("\nFigures are means over repeats, ± their standard error.")
    if result.store.path is not None:
        ids = [run["run_id"] for run in runs]
        which = f"Run {ids[0]} is" if len(ids) == 1 else f"The {len(ids):,} runs are"
        commands = "compare, report" if len(variants) > 1 else "inspect, report"
        say(f"\n{which} in {result.store.path.name}. See more with elise {commands} or sql.")


def _show_one_variant(result: Result, ids: list[int]) -> None:
    whole = Repeats(result.store, ids)
    runs, first = whole.rows, whole.first
    learner = " with ".join(filter(None, (first["learner"], first["strategy"])))
    repeats = f", {len(runs)} repeats" if len(runs) > 1 else ""
    say(f"{first['scenario']}: {learner} on {first['stream']}{repeats}\n")

    def shown(metric: str, reading: str = "true") -> str:
        return _mean([row["value"] for row in whole.scores(metric, reading)], metric)

    lines = {}
    if whole.mean("scored"):
        if whole.metric == "roc_auc":
            lines["ROC AUC"] = shown("roc_auc")
        if whole.scores("cost"):
            lines["Cost"] = f"{shown('cost')} an example"
        lines["Accuracy"] = f"{shown('accuracy')} of {count(whole.mean('scored'))} examples"
        lines["Balanced"] = shown("balanced_accuracy")
        for metric in filter(is_asked_for, whole.metrics):
            lines[metric_title(metric)] = shown(metric)
    if back := whole.coverage("observed"):
        end = "`until`" if "until" in json.loads(first["settings"]) else "the last example"
        seen = shown("accuracy", "observed")
        lines["As observed"] = f"{seen} accurate, from the {percent(back)} labelled by {end}"
        if weighted := whole.scores("accuracy", "weighted"):
            reason = next(filter(None, (row["reason"] for row in weighted)), None)
            lines["Weighted"] = f"undefined: {reason}" if reason else shown("accuracy", "weighted")
    if first["test_accuracy"] is not None:
        episodes = table_rows(result.store, "episodes", ids[:1])
        last = [episode for episode in episodes if episode["test_accuracy"] is not None][-1]
        best = f"; the Bayes rate is {percent(last['bayes_rate'])}" if last["bayes_rate"] else ""
        lines["Last test"] = _share(runs, "test_accuracy") + best
    if whole.mean("scored"):
        lines["Over time"] = _curve(table_rows(result.store, "curves", ids), first)
    fates = [f"{count(whole.mean(fate))} {fate}" for fate in FATES if whole.mean(fate)]
    lines["Labels"] = ", ".join(fates)
    if first["budget"] is not None:
        spent, offered = (count(whole.mean(name)) for name in ("spent", "offered"))
        lines["Spent"] = f"{spent} of {offered} offered: {_spent(runs)}"
    width = max(13, *(len(name) + 1 for name in lines))
    for name, text in lines.items():
        say(f"{name:<{width}}{text}".replace("\n", "\n" + " " * width))
    say_notes([answer(whole, learner), *findings(whole)])


def _show_variants(result: Result, variants: list[Rows]) -> None:
    listed = variants[:_MOST_VARIANTS_LISTED]
    repeats = [Repeats(result.store, [run["run_id"] for run in runs]) for runs in listed]
    metrics = dict.fromkeys([*(whole.metric for whole in repeats), "accuracy"])
    rows = []
    for whole in repeats:
        runs = whole.rows
        row = {key: str(value) for key, value in json.loads(runs[0]["variant"]).items()}
        row[" runs"] = str(len(runs))  # the spaces keep these apart from swept keys of their names
        for metric in metrics:
            row[f" {metric}"] = _mean([score["value"] for score in whole.scores(metric)], metric)
        row |= {
            " observed": _share(runs, "observed_accuracy"),
            " last test": _share(runs, "test_accuracy"),
            " labels spent": "-" if runs[0]["budget"] is None else _spent(runs),
        }
        rows.append(row)
    columns = [
        key for key in {k: 0 for row in rows for k in row} if {r.get(key) for r in rows} != {"-"}
    ]
    say_table([key.strip() for key in columns], [[r.get(key, "") for key in columns] for r in rows])
    if len(variants) > len(listed):
        say(f"... and {len(variants) - len(listed):,} more variants.")
    notes = [
        why_unscored(whole, describe(json.loads(whole.first["variant"])))
        for whole in repeats
        if not whole.mean("scored")
    ]
    if positives := dict.fromkeys(filter(None, (whole.first["positive"] for whole in repeats))):
        notes.append(f"The positive class is {' or '.join(map(repr, positives))}.")
    say_notes(notes)


def _mean(values: list[float | None], metric: str) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    text = figure(metric, fmean(known))
    if len(known) > 1:
        text += f" ± {difference(metric, stdev(known) / math.sqrt(len(known)))}"
    return text if len(known) == len(values) else f"{text} (in {len(known)} runs)"


def _share(runs: Rows, column: str) -> str:
    return _mean([run[column] for run in runs], "accuracy")


def _spent(runs: Rows) -> str:
    offered = sum(run["offered"] for run in runs)
    share = sum(run["spent"] for run in runs) / offered if offered else None
    return f"{percent(share)}, budget {percent(runs[0]['budget'])}"


def _curve(points: Rows, run: dict[str, Any]) -> str:
    """Draw the accuracy of all repeats together, from its lowest to its highest."""
    per_run = sum(point["run_id"] == run["run_id"] for point in points)
    n_bars = min(_BARS_IN_A_CURVE, per_run)
    right, scored = [0.0] * n_bars, [0] * n_bars
    for number, point in enumerate(points):
        bar = number % per_run * n_bars // per_run
        right[bar] += point["scored"] * (point["accuracy"] or 0)
        scored[bar] += point["scored"]
    shares = [r / n if n else None for r, n in zip(right, scored, strict=True)]
    known = [share for share in shares if share is not None]
    if not known:
        return "-"
    low, high = min(known), max(known)
    step = (high - low) / (len(_BARS) - 1) or 1
    bars = "".join(" " if s is None else _BARS[round((s - low) / step)] for s in shares)
    start, end = (format_moment(run[key], run["dated"]) for key in ("first_at", "last_at"))
    return f"{bars}  {low:.0%} to {high:.0%}\n{start} {end:>{max(0, n_bars - len(start) - 1)}}"
