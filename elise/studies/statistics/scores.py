"""The number on which runs are compared, by its name."""

import json
import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from elise.base.reading import study_queries
from elise.base.reading.tables import table_rows
from elise.base.store import Store
from elise.core.errors import EliseError, suggest
from elise.core.words import counted, listed
from elise.metrics.names import (
    AT_RATE,
    FADED,
    METRICS,
    OF_DETECTORS,
    RANKED,
    WITH_CLASS,
    direction,
    is_metric,
)
from elise.results.drift import accuracy_lost, drift_measures
from elise.results.readings import ESTIMATED, reading_and_metric
from elise.results.runs import StoredRun
from elise.results.twins import runs_and_twins
from elise.studies.estimating import estimated_rows
from elise.studies.statistics.block_sums import BlockSums, digests, lost_to, read_block_sums
from elise.studies.statistics.detectors import delays_with_misses

_USAGE = ("cpu_seconds", "peak_memory")
_OF_RUNS = ("accuracy", "test_accuracy", "spent", *_USAGE)
_LOSSES = ("lost_to_twin", "lost_to_bayes")
_OF_DRIFTS = ("lowest_accuracy", "recovery_time")
_NAMES = dict.fromkeys(
    [*METRICS, *_OF_RUNS, "mean_test_accuracy", *_OF_DRIFTS, *_LOSSES, *OF_DETECTORS]
)
_LOWER_IS_BETTER = (*_LOSSES, "recovery_time", "spent", *_USAGE, *OF_DETECTORS)

_UNTESTED = "It needs held-out examples: see episodes.test."
_NO_DRIFT = "It needs drift points within the stream."
_WHY_ABSENT = {
    "test_accuracy": _UNTESTED,
    "mean_test_accuracy": _UNTESTED,
    "lowest_accuracy": _NO_DRIFT,
    "recovery_time": f"{_NO_DRIFT} Accuracy cannot show it where a class is very rare.",
    **dict.fromkeys(OF_DETECTORS, "It needs a [detector], and drift points to judge it by."),
    "lost_to_twin": "Run the scenario again on this base with instant = true.",
    "lost_to_bayes": "The Bayes rate of this stream is not known.",
    "cost": "Give costs under [metrics].",
    "total_cost": "Give costs under [metrics].",
    AT_RATE: "Set metrics.false_positive_rate.",
    **dict.fromkeys(FADED, "Set metrics.fading."),
}


class Scores(NamedTuple):
    values: pd.Series  # by run id
    lower_is_better: bool
    remarks: list[str]
    positive: str | None  # the class that the metric is about, if its name does not say
    fixed: dict[int, BlockSums]  # for each run whose rows are the same in every repeat
    of_scored_rows: bool  # and not, say, of held-out examples


def read_scores(store: Store, runs: Sequence[StoredRun], metric: str) -> Scores:
    """Read a metric such as "kappa", "recall:fraud" or "observed_accuracy"."""
    full_name, _, class_name = metric.partition(":")
    reading, name = reading_and_metric(full_name)
    if not (is_metric(name) or full_name in _NAMES):
        raise EliseError(f"There is no metric {full_name!r}. {suggest(name, _NAMES)}")
    if class_name and name not in WITH_CLASS:
        raise EliseError(f"{name} is not measured for each class. Leave out ':{class_name}'.")
    ids, why = [run.id for run in runs], _WHY_ABSENT.get(name, "")
    positive = None
    remarks: list[str] = []
    if name in RANKED or (name in WITH_CLASS and not class_name):
        positive, remarks = _positive_class(runs, name)
        if name in WITH_CLASS:
            class_name = positive or ""
    if full_name in _OF_RUNS:
        found = {row["run_id"]: row[name] for row in table_rows(store, "runs", ids)}
        values = pd.Series(found, dtype=float)
    elif name == "mean_test_accuracy":
        values = _mean_test_accuracy(store, runs)
    elif name in _LOSSES:
        values = accuracy_lost(store, ids).set_index("run_id")[name]
    elif name == "lowest_accuracy":
        values = drift_measures(store, ids).groupby("run_id")["lowest"].min()
    elif name == "recovery_time":
        values, remarks = _recovery_times(drift_measures(store, ids))
    elif name == "detection_delay":
        values, remarks = delays_with_misses(store, runs)
    else:
        rows = study_queries.metric_values(store, ids, reading, name)
        if reading == ESTIMATED:
            rows += [row for row in estimated_rows(store, ids) if row["metric"] == name]
        values = _of_class(rows, name, class_name)
        if reading == ESTIMATED:
            why = _why_not_estimated(store, ids, name) or why
        why = next((f"In these runs, {row['reason']}." for row in rows if row["reason"]), why)
    if values.isna().all():
        raise EliseError(f"None of these runs has a value for {metric}. {why}".strip())
    values = values.astype(float)
    fixed = _block_sums(
        store, [run for run in runs if run.has_fixed_rows], full_name, class_name, values
    )
    of_scored_rows = is_metric(name) or name in _LOSSES
    return Scores(
        values,
        name in _LOWER_IS_BETTER or direction(name) < 0,
        remarks,
        positive,
        fixed,
        of_scored_rows,
    )


