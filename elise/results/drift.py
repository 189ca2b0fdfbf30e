"""What each drift cost the runs of a base, also against their twins with instant labels."""

import json
import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from elise.base.reading import study_queries
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.results.recovery import RECOVERED_SHARE, Course, DriftMeasures, floor_of, measure_drifts
from elise.results.runs import StoredRun
from elise.results.twins import losses, runs_and_twins


def drift_measures(
    store: Store, run_ids: Sequence[int] | None = None, share: float = RECOVERED_SHARE
) -> pd.DataFrame:
    """Return a row for each drift of each run. Twins are looked for in the whole base."""
    if not 0 < share <= 1:
        raise EliseError(f"The share that counts as recovered is {share}. Give one from 0 to 1.")
    runs, twins = runs_and_twins(store, run_ids)
    runs = [run for run in runs if run.row["drift_points"] != "[]"]
    courses = _courses(store, {*runs, *(twins[run] for run in runs if run in twins)})
    rows = [
        (run.id, *measures)
        for run in runs
        if run.id in courses
        for measures in measure_drifts(
            courses[run.id],
            json.loads(run.row["drift_points"]),
            run.row["last_at"],
            courses.get(twins[run].id) if run in twins else None,
            share,
            floor_of(run.row),
        )
    ]
    return pd.DataFrame(rows, columns=["run_id", *DriftMeasures._fields])


def accuracy_lost(store: Store, run_ids: Sequence[int] | None = None) -> pd.DataFrame:
    """Return each run's prequential accuracy below its twin's and below the Bayes rate."""
    runs, twins = runs_and_twins(store, run_ids)
    curves = study_queries.curves(store, [run.id for run in runs])
    curves["lost"] = (curves["bayes_rate"] - curves["accuracy"]) * curves["scored"]
    sums = curves.groupby("run_id")[["lost", "scored"]].agg(lambda column: column.sum(skipna=False))
    to_bayes = (sums["lost"] / sums["scored"]).to_dict()
    to_twin = {run.id: loss.value for run, loss in losses(store, twins, "accuracy").items()}
    rows = [(run.id, to_twin.get(run.id, math.nan), to_bayes.get(run.id, math.nan)) for run in runs]
    return pd.DataFrame(rows, columns=["run_id", "lost_to_twin", "lost_to_bayes"])


def _courses(store: Store, runs: set[StoredRun]) -> dict[int, Course]:
    tested = [run.id for run in runs if run.row["test_accuracy"] is not None]
    untested = [run.id for run in runs if run.row["test_accuracy"] is None]
    courses = {}
    for frame in (study_queries.tests(store, tested), study_queries.curves(store, untested)):
        values = frame.to_numpy()
        ids, starts = np.unique(values[:, 0], return_index=True)
        for run_id, rows in zip(ids, np.split(values[:, 1:], starts)[1:], strict=True):
            courses[int(run_id)] = Course(*rows.T)
    return courses
