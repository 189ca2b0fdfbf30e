"""How the drift detectors of some runs did."""

import json
from collections.abc import Sequence
from itertools import pairwise

import pandas as pd

from elise.base.reading.study_queries import metric_values
from elise.base.store import Store
from elise.core.words import counted
from elise.metrics.names import OF_DETECTORS
from elise.results.runs import StoredRun


def read_detections(store: Store, runs: Sequence[StoredRun]) -> pd.DataFrame:
    """Return the scores of each run that has a detector, and the drifts that it `detected`."""
    ids = [run.id for run in runs if "detector.name" in run.settings]
    columns = {
        metric: {row["run_id"]: row["value"] for row in metric_values(store, ids, "true", metric)}
        for metric in OF_DETECTORS
    }
    table = pd.DataFrame(columns, dtype=float)
    return table.assign(detected=table["alarms"] - table["false_alarms"])


def mean_detections(detections: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Return the means of groups of runs. The delay is that of all the drifts that were found."""
    waited = detections["detection_delay"].fillna(0) * detections["detected"]
    means = detections.assign(waited=waited).groupby(groups, sort=False).mean()
    means["detection_delay"] = means["waited"] / means["detected"]
    return means[list(OF_DETECTORS)]


def delays_with_misses(store: Store, runs: Sequence[StoredRun]) -> tuple[pd.Series, list[str]]:
    """Leaving out the drifts that were missed would flatter the detectors that miss most."""
    table = read_detections(store, runs)
    longest = pd.Series({run.id: _longest_concept(run) for run in runs}).reindex(table.index)
    missed, found = table["missed_drifts"], table["detected"]
    delays = (table["detection_delay"].fillna(0) * found + longest * missed) / (found + missed)
    remark = (
        f"Of {counted(int((found + missed).sum()), 'drift')}, {missed.sum():,.0f} went undetected. "
        "A miss counts as the longest time from a drift to the next, or to the stream's end."
    )
    return delays, [remark] if missed.sum() else []


def _longest_concept(run: StoredRun) -> float:
    end = run.row["last_at"]
    points = [at for at in json.loads(run.row["drift_points"]) if at <= end]
    return max((after - at for at, after in pairwise([*points, end])), default=0.0)