def _why_not_estimated(store: Store, ids: list[int], metric: str) -> str | None:
    rows = study_queries.metric_values(store, ids, ESTIMATED, "accuracy")
    if not rows:
        return "Run them with metrics.estimate = true, which says why if there is no estimate."
    if all(row["reason"] for row in rows):
        return f"In these runs, {rows[0]['reason']}."
    return None if metric in _WHY_ABSENT else f"{metric} is not among the estimated metrics."


def _block_sums(
    store: Store, runs: Sequence[StoredRun], metric: str, class_name: str, values: pd.Series
) -> dict[int, BlockSums]:
    ids = [run.id for run in runs]
    found = (
        {} if metric in OF_DETECTORS else read_block_sums(store, ids, metric, class_name or None)
    )
    if metric == "lost_to_twin" and runs:
        twins = {run.id: twin.id for run, twin in runs_and_twins(store, ids)[1].items()}
        right = read_block_sums(store, [*twins, *twins.values()], "accuracy")
        pairs = [(run, twin) for run, twin in twins.items() if run in right and twin in right]
        found = {run: lost_to(right[twin], right[run]) for run, twin in pairs}
    return {
        run.id: found.get(run.id)
        or BlockSums(metric, values.get(run.id, math.nan), digests(run.row["data"])[1])
        for run in runs
    }


def _positive_class(runs: Sequence[StoredRun], metric: str) -> tuple[str | None, list[str]]:
    """Return the positive class if the runs agree on it, and otherwise a remark."""

    def of(run: StoredRun) -> str | None:
        classes = json.loads(run.row["classes"])
        if run.row["positive"] is None and metric in RANKED and len(classes) == 2:
            return classes[1]
        return run.row["positive"]

    names = list(dict.fromkeys(map(of, runs)))
    if len(names) == 1:
        return names[0], []
    named = listed(name or "none" for name in names)
    return None, [f"The positive class, which {metric} depends on, differs between runs: {named}."]


def _of_class(rows: list[dict], name: str, class_name: str) -> pd.Series:
    classes = dict.fromkeys(row["class"] for row in rows)
    if name in WITH_CLASS and rows and class_name not in classes:
        raise EliseError(
            f"{name} needs one of the classes, as in {name}:{next(iter(classes))}. "
            + suggest(class_name, classes)
        )
    values = {row["run_id"]: row["value"] for row in rows if row["class"] == (class_name or None)}
    return pd.Series(values, dtype=float)


def _mean_test_accuracy(store: Store, runs: Sequence[StoredRun]) -> pd.Series:
    """Without `until`, later labels mean more episodes, so only the stream's own time counts."""
    tests = study_queries.tests(store, [run.id for run in runs])
    ends = {run.id: run.settings.get("until", run.row["last_at"]) for run in runs}
    ends = {run.id: run.row["last_at"] if run.row["dated"] else ends[run.id] for run in runs}
    tests = tests[tests["at"] <= tests["run_id"].map(ends).astype(float)]
    return tests.groupby(tests["run_id"].astype(int))["accuracy"].mean()


def _recovery_times(drifts: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """Leaving out the runs that never recovered would flatter the worst methods."""
    never = drifts["recovered"].eq(False)
    longest = drifts.groupby(["drift", "at"])["watched_for"].transform("max")
    times = drifts["recovery_time"].mask(never, longest).groupby(drifts["run_id"]).mean()
    remark = (
        f"After {never.sum():,} of {counted(len(drifts), 'drift')} the run never recovered. Each "
        "counts as the longest time for which that drift was watched, so means are too low."
    )
    return times, [remark] if never.any() else []
