"""What each drift cost the runs of a base, also against their twins with instant labels."""

import json
import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from elise.base.reading import study_queries
from elise.base.store import Store
from elise.core.errors import EliseError
from elise.studies.recovery import RECOVERED_SHARE, Course, DriftMeasures, measure_drifts
from elise.studies.stored_runs import StoredRun, stored_runs, under

_DELAYS = ("verification", "administration")
_ON_LABELS = ("learner.mature_after", "learner.weighted")
_LIFTED_BY_INSTANT = (*_DELAYS, "filters", "review", "provisional", "instant", *_ON_LABELS)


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
        )
    ]
    return pd.DataFrame(rows, columns=["run_id", *DriftMeasures._fields])


def accuracy_lost(store: Store, run_ids: Sequence[int] | None = None) -> pd.DataFrame:
    """Return each run's prequential accuracy below its twin's and below the Bayes rate."""
    runs, twins = runs_and_twins(store, run_ids)
    curves = study_queries.curves(store, [run.id for run in runs])
    curves["lost"] = (curves["bayes_rate"] - curves["accuracy"]) * curves["scored"]
    sums = curves.groupby("run_id")[["lost", "scored"]].sum(skipna=False)
    to_bayes = (sums["lost"] / sums["scored"]).to_dict()

    def accuracy(run: StoredRun | None) -> float:
        return math.nan if run is None or run.row["accuracy"] is None else run.row["accuracy"]

    rows = [
        (run.id, accuracy(twins.get(run)) - accuracy(run), to_bayes.get(run.id, math.nan))
        for run in runs
    ]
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


def runs_and_twins(
    store: Store, run_ids: Sequence[int] | None
) -> tuple[list[StoredRun], dict[StoredRun, StoredRun]]:
    """A twin is the same run with no delays or, failing that, with `instant = true`."""
    everything = stored_runs(store)
    wanted = None if run_ids is None else set(run_ids)
    runs = [run for run in everything if wanted is None or run.id in wanted]
    twins: dict[StoredRun, StoredRun] = {}
    for is_twin, lifted in ((_is_instant, _LIFTED_BY_INSTANT), (has_no_delay, _DELAYS)):
        world = _Worlds(lifted)
        found = defaultdict(list)
        for twin in filter(is_twin, everything):
            found[world(twin)].append(twin)
        for run in runs:
            if fitting := [twin for twin in found.get(world(run), ()) if _same_files(run, twin)]:
                twins[run] = fitting[-1]
    return runs, twins


def _same_files(run: StoredRun, twin: StoredRun) -> bool:
    """A learner or a data file that was edited in between makes another world."""
    return all(twin.files.get(path, digest) == digest for path, digest in run.files.items())


class _Worlds:
    """Gives runs the same key if they differ only in the settings that are `lifted`."""

    def __init__(self, lifted: Sequence[str]) -> None:
        self._lifted = (*lifted, "until")
        self._kept: dict[Hashable, Hashable] = {}

    def __call__(self, run: StoredRun) -> Hashable:
        if run.flat not in self._kept:
            kept = (item for item in run.flat if not under(item[0], self._lifted))
            self._kept[run.flat] = frozenset(kept)
        return self._kept[run.flat], run.draw, run.row["last_at"]


def _is_instant(run: StoredRun) -> bool:
    return "instant" in run.settings


def has_no_delay(run: StoredRun) -> bool:
    for key, value in run.settings.items():
        table, _, name = key.partition(".")
        if table == "review" or key == "stream.label_time":
            return False
        if table in _DELAYS and name != "round" and value not in (0, "constant", "exponential"):
            return False
    return True
