"""What `elise run` prints about the runs that it stored."""

import json
import math
from collections import defaultdict
from statistics import fmean, stdev
from typing import Any, TypeAlias

from elise.api.result import Result
from elise.base.reading.tables import table_rows
from elise.base.storing.record import FATES
from elise.cli.terminal import percent, say, say_json, say_table
from elise.core.time import format_moment

Rows: TypeAlias = list[dict[str, Any]]

_MOST_VARIANTS_LISTED = 40
_BARS = "▁▂▃▄▅▆▇█"
_BARS_IN_A_CURVE = 50
_JSON_COLUMNS = ("variant", "classes", "drift_points", "settings", "versions", "inputs")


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
        _show_one_variant(result, runs)
    else:
        _show_variants(result, list(variants.values()))
    if len(runs) > len(variants):
        say("Figures are means over repeats, ± their standard error.")
    if result.store.path is not None:
        ids = [run["run_id"] for run in runs]
        which = f"Run {ids[0]} is" if len(ids) == 1 else f"The {len(ids):,} runs are"
        commands = "compare, report" if len(variants) > 1 else "inspect, report"
        say(f"\n{which} in {result.store.path.name}. See more with elise {commands} or sql.")


def _show_one_variant(result: Result, runs: Rows) -> None:
    first, ids = runs[0], [run["run_id"] for run in runs]
    learner = " with ".join(filter(None, (first["learner"], first["strategy"])))
    repeats = f", {len(runs)} repeats" * (len(runs) > 1)
    say(f"{first['scenario']}: {learner} on {first['stream']}{repeats}\n")

    scores = [row for row in table_rows(result.store, "metrics", ids) if row["class"] is None]

    def scored(reading: str, metric: str, column: str = "value") -> list[Any]:
        return [s[column] for s in scores if (s["reading"], s["metric"]) == (reading, metric)]

    cold = f", {_count(runs, 'cold')} of them before any label" * any(r["cold"] for r in runs)
    back = percent(fmean(scored("observed", "accuracy", "coverage")))
    end = "`until`" if "until" in json.loads(runs[0]["settings"]) else "the last example"
    lines = {
        "Accuracy": f"{_share(runs, 'accuracy')} of {_count(runs, 'scored')} examples{cold}",
        "As observed": f"{_share(runs, 'observed_accuracy')}, from the {back} labelled by {end}",
    }
    if weighted := scored("weighted", "accuracy"):
        reason = next(filter(None, scored("weighted", "accuracy", "reason")), None)
        lines["Weighted"] = f"undefined: {reason}" if reason else _mean(weighted, "{:.1%}")
    lines["Balanced"] = _mean(scored("true", "balanced_accuracy"), "{:.1%}")
    if costs := scored("true", "cost"):
        lines["Cost"] = f"{_mean(costs, '{:.4g}')} an example"
    if first["test_accuracy"] is not None:
        episodes = table_rows(result.store, "episodes", ids[:1])
        last = [episode for episode in episodes if episode["test_accuracy"] is not None][-1]
        best = f"; the Bayes rate is {percent(last['bayes_rate'])}" if last["bayes_rate"] else ""
        lines["Last test"] = _share(runs, "test_accuracy") + best
    lines["Over time"] = _curve(table_rows(result.store, "curves", ids), first)
    fates = [f"{_count(runs, fate)} {fate}" for fate in FATES if any(run[fate] for run in runs)]
    lines["Labels"] = ", ".join(fates)
    if first["budget"] is not None:
        lines["Spent"] = (
            f"{_count(runs, 'spent')} of {_count(runs, 'offered')} offered: {_spent(runs)}"
        )
    for name, text in lines.items():
        say(f"{name:<13}{text}".replace("\n", "\n" + " " * 13))


def _show_variants(result: Result, variants: list[Rows]) -> None:
    listed = variants[:_MOST_VARIANTS_LISTED]
    scores = table_rows(result.store, "metrics", [r["run_id"] for runs in listed for r in runs])
    costs = {
        s["run_id"]: s["value"] for s in scores if (s["reading"], s["metric"]) == ("true", "cost")
    }
    rows = []
    for runs in listed:
        row = {key: str(value) for key, value in json.loads(runs[0]["variant"]).items()}
        row |= {
            " runs": str(len(runs)),
            " accuracy": _share(runs, "accuracy"),
            " observed": _share(runs, "observed_accuracy"),
            " last test": _share(runs, "test_accuracy"),
            " cost": _mean([costs.get(run["run_id"]) for run in runs], "{:.4g}"),
            " labels spent": "-" if runs[0]["budget"] is None else _spent(runs),
        }  # the spaces keep these apart from swept keys of the same name
        rows.append(row)
    columns = [
        key for key in {k: 0 for row in rows for k in row} if {r.get(key) for r in rows} != {"-"}
    ]
    say_table([key.strip() for key in columns], [[r.get(key, "") for key in columns] for r in rows])
    if len(variants) > len(listed):
        say(f"... and {len(variants) - len(listed):,} more variants.")


def _mean(values: list[float | None], pattern: str) -> str:
    known = [value for value in values if value is not None]
    if not known:
        return "-"
    text = pattern.format(fmean(known))
    if len(known) > 1:
        error = stdev(known) / math.sqrt(len(known))
        text += f" ± {error * 100:.1f}" if "%" in pattern else f" ± {error:.2g}"
    return text if len(known) == len(values) else f"{text} (in {len(known)} runs)"


def _share(runs: Rows, column: str) -> str:
    return _mean([run[column] for run in runs], "{:.1%}")


def _count(runs: Rows, column: str) -> str:
    return f"{fmean(run[column] for run in runs):,.1f}".removesuffix(".0")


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
